"""Small tables, in whichever form they were saved: delimited text, Markdown or a workbook."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import TypeVar

from ledger_pipeline.errors import LedgerError
from ledger_pipeline.tabular import limits
from ledger_pipeline.tabular.archives import compression_of, is_workbook
from ledger_pipeline.tabular.body import body_lines
from ledger_pipeline.tabular.cells import Cell, quoted
from ledger_pipeline.tabular.dates import ORDER_HINT, date_order_of, parse_time
from ledger_pipeline.tabular.grids import Grid, delimited_grids, markdown_grids, workbook_grids
from ledger_pipeline.tabular.numbers import MARK_HINT, decimal_mark_of, parse_number
from ledger_pipeline.tabular.text import folded, read_text

T = TypeVar("T")


class NoTable(LedgerError):
    """The file is empty, or has no row with the required headings."""


@dataclass(slots=True)
class Row:
    place: str
    """The file's name, with the worksheet's if there are several."""
    line: int
    cells: dict[str, Cell]
    headings: dict[str, str]
    """The heading that each field has in this row's table."""
    formats: dict[str, str]
    """A workbook's number formats."""

    def __getitem__(self, name: str) -> Cell:
        """A field's cell; empty if the table has no such column."""
        return self.cells.get(name, "")

    def text(self, name: str) -> str:
        return str(self[name])

    def error(self, cause: str) -> LedgerError:
        return LedgerError(cause, file=self.place, line=self.line)


@dataclass
class Table:
    name: str
    headings: dict[str, str] = field(default_factory=dict)
    """The fields that were found, each with its heading as written."""
    rows: list[Row] = field(default_factory=list)
    delimiter: str | None = None
    open_line: int | None = None
    """The last line, if no line end follows it, so that it may have been cut."""
    problems: list[LedgerError] = field(default_factory=list)
    """Rows of the wrong shape, if `read_table` was asked to keep them."""

    def column(self, name: str) -> list[Cell]:
        return [row[name] for row in self.rows]

    def numbers(
        self, name: str, decimal_mark: str | None = None, hint: str = MARK_HINT
    ) -> list[Decimal | None]:
        """A column as numbers, None where blank. Raises one error for all its bad cells."""
        others = (cell for row in self.rows for cell in row.cells.values())
        mark = decimal_mark or decimal_mark_of(self.column(name), self.delimiter, others)
        return self._parsed(name, lambda cell: parse_number(cell, mark, hint))

    def times(
        self, name: str, date_order: str | None = None, hint: str = ORDER_HINT
    ) -> list[datetime | None]:
        """As `numbers`, for dates and times: in UTC where they name a zone, otherwise naive."""
        order = date_order or date_order_of(self.column(name))
        return self._parsed(name, lambda cell: parse_time(cell, order, hint))

    def _parsed(self, name: str, parse: Callable[[Cell], T]) -> list[T]:
        values, problems = [], []
        for row in self.rows:
            try:
                values.append(parse(row[name]))
            except LedgerError as error:
                problems.append(row.error(f"{row.headings[name]}: {error.cause}"))
        raise_all(problems)
        return values


def raise_all(problems: Sequence[LedgerError]) -> None:
    """Raise one error that lists the problems, so that they can be fixed in one go."""
    if not problems:
        return
    first, *others = problems[: limits.PROBLEMS_SHOWN]
    lines = [first.cause, *map(str, others)]
    if hidden := len(problems) - len(lines):
        lines.append(f"and {hidden:,} more")
    raise LedgerError("\n".join(lines), file=first.file, line=first.line)


def read_table(
    path: Path,
    name: str,
    wanted: Mapping[str, Sequence[str]],
    required: Sequence[str] | None = None,
    *,
    with_units: Collection[str] = (),
    may_omit: Collection[str] = (),
    columns: Sequence[str] | None = None,
    keep_problems: bool = False,
) -> Table:
    """Read the rows under the wanted headings, from every table in the file that has them.

    `wanted` gives each field's headings, best first; with none, the field's own name is looked for.
    `required` defaults to all, and its first field is the one that a row of totals leaves blank or
    labels. Headings of the fields in `with_units` may end in a bracket, as in `Spend (EUR)`. A row
    may end before the fields in `may_omit`. `columns` are the headings of a file that has none.
    """
    search = _Search(
        {key: list(aliases) or [key] for key, aliases in wanted.items()},
        list(wanted if required is None else required),
        with_units,
        columns,
    )
    table = Table(name)
    for grid, header in _tables(path, name, search):
        _add_rows(table, grid, header, search.required, may_omit)
    if not keep_problems:
        raise_all(table.problems)
    return table


@dataclass
class _Header:
    line: int
    cells: list[Cell]
    positions: dict[str, list[int]]


@dataclass
class _Search:
    """Looks for the header, and keeps the nearest miss for the message."""

    wanted: dict[str, list[str]]
    required: list[str]
    with_units: Collection[str]
    columns: Sequence[str] | None
    nearest: _Header | None = None
    failure: LedgerError | None = None

    def header_of(self, grid: Grid) -> _Header | None:
        """Leaves the grid's lines at the first one below the header."""
        if self.columns:
            return self._declared(grid, list(self.columns))
        try:
            for line, cells in islice(grid.lines, limits.ROWS_ABOVE_HEADER + 1):
                if header := self._matched(line, cells):
                    return header
        except LedgerError as error:  # Quotes make no sense under the wrong delimiter.
            self.failure = self.failure or error
        return None

    def _declared(self, grid: Grid, cells: list[Cell]) -> _Header | None:
        try:
            lines = list(grid.lines)
        except LedgerError as error:
            self.failure = self.failure or error
            return None
        grid.lines = iter(lines)
        fits = grid.is_ragged or any(len(row) >= len(cells) for _, row in lines)
        return self._matched(0, cells) if fits else None

    def _matched(self, line: int, cells: list[Cell]) -> _Header | None:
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
        header = _Header(line, cells, positions)
        if len(positions) > len(self.nearest.positions if self.nearest else ()):
            self.nearest = header
        return header if positions and set(self.required) <= set(positions) else None

    def miss(self, name: str) -> LedgerError:
        if self.nearest is None and self.failure:
            return NoTable(self.failure.cause, file=name, line=self.failure.line)
        if self.nearest is None:
            headings = _listed(self.wanted[key][0] for key in self.required)
            return NoTable(f"no row has the headings {headings}", file=name)
        lacking = [
            self.wanted[key][0] for key in self.required if key not in self.nearest.positions
        ]
        return NoTable(
            f"the header lacks {_listed(lacking)}; it has {_listed(self.nearest.cells[:40])}",
            file=name,
            line=self.nearest.line or None,
        )


def _listed(cells: Iterable[Cell]) -> str:
    return ", ".join(quoted(cell) for cell in cells if cell != "")


def _tables(path: Path, name: str, search: _Search) -> list[tuple[Grid, _Header]]:
    text = ""
    if compression_of(path, name) == "zip" and is_workbook(path):
        grids = workbook_grids(path, name)
    elif (text := read_text(path, name)).strip():
        grids = markdown_grids(text, name)
    else:
        raise NoTable("the file is empty", file=name)
    if found := [(grid, header) for grid in grids if (header := search.header_of(grid))]:
        return found
    readings = [(g, header) for g in delimited_grids(text, name) if (header := search.header_of(g))]
    if not readings:
        raise search.miss(name)
    return [max(readings, key=lambda reading: len(reading[1].positions))]


def _add_rows(
    table: Table, grid: Grid, header: _Header, required: list[str], may_omit: Collection[str]
) -> None:
    for places in header.positions.values():
        if len(places) > 1:
            raise LedgerError(
                f"columns {places[0] + 1} and {places[1] + 1} are both headed "
                f"{quoted(header.cells[places[0]])}; rename or remove one",
                file=grid.place,
                line=header.line or None,
            )
    index = {key: places[0] for key, places in header.positions.items()}
    headings = {key: str(header.cells[column]) for key, column in index.items()}
    table.headings, table.delimiter = headings | table.headings, grid.delimiter
    table.open_line = grid.open_line
    key_column = index[required[0]] if required else min(index.values())
    omissible = {index[key] for key in may_omit if key in index}
    for line, cells in body_lines(grid, header.cells, key_column, omissible, table.problems):
        picked = {key: cells[column] for key, column in index.items()}
        formats = {k: grid.formats[line, c] for k, c in index.items() if (line, c) in grid.formats}
        table.rows.append(Row(grid.place, line, picked, headings, formats))
