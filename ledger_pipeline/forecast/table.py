"""The mart `demand_forecast`, which is built with the others but not by dbt."""

from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np

from ledger_pipeline.core.duck import Connection, fetch_dicts, insert_rows
from ledger_pipeline.core.months import first_day
from ledger_pipeline.forecast.history import Measures, read_history
from ledger_pipeline.forecast.months import make_forecast, months_from, read_outlook
from ledger_pipeline.forecast.outlook import Outlook
from ledger_pipeline.forecast.projection import project
from ledger_pipeline.forecast.series import Daily
from ledger_pipeline.settings.terms import Terms

MONTHS_AHEAD = 12
_TABLE = """create or replace table demand_forecast (month varchar, device_hours decimal(38, 1),
    low decimal(38, 1), high decimal(38, 1), spend decimal(38, 2), spend_low decimal(38, 2),
    spend_high decimal(38, 2), method varchar, meets_trigger boolean)"""
_CLOCKS = {"wall-clock": "wall_hours", "device-busy": "busy_hours"}


def load_forecast_table(db: Connection, terms: Terms, day: date) -> None:
    """It has no rows until a month has closed."""
    db.execute(_TABLE)
    months, measures = months_from(day, MONTHS_AHEAD), read_history(db, day).groups.get("")
    outlook = read_outlook(db, terms, day) if terms.outlook else Outlook(terms, {})
    if measures and (
        forecast := make_forecast(measures["hours"], measures["spend"], months, outlook)
    ):
        met = _meets_trigger(db, measures, months, outlook)
        rows = [
            row | {"method": forecast.hours.method, "meets_trigger": meets}
            for row, meets in zip(forecast.rows, met, strict=True)
        ]
        insert_rows(db, "demand_forecast", rows)


def _meets_trigger(
    db: Connection, measures: Measures, months: list[str], outlook: Outlook
) -> list[bool | None]:
    triggers = fetch_dicts(db, "from trigger_history order by trigger_seq")
    if not triggers:
        return [None] * len(months)
    met = np.zeros(len(months), bool)
    for measure, threshold in _thresholds(triggers[-1]).items():
        if threshold is None:
            continue
        if projection := project(measures.get(measure) or _queued(db, measures["hours"])):
            ahead = projection.months(months)
            ahead = outlook.applied(ahead, months, measure) if measure in measures else ahead
            met |= [round(month.base, 2) >= threshold for month in ahead]
    return list(met.tolist())


def _thresholds(trigger: dict[str, Any]) -> dict[str, Decimal | None]:
    spend = "spend_before_credits" if trigger["is_before_credits"] else "spend"
    hours = _CLOCKS.get(trigger["clock"], "hours")
    return {
        spend: trigger["rented_spend_threshold"],
        hours: trigger["device_hours_threshold"],
        f"rented_{hours}": trigger["rented_hours_threshold"],
        "queued_hours": trigger["queued_hours_threshold"],
    }


def _queued(db: Connection, like: Daily) -> Daily:
    months = like.days.astype("datetime64[M]")
    values = np.full(len(months), np.nan)
    query = "select month, queued_hours::double from monthly_rollup where state = 'closed'"
    for month, hours in db.execute(query).fetchall():
        days = months == np.datetime64(first_day(month), "M")
        if hours is not None and days.any():
            values[days] = hours / days.sum()
    return Daily(like.first_day, values, is_lumpy=True)
