"""Running one source's reader, and turning what it found, or its failure, into a batch."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ledger_pipeline.core.duck import connect
from ledger_pipeline.core.errors import LedgerError, SourceMissing
from ledger_pipeline.core.months import Window, this_month
from ledger_pipeline.journal.facts import write_offered
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Attestation, Facts
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.journal.workspace import scratch_folder
from ledger_pipeline.posting import inbox
from ledger_pipeline.posting.basis import is_revised, needs_rereading, reading_of
from ledger_pipeline.posting.inbox import Batch
from ledger_pipeline.posting.state import posted_coverage, present_journal
from ledger_pipeline.settings.secrets import expand, redact
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.local import stamps_of
from ledger_pipeline.sources.memory import Memory, facts_digest, recall
from ledger_pipeline.sources.registry import reader_for

logger = logging.getLogger(__name__)


def collect(
    ledger: Ledger, name: str, months: Window | None = None, run: Path | None = None
) -> Batch:
    """Read a source into the inbox, for the run that has this folder. A source that fails gives a
    batch that says why."""
    journal, settings = present_journal(ledger, ledger.journal()), ledger.settings
    # Were a closed month read under new settings only later, the difference would pass for new
    # evidence and escape being held.
    if needs_rereading(settings, journal, name):
        months = None
    batch = Batch(
        name,
        reading_of(settings, name),
        run=run.name if run else "",
        months=[end for end in (months.first, months.last) if end] if months else [],
        facts=facts_digest(journal, name),
        stamps=stamps_of(ledger, settings.sources[name]),
    )
    with scratch_folder(ledger) as scratch:
        (files := scratch / "batch").mkdir()
        try:
            with open_collection(ledger, journal, name, months) as collection:
                collection.memory.known = recall(ledger, journal, name, batch.reading)
                collection.is_revised = is_revised(settings, journal, name)
                if not collection.window.is_empty:
                    reader_for(collection.source.kind).collect(collection)
                pack(collection, batch, files)
        except Exception as error:  # Whatever stops one source must not stop the others.
            batch = _failed(ledger, journal, batch, error)
        inbox.deliver(ledger, batch, files)
    return batch


def batches_for(ledger: Ledger, journal: Journal, run: Path) -> list[Batch]:
    """What a run posts: its own batches, so that nothing left by a stopped run reaches a figure.

    A run that collected nothing, such as the last of a backfill, takes those that wait. Any that
    the settings, the stored facts or the files have since overtaken is read again.
    """
    waiting = [batch for batch in inbox.waiting(ledger) if batch.source in ledger.settings.sources]
    own = [batch for batch in waiting if batch.run == run.name]
    taken = [one for one in own or waiting if not any(b.supersedes(one) for b in own or waiting)]
    stale = [batch for batch in taken if _is_stale(ledger, journal, batch, is_own=bool(own))]
    again = [collect(ledger, b.source, b.window, run if own else None) for b in stale]
    inbox.discard(ledger, stale)
    return [*(batch for batch in taken if batch not in stale), *again]


def _is_stale(ledger: Ledger, journal: Journal, batch: Batch, *, is_own: bool) -> bool:
    settings, name = ledger.settings, batch.source
    if (batch.reading, batch.facts) != (reading_of(settings, name), facts_digest(journal, name)):
        return True
    # A log that is being written has always grown since its own run read it.
    return not is_own and batch.stamps != stamps_of(ledger, settings.sources[name])


@contextmanager
def open_collection(
    ledger: Ledger, journal: Journal, name: str, months: Window | None = None
) -> Iterator[Collection[Any]]:
    configured = ledger.settings.sources[name]
    source = configured.model_copy(
        update={key: expand(getattr(configured, key, None)) for key in configured.access_keys}
    )
    window = ledger.settings.window_of(name, months)
    with scratch_folder(ledger) as scratch, connect(spill=scratch / "spill") as db:
        yield Collection(ledger, journal, name, source, window, db, scratch, Memory(window))


def pack(collection: Collection[Any], batch: Batch, files: Path) -> None:
    """Write what a reader offered into `files`, and describe it in the batch."""
    for name, table in collection.tables.items():
        target = files / f"{name}.parquet"
        batch.tables[name] = write_offered(collection.db, table, f"offered_{name}", target)
    ledger = collection.ledger
    batch.replacements = collection.replacements
    batch.origins = [o | {"name": journal_safe(ledger, o["name"])} for o in collection.origins]
    batch.warnings = [journal_safe(ledger, warning) for warning in collection.warnings]
    batch.holds = [journal_safe(ledger, hold) for hold in collection.holds]
    batch.learned = collection.memory.learned


def explain_failure(ledger: Ledger, error: Exception) -> str:
    if isinstance(error, LedgerError):
        return journal_safe(ledger, str(error))
    if isinstance(error, OSError) and error.filename:
        return journal_safe(ledger, f"{error.filename}: {error.strerror}")
    logger.debug("unexpected failure", exc_info=error)
    first_line = str(error).strip().partition("\n")[0]
    return journal_safe(ledger, f"unexpected {type(error).__name__}: {first_line}")


def journal_safe(ledger: Ledger, message: str) -> str:
    """Fit for the journal: no secret, and no mention of where this copy of the folder is."""
    relative = message.replace(f"{ledger.folder}/", "")
    text = redact(relative, ledger.settings.model_dump_json())
    return text.encode(errors="replace").decode()


def _failed(ledger: Ledger, journal: Journal, batch: Batch, error: Exception) -> Batch:
    empty, failure = replace(batch, tables={}), explain_failure(ledger, error)
    owed = months_still_owed(ledger, journal, batch.source, error)
    if owed is None:
        return replace(empty, failure=failure)
    if owed:
        attest = f"`compute-ledger attest {owed[0]} --source {batch.source} --reason REASON`"
        advice = f"It has ended without covering {', '.join(owed)}; to retire it, attest each"
        return replace(empty, failure=f"{failure}. {advice}: {attest}")
    notes = (
        [] if isinstance(error, SourceMissing) else [f"it has ended, and is not read: {failure}"]
    )
    return replace(empty, warnings=notes)


def months_still_owed(
    ledger: Ledger, journal: Journal, name: str, error: Exception
) -> list[str] | None:
    """The past months that a source has neither covered nor had attested; None unless it has
    ended and the error is that its files or its server have gone. A sheet that was read owes none."""
    source = ledger.settings.sources[name]
    is_gone = isinstance(error, SourceMissing) or not source.is_local
    if not is_gone or source.until is None or source.until > this_month():
        return None
    if source.family == "typed" and any(r.source == name for r in journal.records(Facts)):
        return []
    settled = {key for key, record in posted_coverage(journal).items() if record.is_covered}
    settled |= {(record.source, record.month) for record in journal.records(Attestation)}
    months = ledger.settings.window_of(name).months()
    return [month for month in months if month < this_month() and (name, month) not in settled]
