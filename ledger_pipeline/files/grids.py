"""Delimited text, Markdown and workbooks as plain grids of cells, before any header is found."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.cells import Cell, Line
from ledger_pipeline.files.text import tidy

# The last is that of Athena's and Hive's text files.
DELIMITERS = ",;\t|\x01"

_FENCE = re.compile(r"\s*(```|~~~)")


@dataclass
class Grid:
    place: str
    """The file's name, with the worksheet's if there are several."""
    lines: Iterator[Line]
    delimiter: str | None = None
    is_ragged: bool = False
    """Rows may end early, as in a workbook, which stores no trailing empty cells."""
    open_line: int | None = None
    """The last line, if no line end follows it, so that it may have been cut."""
    formats: dict[tuple[int, int], str] = field(default_factory=dict)
    """A workbook's number formats by line and column, where they may name a currency."""


def delimited_grids(text: str, name: str) -> list[Grid]:
    """One reading of the text for each delimiter that it may have."""
    declared = re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE)
    present = [delimiter for delimiter in DELIMITERS if delimiter == "," or delimiter in text]
    open_line = None if text.endswith("\n") else text.count("\n") + 1
    return [
        Grid(name, _tidy_lines(text, delimiter, name), delimiter, open_line=open_line)
        for delimiter in (declared[1].strip('"') if declared else "") or present
    ]


def _tidy_lines(text: str, delimiter: str, name: str) -> Iterator[Line]:
    for line, cells in delimited_rows(io.StringIO(text), delimiter, name, is_typed=True):
        if not (cells and _FENCE.match(cells[0])):
            yield line, [cell_text(cell) for cell in cells]


def delimited_rows(
    texts: Iterable[str], delimiter: str, name: str, skip: int = 0, *, is_typed: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on. In what people type, text after a closing quote is
    harmless, unless the quote has swallowed other rows."""
    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": True}
    latest = ""
    lines = ((latest := text.removesuffix("\x1a")) for text in islice(texts, skip, None))
    reader = csv.reader(lines, strict=True, **dialect)
    while True:
        line = skip + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            is_alone = skip + reader.line_num == line and len(latest) <= limits.CELL_CHARACTERS
            if not (is_typed and is_alone and "expected after" in str(error)):
                raise LedgerError(_csv_cause(str(error)), file=name, line=line) from None
            cells = next(csv.reader([latest], **dialect))
        yield line, cells


def _csv_cause(error: str) -> str:
    if "field limit" in error:
        return f"a cell is longer than {csv.field_size_limit():,} characters, or lacks a quote"
    return "a quote is never closed, or is out of place; mend it, or put back a file cut short"


def cell_text(cell: str) -> str:
    """Exports write `="007"` to stop a spreadsheet from reformatting a value."""
    text = tidy(cell)
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def markdown_grids(text: str, name: str) -> list[Grid]:
    if not re.search(r"-:?\s*\||\|\s*:?-", text):
        return []
    from ledger_pipeline.files.markdown import page_tables

    last = tidy(text.rpartition("\n")[2])
    is_open = last and not last.endswith(("|", "-->"))
    open_line = text.count("\n") + 1 if is_open else None
    return [Grid(name, iter(lines), open_line=open_line) for lines in page_tables(text)]


def workbook_grids(path: Path, name: str) -> list[Grid]:
    """The visible worksheets, with formulas as their last computed values."""
    from openpyxl import load_workbook

    try:
        with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            _check_unpacked_size(stream, name)
            book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return [
                _worksheet(sheet, name if len(sheets) == 1 else f"{name}, sheet {sheet.title!r}")
                for sheet in sheets
            ]
    except LedgerError:
        raise
    except Exception as error:  # openpyxl passes on whatever damaged XML makes it raise.
        raise LedgerError(
            f"the workbook is damaged ({type(error).__name__}). Save it again", file=name
        ) from None


def _check_unpacked_size(stream: Any, name: str) -> None:
    if sum(part.file_size for part in zipfile.ZipFile(stream).infolist()) > limits.WORKBOOK_BYTES:
        raise LedgerError(
            f"the workbook unpacks to more than {limits.WORKBOOK_BYTES // limits.MEBIBYTE} MiB, "
            "the limit. Save the table alone, as CSV",
            file=name,
        )


def _worksheet(sheet: Any, place: str) -> Grid:
    sheet.reset_dimensions()  # Some writers declare a wrong size, which would hide rows.
    lines: list[Line] = []
    formats = {}
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > limits.TABLE_ROWS:
            raise LedgerError(f"has more than {limits.TABLE_ROWS:,} rows, the limit", file=place)
        cells = [_workbook_cell(cell.value) for cell in row[: limits.TABLE_COLUMNS]]
        for column, value in enumerate(cells):
            if isinstance(value, Decimal) and row[column].number_format != "General":
                formats[number, column] = row[column].number_format
        if cells:
            lines.append((number, cells))
    return Grid(place, iter(lines), is_ragged=True, formats=formats)


def _workbook_cell(value: Any) -> Cell:
    if value is None or isinstance(value, str | bool):
        return "" if value is None else tidy(str(value).replace("_x000D_", " "))
    if isinstance(value, int | float):
        # A spreadsheet keeps 15 digits; the rest is binary noise, as in 0.30000000000000004.
        return Decimal(f"{value:.15g}")
    if isinstance(value, time):
        return datetime.combine(date.min, value) - datetime.min
    if isinstance(value, datetime | timedelta):
        return value
    return datetime.combine(value, time())
