"""The answer of `forecast`, from a ledger or from a file of hours."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np

from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.errors import LedgerError, UsageError
from ledger_pipeline.forecast import LEVEL
from ledger_pipeline.forecast.history import Measures, read_history
from ledger_pipeline.forecast.months import Forecast, make_forecast, months_from, read_outlook
from ledger_pipeline.forecast.outlook import RECENT_DAYS, Outlook
from ledger_pipeline.forecast.series import Daily
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.advice.pools import Situation
from ledger_pipeline.planning.costs import DAY
from ledger_pipeline.planning.demand_file import DemandFile
from ledger_pipeline.planning.signed import describe
from ledger_pipeline.planning.signed_spend import spend_changes
from ledger_pipeline.planning.standing import read_standing
from ledger_pipeline.planning.usage import file_usage, ledger_usage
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
    as_signed: list[Decimal] | None = None
    """Each month's spend as the commitments on file begin and end, if that is another."""

    def as_json(self) -> dict[str, Any]:
        groups = [{"name": name} | one.as_json() for name, one in self.groups.items()]
        signed = self.as_signed or [row["spend"] for row in self.total.rows]
        months = [r | {"spend_as_signed": s} for r, s in zip(self.total.rows, signed, strict=True)]
        return self.total.as_json() | {
            "months": months,
            "by": self.by,
            "groups": groups,
            "notes": self.notes,
        }

    def document(self, currency: str | None, stamp: str) -> Document:
        return Document(list(self._parts(currency)), "Forecast", stamp)

    def _parts(self, currency: str | None) -> Iterator[Part]:
        total = self.total
        hours = display.figure(sum(row["device_hours"] for row in total.rows), 0)
        spend = sum(row["spend"] or 0 for row in total.rows)
        cost = f" and {display.whole_money(spend, currency)} of rented spend" if total.spend else ""
        expected = f"Expect about {hours} device-hours{cost} in {display.span(total.months)}"
        if self.as_signed:
            expected += (
                ", at recent prices. As the commitments on file begin and end, and with nothing "
                f"more signed, that becomes {display.whole_money(sum(self.as_signed, Decimal(0)), currency)}"
            )
        yield f"{expected}."
        yield _table(total, "", currency, self.as_signed)
        yield f"Method: {total.hours.method}. {total.track_record['message']}"
        for name, forecast in self.groups.items():
            yield _table(forecast, f"{name} ({forecast.hours.method})", currency)
        yield from map(Bullet, self.notes)


def _table(
    forecast: Forecast, title: str, currency: str | None, as_signed: list[Decimal] | None = None
) -> Table:
    within = f"{display.percent(LEVEL)} range"
    rows = []
    for row in forecast.rows:
        base, low, high = (display.figure(row[key], 0) for key in ("device_hours", "low", "high"))
        rows.append([row["month"], base, f"{low} to {high}"])
        if forecast.spend:
            base, low, high = (
                display.whole_money(row[f"spend{end}"], currency) for end in ("", "_low", "_high")
            )
            rows[-1] += [base, f"{low} to {high}"]
    money = ["Rented spend", "Its range"] if forecast.spend else []
    if as_signed:
        money.append("As signed")
        rows = [
            [*row, display.whole_money(spend, currency)]
            for row, spend in zip(rows, as_signed, strict=True)
        ]
    return Table(["Month", "Device-hours", within, *money], rows, title=title)


def ledger_forecast(
    db: Connection, ledger: Ledger, terms: Terms, day: date, ahead: int, by: str | None
) -> ForecastAnswer:
    months, history = months_from(day, ahead), read_history(db, day)
    outlook = read_outlook(db, terms, day)

    def of(measures: Measures, outlook: Outlook | None) -> Forecast:
        forecast = make_forecast(measures["hours"], measures["spend"], months, outlook)
        assert forecast
        return forecast

    if not history.groups:
        raise LedgerError(
            f"there is too little history: no month before {months[0]} has closed. A forecast "
            "needs at least one; `status` shows what each month lacks"
        )
    total, notes = of(history.groups[""], outlook), _notes(outlook, by)
    if history.months_left_out:
        names = ", ".join(history.months_left_out)
        notes.append(f"Open or incomplete, and so taken as unknown rather than low: {names}.")
    measures = history.groups[""]
    credits = measures["spend_before_credits"].values - measures["spend"].values
    if np.nansum(credits[-RECENT_DAYS:]) > 0.005:
        notes.append("Spend is after promotional credits, and will be higher once they run out.")
    groups = {
        name: of(own, replace(outlook, only=name) if by == "model" else None)
        for name, own in (read_history(db, day, by).groups if by else {}).items()
    }
    standing = read_standing(db, ledger, day, terms)
    since = outlook.known_until or day
    if not (
        signed := [c for c in standing.known_commitments if (c.ends_on or since) >= since - DAY]
    ):
        return ForecastAnswer(total, by, groups, notes)
    situation = Situation(terms, standing, ledger_usage(db, ledger.settings, day, "rented"))
    changes = spend_changes(situation, outlook, months)
    notes += [f"Committed: {'; '.join(map(describe, signed))}.", *situation.notes]
    if changes is None:
        notes.append(
            "Spend is at recent prices. What it becomes as commitments begin and end is unknown "
            "without their `model`, their price and an on-demand rate."
        )
    return ForecastAnswer(total, by, groups, notes, _as_signed(total, changes))


def _as_signed(total: Forecast, changes: np.ndarray | None) -> list[Decimal] | None:
    if changes is None:
        return None
    plain = [float(row["spend"]) for row in replace(total, outlook=None).rows]
    spend = [display.rounded(month, 2) for month in np.maximum(plain + changes, 0).tolist()]
    is_other = any(abs(s - row["spend"]) >= 1 for s, row in zip(spend, total.rows, strict=True))
    return spend if is_other else None


def file_forecast(
    file: DemandFile, terms: Terms, day: date | None, ahead: int, by: str | None
) -> ForecastAnswer:
    """A file holds no money, so its hours are priced at the on-demand offer, if there is one."""
    if by == "project":
        raise UsageError("a file of demand names no projects; leave out --by, or use --by model")
    day, usage = file_usage(file, day)
    by_model: dict[str, Measures] = {}
    for model, own in usage.items():
        by_model[model] = {"hours": own.daily, "rented_hours": own.daily}
        if offer := terms.on_demand_offer(model):
            by_model[model]["spend"] = replace(
                own.daily, values=own.daily.values * float(offer.rent)
            )
    outlook = Outlook(terms, by_model)

    def of(only: str | None) -> Forecast:
        own = [measures for model, measures in by_model.items() if only in (None, model)]

        def summed(key: str) -> Daily:
            return replace(own[0][key], values=np.sum([m[key].values for m in own], axis=0))

        spend = summed("spend") if all("spend" in measures for measures in own) else None
        months = months_from(day, ahead)
        forecast = make_forecast(summed("hours"), spend, months, replace(outlook, only=only))
        assert forecast
        return forecast

    total = of(None)
    priced = "Spend is at the on-demand offer's rate, with nothing committed."
    notes = [*_notes(outlook, by), *[priced] * bool(total.spend)]
    return ForecastAnswer(total, by, {model: of(model) for model in usage if by}, notes)


def _notes(outlook: Outlook, by: str | None) -> list[str]:
    notes = [*outlook.notes(), PAST_ALONE]
    if by:
        notes.append(f"Each {by} is forecast alone, so they need not add up to the total.")
    if by == "project" and outlook.terms.outlook:
        notes.append("The outlook names no project, so it is in the total only.")
    return notes
