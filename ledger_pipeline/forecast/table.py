"""The mart `demand_forecast`, which is built with the others but not by dbt."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np

from ledger_pipeline.core.duck import Connection, fetch_dicts, insert_rows
from ledger_pipeline.core.months import first_day
from ledger_pipeline.forecast.history import Measures, read_history
from ledger_pipeline.forecast.months import make_forecast, months_from, project
from ledger_pipeline.forecast.series import Daily

MONTHS_AHEAD = 12
_TABLE = """create table demand_forecast (month varchar, device_hours decimal(38, 1),
    low decimal(38, 1), high decimal(38, 1), spend decimal(38, 2), spend_low decimal(38, 2),
    spend_high decimal(38, 2), method varchar, meets_trigger boolean)"""
_CLOCKS = {"wall-clock": "wall_hours", "device-busy": "busy_hours"}


def load_forecast_table(db: Connection, day: date) -> None:
    """It has no rows until a month has closed."""
    db.execute(_TABLE)
    months, measures = months_from(day, MONTHS_AHEAD), read_history(db, day).groups.get("")
    if measures and (forecast := make_forecast(measures["hours"], measures["spend"], months)):
        rows = [
            row | {"method": forecast.hours.method, "meets_trigger": meets}
            for row, meets in zip(forecast.rows, _meets_trigger(db, measures, months), strict=True)
        ]
        insert_rows(db, "demand_forecast", rows)


def _meets_trigger(db: Connection, measures: Measures, months: list[str]) -> list[bool | None]:
    triggers = fetch_dicts(db, "from trigger_history order by trigger_seq")
    if not triggers:
        return [None] * len(months)
    met = np.zeros(len(months), bool)
    for daily, threshold in _tests(db, triggers[-1], measures):
        if threshold is not None and (projection := project(daily)):
            met |= [round(month.base, 2) >= threshold for month in projection.months(months)]
    return list(met.tolist())


def _tests(
    db: Connection, trigger: dict[str, Any], measures: Measures
) -> Iterator[tuple[Daily | None, Decimal | None]]:
    spend = "spend_before_credits" if trigger["is_before_credits"] else "spend"
    hours = _CLOCKS.get(trigger["clock"], "hours")
    yield measures[spend], trigger["rented_spend_threshold"]
    yield measures[hours], trigger["device_hours_threshold"]
    yield measures[f"rented_{hours}"], trigger["rented_hours_threshold"]
    yield _queued(db, measures["hours"]), trigger["queued_hours_threshold"]


def _queued(db: Connection, like: Daily) -> Daily:
    months = like.days.astype("datetime64[M]")
    values = np.full(len(months), np.nan)
    query = "select month, queued_hours::double from monthly_rollup where state = 'closed'"
    for month, hours in db.execute(query).fetchall():
        days = months == np.datetime64(first_day(month), "M")
        if hours is not None and days.any():
            values[days] = hours / days.sum()
    return Daily(like.first_day, values, is_lumpy=True)
