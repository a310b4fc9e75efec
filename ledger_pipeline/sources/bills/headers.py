"""Finding a bill's header, and saying what a file is when it is not the kind expected."""

import csv
import io
from dataclasses import dataclass
from importlib import import_module
from itertools import islice

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.cells import quoted
from ledger_pipeline.files.grids import DELIMITERS
from ledger_pipeline.files.text import tidy
from ledger_pipeline.sources.bills.layout import Columns, Layout, plain

_OTHER_KINDS = {
    "costmycost": "OCI's own cost report, which is not FOCUS and is not read. Use the files "
    "under `FOCUS Reports` in the same bucket, with `kind: focus`",
    "usagestarttime": "a Google Cloud billing export. Use `kind: gcp-billing`",
    "alloctres": "Slurm's accounting output. Use `kind: slurm`",
    "devicehours": "a sheet of ledger rows. Use `kind: sheet`",
}


@dataclass(frozen=True)
class Header:
    columns: Columns
    line: int
    """0 if the file has none, and the source's `columns` stand in."""
    delimiter: str = ","


def find_header(layout: Layout, head: str, name: str, declared: list[str] | None) -> Header:
    """`head` is the start of a text file."""
    rows = [
        (line, delimiter, cells)
        for line, text in enumerate(islice(io.StringIO(head), limits.ROWS_ABOVE_HEADER + 1), 1)
        for delimiter in DELIMITERS
        if len(cells := _cells(text, delimiter)) > 1
    ]
    for line, delimiter, cells in rows:
        if layout.marks(cells) and not (declared and Columns(layout, cells).missing()):
            return Header(columns_of(layout, cells, name, line), line, delimiter)
    if declared:
        columns = columns_of(layout, declared, name)
        for line, delimiter, cells in rows:
            if len(cells) == len(declared):
                # A first row with no date is a header whose columns were renamed.
                is_header = not any(map(str.isdigit, cells[columns.places["usage_start"]]))
                return Header(columns, line if is_header else 0, delimiter)
        return Header(columns, 0)
    raise wrong_kind(layout, [cells for _, _, cells in rows] or [[head[:60]]], name)


def _cells(text: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []


def columns_of(layout: Layout, headings: list[str], name: str, line: int | None = None) -> Columns:
    if not layout.marks(headings):
        raise wrong_kind(layout, [headings], name)
    columns = Columns(layout, [tidy(heading) for heading in headings])
    if missing := columns.missing():
        raise LedgerError(
            f"the header lacks {', '.join(missing)}, without which hours and spend cannot be "
            "worked out. If the file is whole, export it again with that included",
            file=name,
            line=line,
        )
    return columns


def wrong_kind(layout: Layout, rows: list[list[str]], name: str) -> LedgerError:
    kinds = (import_module(f"{__package__}.{one}") for one in ("aws_cur", "focus", "azure_cost"))
    likenesses = [
        f"{other.title}. Use `kind: {other.kind}`"
        for other in (kind.LAYOUT for kind in kinds)
        if any(map(other.marks, rows))
    ]
    seen = {plain(cell[:100]) for row in rows for cell in row}
    likenesses += [what for sign, what in _OTHER_KINDS.items() if sign in seen]
    if likenesses:
        return LedgerError(f"it is not {layout.title}; it looks like {likenesses[0]}", file=name)
    needed = ", ".join(map(layout.heading_of, layout.required))
    return LedgerError(
        f"it is not {layout.title}: no row has the headings {needed}. It starts with "
        f"{quoted(','.join(rows[0]))}. Correct `path` or `kind`, or move the file away",
        file=name,
    )
