"""Reading one month of a source again, in place of the facts collected so far."""

from ledger_pipeline.core.duck import connect, fetch_value
from ledger_pipeline.core.errors import LedgerError, SourceMissing
from ledger_pipeline.core.months import Window
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.workspace import scratch_folder
from ledger_pipeline.posting import observed_rows
from ledger_pipeline.posting.basis import reading_of
from ledger_pipeline.posting.batches import explain_failure, open_collection, pack
from ledger_pipeline.posting.inbox import Batch
from ledger_pipeline.posting.losses import forgotten
from ledger_pipeline.posting.post import Posted, commit_modelled
from ledger_pipeline.posting.state import posted_coverage, present_journal, require_owed
from ledger_pipeline.sources.registry import reader_for
from ledger_pipeline.warehouse import dbt


def restate(ledger: Ledger, name: str, month: str, reason: str, *, force: bool) -> Posted:
    """Read first, then swap in one commit. Nothing changes unless all of it can."""
    require_owed(ledger, name, month)
    with ledger.writing() as journal, scratch_folder(ledger) as scratch:
        present = present_journal(ledger, journal)
        batch = Batch(name, reading_of(ledger.settings, name), name=str(scratch / "batch"))
        batch.folder(ledger).mkdir()
        with open_collection(ledger, present, name, Window(month, month)) as collection:
            collection.is_restating = True
            reader = reader_for(collection.source.kind)
            try:
                reader.collect(collection)
            except Exception as error:
                if not (force and isinstance(error, SourceMissing)):
                    hint = ". --force drops the month's facts" * isinstance(error, SourceMissing)
                    raise LedgerError(f"{name}: {explain_failure(ledger, error)}{hint}") from None
            for table in reader.TABLES:
                collection.replace(table, [month])
            pack(collection, batch, batch.folder(ledger))
            if not force and (loss := forgotten(collection, reader.TABLES[0], batch)):
                raise LedgerError(
                    f"{name}: {loss}, so reading {month} again would drop facts for good, and "
                    "nothing was changed. Restore the missing data, or add --force to drop them"
                )
        folder = scratch / "model"
        dbt.require_sound(observed_rows.model(ledger, folder, batch))
        with connect(folder / dbt.DATABASE_NAME) as db:
            fault = fetch_value(db, "select message from observed_faults where source = ?", [name])
            covered = db.execute(
                "select month from observed_coverage where source = ? and is_covered", [name]
            ).fetchall()
        if fault:
            raise LedgerError(f"{name}: {fault}")
        lost = sorted(
            posted
            for (source, posted), record in posted_coverage(present).items()
            if source == name and record.is_covered and (posted,) not in covered
        )
        if lost and not force:
            raise LedgerError(
                f"{name}: read again, it no longer covers {', '.join(lost)}, so nothing was "
                "changed. Restore the missing data, or add --force to accept the loss"
            )
        return commit_modelled(ledger, journal, folder, reason=reason, restated=(name, month))
