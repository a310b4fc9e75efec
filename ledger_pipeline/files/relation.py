"""A table of any size, in whichever form it was saved, as something that DuckDB can select from.

def add_rows(table: Relation) -> None:
    plain = respell(db, table, times=..., numbers=...)
    db.execute(f"insert into ... select ... from {plain.sql}")

open_table(db, file, MyShape(), scratch, add_rows)
"""

import csv
import json
import os
import re
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from threading import Event
from typing import TypeVar

import duckdb

from ledger_pipeline.core.duck import Connection, file_literal, identifier, literal, parquet_sql
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.archives import first_bytes, is_packed, is_parquet, is_workbook, unpacked
from ledger_pipeline.files.body import records
from ledger_pipeline.files.documents import copy_list
from ledger_pipeline.files.grids import delimited_rows
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.shape import Heading, Rows, Shape, find_heading, worksheet_of
from ledger_pipeline.files.text import folded, head_text, is_plain_utf8, plain_text, scan_failure

T = TypeVar("T")

_JSON_START = re.compile(r"\s*(\[\s*)?(?=\{)")
_LINE = "saved line"
_UNREADABLE = (
    duckdb.InvalidInputException,
    duckdb.IOException,
    duckdb.ConversionException,
    UnicodeDecodeError,
)


class Irregular(Exception):
    """A scan raises this to be given delimited text again, copied row by row."""


@dataclass(frozen=True)
class Relation:
    file: SavedFile
    format: str
    """`csv` (any delimited text, or a worksheet), `parquet`, `jsonl` or `json`."""
    sql: str
    columns: dict[str, str]
    """Names and DuckDB types, in the file's order. A blank or repeated heading is `unnamed N`."""
    heading: Heading
    line: str | None = None
    """SQL for what `error` needs to place a row; None for text in place, until it is respelled."""
    plain: Path | None = None
    """The text that is scanned in place."""

    def column(self, place: int) -> str:
        return identifier(list(self.columns)[place])

    def error(self, error: LedgerError, record: int) -> LedgerError:
        """Place an error, given the row's `line` or, without one, its number counted from 1."""
        if self.format in ("parquet", "json"):
            return error.about(f"row {record}").at(self.file.name)
        return error.at(self.file.name, self.lines_of({record}).get(record))

    def lines_of(self, records: set[int]) -> dict[int, int]:
        """The line of each such row of text."""
        if not self.plain:
            return {record: record for record in records}
        with self.plain.open(encoding="utf-8", errors="replace", newline="") as stream:
            filled = (number for number, text in enumerate(stream, 1) if text.strip())
            body = (number for number in filled if number > self.heading.line)
            numbered = enumerate(islice(body, max(records, default=0)), 1)
            return {record: line for record, line in numbered if record in records}


def open_table(
    db: Connection, file: SavedFile, shape: Shape, scratch: Path, scan: Callable[[Relation], T]
) -> T:
    """Call `scan` on the file's table, or raise a `LedgerError` that names the file and line.

    The file is scanned in place. If DuckDB cannot take it so, `scan` is called again on a clean
    copy, and so must leave nothing behind when it fails.
    """
    if is_parquet(file):
        try:
            return scan(_parquet(db, file, shape))
        except (duckdb.BinderException, duckdb.ParserException, duckdb.InterruptException):
            raise
        except (duckdb.Error, UnicodeDecodeError):
            raise LedgerError(
                "the Parquet file is cut short or corrupt. Copy or download it again",
                file=file.name,
            ) from None
    if is_workbook(file.path):
        return _scan_copy(file, shape, *worksheet_of(shape, file), scratch, scan)
    head = head_text(file)
    if _JSON_START.match(head) and (columns := shape.json_columns(head)):
        return _scan_json(file, shape, head, columns, scratch, scan)
    heading = find_heading(shape, head, file)
    with suppress(Irregular, *_UNREADABLE), _in_place(file, shape, scratch) as path:
        columns = _text_columns(heading.cells)
        sql = _csv_sql(path, columns, shape, heading.delimiter or ",", heading.line)
        return scan(Relation(file, "csv", sql, columns, heading, plain=path))
    with plain_text(file, scratch, force=True) as path, path.open(encoding="utf-8") as lines:
        rows = delimited_rows(lines, heading.delimiter or ",", file.name, heading.line)
        return _scan_copy(file, shape, heading, rows, scratch, scan)


def has_shape(db: Connection, file: SavedFile, shape: Shape) -> bool:
    """From the header alone, to spare other kinds of file a scan."""
    try:
        if is_parquet(file):
            return bool(_parquet(db, file, shape))
        if is_workbook(file.path):
            return bool(worksheet_of(shape, file))
        head = head_text(file)
        is_json = _JSON_START.match(head) and shape.json_columns(head)
        return bool(is_json or find_heading(shape, head, file))
    except (LedgerError, duckdb.Error, UnicodeDecodeError):
        return False


def _parquet(db: Connection, file: SavedFile, shape: Shape) -> Relation:
    sql = parquet_sql(file.path)
    columns = {name: kind for name, kind, *_ in db.execute(f"describe from {sql}").fetchall()}
    heading = Heading.of(shape, list(columns), file.name)
    return Relation(file, "parquet", sql, columns, heading, line="file_row_number + 1")


def _scan_json(
    file: SavedFile,
    shape: Shape,
    head: str,
    columns: dict[str, str],
    scratch: Path,
    scan: Callable[[Relation], T],
) -> T:
    layout = "array" if head.lstrip().startswith("[") else "newline_delimited"
    layout = "unstructured" if re.match(r"\s*\{\s*\n", head) else layout
    key = shape.json_list(head)
    layout = "array" if key else layout
    form = "jsonl" if layout == "newline_delimited" else "json"
    heading = Heading.of(shape, list(columns), file.name)
    # DuckDB does not skip a byte-order mark before JSON.
    for force in (first_bytes(file).startswith(b"\xef\xbb\xbf"), True):
        with (
            plain_text(file, scratch, force=force) as text,
            _rows(file, text, key, scratch) as path,
        ):
            sql = f"""read_json(
                {file_literal(path)}, format = '{layout}', columns = {_struct(columns)},
                maximum_object_size = {limits.LINE_BYTES}, compression = 'uncompressed',
                hive_partitioning = false, ignore_errors = {form == "jsonl" and bool(shape.set_aside)}
            )"""
            try:
                return scan(Relation(file, form, sql, columns, heading, plain=path))
            except _UNREADABLE as error:
                line = _first_bad_json_line(path) if force and form == "jsonl" else None
                cause = "the JSON is cut short or malformed" if line else scan_failure(error)
    raise LedgerError(f"{cause}. Export or copy it again", file=file.name, line=line)


@contextmanager
def _rows(file: SavedFile, text: Path, key: str | None, scratch: Path) -> Iterator[Path]:
    """JSON without the document around its rows."""
    copy = scratch / f"{uuid.uuid4().hex}.json"
    try:
        yield copy if key and copy_list(text, key, copy, file.name) else text
    finally:
        copy.unlink(missing_ok=True)


def _first_bad_json_line(path: Path) -> int | None:
    """DuckDB's own count can be off by one."""
    with path.open("rb") as stream:
        for number, text in enumerate(stream, 1):
            try:
                json.loads(text.strip() or b"0")
            except (ValueError, RecursionError):
                return number
    return None


def _scan_copy(
    file: SavedFile,
    shape: Shape,
    heading: Heading,
    rows: Rows,
    scratch: Path,
    scan: Callable[[Relation], T],
) -> T:
    """The slow way, which drops what is no record and knows each row's line."""
    columns = _text_columns(heading.cells)
    places, names = heading.roles.used or range(len(columns)), list(columns)
    copy = scratch / f"{uuid.uuid4().hex}.csv"
    try:
        with copy.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream, lineterminator="\n").writerows(
                [line, *(shape.cleaned(cells[place]) for place in places)]
                for line, cells in records(rows, heading, file.name, shape.set_aside)
            )
        copied = {_LINE: "BIGINT"} | {names[place]: "VARCHAR" for place in places}
        sql = _csv_sql(copy, copied, shape, ",", 0)
        return scan(Relation(file, "csv", sql, columns, heading, line=identifier(_LINE)))
    except _UNREADABLE as error:
        raise LedgerError(f"{scan_failure(error)}. Export it again", file=file.name) from None
    finally:
        copy.unlink(missing_ok=True)


def _text_columns(headings: Iterable[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for place, heading in enumerate(headings):
        key = folded(heading)
        name = heading.replace("\0", "") if key and key not in names else f"unnamed {place}"
        names[folded(name)] = name
    return dict.fromkeys(names.values(), "VARCHAR")


def _csv_sql(path: Path, columns: dict[str, str], shape: Shape, delimiter: str, skip: int) -> str:
    """A fixed dialect and no type detection, which would read 9/2/2023 as February."""
    return f"""read_csv(
        {file_literal(path)}, columns = {_struct(columns)}, auto_detect = false, header = false,
        skip = {skip}, delim = {literal(delimiter)}, quote = '"', escape = '"',
        nullstr = [{", ".join(map(literal, ("", *shape.null_words)))}],
        max_line_size = {limits.LINE_BYTES}, buffer_size = {2 * limits.LINE_BYTES},
        compression = 'none', hive_partitioning = false
    )"""


def _struct(columns: dict[str, str]) -> str:
    return f"{{{', '.join(f'{literal(name)}: {literal(kind)}' for name, kind in columns.items())}}}"


def _in_place(file: SavedFile, shape: Shape, scratch: Path) -> AbstractContextManager[Path]:
    can_pipe = shape.is_scanned_once and os.name == "posix"
    if can_pipe and is_packed(file) and is_plain_utf8(file):
        return _piped(file)
    return plain_text(file, scratch)


@contextmanager
def _piped(file: SavedFile) -> Iterator[Path]:
    """An archive, unpacked into a pipe while DuckDB reads the other end."""
    outlet, inlet = os.pipe()
    stop = Event()
    with ThreadPoolExecutor(1) as beside, os.fdopen(outlet, "rb") as rest:
        poured = beside.submit(_pour, file, inlet, stop)
        try:
            yield Path(f"/dev/fd/{outlet}")
        finally:
            # A failed query may keep the pipe open, and the thread would wait on it for ever.
            stop.set()
            unread = rest.read()
        poured.result()
    if unread:
        raise Irregular


def _pour(file: SavedFile, inlet: int, stop: Event) -> None:
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # A wider pipe only saves time.
            fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, limits.MEBIBYTE)
    with os.fdopen(inlet, "wb") as stream:
        stream.writelines(takewhile(lambda _: not stop.is_set(), unpacked(file)))
