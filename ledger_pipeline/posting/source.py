"""Posting one source: its new facts, coverage, measures and rows, less any months that are held."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ledger_pipeline.core import clock
from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.core.duck import Connection, fetch_dicts, literal
from ledger_pipeline.core.months import last_settled_month
from ledger_pipeline.journal.evidence import freeze
from ledger_pipeline.journal.facts import stored_facts_sql, write_changes
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.measures import MEASURES
from ledger_pipeline.journal.owing import closed_unowed
from ledger_pipeline.journal.records import Coverage, Facts, Row
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting.difference import MonthChange, row_records
from ledger_pipeline.posting.state import posted_coverage
from ledger_pipeline.render import display


@dataclass
class SourcePosting:
    ledger: Ledger
    journal: Journal
    db: Connection
    folder: Path
    name: str
    row_changes: list[MonthChange]
    first_month: str
    """Earlier months were not modelled, and stay as they are."""
    held: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.posted = {
            month: record
            for (source, month), record in posted_coverage(self.journal).items()
            if source == self.name and month >= self.first_month
        }
        rows = fetch_dicts(
            self.db,
            """select source, month, is_covered, queued_hours, missing, notes, portable_notes,
            is_assumed from observed_coverage where source = ? and month >= ?""",
            [self.name, self.first_month],
        )
        self.observed = {row["month"]: Coverage(**row) for row in rows}

    def coverage_in(self, month: str) -> tuple[Coverage, Coverage]:
        """As posted, and as observed now."""
        unreported = Coverage(
            source=self.name,
            month=month,
            is_covered=False,
            queued_hours=None,
            missing=None,
            notes=None,
        )
        return self.posted.get(month, unreported), self.observed.get(month, unreported)

    def closed_months_that_change(self) -> list[str]:
        """Settled months that this source had covered, and whose figures would now differ."""
        settings = self.ledger.settings
        last_settled = last_settled_month(clock.today(), settings.settle_days)
        is_typed = settings.sources[self.name].family == "typed"
        last_unowed, months = closed_unowed(self.journal).get(self.name, ""), []
        for month in sorted({*self.posted, *(change.month for change in self.row_changes)}):
            was, now = self.coverage_in(month)
            changes = [change for change in self.row_changes if change.month == month]
            is_closed = was.is_covered or (is_typed and any(c.reversed_rows for c in changes))
            is_closed = is_closed or (month <= last_unowed and bool(changes))
            is_changed = changes or (was.is_covered, was.queued_hours) != (
                now.is_covered,
                now.queued_hours,
            )
            if month <= last_settled and is_closed and is_changed:
                months.append(month)
        return months

    def hold_message(self) -> str:
        currency = self.ledger.settings.currency
        lines = [
            "a change of settings or version would alter closed months, so they are held. Undo "
            "the change, or accept it with `compute-ledger run --repost --reason REASON`:"
        ]
        changes = {change.month: change for change in self.row_changes}
        for month in self.held:
            if change := changes.get(month):
                lines.append(
                    f"  {month}: {display.counted(change.reversed_rows, 'row')} reversed and "
                    f"{change.added_rows:,} added, changing hours by {display.hours(change.hours)} "
                    f"and spend by {display.money(change.spend, currency)}"
                )
            else:
                lines.append(f"  {month}: its coverage or its queued hours change")
        return "\n".join(lines)

    def coverage_records(self) -> list[Coverage]:
        months = sorted({*self.posted, *self.observed} - set(self.held))
        return [now for was, now in map(self.coverage_in, months) if was != now]

    def row_records(self, reason: str) -> list[Row]:
        months = [change.month for change in self.row_changes if change.month not in self.held]
        return row_records(self.db, self.name, months, reason) if months else []

    def measure_records(self) -> list[Facts]:
        records = []
        held = ", ".join(map(literal, ["", *self.held]))
        in_play = f"period >= {literal(self.first_month)} and period not in ({held})"
        for table in MEASURES:
            typed = ", ".join(f"{name}::{kind} as {name}" for name, kind in table.columns.items())
            offered = f"""(select {typed} from observed_{table.name}
                where source = {literal(self.name)} and {in_play})"""
            stored = f"({stored_facts_sql(self.ledger, self.journal, table, self.name)})"
            target = self.folder / f"{digest_of(self.name)}-{table.name}.parquet"
            if change := write_changes(self.db, table, stored, offered, in_play, target):
                place = {"source": self.name, "table": table.name, "file": target.name}
                records.append(self.facts_record(place | change))
        return records

    def facts_record(self, change: dict[str, Any]) -> Facts:
        """Move a file of changed facts into the evidence, and cite it."""
        sha256 = freeze(self.ledger, (self.folder / change["file"]).read_bytes())
        described = {key: value for key, value in change.items() if key != "file"}
        return Facts(**described, evidence=[sha256])
