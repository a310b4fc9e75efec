"""How a text file of `sacct` output is laid out, from its first lines."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.grids import Grid
from ledger_pipeline.files.header import Search
from ledger_pipeline.files.limits import ROWS_ABOVE_HEADER
from ledger_pipeline.sources.slurm.columns import ADVICE, KNOWN, SHAPES, TIMES, plain_name

# The delimiters that a spreadsheet writes, which quotes values where it must.
_QUOTED = (",", ";", "\t")


@dataclass(frozen=True)
class Layout:
    columns: tuple[str, ...]
    """Plain names. A trailing delimiter makes a last column without one."""
    skip: int
    """Lines before the first record."""
    delimiter: str = "|"
    spans: tuple[tuple[int, int], ...] = ()
    """Where each column starts and stops, if the output is of fixed width."""
    quotes_all: bool = False

    @property
    def is_quoted(self) -> bool:
        return self.quotes_all or (self.delimiter in _QUOTED and not self.spans)

    @property
    def id_column(self) -> str:
        return "jobid" if "jobid" in self.columns else "jobidraw"

    def split(self, line: str) -> list[str]:
        if not self.spans:
            return _unquoted(line, self.delimiter) if self.is_quoted else line.split(self.delimiter)
        # sacct pads by bytes; an editor that saved the file again may have padded by letters.
        for text in (line.encode(), line):
            if not any(text[stop : stop + 1].strip() for _, stop in self.spans):
                cells = [text[start:stop] for start, stop in self.spans]
                return [c if isinstance(c, str) else c.decode(errors="replace") for c in cells]
        return [line]

    def fits(self, fields: list[str]) -> bool:
        return len(fields) == len(self.columns) and all(map(fits, self.columns, fields))


def fits(column: str, value: str) -> bool:
    return column not in SHAPES or bool(SHAPES[column].fullmatch(value.strip()))


def is_header(fields: list[str]) -> bool:
    names = [plain_name(field) for field in fields if field.strip()]
    is_wordy = all(re.fullmatch(r"[A-Za-z_ ]*(%-?\d+)?", field.strip()) for field in fields)
    return is_wordy and len(KNOWN.intersection(names)) >= max(2, min(len(names) // 2, 4))


def find_header(head: str) -> Layout | None:
    """The layout that a header declares."""
    lines = _top(head)
    readings = {layout: _grid(layout, lines) for layout in _possible(lines)}
    if not (header := Search(is_header).among(readings.values())):
        return None
    layout = next(layout for layout, grid in readings.items() if grid is header.grid)
    columns = tuple(map(plain_name, header.cells))
    layout = replace(layout, columns=columns, skip=header.line + bool(layout.spans))
    # Sorting a file, or joining two, leaves jobs above the header.
    above = (at for at, line in enumerate(lines[: header.line - 1]) if _is_job(layout, line))
    return replace(layout, skip=next(above, layout.skip))


def _is_job(layout: Layout, line: str) -> bool:
    row = dict(zip(layout.columns, fields := layout.split(line), strict=False))
    return (
        len(fields) >= len(layout.columns) and row.get(layout.id_column, "").strip()[:1].isdigit()
    )


def _top(head: str) -> list[str]:
    return head.split("\n", ROWS_ABOVE_HEADER)[:ROWS_ABOVE_HEADER]


def _possible(lines: list[str]) -> Iterator[Layout]:
    """A ruled line gives fixed widths, and `--delimiter` may be anything."""
    for number, line in enumerate(lines, 1):
        if re.fullmatch(r"-+( -+)+ *", line):
            yield Layout((), number, spans=tuple(rule.span() for rule in re.finditer("-+", line)))
        elif delimiter := re.search(r'[^\w "%]+', line):
            yield Layout((), 0, delimiter[0], quotes_all=_quotes_all(line, delimiter[0]))


def _quotes_all(line: str, delimiter: str) -> bool:
    return delimiter == "|" and line.lstrip("\ufeff").startswith('"') and '"|' in line


def _grid(layout: Layout, lines: list[str]) -> Grid:
    """Of fixed width, only the line above the ruled one can be the header."""
    rows = (row for row in enumerate(lines, 1) if not layout.spans or row[0] == layout.skip - 1)
    return Grid("", ((number, [*layout.split(line)]) for number, line in rows))


def find_layout(head: str, declared: list[str] | None, file: str) -> Layout:
    if layout := find_header(head):
        return layout
    lines = _top(head)
    if any(line.startswith("JobId=") and " JobState=" in line for line in lines):
        raise LedgerError(
            "this is a job completion log (jobcomp/filetxt), which lists the GPUs that jobs asked "
            f"for, not those they held, and so counts too few. {ADVICE}",
            file=file,
        )
    if not declared:
        raise LedgerError(
            "no sacct header is in the first lines. If the output has none, list its fields under "
            f"`columns`; if this is another kind of file, narrow `path`. {ADVICE}",
            file=file,
        )
    columns = tuple(plain_name(name) for names in declared for name in names.split(","))
    layouts = [
        Layout(names, 0, delimiter, quotes_all=_quotes_all(lines[0], delimiter))
        for delimiter in ("|", ";|;", *_QUOTED)
        for names in (columns, (*columns, ""))
    ]
    best = max(layouts, key=lambda layout: _fitting(layout, lines))
    if not _fitting(best, lines) and not any(len(best.split(x)) > len(columns) for x in lines):
        raise LedgerError(
            f"no line fits the {len(columns)} fields under `columns`; list them in the order of "
            "sacct's --format, and export with --parsable2",
            file=file,
            line=1,
        )
    return best


def _fitting(layout: Layout, lines: list[str]) -> int:
    """Times are left out of it, since they may be spelled in any way."""
    rows = map(layout.split, lines)
    timeless = replace(layout, columns=tuple("-" if c in TIMES else c for c in layout.columns))
    return sum(timeless.fits(row) and (layout.columns[-1] != "" or not row[-1]) for row in rows)


def _unquoted(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return line.split(delimiter)
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=delimiter))
    return [line]
