"""Which inputs of a source the journal already reflects. It is a cache: losing it costs a
second reading and changes no figure."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ledger_pipeline.core.disk import digest_of, read_cached, write_cached
from ledger_pipeline.core.months import Window
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Facts
from ledger_pipeline.journal.store import Journal

# For each input: its stamp, and the windows that it was read for while it had that stamp.
Inputs = dict[str, dict[str, Any]]


@dataclass
class Memory:
    window: Window
    known: Inputs = field(default_factory=dict)
    learned: Inputs = field(default_factory=dict)

    def is_unchanged(self, name: str, stamp: str) -> bool:
        """Whether this input, with this stamp, has been posted for all the months now wanted.

        A stamp is whatever changes with the content: `disk.stamp_of`, an ETag, an export time.
        """
        seen = self.known.get(name, {})
        return seen.get("stamp") == stamp and any(
            Window(*ends) & self.window == self.window for ends in seen["windows"]
        )

    def remember(self, name: str, stamp: str) -> None:
        """Note an input as read. Take the stamp before reading. It counts once posted."""
        seen = self.known.get(name, {})
        windows = seen["windows"] if seen.get("stamp") == stamp else []
        ends = [self.window.first, self.window.last]
        self.learned[name] = {"stamp": stamp, "windows": [*(w for w in windows if w != ends), ends]}


def _memory_file(ledger: Ledger, source: str) -> Path:
    return ledger.cache / "inputs" / f"{digest_of(source)}.json"


def recall(ledger: Ledger, journal: Journal, source: str, reading: str) -> Inputs:
    """What was read under these settings, unless the source's evidence has since changed
    elsewhere, as it does when the journal is checked out at another commit."""
    saved = read_cached(_memory_file(ledger, source))
    wanted = (reading, facts_digest(journal, source))
    return saved["inputs"] if (saved.get("reading"), saved.get("facts")) == wanted else {}


def memorise(ledger: Ledger, journal: Journal, source: str, reading: str, inputs: Inputs) -> None:
    saved = {"reading": reading, "facts": facts_digest(journal, source), "inputs": inputs}
    write_cached(_memory_file(ledger, source), saved)


def facts_digest(journal: Journal, source: str) -> str:
    return digest_of([r.evidence for r in journal.records(Facts) if r.source == source])
