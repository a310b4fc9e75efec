"""Which months a run has to look at again.

Years of jobs, samples and hourly bills are too many to model for every new day, and months that no
new fact touches would come out as they were posted. Sheets are always modelled whole.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ledger_pipeline.core.duck import Connection, fetch_value, literal
from ledger_pipeline.core.months import add_months, first_day, this_month
from ledger_pipeline.journal.fact_files import read_sql
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting.basis import basis_of
from ledger_pipeline.posting.reach import Reach, alters_months_before, kept_reach
from ledger_pipeline.posting.state import pending_attestations, posted_coverage, state_of
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.sources.registry import fact_tables


@dataclass(frozen=True)
class Scope:
    """Each source from its first month on, or whole if it has none."""

    logs: dict[str, str] = field(default_factory=dict)
    bills: dict[str, str] = field(default_factory=dict)
    reach: Reach = field(default_factory=list)
    """The bills' lines that are loaded whatever their month."""

    @property
    def first_months(self) -> dict[str, str]:
        return self.logs | self.bills

    def first_month_of(self, source: str) -> str:
        return self.first_months.get(source, "")

    def condition(self, month: str) -> str:
        """SQL on a `source` column and a month."""
        narrowed = [
            f"(source != {literal(source)} or {month} >= {literal(first)})"
            for source, first in self.first_months.items()
        ]
        return f"({' and '.join(narrowed) or 'true'})"

    def facts_condition(self, source: str, table: FactTable) -> str:
        """SQL for the facts to load. Logs get a month more, for records that settle how later
        ones count."""
        if source in self.logs and table.span:
            day = first_day(add_months(self.logs[source], -1))
            return f"coalesce({table.span[1]} >= '{day}', true)"
        if source in self.bills and table.billed_in:
            first = self.bills[source]
            moments = sorted({line["moment"] for line in self.reach if line["moment"]})
            needed = [
                f"{table.billed_in} >= '{first}'",
                f"usage_start_at >= '{first_day(first)}'",
                *[f"usage_start_at in ({', '.join(map(literal, moments))})"] * bool(moments),
            ]
            return f"coalesce({' or '.join(needed)}, true)"
        return "true"

    def silence_old_bills(self, db: Connection) -> None:
        """A month of which only some lines are loaded would seem not to add up."""
        for source, first in self.bills.items():
            db.execute(
                "update settings.sources set noticed_from = ? where source = ?", [first, source]
            )


def narrowest_scope(
    ledger: Ledger, journal: Journal, changes: list[dict[str, Any]], db: Connection, folder: Path
) -> Scope:
    """Logs can share jobs and watch each other, and bills can repeat each other, so all the sources
    of either get the same first month. The files of `changes` are in `folder`."""
    settings, reach = ledger.settings, kept_reach(ledger, journal)
    logs = [n for n, s in settings.sources.items() if s.family in ("scheduler", "telemetry")]
    bills = [name for name, source in settings.sources.items() if source.family == "bill"]
    logged = [change["months"][0] for change in changes if change["source"] in logs]
    billed = [_first_billed(db, folder, change) for change in changes if change["source"] in bills]
    # A month's first record is what shows the month before to be whole.
    of_logs = _first_month(settings, journal, logs, logged, margin=1)
    of_bills = "" if reach is None else _first_month(settings, journal, bills, billed, margin=0)
    # Busy time goes on the rows of whichever source pays for the devices watched.
    watched = [source.observes for source in settings.sources.values() if source.observes]
    carriers = {settings.sources[name].billed_by or name for name in watched}
    if carriers - {*logs, *bills}:
        of_logs = ""
    if carriers & {*bills}:
        of_logs = of_bills = min(of_logs, of_bills)
    return Scope(
        logs={name: of_logs for name in logs if of_logs},
        bills={name: of_bills for name in bills if of_bills},
        reach=reach or [],
    )


def _first_billed(db: Connection, folder: Path, change: dict[str, Any]) -> str | None:
    """The first month that a bill's changed facts are billed or used in."""
    table = fact_tables()[change["table"]]
    months = [name for name in ("period", "billing_month", "usage_month") if name in table.columns]
    months += ["strftime(usage_start_at, '%Y-%m')"] * ("usage_start_at" in table.columns)
    facts = read_sql(table, [folder / change["file"]])
    return fetch_value(db, f"select min(least({', '.join(months)})) from ({facts})")


def _first_month(
    settings: Settings, journal: Journal, sources: list[str], touched: list[str | None], margin: int
) -> str:
    """Empty if these sources have to be modelled whole."""
    for name in sources:
        state = state_of(journal, name)
        if state.basis != basis_of(settings, name) or state.failure:
            return ""
    months = [month or settings.start for month in touched]
    months += [record.month for record in pending_attestations(journal)]
    first_month = add_months(min([this_month(), *months]), -margin)
    return first_month if first_month > settings.start else ""


def is_too_narrow(scope: Scope, journal: Journal, db: Connection, reach: Reach) -> bool:
    """Whether a new fact has reached back after all, as a refund of a lump does, or the first sign
    that a cluster records GPUs."""
    return _alters_old_bills(scope, db, reach) or _alters_old_coverage(scope, journal, db)


def _alters_old_bills(scope: Scope, db: Connection, reach: Reach) -> bool:
    """A fault refuses all of a source, so it is never judged on some of its lines."""
    faulty = {source for (source,) in db.execute("select source from observed_faults").fetchall()}
    return any(
        source in faulty or alters_months_before(first, scope.reach, reach)
        for source, first in scope.bills.items()
    )


def _alters_old_coverage(scope: Scope, journal: Journal, db: Connection) -> bool:
    """What a source is missing is worked out from small tables, which are loaded whole."""
    posted = {
        key: record.missing
        for key, record in posted_coverage(journal).items()
        if key[1] < scope.first_month_of(key[0])
    }
    outside = (
        f"select source, month, missing from observed_coverage where not {scope.condition('month')}"
    )
    # Stray usage in a month without a bill of its own has no coverage to post.
    return any(
        posted.get((source, month), None if source in scope.bills else "") != missing
        for source, month, missing in db.execute(outside).fetchall()
    )
