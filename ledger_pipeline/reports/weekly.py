"""The busiest week beside the demand that lasts."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from ledger_pipeline.core.duck import fetch_value
from ledger_pipeline.core.months import days_in, first_day, month_of
from ledger_pipeline.render import display
from ledger_pipeline.reports.charts import Chart, Column, Line
from ledger_pipeline.reports.contents import Report, Row
from ledger_pipeline.reports.monthly import month_name

RECENT_MONTHS = 3

_WEEK = timedelta(days=7)
_HAS_TYPED_ROWS = """
    select count(*) > 0 from shown_rows
    where date_trunc('week', usage_date)::date = ? and device_hours > 0
        and source not in (select source from source_coverage where is_collected)
"""


@dataclass(frozen=True)
class Weeks:
    chart: Chart
    busiest_on: date
    """The Monday of the busiest week."""
    busiest: Decimal
    is_busiest_whole: bool
    sustained: Decimal | None
    """The hours of an average week in the closed months; None without such a month."""
    closed_months: int
    lately: Decimal | None
    """The same for the last few, since a long average hides a rise or a fall."""
    busiest_hour: Decimal | None
    """The most devices in use through one hour, over the sources that know their hours."""
    has_typed_rows: bool
    """Whether the busiest week has any: one may hold a whole month's hours."""


def read_weeks(report: Report) -> Weeks | None:
    """None if no hours were used."""
    hours: dict[date, Decimal] = dict(
        report.db.execute("""
            select date_trunc('week', usage_date)::date, sum(device_hours)
            from shown_rows where device_hours is not null group by all order by 1
        """).fetchall()
    )
    if not (any(hours.values()) and report.months):
        return None
    states = {month["month"]: month["state"] for month in report.months}
    closed = [month for month in report.months if month["state"] == "closed"]
    sustained, busiest = _weekly_rate(closed), max(hours, key=hours.__getitem__)
    columns = [_column(monday, hours.get(monday), states, busiest) for monday in _mondays(report)]
    for column in columns if sustained is not None else []:
        column.lines.append(Line(sustained or 0, "sustained", "sustained demand"))
    series = {"week": "a week", "busiest": "the busiest week"}
    return Weeks(
        Chart("Device-hours by week, Monday to Sunday", series, columns),
        busiest,
        hours[busiest],
        _states_in(busiest, states) == {"closed"},
        sustained,
        len(closed),
        _weekly_rate(closed[-RECENT_MONTHS:]) if len(closed) > RECENT_MONTHS else None,
        _busiest_hour(report),
        fetch_value(report.db, _HAS_TYPED_ROWS, [busiest]),
    )


def _weekly_rate(months: list[Row]) -> Decimal | None:
    days = days_in(month["month"] for month in months)
    used = sum((month["owned_hours"] + month["rented_hours"] for month in months), Decimal(0))
    return used * 7 / days if days else None


def _mondays(report: Report) -> list[date]:
    first = first_day(report.months[0]["month"])
    first -= timedelta(days=first.weekday())
    last = min(report.window.last_day, report.head["as_of"])
    return [first + _WEEK * count for count in range((last - first) // _WEEK + 1)]


def _states_in(monday: date, states: dict[str, str]) -> set[str]:
    """A week that reaches outside the report is known only in part."""
    return {states.get(month_of(day), "incomplete") for day in (monday, monday + timedelta(6))}


def _column(monday: date, hours: Decimal | None, states: dict[str, str], busiest: date) -> Column:
    touched = _states_in(monday, states)
    state = next(name for name in ("open", "incomplete", "closed") if name in touched)
    if state != "closed" and not hours:
        state = "unknown"
    thursday = monday + timedelta(days=3)
    figure = "" if state == "unknown" else f": {display.hours(hours or 0)}"
    return Column(
        month_name(month_of(thursday)) if thursday.day <= 7 else "",
        state,
        {"busiest" if monday == busiest else "week": hours or 0},
        f"Week of {monday}, {state}{figure}",
        year=str(thursday.year),
    )


def _busiest_hour(report: Report) -> Decimal | None:
    devices: Decimal | None = fetch_value(
        report.db,
        """select sum(mean_devices) from hourly_demand where hour_at >= ? and hour_at < ?
        group by hour_at order by 1 desc limit 1""",
        [report.window.start_day, report.window.end_day],
    )
    return devices
