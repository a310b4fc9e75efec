"""Running one source's reader, and turning what it found, or its failure, into a batch."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ledger_pipeline.core.duck import connect
from ledger_pipeline.core.errors import LedgerError, SourceMissing
from ledger_pipeline.core.months import Window
from ledger_pipeline.journal.facts import write_offered
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.journal.workspace import scratch_folder
from ledger_pipeline.posting import inbox
from ledger_pipeline.posting.basis import basis_of, is_rebased
from ledger_pipeline.posting.inbox import Batch
from ledger_pipeline.posting.state import posted_coverage, present_journal
from ledger_pipeline.settings.secrets import expand, redact
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.memory import Memory, recall
from ledger_pipeline.sources.registry import reader_for

logger = logging.getLogger(__name__)


def collect(ledger: Ledger, name: str, months: Window | None = None) -> Batch:
    """Read a source into the inbox. A source that fails gives a batch that says why."""
    journal = present_journal(ledger, ledger.journal())
    batch = Batch(name, basis_of(ledger.settings, name))
    # New settings can change what is read. Were a closed month read under them only later, the
    # difference would pass for new evidence and escape being held.
    if is_rebased(ledger.settings, journal, name):
        months = None
    with scratch_folder(ledger) as scratch:
        (files := scratch / "batch").mkdir()
        try:
            with open_collection(ledger, journal, name, months) as collection:
                collection.memory.known = recall(ledger, journal, name, batch.basis)
                if not collection.window.is_empty:
                    reader_for(collection.source.kind).collect(collection)
                pack(collection, batch, files)
        except Exception as error:  # Whatever stops one source must not stop the others.
            if isinstance(error, SourceMissing) and _has_ended(ledger, journal, name):
                logger.debug("%s has ended and its files are gone", name)
            else:
                batch = Batch(name, batch.basis, failure=explain_failure(ledger, error))
        inbox.deliver(ledger, batch, files)
    return batch


@contextmanager
def open_collection(
    ledger: Ledger, journal: Journal, name: str, months: Window | None = None
) -> Iterator[Collection[Any]]:
    configured = ledger.settings.sources[name]
    source = configured.model_copy(
        update={key: expand(getattr(configured, key, None)) for key in configured.access_keys}
    )
    window = source.window(ledger.settings.start)
    window &= months or window
    with scratch_folder(ledger) as scratch, connect(spill=scratch / "spill") as db:
        yield Collection(ledger, journal, name, source, window, db, scratch, Memory(window))


def pack(collection: Collection[Any], batch: Batch, files: Path) -> None:
    """Write what a reader offered into `files`, and describe it in the batch."""
    for name, table in collection.tables.items():
        target = files / f"{name}.parquet"
        batch.tables[name] = write_offered(collection.db, table, f"offered_{name}", target)
    ledger = collection.ledger
    batch.replacements = collection.replacements
    batch.origins = [o | {"name": _safe(ledger, o["name"])} for o in collection.origins]
    batch.warnings = [_safe(ledger, warning) for warning in collection.warnings]
    batch.learned = collection.memory.learned


def explain_failure(ledger: Ledger, error: Exception) -> str:
    if isinstance(error, LedgerError):
        return _safe(ledger, str(error))
    if isinstance(error, OSError) and error.filename:
        return _safe(ledger, f"{error.filename}: {error.strerror}")
    logger.debug("unexpected failure", exc_info=error)
    first_line = str(error).strip().partition("\n")[0]
    return _safe(ledger, f"unexpected {type(error).__name__}: {first_line}")


def _safe(ledger: Ledger, message: str) -> str:
    """Fit for the journal: no secret, and no mention of where this copy of the folder is."""
    relative = message.replace(f"{ledger.folder}/", "")
    text = redact(relative, ledger.settings.model_dump_json())
    return text.encode(errors="replace").decode()


def _has_ended(ledger: Ledger, journal: Journal, name: str) -> bool:
    """Whether the source has an `until` and has covered every month that it owes."""
    window = ledger.settings.sources[name].window(ledger.settings.start)
    coverage = posted_coverage(journal)
    return window.last is not None and all(
        (name, month) in coverage and coverage[name, month].is_covered for month in window.months()
    )
