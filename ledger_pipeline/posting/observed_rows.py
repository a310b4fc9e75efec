"""The model stage: stored facts plus waiting batches, through dbt, into observed rows."""

import shutil
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ledger_pipeline.core import clock
from ledger_pipeline.core.disk import digest_of, read_cached, write_cached
from ledger_pipeline.core.duck import Connection, connect, literal, parquet_sql
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.journal.facts import (
    files_with,
    settle_changes,
    standing_sql,
    stored_files,
    write_changes,
)
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Coverage, OfSource
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.journal.workspace import sweep
from ledger_pipeline.posting.batches import batches_for
from ledger_pipeline.posting.inbox import Batch
from ledger_pipeline.posting.reach import Reach, modelled_reach
from ledger_pipeline.posting.scope import Scope, is_too_narrow, narrowest_scope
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
    scope: Scope = field(default_factory=Scope)
    reach: Reach = field(default_factory=list)

    @classmethod
    def load(cls, folder: Path) -> "Modelled | None":
        if not (saved := read_cached(folder / "modelled.json")):
            return None
        batches = [Batch(**batch) for batch in saved["batches"]]
        return cls(**saved | {"batches": batches, "scope": Scope(**saved["scope"])})

    def latest_batches(self) -> dict[str, Batch]:
        return {batch.source: batch for batch in self.batches}


def inputs_digest(ledger: Ledger, journal: Journal) -> str:
    """Changes when anything that the model stage read, other than the inbox, has changed."""
    bearing = [r.seq for r in journal.records(OfSource) if not isinstance(r, Coverage)]
    return digest_of([bearing, ledger.settings.figure_settings(), clock.today()])


def model(ledger: Ledger, folder: Path, batch: Batch | None = None) -> list[dbt.NodeResult]:
    """Build the observed rows in `folder`: from the run's batches, or from one that bypasses the
    inbox, for which every month is modelled."""
    sweep(ledger)
    results = _model(ledger, folder, batch, {}, is_whole=batch is not None)
    modelled = Modelled.load(folder)
    if batch or not modelled or len(ledger.settings.sources) == 1:
        return results
    # What a faulty source offers is not kept, so it must not decide another's rows either, as it
    # would by observing or repeating them.
    with connect(folder / dbt.DATABASE_NAME) as db:
        faults = faults_by_source(db)
    has_news = {change["source"] for change in modelled.changes}
    if refused := {name: fault for name, fault in faults.items() if name in has_news}:
        dbt.require_sound(_model(ledger, folder, None, refused, is_whole=False))
    return results


def faults_by_source(db: Connection) -> dict[str, str]:
    faults = "select source, string_agg(message, '; ' order by message) from observed_faults"
    return dict(db.execute(f"{faults} group by source").fetchall())


def _model(
    ledger: Ledger, folder: Path, only: Batch | None, refused: dict[str, str], *, is_whole: bool
) -> list[dbt.NodeResult]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    database = folder / dbt.DATABASE_NAME
    # Under the lock, so that no other run posts and removes a batch while it is being read.
    with ledger.lock(), connect(database) as db:
        journal = ledger.journal()
        require_known_sources(ledger, journal)
        journal = present_journal(ledger, journal)
        batches = [
            replace(b, tables={}, failure=refused[b.source]) if b.source in refused else b
            for b in ([only] if only else batches_for(ledger, journal, folder))
        ]
        modelled = Modelled(inputs_digest(ledger, journal), batches)
        files = {
            (table, source): _merge_batches(db, ledger, journal, table, source, modelled, folder)
            for table in fact_tables().values()
            for source in ledger.settings.sources
        }
        if not is_whole:
            modelled.scope = narrowest_scope(ledger, journal, modelled.changes, db, folder)
        load_settings_tables(db, ledger.settings.figure_settings(), journal, clock.today(), None)
        modelled.scope.silence_old_bills(db)
        load_evidence(db, files, modelled.scope)
    results = dbt.build("model", database)
    if any(result.is_broken for result in results):
        return results
    with connect(database) as db:
        modelled.reach = modelled_reach(db)
        must_widen = is_too_narrow(modelled.scope, journal, db, modelled.reach)
    if must_widen:
        return _model(ledger, folder, only, refused, is_whole=True)
    write_cached(folder / "modelled.json", asdict(modelled))
    return results


def load_evidence(
    db: Connection, files: dict[tuple[FactTable, str], list[Path]], scope: Scope
) -> None:
    """Give dbt each table of facts. One large file is read in place, rather than copied."""
    db.execute("create schema evidence")
    for table in fact_tables().values():
        parts = {
            source: _facts_in(scope, db, table, source, paths)
            for (owner, source), paths in files.items()
            if owner is table and paths
        }
        columns = f"*, {table.complaint} as complaint" if table.complaint else "*"
        union = " union all ".join(
            f"select {literal(source)} as source, {columns} from ({facts})"
            for source, facts in (parts or {"": standing_sql(table, [])}).items()
        )
        is_plain = not scope.first_months and all(
            len(files[table, source]) == 1 for source in parts
        )
        db.execute(
            f"create {'view' if parts and is_plain else 'table'} evidence.{table.name} as {union}"
        )


def _facts_in(
    scope: Scope, db: Connection, table: FactTable, source: str, files: list[Path]
) -> str:
    needed = scope.facts_condition(source, table)
    return standing_sql(table, files_with(db, table, files, needed), needed)


def _merge_batches(
    db: Connection,
    ledger: Ledger,
    journal: Journal,
    table: FactTable,
    source: str,
    modelled: Modelled,
    folder: Path,
) -> list[Path]:
    """The files of a source's facts: those stored, then one for what each batch changes."""
    files = stored_files(ledger, journal, table, source)
    for batch in modelled.batches:
        if batch.source != source or table.name not in batch.tables:
            continue
        offered = batch.file_of(ledger, table)
        target = folder / f"facts-{len(modelled.changes)}.parquet"
        if files:
            change = _write_changes(db, table, files, offered, batch.replaced(table), target)
        else:
            change = settle_changes(db, table, shutil.copyfile(offered, target))
        if change:
            files.append(target)
            place = {"source": source, "table": table.name, "file": target.name}
            modelled.changes.append(place | change | {"origins": batch.origins})
    return files


def _write_changes(
    db: Connection, table: FactTable, files: list[Path], offered: Path, replaced: str, target: Path
) -> dict[str, Any] | None:
    in_play = f"period >= (select min(period) from {parquet_sql(offered)}) or {replaced}"
    stored = f"({standing_sql(table, files_with(db, table, files, in_play))})"
    return write_changes(db, table, stored, parquet_sql(offered), replaced, target)
