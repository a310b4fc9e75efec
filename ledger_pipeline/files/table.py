"""Small tables, in whichever form they were saved: delimited text, Markdown, JSON or a workbook."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import TypeVar

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.body import body_lines
from ledger_pipeline.files.cells import Cell, quoted
from ledger_pipeline.files.dates import ORDER_HINT, date_order_of, parse_time
from ledger_pipeline.files.header import Header
from ledger_pipeline.files.headings import Headings, check_nothing_above, find_tables
from ledger_pipeline.files.numbers import MARK_HINT, decimal_mark_of, parse_number
from ledger_pipeline.files.saved import SavedFile

T = TypeVar("T")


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
    rest: dict[str, Cell]
    """The cells that no field has, by their heading."""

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
                problems.append(error.about(row.headings[name]).at(row.place, row.line))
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
    raise LedgerError("\n".join(lines), file=first.file, line=first.line, code=first.code)


def read_table(
    file: SavedFile,
    wanted: Mapping[str, Sequence[str]],
    required: Sequence[str] | None = None,
    *,
    with_units: Collection[str] = (),
    may_omit: Collection[str] = (),
    keep_problems: bool = False,
) -> Table:
    """Read the rows under the wanted headings, from every table in the file that has them.

    `wanted` gives each field's headings, best first; with none, the field's own name is looked for.
    `required` defaults to all, and its first field is the one that a row of totals leaves blank or
    labels. Headings of the fields in `with_units` may end in a bracket, as in `Spend (EUR)`. A row
    may end before the fields in `may_omit`.
    """
    headings = Headings(
        {key: list(aliases) or [key] for key, aliases in wanted.items()},
        list(wanted if required is None else required),
        with_units,
    )
    table = Table(file.name)
    for header in find_tables(file, headings):
        _add_rows(table, header, headings, may_omit)
    if not keep_problems:
        raise_all(table.problems)
    return table


def read_any_table(file: SavedFile, key_of: Callable[[list[str]], str | None]) -> Table:
    """Every column of a table whose headings are not known. `key_of` is the test of a header, and
    gives the heading that a row of totals leaves blank or labels."""
    for header in find_tables(file, _AnyHeadings({"": ["of a table"]}, [""], (), key_of)):
        wanted = {cell: [cell] for cell in header.cells if cell}
        return read_table(file, wanted, [key_of(header.cells) or ""], keep_problems=True)
    return Table(file.name)


@dataclass
class _AnyHeadings(Headings):
    test: Callable[[list[str]], object]

    def are_in(self, cells: list[str]) -> bool:
        return bool(self.test(cells))


def _add_rows(table: Table, header: Header, wanted: Headings, may_omit: Collection[str]) -> None:
    grid, required, positions = header.grid, wanted.required, wanted.positions(header.cells)
    for places in positions.values():
        if len(places) > 1:
            raise LedgerError(
                f"columns {places[0] + 1} and {places[1] + 1} are both headed "
                f"{quoted(header.cells[places[0]])}; rename or remove one",
                file=grid.place,
                line=header.line or None,
            )
    index = {key: places[0] for key, places in positions.items()}
    headings = {key: header.cells[column] for key, column in index.items()}
    table.headings, table.delimiter = headings | table.headings, grid.delimiter
    table.open_line = grid.open_line
    key_column = index[required[0]] if required else min(index.values())
    check_nothing_above(header, key_column)
    omissible = {index[key] for key in may_omit if key in index}
    unread = {n: name for n, name in enumerate(header.cells) if name and n not in index.values()}
    for line, cells in body_lines(grid, header.cells, key_column, omissible, table.problems):
        picked = {key: cells[column] for key, column in index.items()}
        formats = {k: grid.formats[line, c] for k, c in index.items() if (line, c) in grid.formats}
        rest = {name: cells[column] for column, name in unread.items()}
        table.rows.append(Row(grid.place, line, picked, headings, formats, rest))
