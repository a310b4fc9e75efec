"""What a ledger knows of each past day. Only closed months are known."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.months import first_day, month_of
from ledger_pipeline.forecast.series import Daily

MOSTLY = 0.9
"""The share of hours that must have starts and ends for weeks to be compared."""
GROUPS = {"project": "project", "model": "device_model"}

_DAYS = """
select {group} as name, usage_date, {sums} from ledger_rows
where list_contains(?::varchar[], strftime(usage_date, '%Y-%m')) group by all order by all
"""
_SUMS = {
    "hours": "device_hours",
    "wall_hours": "wall_hours",
    "busy_hours": "busy_hours",
    "owned_hours": "if(ownership = 'owned', device_hours, 0)",
    "rented_hours": "if(ownership = 'rented', device_hours, 0)",
    "rented_wall_hours": "if(ownership = 'rented', wall_hours, 0)",
    "rented_busy_hours": "if(ownership = 'rented', busy_hours, 0)",
    "spend": "if(ownership = 'rented', spend, 0)",
    "spend_before_credits": "if(ownership = 'rented', spend + coalesce(credits, 0), 0)",
}
_HOURLY = """
select coalesce(sum(mean_devices), 0)::double from hourly_demand
where list_contains(?::varchar[], strftime(hour_at, '%Y-%m'))
"""

Measures = dict[str, Daily]
"""By the names in `_SUMS`."""


@dataclass(frozen=True)
class History:
    groups: dict[str, Measures]
    """One group, named "", unless it was split. Empty without a closed month."""
    months_left_out: list[str]


def read_history(db: Connection, day: date, by: str | None = None) -> History:
    query = "select month, state from monthly_rollup where month < ? order by 1"
    states = dict(db.execute(query, [month_of(day)]).fetchall())
    closed = [month for month, state in states.items() if state == "closed"]
    left_out = [month for month in states if month not in closed]
    if not closed:
        return History({}, left_out)
    sums = ", ".join(f"coalesce(sum({value}), 0)::double" for value in _SUMS.values())
    group = f"coalesce({GROUPS[by]}, 'unknown')" if by else "''"
    rows = db.execute(_DAYS.format(group=group, sums=sums), [closed]).fetchall()
    start = first_day(closed[0])
    days = np.arange(np.datetime64(start), np.datetime64(closed[-1]) + 1)
    blank = np.where(np.isin(days.astype("datetime64[M]").astype(str), closed), 0.0, np.nan)
    tables = {name: np.tile(blank, (len(_SUMS), 1)) for name in {r[0] for r in rows} or {""}}
    for name, usage_date, *amounts in rows:
        tables[name][:, (usage_date - start).days] = amounts
    [(hourly,)] = db.execute(_HOURLY, [closed]).fetchall()
    is_lumpy = hourly < MOSTLY * sum(row[2] for row in rows)
    groups = {name: _measures(start, tables[name], is_lumpy) for name in sorted(tables)}
    return History(groups, left_out)


def _measures(start: date, table: np.ndarray, is_lumpy: bool) -> Measures:
    found = {name: Daily(start, row, is_lumpy) for name, row in zip(_SUMS, table, strict=True)}
    for name in ("spend", "spend_before_credits"):
        found[name] = _spread(found[name], found["rented_hours"].values)
    return found


def _spread(money: Daily, hours: np.ndarray) -> Daily:
    """A month's fees fall on one day of it. Spread by use, they no longer look like a burst."""
    month = money.days.astype("datetime64[M]").astype(int)
    month -= month[0]
    weights = np.where(np.bincount(month, hours)[month] > 0, hours, 1.0)
    totals = np.maximum(np.bincount(month, money.values), 0) / np.bincount(month, weights)
    return Daily(money.first_day, weights * totals[month], money.is_lumpy)
