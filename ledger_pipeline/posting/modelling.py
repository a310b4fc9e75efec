"""The model stage: stored facts plus waiting batches, through dbt, into observed rows."""

import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ledger_pipeline import clock
from ledger_pipeline.disk import digest_of, read_cached, write_cached
from ledger_pipeline.duck import Connection, connect, file_literal, identifier, literal
from ledger_pipeline.evidence.facts import standing_sql, stored_files, write_changes
from ledger_pipeline.evidence.tables import FactTable
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.ledger import Ledger
from ledger_pipeline.posting import inbox
from ledger_pipeline.posting.basis import basis_of
from ledger_pipeline.posting.inbox import Batch
from ledger_pipeline.posting.state import present_journal, require_known_sources
from ledger_pipeline.sources.registry import fact_tables
from ledger_pipeline.warehouse import dbt
from ledger_pipeline.warehouse.settings_tables import load_settings_tables


@dataclass
class Modelled:
    """What a folder's observed rows were worked out from."""

    inputs: str
    batches: list[Batch]
    changes: list[dict[str, Any]] = field(default_factory=list)
    """A `facts` record for each file of new facts, with `file` in place of its hash."""

    @classmethod
    def load(cls, folder: Path) -> "Modelled | None":
        saved = read_cached(folder / "modelled.json")
        return cls(**saved | {"batches": [Batch(**b) for b in saved["batches"]]}) if saved else None

    def latest_batches(self) -> dict[str, Batch]:
        return {batch.source: batch for batch in self.batches}


def inputs_digest(ledger: Ledger, journal: Journal) -> str:
    """Changes when anything that the model stage read, other than the inbox, has changed."""
    bearing = [record["seq"] for record in journal.records("facts", "attestation", "source")]
    return digest_of([bearing, ledger.settings.figure_settings(), clock.today()])


def model(ledger: Ledger, folder: Path, extra: Batch | None = None) -> list[dbt.NodeResult]:
    """Build the observed rows in `folder`. `extra` is a batch that bypasses the inbox."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    database = folder / dbt.DATABASE_NAME
    # Under the lock, so that no other run posts and removes a batch while it is being read.
    with ledger.lock(), connect(database) as db:
        journal = ledger.journal()
        require_known_sources(ledger, journal)
        journal = present_journal(ledger, journal)
        batches = _usable_batches(ledger) + ([extra] if extra else [])
        modelled = Modelled(inputs_digest(ledger, journal), batches)
        load_settings_tables(db, ledger.settings.figure_settings(), journal, clock.today(), None)
        db.execute("create schema evidence")
        for table in fact_tables().values():
            _load_facts(db, ledger, journal, table, modelled, folder)
    results = dbt.build("model", database)
    if not any(result.is_broken for result in results):
        write_cached(folder / "modelled.json", asdict(modelled))
    return results


def _usable_batches(ledger: Ledger) -> list[Batch]:
    """Batches read under other settings are of no use, and are dropped."""
    settings, batches = ledger.settings, inbox.waiting(ledger)
    bases = {name: basis_of(settings, name) for name in settings.sources}
    inbox.discard(ledger, [batch for batch in batches if bases.get(batch.source) != batch.basis])
    return [batch for batch in batches if bases.get(batch.source) == batch.basis]


def _load_facts(
    db: Connection,
    ledger: Ledger,
    journal: Journal,
    table: FactTable,
    modelled: Modelled,
    folder: Path,
) -> None:
    db.execute(f"create table evidence.{table.name} (source varchar, {table.definition()})")
    for source in ledger.settings.sources:
        files = stored_files(ledger, journal, table, source)
        for batch in modelled.batches:
            if batch.source != source or table.name not in batch.tables:
                continue
            offered = (
                f"read_parquet({file_literal(batch.folder(ledger) / f'{table.name}.parquet')})"
            )
            target = folder / f"facts-{len(modelled.changes)}.parquet"
            stored, replaced = f"({standing_sql(table, files)})", _replaced(batch, table)
            if change := write_changes(db, table, stored, offered, replaced, target):
                files.append(target)
                place = {"source": source, "table": table.name, "file": target.name}
                modelled.changes.append(place | change | {"origins": batch.origins})
        if files:
            facts = standing_sql(table, files)
            db.execute(f"insert into evidence.{table.name} select ?, * from ({facts})", [source])


def _replaced(batch: Batch, table: FactTable) -> str:
    conditions = [
        f"{identifier(item['column'])} in ({', '.join(map(literal, item['values']))})"
        for item in batch.replacements
        if item["table"] == table.name and item["values"]
    ]
    return " or ".join(conditions) or "false"
