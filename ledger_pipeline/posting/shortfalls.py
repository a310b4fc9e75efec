"""What of a source is not in the ledger, and why."""

from ledger_pipeline.core.duck import connect, parquet_sql
from ledger_pipeline.journal.facts import standing_sql, stored_files
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Attestation
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting.inbox import Batch
from ledger_pipeline.posting.refused_months import not_read_again
from ledger_pipeline.posting.state import posted_coverage, present_journal, state_of
from ledger_pipeline.sources.registry import reader_for


def unposted(ledger: Ledger, journal: Journal, name: str) -> list[str]:
    """Why what the source has is not posted; nothing if it is."""
    cause = state_of(journal, name).failure or not_read_again(ledger, name)
    return [cause] if cause else []


def unexplained(ledger: Ledger, journal: Journal, name: str) -> list[str]:
    """What keeps months incomplete, other than that the source does not reach their end."""
    doubts = [
        f"{month}: {record.notes}"
        for (source, month), record in sorted(posted_coverage(journal).items())
        if source == name and record.notes and not (record.is_covered or record.missing)
    ]
    # A month's notes quote its first complaint.
    lines = set_aside_lines(ledger, journal, name)
    return [*doubts, *(line for line in lines if not any(line in doubt for doubt in doubts))]


def set_aside_lines(
    ledger: Ledger, journal: Journal, name: str, batch: Batch | None = None
) -> list[str]:
    """The unreadable lines of months that nobody has attested, as they stand after the batch."""
    journal, source = present_journal(ledger, journal), ledger.settings.sources[name]
    attested = {record.month for record in journal.records(Attestation) if record.source == name}
    months = [m for m in ledger.settings.window_of(name).months() if m not in attested]
    parts = []
    for table in (table for table in reader_for(source.kind).TABLES if table.complaint):
        select = f"select period, {table.complaint} as complaint from"
        if stored := stored_files(ledger, journal, table, name):
            replaced = batch.replaced(table) if batch else "false"
            parts.append(f"{select} ({standing_sql(table, stored)}) where ({replaced}) is not true")
        if batch and batch.tables.get(table.name):
            parts.append(f"{select} {parquet_sql(batch.file_of(ledger, table))}")
    if not parts:
        return []
    with connect() as db:
        found = f"""select distinct complaint from ({" union all ".join(parts)})
            where list_contains(?, period) order by all"""
        return [line for (line,) in db.execute(found, [months]).fetchall()]
