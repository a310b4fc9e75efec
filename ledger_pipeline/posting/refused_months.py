"""The months that a source failed to deliver, and has not been asked for since."""

from collections.abc import Collection
from pathlib import Path

from ledger_pipeline.core.disk import read_cached, write_cached
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.posting.inbox import Batch


def note_refusals(ledger: Ledger, batches: list[Batch], accepted: Collection[str]) -> None:
    """A source fails as a whole, so every month that it was asked for may have news that was not
    posted. Each is remembered until it has been read and posted."""
    was = read_cached(_refused_file(ledger))
    refused = dict(was)
    for batch in batches:
        asked = set(ledger.settings.window_of(batch.source, batch.window).months())
        months = set(refused.pop(batch.source, ()))
        is_posted = batch.source in accepted and not batch.refusal
        if months := (months - asked if is_posted else months | asked):
            refused[batch.source] = sorted(months)
    if refused != was:
        write_cached(_refused_file(ledger), refused)


def not_read_again(ledger: Ledger, name: str) -> str | None:
    owed = ledger.settings.window_of(name).months()
    months = [m for m in read_cached(_refused_file(ledger)).get(name, ()) if m in owed]
    if not months:
        return None
    return (
        f"not read since the source failed, and so perhaps out of date: {', '.join(months)}. "
        f"Read them with `compute-ledger run --months {months[0]}..{months[-1]}`"
    )


def _refused_file(ledger: Ledger) -> Path:
    return ledger.cache / "refused-months.json"
