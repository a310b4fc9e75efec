"""The answer of `forecast`, from a ledger or from a file of hours."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np

from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.errors import LedgerError, UsageError
from ledger_pipeline.forecast.backtest import LEVEL
from ledger_pipeline.forecast.history import read_history
from ledger_pipeline.forecast.months import Forecast, make_forecast, months_from
from ledger_pipeline.forecast.series import Daily
from ledger_pipeline.planning.demand_file import DemandFile
from ledger_pipeline.planning.usage import file_usage, on_demand_offer
from ledger_pipeline.render import display
from ledger_pipeline.render.document import Bullet, Document, Part, Table
from ledger_pipeline.settings.terms import Terms

PAST_ALONE = (
    "The range comes from the past alone. It leaves out what has not happened here before, such "
    "as a project that ends, a launch, a retired device model or a change of price."
)


@dataclass(frozen=True)
class ForecastAnswer:
    total: Forecast
    by: str | None
    groups: dict[str, Forecast]
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        groups = [{"name": name} | one.as_json() for name, one in self.groups.items()]
        return self.total.as_json() | {"by": self.by, "groups": groups, "notes": self.notes}

    def document(self, currency: str | None, stamp: str) -> Document:
        return Document(list(self._parts(currency)), "Forecast", stamp)

    def _parts(self, currency: str | None) -> Iterator[Part]:
        total = self.total
        hours = display.figure(sum(row["device_hours"] for row in total.rows), 0)
        spend = sum(row["spend"] or 0 for row in total.rows)
        cost = f" and {whole(spend, currency)} of rented spend" if total.spend else ""
        yield f"Expect about {hours} device-hours{cost} in {display.span(total.months)}."
        yield _table(total, "", currency)
        yield f"Method: {total.hours.method}. {total.track_record['message']}"
        for name, forecast in self.groups.items():
            yield _table(forecast, f"{name} ({forecast.hours.method})", currency)
        yield from map(Bullet, self.notes)


def whole(amount: float | Decimal, currency: str | None) -> str:
    """A forecast has no cents."""
    return display.money(display.rounded(amount, 0), currency or "")


def _table(forecast: Forecast, title: str, currency: str | None) -> Table:
    within = f"{display.percent(LEVEL)} range"
    rows = []
    for row in forecast.rows:
        base, low, high = (display.figure(row[key], 0) for key in ("device_hours", "low", "high"))
        rows.append([row["month"], base, f"{low} to {high}"])
        if forecast.spend:
            base, low, high = (whole(row[f"spend{end}"], currency) for end in ("", "_low", "_high"))
            rows[-1] += [base, f"{low} to {high}"]
    money = ["Rented spend", "Its range"] if forecast.spend else []
    return Table(["Month", "Device-hours", within, *money], rows, title=title)


def ledger_forecast(
    db: Connection, terms: Terms, day: date, ahead: int, by: str | None
) -> ForecastAnswer:
    months, history = months_from(day, ahead), read_history(db, day)

    def each(groups: dict[str, dict[str, Daily]]) -> dict[str, Forecast]:
        made = {name: make_forecast(m["hours"], m["spend"], months) for name, m in groups.items()}
        return {name: forecast for name, forecast in made.items() if forecast}

    if not (total := each(history.groups).get("")):
        raise LedgerError(
            f"there is too little history: no month before {months[0]} has closed. A forecast "
            "needs at least one; `status` shows what each month lacks"
        )
    notes = _notes(terms, by)
    if history.months_left_out:
        names = ", ".join(history.months_left_out)
        notes.append(f"Open or incomplete, and so taken as unknown rather than low: {names}.")
    measures = history.groups[""]
    credits = measures["spend_before_credits"].values - measures["spend"].values
    if np.nansum(credits[-92:]) > 0.005:
        notes.append("Spend is after promotional credits, and will be higher once they run out.")
    return ForecastAnswer(total, by, each(read_history(db, day, by).groups) if by else {}, notes)


def file_forecast(
    file: DemandFile, terms: Terms, day: date | None, ahead: int, by: str | None
) -> ForecastAnswer:
    """A file holds no money, so its hours are priced at the on-demand offer, if there is one."""
    if by == "project":
        raise UsageError("a file of demand names no projects; leave out --by, or use --by model")
    day, usage = file_usage(file, day)
    offers = {model: on_demand_offer(terms, model) for model in usage}

    def of(models: list[str]) -> Forecast:
        days = [usage[model].daily for model in models]
        rates = [float(offer.rent) for model in models if (offer := offers[model])]
        values = np.array([daily.values for daily in days])
        spend = (
            Daily(days[0].first_day, np.array(rates) @ values) if len(rates) == len(days) else None
        )
        hours = Daily(days[0].first_day, values.sum(axis=0))
        forecast = make_forecast(hours, spend, months_from(day, ahead))
        assert forecast
        return forecast

    total = of(list(usage))
    priced = "Spend is at the on-demand offer's rate, with nothing committed."
    notes = [*_notes(terms, by), *[priced] * bool(total.spend)]
    return ForecastAnswer(total, by, {model: of([model]) for model in usage if by}, notes)


def _notes(terms: Terms, by: str | None) -> list[str]:
    notes = [PAST_ALONE + " The `outlook` is not in it; `advise` adds that." * bool(terms.outlook)]
    return notes + [f"Each {by} is forecast alone, so they need not add up to the total."] * bool(
        by
    )
