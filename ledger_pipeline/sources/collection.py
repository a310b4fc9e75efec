"""One reading of one source: what a reader is given, and where it puts what it finds."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from ledger_pipeline.core.disk import sha256_of
from ledger_pipeline.core.duck import Connection, insert_rows
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import Window
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.journal.facts import stored_facts_sql
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.settings.base import Source
from ledger_pipeline.sources.memory import Memory

S = TypeVar("S", bound=Source)


@dataclass
class Collection(Generic[S]):
    """Nothing handed over here is kept unless the reader returns without an error."""

    ledger: Ledger
    journal: Journal
    name: str
    source: S
    """Its settings, with `${NAME}` filled in."""
    window: Window
    """The months to collect: those asked for, within `start`, `since` and `until`."""
    db: Connection
    """A private DuckDB in UTC with bounded memory."""
    scratch: Path
    """A private folder, removed afterwards."""
    memory: Memory
    """Which inputs are already in the journal, so that they are not read again."""
    is_restating: bool = False
    """The user asked for this month to be read again, whatever was collected before."""
    is_revised: bool = False
    """The stored facts may be those of an earlier `REVISION` of the reader."""

    tables: dict[str, FactTable] = field(default_factory=dict)
    replacements: list[dict[str, Any]] = field(default_factory=list)
    origins: list[dict[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)
    listed: set[str] = field(default_factory=set)
    """The names of the files under `path`, once they have been listed."""

    @property
    def attributes(self) -> frozenset[str]:
        """Attributes that `project_from` and the rules name, such as `tag:team` or `user`."""
        return self.ledger.settings.attributes_for(self.source)

    def stored(self, table: FactTable) -> str:
        """A subquery of the facts that the journal already holds for this source."""
        return f"({stored_facts_sql(self.ledger, self.journal, table, self.name)})"

    def add(self, table: FactTable, select: str, parameters: Any = None) -> None:
        """Offer the rows of a query, matched to the table's columns by name. Offering a fact that
        is already stored, or offering it twice, does no harm."""
        self.db.execute(f"insert into {self._offered(table)} by name {select}", parameters)

    def add_rows(self, table: FactTable, rows: Iterable[dict[str, Any]]) -> None:
        """As `add`, for the few rows that Python has in hand."""
        insert_rows(self.db, self._offered(table), list(rows))

    def replace(self, table: FactTable, values: Iterable[str], column: str = "period") -> None:
        """Say that what is offered is all there is where `column` has one of these values, so
        that other stored facts there are dropped. Without this, facts only accumulate."""
        self._offered(table)
        self.replacements.append({"table": table.name, "column": column, "values": list(values)})

    def saved(self, name: str, path: Path) -> SavedFile:
        """A local file, to be read as this source's settings spell it."""
        return SavedFile(path, name, self.source.spelling, self.warn)

    def cite(self, name: str, file: Path | None = None) -> None:
        """Name a file, object or query that the facts came from, for `explain`."""
        self.origins.append({"name": name} | ({"sha256": sha256_of(file)} if file else {}))

    def warn(self, message: str) -> None:
        """Tell the user something during this run. What must outlast it belongs in a fact."""
        if message not in self.warnings:
            self.warnings.append(message)

    def hold(self, refusal: LedgerError) -> None:
        """Refuse one delivery of a month that is already posted. The source counts as failing,
        but what else it offers is posted, so that an old month never blocks newer ones."""
        if str(refusal) not in self.holds:
            self.holds.append(str(refusal))

    def assume_utc(self) -> None:
        """Call this on meeting times without a zone; the run says so if none is configured."""
        if not self.source.timezone:
            self.warn("times without a zone are read as UTC; set `timezone` for this source")

    @contextmanager
    def progress(self, label: str, total: float | None = None) -> Iterator[Any]:
        """A bar on a terminal's standard error. Yields a function that advances it by an amount."""
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        from ledger_pipeline.render.terminal import terminal_stream

        console = Console(file=terminal_stream())
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:
            task = bars.add_task(escape(f"{self.name}: {label}"), total=total)
            yield lambda amount=1: bars.advance(task, amount)

    def _offered(self, table: FactTable) -> str:
        if table.name not in self.tables:
            self.tables[table.name] = table
            self.db.execute(f"create table offered_{table.name} ({table.definition()})")
        return f"offered_{table.name}"
