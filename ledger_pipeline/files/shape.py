"""What a reader says about its tables, and how their header and their rows are found."""

import csv
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.grids import DELIMITERS, workbook_grids
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.text import tidy

Rows = Iterable[tuple[int, list[str]]]

_TOTAL = re.compile(r"(?i)\b((grand |sub-?)?totals?|totaa?le?|sum|(gesamt)?summe|gesamt|suma)\b")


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
    rows = [
        (line, delimiter, cells)
        for line, text in enumerate(head.split("\n")[: limits.ROWS_ABOVE_HEADER + 1], 1)
        for delimiter in DELIMITERS
        if len(cells := split_line(text, delimiter, skipinitialspace=True)) > 1
    ]
    declared = file.spelling.columns
    for line, delimiter, cells in (row for row in rows if shape.is_header(row[2])):
        try:
            return Heading.of(shape, cells, file.name, line, delimiter)
        except LedgerError:
            if not declared:
                raise
    if not declared:
        seen = [cells for _, _, cells in rows] or [[head[:60]]]
        raise LedgerError(shape.mismatch(seen), file=file.name)
    roles = Heading.of(shape, declared, file.name).roles
    # Among other delimiters a comma is part of a value.
    for line, delimiter, cells in sorted(rows, key=lambda row: (row[0], row[1] == ",")):
        if len(cells) == len(declared):
            # A first row with no date is a header whose columns were renamed.
            is_dated = any(map(str.isdigit, cells[roles.times[0]]))
            return Heading(declared, roles, 0 if is_dated else line, delimiter)
    return Heading(declared, roles, 0, ",")


def split_line(text: str, delimiter: str, *, skipinitialspace: bool = False) -> list[str]:
    """One line's cells, or the whole line as one if its quotes make no sense."""
    try:
        return next(csv.reader([text], delimiter=delimiter, skipinitialspace=skipinitialspace), [])
    except csv.Error:
        return [text]


def worksheet_of(shape: Shape, file: SavedFile) -> tuple[Heading, Rows]:
    """The one worksheet that has such a table, and the rows below its header."""
    found, seen = [], [[""]]
    for grid in workbook_grids(file.path, file.name):
        rows = [(line, [str(cell) for cell in cells]) for line, cells in grid.lines]
        top = rows[: limits.ROWS_ABOVE_HEADER + 1]
        seen = [cells for _, cells in top] or seen
        found += [(line, cells, rows) for line, cells in top if shape.is_header(cells)][:1]
    if not found:
        raise LedgerError(shape.mismatch(seen), file=file.name)
    if len(found) > 1:
        raise LedgerError("several worksheets hold such a table. Save each as CSV", file=file.name)
    first, headings, rows = found[0]
    width = len(headings)
    body = ((line, (cells + [""] * width)[:width]) for line, cells in rows if line > first)
    return Heading.of(shape, headings, file.name, first, ","), body


def delimited_rows(lines: Iterable[str], heading: Heading, name: str) -> Rows:
    """The rows below the header, each with the line that it starts on."""
    texts = (text.removesuffix("\x1a") for text in islice(lines, heading.line, None))
    delimiter = heading.delimiter or ","
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = heading.line + 1
    try:
        for cells in reader:
            yield line, cells
            line = heading.line + reader.line_num + 1
    except csv.Error:
        raise LedgerError(
            f"a quote is out of place or never closed, or a cell is over {csv.field_size_limit():,} "
            "long, so the file may be cut short. Download it again",
            file=name,
            line=line,
        ) from None


def records(rows: Rows, heading: Heading, name: str) -> Iterator[tuple[int, list[str]]]:
    """Without empty rows, totals and repeated headers; a row of another width is refused."""
    width, start = len(heading.cells), heading.roles.times[0]
    for line, cells in rows:
        is_dated = start < len(cells) and cells[start][:1].isdigit()
        if not is_dated and _is_extra(heading, cells):
            continue
        if len(cells) < width or any(cells[width:]):
            cause = "the file is cut short" if len(cells) < width else "a cell lacks its quotes"
            raise LedgerError(
                f"the line has {len(cells)} fields where the header has {width}, so {cause} or "
                "the line is damaged. Download the file again",
                file=name,
                line=line,
            )
        yield line, cells


def _is_extra(heading: Heading, cells: list[str]) -> bool:
    texts, roles = [tidy(cell) for cell in cells], heading.roles
    if not any(texts) or texts == [tidy(cell) for cell in heading.cells]:
        return True
    words = [text for place, text in enumerate(texts) if text and place not in roles.numbers]
    if not words:
        return len(texts) == len(heading.cells)
    has_time = any(texts[place][:1].isdigit() for place in roles.times if place < len(texts))
    return not has_time and len(words) <= 3 and bool(_TOTAL.search(words[0][:60]))
