"""The months ahead: device-hours and rented spend, each with its range."""

from dataclasses import asdict, dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any

from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.months import add_months, month_of
from ledger_pipeline.forecast.backtest import ENOUGH_MONTHS, LEVEL
from ledger_pipeline.forecast.history import read_history
from ledger_pipeline.forecast.projection import Estimate, Projection
from ledger_pipeline.forecast.series import Daily, Series
from ledger_pipeline.render import display

_HOURS, _SPEND = ("low", "device_hours", "high"), ("spend_low", "spend", "spend_high")


def project(daily: Daily | None) -> Projection | None:
    series = Series.of(daily) if daily else None
    return Projection(series) if series else None


def months_from(day: date, ahead: int) -> list[str]:
    return [add_months(month_of(day), count) for count in range(ahead)]


@dataclass(frozen=True)
class Forecast:
    months: list[str]
    hours: Projection
    spend: Projection | None

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        unknown: list[Estimate | None] = [None] * len(self.months)
        spend = self.spend.months(self.months) if self.spend else unknown
        estimates = zip(self.months, self.hours.months(self.months), spend, strict=True)
        return [
            {"month": month} | _named(_HOURS, hours, 1) | _named(_SPEND, money, 2)
            for month, hours, money in estimates
        ]

    @cached_property
    def track_record(self) -> dict[str, Any]:
        record = self.hours.backtest.track_record()
        if record.error is None or record.naive_error is None or record.coverage is None:
            message = (
                f"There is too little history to test this forecast, which takes {ENOUGH_MONTHS} "
                "months of use."
            ) + " The range is wide for that reason." * self.hours.is_untried
        else:
            message = (
                f"On this history, {record.forecasts} forecasts made one to six months ahead were "
                f"off by {display.percent(record.error)}, where “same as last month” was off by "
                f"{display.percent(record.naive_error)}. The {display.percent(LEVEL)} range held "
                f"{display.percent(record.coverage)} of the time."
            )
        return asdict(record) | {"message": message}

    def as_json(self) -> dict[str, Any]:
        told = {"level": LEVEL, "method": self.hours.method, "track_record": self.track_record}
        return told | {"months": self.rows}


def _named(keys: tuple[str, ...], estimate: Estimate | None, places: int) -> dict[str, Any]:
    if estimate is None:
        return dict.fromkeys(keys)
    values = (display.rounded(value, places) for value in asdict(estimate).values())
    return dict(zip(keys, values, strict=True))


def make_forecast(hours: Daily, spend: Daily | None, months: list[str]) -> Forecast | None:
    """None if no day is known."""
    projection = project(hours)
    return Forecast(months, projection, project(spend)) if projection else None


def demand_cases(db: Connection, day: date, months: list[str]) -> dict[str, dict[str, Decimal]]:
    """A decision's `low`, `base` and `high` cases, each as device-hours by month, owned and
    rented together, from the months closed before `day`. Empty if there is none."""
    measures = read_history(db, day).groups.get("")
    if not (forecast := measures and make_forecast(measures["hours"], None, months)):
        return {}
    cases = zip(("low", "base", "high"), _HOURS, strict=True)
    return {case: {row["month"]: row[key] for row in forecast.rows} for case, key in cases}
