"""The headings that a small table must have, and which of a file's tables have them."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from ledger_pipeline.core.errors import LedgerError, Problem
from ledger_pipeline.files import limits
from ledger_pipeline.files.archives import is_workbook
from ledger_pipeline.files.cells import Cell, quoted
from ledger_pipeline.files.grids import Grid, delimited_grids, markdown_grids, workbook_grids
from ledger_pipeline.files.header import Header, Search
from ledger_pipeline.files.records import is_json, json_header
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.text import folded, read_text

# A table with this many of the headings has one misspelt; it is not about something else.
_NEARLY_ALL = 4


@dataclass
class Headings:
    wanted: dict[str, list[str]]
    required: list[str]
    with_units: Collection[str]

    def positions(self, cells: list[str]) -> dict[str, list[int]]:
        """The columns that each field's best heading is in."""
        texts = [cell[:200] for cell in cells[: limits.TABLE_COLUMNS]]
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
        return positions

    def are_in(self, cells: list[str]) -> bool:
        positions = self.positions(cells)
        return bool(positions) and set(self.required) <= set(positions)

    def count(self, row: Header) -> int:
        return len(self.positions(row.cells))

    def miss(self, search: Search, name: str) -> LedgerError:
        nearest = max(filter(self.count, search.passed), key=self.count, default=None)
        found = self.positions(nearest.cells) if nearest else {}
        lacking = _listed(self.wanted[key][0] for key in self.required if key not in found)
        if nearest:
            cause = f"the header lacks {lacking}; it has {_listed(nearest.cells[:40])}"
            return _no_table(cause, nearest.grid.place, nearest.line or None)
        if search.failure:
            return _no_table(search.failure.cause, name, search.failure.line)
        return _no_table(f"no row has the headings {lacking}", name)


def _no_table(cause: str, name: str, line: int | None = None) -> LedgerError:
    return LedgerError(cause, file=name, line=line, code=Problem.NO_TABLE)


def _listed(cells: Iterable[Cell]) -> str:
    return ", ".join(quoted(cell) for cell in cells if cell != "")


def find_tables(file: SavedFile, headings: Headings) -> list[Header]:
    """Every worksheet or Markdown table that has the headings; failing that, delimited text.
    JSON without a record has no table, and lacks no heading."""
    name, text, search = file.name, "", Search(headings.are_in)
    if is_workbook(file.path):
        grids = workbook_grids(file.path, name)
    elif is_json(text := read_text(file)):
        if (header := json_header(text, name)) and not headings.are_in(header.cells):
            raise headings.miss(Search(headings.are_in, [header]), name)
        return [header] if header else []
    elif text.strip():
        _check_lines(text, name)
        grids = markdown_grids(text, name)
    else:
        raise _no_table("the file is empty", name)
    found = []
    for grid in grids:
        seen = len(search.passed)
        if header := _header(search, [grid], file.spelling.columns):
            found.append(header)
        elif any(headings.count(row) >= _NEARLY_ALL for row in search.passed[seen:]):
            raise headings.miss(search, name)
    if found:
        return found
    if header := _header(search, delimited_grids(text, name), file.spelling.columns):
        return [header]
    raise headings.miss(search, name)


def _header(search: Search, readings: list[Grid], columns: Sequence[str] | None) -> Header | None:
    if not columns:
        return search.among(readings)
    if (header := search.declared(readings, columns)) and not search.is_header(header.cells):
        search.passed.append(header)
        return None
    return header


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
                file=header.grid.place,
                line=line,
            )
