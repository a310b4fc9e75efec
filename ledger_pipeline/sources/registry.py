"""What a reader provides. `settings/kinds.py` lists the readers."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.settings.kinds import KINDS

if TYPE_CHECKING:
    from ledger_pipeline.sources.collection import Collection


@dataclass(frozen=True)
class Recognised:
    """What `init --from` learns about a file from its content."""

    first_month: str | None
    last_month: str | None
    settings: dict[str, Any] = field(default_factory=dict)
    """Keys that the source needs beside `kind` and `path`."""
    unknown: dict[str, str] = field(default_factory=dict)
    """Keys that the file cannot settle, such as `timezone`, each with why it matters."""
    currency: str | None = None


class Reader(Protocol):
    """What a reader's module provides. Every run imports all of them, so each imports its heavy
    libraries inside the functions that use them.

    It may also have a bill's `LAYOUT`, or `SIGNS`: headings, each with what a file that has it is.
    With them, a file given to the wrong kind of source is named for what it is.

    It raises its `REVISION`, which starts at 0, whenever the same input would give other facts.
    Nothing else in an upgrade has a source read again.
    """

    TABLES: tuple[FactTable, ...]

    def collect(self, collection: "Collection[Any]") -> None:
        """Read the source and hand its facts to `collection`, or raise `LedgerError`."""

    def probe(self, collection: "Collection[Any]") -> str:
        """For `doctor`: try the source cheaply and say what is there, or raise `LedgerError`."""

    def recognise(self, path: Path) -> Recognised | None:
        """For `init --from`: None unless the file's content is of this kind."""


def reader_for(kind: str) -> Reader:
    return cast(Reader, KINDS[kind].reader)


def fact_tables() -> dict[str, FactTable]:
    return {table.name: table for kind in KINDS for table in reader_for(kind).TABLES}
