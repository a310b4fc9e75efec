"""Finding the row that heads a table, and with it the delimiter or the worksheet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.cells import Line
from ledger_pipeline.files.grids import Grid


@dataclass
class Header:
    grid: Grid
    """Its lines go on below the header."""
    line: int
    """0 if the file has no header line."""
    cells: list[str]
    above: list[Line] = field(default_factory=list)


@dataclass
class Search:
    """A reader gives its test of a header. What was passed over is kept for its message."""

    is_header: Callable[[list[str]], object]
    passed: list[Header] = field(default_factory=list)
    failure: LedgerError | None = None

    def within(self, grid: Grid) -> Header | None:
        """The first row that passes the test; a title or a banner may come before it."""
        above: list[Line] = []
        try:
            for line, cells in islice(grid.lines, limits.ROWS_ABOVE_HEADER + 1):
                header = Header(grid, line, list(map(str, cells)), above)
                if self.is_header(header.cells):
                    return header
                self.passed.append(header)
                above.append((line, cells))
        except LedgerError as error:  # Quotes make no sense under the wrong delimiter.
            self.failure = self.failure or error
        return None

    def among(self, readings: Iterable[Grid]) -> Header | None:
        """Of several readings of one text, the one with the highest header, and then the widest."""
        found = filter(None, map(self.within, readings))
        return min(found, key=lambda header: (header.line, -len(header.cells)), default=None)

    def declared(self, readings: Iterable[Grid], columns: Sequence[str]) -> Header | None:
        """The source's `columns`, over the reading in which most rows are as wide."""
        counted = [(self._fitting(grid, len(columns)), grid) for grid in readings]
        fitting = [(count, grid) for count, grid in counted if count]
        if not fitting:
            return None
        # Among other delimiters a comma is part of a value.
        _, grid = max(fitting, key=lambda pair: (pair[0], pair[1].delimiter != ","))
        return Header(grid, 0, list(columns))

    def _fitting(self, grid: Grid, width: int) -> int:
        top: list[Line] = []
        try:
            top.extend(islice(grid.lines, limits.ROWS_ABOVE_HEADER + 1))
            grid.lines = chain(top, grid.lines)
        except LedgerError as error:
            self.failure = self.failure or error
            grid.lines = _failing_after(top, error)
        return sum(grid.is_ragged or len(cells) == width for _, cells in top)


def _failing_after(lines: list[Line], error: LedgerError) -> Iterator[Line]:
    yield from lines
    raise error
