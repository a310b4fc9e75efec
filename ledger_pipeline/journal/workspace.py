"""Working folders under `.cache/`, on the same file system as what they are renamed onto."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.journal.ledger import Ledger

_ABANDONED_AFTER_SECONDS = 24 * 3600


def run_folder(ledger: Ledger, run_id: str) -> Path:
    """What the steps of one run hand to each other, whichever processes they are in."""
    return ledger.cache / "work" / f"run-{digest_of(run_id)}"


@contextmanager
def scratch_folder(ledger: Ledger) -> Iterator[Path]:
    parent = ledger.cache / "work"
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def sweep(ledger: Ledger) -> None:
    """Remove what killed runs left behind."""
    for folder in (ledger.cache / "work").glob("*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                shutil.rmtree(folder)
