"""The slow reading, line by line, for a file that the quick one could not take.

It gives a clean copy of an export that went through a spreadsheet, or names the faulty line.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.archives import is_workbook
from ledger_pipeline.files.cells import quoted
from ledger_pipeline.files.grids import workbook_grids
from ledger_pipeline.files.text import head_text, plain_text_file, tidy
from ledger_pipeline.files.values import decimal_mark_of, is_blank, parse_number
from ledger_pipeline.sources.bills.headers import Header, columns_of, find_header, wrong_kind
from ledger_pipeline.sources.bills.layout import TIMES, Columns, Wanted
from ledger_pipeline.sources.bills.relation import BillFile, Table, csv_relation

Rows = Iterator[tuple[int, list[str]]]

_ROWS_FOR_DECIMAL_MARK = 5000
_TOTAL = re.compile(r"(?i)\b((grand |sub-?)?totals?|totaa?le?|sum|(gesamt)?summe|gesamt|suma)\b")


def mended_table(file: BillFile, wanted: Wanted) -> Table:
    header, rows = _workbook(file) if is_workbook(file.path) else _text(file)
    columns = header.columns
    for key in wanted.tags:  # So that the tags' columns are among those copied.
        file.layout.read(columns, wanted).tag(key)
    amounts = [columns.places[name] for name in file.layout.amounts if name in columns]
    sample = islice(_body(file, header, rows()), _ROWS_FOR_DECIMAL_MARK)
    mark = file.source.decimal_mark or decimal_mark_of(
        (cells[place].strip() for _, cells in sample for place in amounts), header.delimiter
    )
    places, target = sorted(set(columns.places.values())), file.scratch / "mended.csv"
    with target.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        for line, cells in _body(file, header, rows()):
            try:
                _mend(columns, cells, amounts, mark)
            except LedgerError as error:
                raise LedgerError(error.cause, file=file.name, line=line) from None
            writer.writerow([line, *(_text_of(cells[place]) for place in places)])
    names = ["line", *(f"c{place}" for place in places)]
    relation = csv_relation(target, names, file.layout, has_header=False)
    return Table(columns, relation, line="line::bigint", delimiter=header.delimiter)


def _text_of(cell: str) -> str:
    cell = tidy(cell)
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def _mend(columns: Columns, cells: list[str], amounts: list[int], mark: str | None) -> None:
    for place in amounts:
        text = _text_of(cells[place])
        if not text or text.lower() == "null":
            cells[place] = ""
            continue
        try:
            if is_blank(text):
                raise LedgerError(f"{quoted(text)} is not a number")
            cells[place] = f"{parse_number(text, mark):f}"
        except LedgerError as error:
            raise LedgerError(f"{columns.headings[place]}: {error.cause}") from None


def _text(file: BillFile) -> tuple[Header, Callable[[], Rows]]:
    path = plain_text_file(file.path, file.scratch, file.name, force=True)
    header = find_header(file.layout, head_text(path, file.name), file.name, file.source.columns)
    return header, lambda: _delimited(path, header, file.name)


def _delimited(path: Path, header: Header, name: str) -> Rows:
    with path.open(encoding="utf-8", newline="") as stream:
        texts = (text.removesuffix("\x1a") for text in islice(stream, header.line, None))
        reader = csv.reader(texts, delimiter=header.delimiter, skipinitialspace=True, strict=True)
        line = header.line + 1
        try:
            for cells in reader:
                yield line, cells
                line = header.line + reader.line_num + 1
        except csv.Error as error:
            cause = "a quote is out of place or never closed, so the file may be cut short"
            if "field limit" in str(error):
                cause = (
                    f"a quote is never closed, or a cell is over {csv.field_size_limit():,} long"
                )
            raise LedgerError(f"{cause}. Download it again", file=name, line=line) from None


def _workbook(file: BillFile) -> tuple[Header, Callable[[], Rows]]:
    found, seen = [], [[""]]
    for grid in workbook_grids(file.path, file.name):
        rows = [(line, [str(cell) for cell in cells]) for line, cells in grid.lines]
        top = rows[: limits.ROWS_ABOVE_HEADER + 1]
        seen = [cells for _, cells in top] or seen
        found += [(line, cells, rows) for line, cells in top if file.layout.marks(cells)][:1]
    if not found:
        raise wrong_kind(file.layout, seen, file.name)
    if len(found) > 1:
        raise LedgerError("several worksheets hold a bill. Save each as CSV", file=file.name)
    first, headings, rows = found[0]
    width = len(headings)
    body = [(line, (cells + [""] * width)[:width]) for line, cells in rows if line > first]
    header = Header(columns_of(file.layout, headings, file.name, first), first)
    return header, lambda: ((line, list(cells)) for line, cells in body)


def _body(file: BillFile, header: Header, rows: Iterable[tuple[int, list[str]]]) -> Rows:
    """The lines of the bill, without empty rows, totals and repeated headers."""
    columns = header.columns
    width, start = len(columns.headings), columns.places["usage_start"]
    for line, cells in rows:
        is_dated = start < len(cells) and cells[start][:1].isdigit()
        if not is_dated and _is_extra(columns, cells):
            continue
        if len(cells) < width or any(cells[width:]):
            cause = "the file is cut short" if len(cells) < width else "a cell lacks its quotes"
            raise LedgerError(
                f"the line has {len(cells)} fields where the header has {width}, so {cause} or "
                "the line is damaged. Download the file again",
                file=file.name,
                line=line,
            )
        yield line, cells


def _is_extra(columns: Columns, cells: list[str]) -> bool:
    texts = [tidy(cell) for cell in cells]
    if not any(texts) or texts == columns.headings:
        return True
    amounts = {columns.places[name] for name in columns.layout.amounts if name in columns}
    words = [text for place, text in enumerate(texts) if text and place not in amounts]
    if not words:
        return len(texts) == len(columns.headings)
    times = (columns.places[name] for name in TIMES if name in columns)
    has_time = any(texts[place][:1].isdigit() for place in times if place < len(texts))
    return not has_time and len(words) <= 3 and bool(_TOTAL.search(words[0][:60]))
