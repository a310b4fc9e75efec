"""The months ahead: device-hours and rented spend, each with its range."""

from dataclasses import asdict, astuple, dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any

from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.months import add_months, month_of
from ledger_pipeline.forecast import LEVEL
from ledger_pipeline.forecast.backtest import ENOUGH_MONTHS
from ledger_pipeline.forecast.history import read_history
from ledger_pipeline.forecast.outlook import Outlook
from ledger_pipeline.forecast.projection import Estimate, Projection, project
from ledger_pipeline.forecast.series import Daily
from ledger_pipeline.render import display
from ledger_pipeline.settings.terms import Terms

_HOURS, _SPEND = ("low", "device_hours", "high"), ("spend_low", "spend", "spend_high")


def months_from(day: date, ahead: int) -> list[str]:
    return [add_months(month_of(day), count) for count in range(ahead)]


@dataclass(frozen=True)
class Forecast:
    months: list[str]
    hours: Projection
    spend: Projection | None
    outlook: Outlook | None = None

    def _estimates(self, projection: Projection, measure: str) -> list[Estimate]:
        plain = projection.months(self.months)
        ahead = self.outlook.applied(plain, self.months, measure) if self.outlook else plain
        gone = {month_of(projection.series.end): projection.so_far}
        return [
            Estimate(*(edge + gone.get(month, 0) for edge in astuple(rest)))
            for month, rest in zip(self.months, ahead, strict=True)
        ]

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        unknown: list[Estimate | None] = [None] * len(self.months)
        spend = self._estimates(self.spend, "spend") if self.spend else unknown
        estimates = zip(self.months, self._estimates(self.hours, "hours"), spend, strict=True)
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


def make_forecast(
    hours: Daily, spend: Daily | None, months: list[str], outlook: Outlook | None = None
) -> Forecast | None:
    """None if no day is known."""
    projection = project(hours)
    return Forecast(months, projection, project(spend), outlook) if projection else None


def read_outlook(db: Connection, terms: Terms, day: date) -> Outlook:
    return Outlook(terms, read_history(db, day, "model").groups)


def demand_cases(
    db: Connection, terms: Terms, day: date, months: list[str], model: str | None = None
) -> dict[str, dict[str, Decimal]]:
    """A decision's `low`, `base` and `high` cases, each as device-hours by month, owned and
    rented together, from the months closed before `day`. Empty if there is none."""
    outlook = replace(read_outlook(db, terms, day), only=model)
    measures = outlook.by_model.get(model) if model else read_history(db, day).groups.get("")
    if not (forecast := measures and make_forecast(measures["hours"], None, months, outlook)):
        return {}
    cases = zip(("low", "base", "high"), _HOURS, strict=True)
    return {case: {row["month"]: row[key] for row in forecast.rows} for case, key in cases}
