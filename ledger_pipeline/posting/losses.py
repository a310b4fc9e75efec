"""Whether the facts that `restate` would drop were withdrawn by their source, or only forgotten."""

from datetime import timedelta
from typing import Any

from ledger_pipeline.core.duck import fetch_value, identifier, literal
from ledger_pipeline.journal.evidence import evidence_path
from ledger_pipeline.journal.fact_files import read_sql
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.journal.facts import same_key
from ledger_pipeline.journal.records import Facts
from ledger_pipeline.posting.batches import journal_safe
from ledger_pipeline.posting.inbox import Batch
from ledger_pipeline.render.display import counted
from ledger_pipeline.sources.collection import Collection

# A log that now begins this much later has been rotated or purged, rather than mended.
_LATER_START = timedelta(days=2)


def forgotten(collection: Collection[Any], table: FactTable, batch: Batch) -> str | None:
    """What shows that the source has forgotten facts of the month that was just read again."""
    # A fact that sums lines is partly lost when it comes back with fewer.
    is_whole = "new.lines >= old.lines" if "lines" in table.columns else "true"
    collection.db.execute(f"""
        create table dropped as
        select old.* from {collection.stored(table)} as old
        anti join offered_{table.name} as new on {same_key(table, "old", "new")} and {is_whole}
        where old.period = {literal(collection.window.first)}
    """)
    if not fetch_value(collection.db, "select count(*) from dropped"):
        return None
    if gone := _files_gone(collection, table, batch):
        others = f" ({counted(len(gone) - 1, 'other file')} too)" * (len(gone) > 1)
        likeliest = next((name for name in gone if collection.window.first in name), gone[0])
        return f"{likeliest} is no longer there{others}"
    return None if collection.source.family == "typed" else _later_start(collection, table)


def _files_gone(collection: Collection[Any], table: FactTable, batch: Batch) -> list[str]:
    """Those read together with a dropped fact, and now there under neither name nor content."""
    db, ledger = collection.db, collection.ledger
    if "file" in table.columns:
        files = db.execute("select distinct file from dropped order by 1").fetchall()
        return [name for (name,) in files if name not in collection.listed]
    names = {journal_safe(ledger, name) for name in collection.listed}
    contents = {origin.get("sha256") for origin in batch.origins}
    records = [
        record
        for record in collection.journal.records(Facts)
        if (record.source, record.table) == (collection.name, table.name)
    ]
    stored = read_sql(table, [evidence_path(ledger, record.evidence[0]) for record in records])
    versions = db.execute(f"""
        select distinct max(version) from ({stored}) as old
        semi join dropped on {same_key(table, "old", "dropped")}
        group by {", ".join(map(identifier, table.key))}
    """).fetchall()
    return sorted(
        origin["name"]
        for (version,) in versions
        for origin in records[version].origins or []
        if "sha256" in origin and origin["name"] not in names and origin["sha256"] not in contents
    )


def _later_start(collection: Collection[Any], table: FactTable) -> str | None:
    times = ", ".join(name for name, kind in table.columns.items() if kind.upper() == "TIMESTAMP")
    was, now = (
        fetch_value(collection.db, f"select min(least({times})) from {facts}")
        for facts in ("dropped", f"offered_{table.name}")
    )
    if now and now - was <= _LATER_START:
        return None
    return f"it no longer reaches back to {was:%Y-%m-%d}"
