"""Finding the row that heads a table, and which column each field is in."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from ledger_pipeline.core.errors import LedgerError, Problem
from ledger_pipeline.files import limits
from ledger_pipeline.files.archives import is_workbook
from ledger_pipeline.files.cells import Cell, Line, quoted
from ledger_pipeline.files.grids import Grid, delimited_grids, markdown_grids, workbook_grids
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.text import folded, read_text

# A table with this many of the headings has one misspelt; it is not about something else.
_NEARLY_ALL = 4


@dataclass
class Header:
    place: str
    line: int
    cells: list[Cell]
    positions: dict[str, list[int]]
    above: list[Line] = field(default_factory=list)


@dataclass
class Search:
    """Looks for the header, and keeps the nearest miss for the message."""

    wanted: dict[str, list[str]]
    required: list[str]
    with_units: Collection[str]
    columns: Sequence[str] | None
    nearest: Header | None = None
    failure: LedgerError | None = None

    def header_of(self, grid: Grid) -> Header | None:
        """Leaves the grid's lines at the first one below the header."""
        if self.columns:
            return self._declared(grid, list(self.columns))
        above: list[Line] = []
        try:
            for line, cells in islice(grid.lines, limits.ROWS_ABOVE_HEADER + 1):
                if header := self._matched(grid, line, cells):
                    return replace(header, above=above)
                above.append((line, cells))
        except LedgerError as error:  # Quotes make no sense under the wrong delimiter.
            self.failure = self.failure or error
        return None

    def _declared(self, grid: Grid, cells: list[Cell]) -> Header | None:
        try:
            lines = list(grid.lines)
        except LedgerError as error:
            self.failure = self.failure or error
            return None
        grid.lines = iter(lines)
        fits = grid.is_ragged or any(len(row) == len(cells) for _, row in lines)
        return self._matched(grid, 0, cells) if fits else None

    def _matched(self, grid: Grid, line: int, cells: list[Cell]) -> Header | None:
        texts = [str(cell)[:200] for cell in cells[: limits.TABLE_COLUMNS]]
        whole = [folded(text) or text for text in texts]
        bare = [folded(re.sub(r"[(\[].*| in \w+$| [A-Z]{3}$", "", text)) for text in texts]
        positions = {}
        for key, aliases in self.wanted.items():
            spellings = (whole, bare) if key in self.with_units else (whole,)
            found = (
                [i for i, heading in enumerate(headings) if heading == (folded(alias) or alias)]
                for alias in aliases
                for headings in spellings
            )
            if places := next(filter(None, found), None):
                positions[key] = places
        header = Header(grid.place, line, cells, positions)
        if len(positions) > len(self.nearest.positions if self.nearest else ()):
            self.nearest = header
        return header if positions and set(self.required) <= set(positions) else None

    def miss(self, name: str) -> LedgerError:
        if self.nearest is None and self.failure:
            return _no_table(self.failure.cause, name, self.failure.line)
        if self.nearest is None:
            headings = _listed(self.wanted[key][0] for key in self.required)
            return _no_table(f"no row has the headings {headings}", name)
        lacking = [
            self.wanted[key][0] for key in self.required if key not in self.nearest.positions
        ]
        return _no_table(
            f"the header lacks {_listed(lacking)}; it has {_listed(self.nearest.cells[:40])}",
            self.nearest.place,
            self.nearest.line or None,
        )


def _no_table(cause: str, name: str, line: int | None = None) -> LedgerError:
    return LedgerError(cause, file=name, line=line, code=Problem.NO_TABLE)


def _listed(cells: Iterable[Cell]) -> str:
    return ", ".join(quoted(cell) for cell in cells if cell != "")


def find_tables(file: SavedFile, search: Search) -> list[tuple[Grid, Header]]:
    name, text = file.name, ""
    if is_workbook(file.path):
        grids = workbook_grids(file.path, name)
    elif (text := read_text(file)).strip():
        _check_lines(text, name)
        grids = markdown_grids(text, name)
    else:
        raise _no_table("the file is empty", name)
    found = []
    for grid in grids:
        own = replace(search, nearest=None)
        if header := own.header_of(grid):
            found.append((grid, header))
        elif own.nearest and len(own.nearest.positions) >= _NEARLY_ALL:
            raise own.miss(name)
        search.nearest = search.nearest or own.nearest
    if found:
        return found
    readings = [(g, header) for g in delimited_grids(text, name) if (header := search.header_of(g))]
    if not readings:
        raise search.miss(name)
    return [max(readings, key=lambda reading: len(reading[1].positions))]


def _check_lines(text: str, name: str) -> None:
    if text.count("\n") > limits.TABLE_ROWS:
        raise LedgerError(f"has more than {limits.TABLE_ROWS:,} lines, the limit", file=name)
    for line, row in enumerate(text.split("\n"), 1):
        if len(row) > limits.TABLE_LINE_CHARACTERS:
            cause = (
                f"the line is longer than {limits.TABLE_LINE_CHARACTERS:,} characters, the limit"
            )
            raise LedgerError(cause, file=name, line=line)


def check_nothing_above(header: Header, key_column: int) -> None:
    """Sorting a file can take its header to the bottom, where the rows would pass for a title."""
    for line, cells in header.above:
        is_full = sum(cell != "" for cell in cells) * 3 > len(header.cells) * 2
        if is_full and key_column < len(cells) and str(cells[key_column])[:1].isdigit():
            raise LedgerError(
                f"this row is above the header, which is on line {header.line}; move it below",
                file=header.place,
                line=line,
            )
