"""Which months a run has to look at again.

Years of jobs and samples are too many to model for every new day, and months that no new fact
touches would come out as they were posted. Bills and sheets are always modelled whole, since a
line can bear on any month.
"""

from dataclasses import dataclass, field
from typing import Any

from ledger_pipeline.core.duck import Connection, literal
from ledger_pipeline.core.months import add_months, first_day, this_month
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting.basis import basis_of
from ledger_pipeline.posting.state import pending_attestations, posted_coverage, state_of
from ledger_pipeline.settings.model import Settings


@dataclass(frozen=True)
class Scope:
    """Every month of every source, but for those of `sources` before `first_month`."""

    sources: list[str] = field(default_factory=list)
    first_month: str = ""

    def first_month_of(self, source: str) -> str:
        return self.first_month if source in self.sources else ""

    def condition(self, month: str) -> str:
        """SQL on a `source` column and a month."""
        names = ", ".join(map(literal, ["", *self.sources]))
        return f"(source not in ({names}) or {month} >= {literal(self.first_month)})"

    def facts_condition(self, source: str, table: FactTable) -> str:
        """SQL for the facts to load: a month more, for records that settle how later ones count."""
        if source not in self.sources or not table.span:
            return "true"
        return f"coalesce({table.span[1]} >= '{first_day(add_months(self.first_month, -1))}', true)"


def narrowest_scope(settings: Settings, journal: Journal, changes: list[dict[str, Any]]) -> Scope:
    """Sources can share jobs and watch each other, so all of them get the same first month."""
    logs = {n: s for n, s in settings.sources.items() if s.family in ("scheduler", "telemetry")}
    for name, source in logs.items():
        state = state_of(journal, name)
        is_as_posted = state.basis == basis_of(settings, name) and not state.failure
        watched = logs.get(source.observes or "")
        reaches_a_bill = source.observes and (watched is None or watched.billed_by)
        if reaches_a_bill or not is_as_posted:
            return Scope()
    touched = [
        change["months"][0] or settings.start for change in changes if change["source"] in logs
    ]
    attested = [record.month for record in pending_attestations(journal)]
    # A month's first record is what shows the month before to be whole.
    first_month = add_months(min([this_month(), *touched, *attested]), -1)
    return Scope(list(logs), first_month) if first_month > settings.start else Scope()


def is_too_narrow(scope: Scope, journal: Journal, db: Connection) -> bool:
    """Whether a new fact has reached back after all, as the first sign that a cluster records GPUs
    does. What a source is missing is worked out from small tables, which are loaded whole."""
    posted = {
        key: record.missing
        for key, record in posted_coverage(journal).items()
        if key[1] < scope.first_month_of(key[0])
    }
    outside = (
        f"select source, month, missing from observed_coverage where not {scope.condition('month')}"
    )
    return any(
        posted.get((source, month), "") != missing
        for source, month, missing in db.execute(outside).fetchall()
    )
