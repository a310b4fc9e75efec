"""What a reader says about its tables, and the heading that a file then has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.cells import Line
from ledger_pipeline.files.grids import delimited_grids, workbook_grids
from ledger_pipeline.files.header import Search
from ledger_pipeline.files.saved import SavedFile

Rows = Iterable[tuple[int, list[str]]]


@dataclass(frozen=True)
class Roles:
    """The places of a table's columns, counted from 0, by what they hold."""

    times: Sequence[int]
    """Every real row has the first of these."""
    numbers: Sequence[int]
    used: Sequence[int] | None = None
    """All that the reader selects, if that is not every column."""


class Shape(ABC):
    """One kind of table. A reader gives the first three methods, and `open_table` does the rest."""

    null_words: tuple[str, ...] = ()
    is_scanned_once = False
    """The reader runs one query on the relation, so an archive needs no room on disk."""
    set_aside: Callable[[LedgerError], None] | None = None
    """A log's damaged line does not stop the reading. One of delimited text is given to this, and
    one of JSON Lines becomes a row of nulls."""

    @abstractmethod
    def is_header(self, cells: list[str]) -> bool:
        """Whether this row heads such a table, even one that lacks a column."""

    @abstractmethod
    def roles(self, headings: list[str]) -> Roles:
        """Raises `LedgerError`, with no place, if a column that is needed is missing."""

    @abstractmethod
    def mismatch(self, rows: list[list[str]]) -> str:
        """What to say of a file that starts with these rows, none of which is a header."""

    def json_columns(self, head: str) -> dict[str, str] | None:
        """The names and DuckDB types to ask of JSON that starts so; None if JSON is not read."""
        return None

    def json_list(self, head: str) -> str | None:
        """The key of the list that holds the rows, in a document that wraps them."""
        return None

    def cleaned(self, cell: str) -> str:
        """A cell, as it is copied out of a file that cannot be scanned in place."""
        return cell


@dataclass(frozen=True)
class Heading:
    cells: list[str]
    roles: Roles
    line: int = 0
    """0 if the file has no header line."""
    delimiter: str | None = None
    above: Sequence[Line] = ()
    """The rows before it, such as a title."""

    @classmethod
    def of(
        cls, shape: Shape, cells: list[str], name: str, line: int = 0, delimiter: str | None = None
    ) -> "Heading":
        if not shape.is_header(cells):
            raise LedgerError(shape.mismatch([cells]), file=name)
        try:
            return cls(cells, shape.roles(cells), line, delimiter)
        except LedgerError as error:
            raise error.at(name, line or None) from None


def find_heading(shape: Shape, head: str, file: SavedFile) -> Heading:
    """The header of delimited text, below any title; failing that, the source's `columns`."""
    name, columns = file.name, file.spelling.columns
    search = Search(lambda cells: len(cells) > 1 and shape.is_header(cells))
    if header := search.among(delimited_grids(head, name)):
        try:
            found = Heading.of(shape, header.cells, name, header.line, header.grid.delimiter)
            return replace(found, above=header.above)
        except LedgerError:
            if not columns:
                raise
    if not columns:
        raise _mismatch(shape, search, name)
    roles = Heading.of(shape, columns, name).roles
    if not (header := search.declared(delimited_grids(head, name), columns)):
        return Heading(columns, roles, 0, ",")
    line, first = next(row for row in header.grid.lines if len(row[1]) == len(columns))
    # A first row with no date is a header whose columns were renamed.
    is_dated = any(map(str.isdigit, str(first[roles.times[0]])))
    return Heading(columns, roles, 0 if is_dated else line, header.grid.delimiter)


def worksheet_of(shape: Shape, file: SavedFile) -> tuple[Heading, Rows]:
    """The one worksheet that has such a table, and the rows below its header."""
    search = Search(shape.is_header)
    found = list(filter(None, map(search.within, workbook_grids(file.path, file.name))))
    if not found:
        raise _mismatch(shape, search, file.name)
    if len(found) > 1:
        raise LedgerError("several worksheets hold such a table. Save each as CSV", file=file.name)
    header, width = found[0], len(found[0].cells)
    body = ((line, [*map(str, cells), *[""] * width][:width]) for line, cells in header.grid.lines)
    heading = Heading.of(shape, header.cells, file.name, header.line, ",")
    return replace(heading, above=header.above), body


def _mismatch(shape: Shape, search: Search, name: str) -> LedgerError:
    return LedgerError(shape.mismatch([row.cells for row in search.passed] or [[""]]), file=name)
