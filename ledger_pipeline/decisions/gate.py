"""What a purchase needs beyond a complete record, and when a record answers a firing."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from ledger_pipeline.core import clock
from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.months import add_months, first_day
from ledger_pipeline.decisions.options import Option
from ledger_pipeline.decisions.record import Record
from ledger_pipeline.journal.records import Answer, SizingPass
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.trigger.licence import Licence, Unmet, read_licence


@dataclass(frozen=True)
class Gate:
    licence: Licence
    journal: Journal
    settings: Settings

    @classmethod
    def read(cls, db: Connection, journal: Journal, settings: Settings) -> "Gate":
        return cls(read_licence(db), journal, settings)

    @property
    def fired_on(self) -> date:
        """The day after the month that fired the trigger, or the day of the serving commitment."""
        status, days = self.licence.status, []
        if status["fired_since"]:
            days.append(first_day(add_months(status["fired_since"], 1)))
        if status["is_fired_by_serving"]:
            days.append(self.journal.commits[status["serving_seq"] - 1].recorded_at.date())
        return max(min(days), status["committed_on"])

    def answer(self, record: Record) -> Answer | None:
        """The journal record that restarts the count, if this decision answers a firing."""
        is_answering = record.answers_trigger or is_purchase(record)
        if not (self.licence.awaits_answer and is_answering and record.date >= self.fired_on):
            return None
        month = self.licence.status["month"] or add_months(self.settings.start, -1)
        return Answer(decision_id=record.id, month=month)

    @property
    def sizing(self) -> SizingPass | None:
        """The latest pass, unless an earlier answer to the trigger has used it up."""
        sizing, answer = self.journal.last(SizingPass), self.journal.last(Answer)
        return None if sizing and answer and sizing.seq < answer.seq else sizing

    def unmet(self, record: Record) -> list[Unmet]:
        if not is_purchase(record):
            return []
        return [*self._trigger(record), *self._sizing(), *self._quotes(record)]

    def _trigger(self, record: Record) -> Iterator[Unmet]:
        yield from self.licence.unmet
        if self.licence.awaits_answer and record.date < self.fired_on:
            yield Unmet(
                f"the record is dated {record.date}, before the trigger fired on {self.fired_on}",
                "The trigger must predate the record: decide anew, under a later date",
            )

    def _sizing(self) -> Iterator[Unmet]:
        remedy = "Benchmark the candidates and run `size FILE`"
        if self.sizing is None:
            since = " since the trigger was last answered" if self.journal.last(SizingPass) else ""
            yield Unmet(f"there is no sizing pass{since}", remedy)
        elif self.sizing.chosen is None:
            yield Unmet(
                "the last sizing pass found no configuration that clears its target", remedy
            )

    def _quotes(self, record: Record) -> Iterator[Unmet]:
        remedy = "Add a fresh `quote`, with its id, date, valid_until and approver"
        purchase = record.chosen_option
        if fault := self._quote_fault(purchase):
            yield Unmet(f"the purchase {purchase.name} lacks a fresh quote: {fault}", remedy)
        rentals = [o for o in record.available if o.kind in ("on-demand", "reservation")]
        faults = {option.name: self._quote_fault(option) for option in rentals}
        if all(faults.values()):
            why = ", ".join(f"{name}: {fault}" for name, fault in faults.items())
            yield Unmet(
                f"the rental alternative lacks a fresh quote ({why or 'none is listed'})", remedy
            )

    def _quote_fault(self, option: Option) -> str | None:
        today, shelf_life = clock.today(), self.settings.price_shelf_life_days
        if option.quote and (age := (today - option.quote.date).days) > shelf_life:
            return (
                f"quote {option.quote.id} is stale, {age} days old where price_shelf_life_days "
                f"allows {shelf_life}"
            )
        return option.quote_fault(today)


def is_purchase(record: Record) -> bool:
    """Keeping devices that are already owned buys nothing."""
    return record.chosen_option.kind == "dedicated" and not record.chosen_option.status_quo
