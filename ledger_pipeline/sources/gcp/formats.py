"""Opening an extract, whatever its format, as a relation that DuckDB can scan."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import duckdb

from ledger_pipeline.core.duck import Connection, file_literal, literal, parquet_sql
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.archives import compression_of
from ledger_pipeline.files.text import folded, head_text, plain_text_file
from ledger_pipeline.sources.gcp import fields

_NOT_AN_EXPORT = (
    "this is not a Google Cloud billing extract: it has no usage_start_time. Move it out of "
    "`path`, or correct the source's `kind`"
)
_JSON_START = re.compile(r"\s*(\[\s*)?(?=\{)")


@dataclass(frozen=True)
class Extract:
    name: str
    file: Path
    format: str
    """`parquet`, `jsonl`, `json` (one array) or `csv`."""
    relation: str
    columns: dict[str, str]
    """Names and DuckDB types."""
    lines_above: int = 0
    delimiter: str | None = None

    def error(self, cause: str, record: int) -> LedgerError:
        """A complaint about a record, counted from 1, with its line where the format has lines."""
        if self.format in ("parquet", "json"):
            return LedgerError(f"in record {record}, {cause}", file=self.name)
        with self.file.open(encoding="utf-8", errors="replace", newline="") as stream:
            filled = (number for number, text in enumerate(stream, 1) if text.strip())
            body = (number for number in filled if number > self.lines_above)
            return LedgerError(
                cause, file=self.name, line=next(islice(body, record - 1, None), None)
            )


@contextmanager
def opened(
    db: Connection, path: Path, name: str, scratch: Path, headings: list[str] | None, *, force: bool
) -> Iterator[Extract | None]:
    """None for an empty file. With `force`, text is rewritten as plain UTF-8 before it is read."""
    with path.open("rb") as stream:
        magic = stream.read(4)
    if magic == b"Obj\x01":
        raise LedgerError("Avro cannot be read. Extract as Parquet or JSON", file=name)
    if magic == b"PAR1":
        yield _parquet(db, path, name)
        return
    head = head_text(path, name)
    if head.strip() in ("", "[]"):
        yield None
        return
    # DuckDB does not always notice that a gzip file is cut short, nor skip a mark before JSON.
    is_copied = force or bool(compression_of(path, name)) or magic.startswith(b"\xef\xbb\xbf")
    file = plain_text_file(path, scratch, name, force=is_copied)
    if force:
        _empty_blank_lines(file)
    try:
        yield (
            _json(file, name, head) if _JSON_START.match(head) else _csv(file, name, head, headings)
        )
    finally:
        if file != path:
            file.unlink()


def _empty_blank_lines(copy: Path) -> None:
    """DuckDB skips an empty line, but takes one with only spaces for a short row."""
    emptied = copy.with_suffix(".emptied")
    with copy.open("rb") as source, emptied.open("wb") as target:
        while block := source.read(limits.MEBIBYTE) + source.readline():
            target.write(re.sub(rb"(?m)^[ \t]+$", b"", block))
    emptied.replace(copy)


def looks_like_export(path: Path) -> bool:
    """A cheap first look, to spare other files a scan."""
    with path.open("rb") as stream:
        return stream.read(4) == b"PAR1" or "usagestarttime" in folded(head_text(path)[:20_000])


def unreadable(error: duckdb.Error, name: str, file: Path | None) -> LedgerError:
    """DuckDB's complaint in one line, without the advice about its own options."""
    said = str(error)
    line = re.search(r"(?i)\bline:? (\d+)", said)
    number = int(line[1]) if line else None
    if "Malformed JSON" in said and file and number:
        number = _first_bad_json_line(file) or number
        cause = "the JSON is cut short or malformed"
    elif counts := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", said):
        fewer = int(counts[2]) < int(counts[1])
        cause = f"the line has {'fewer' if fewer else 'more'} fields than the header's {counts[1]}"
    elif "maximum_object_size" in said or "Maximum line size" in said:
        cause = f"a line is longer than {limits.LINE_BYTES // limits.MEBIBYTE} MiB, the limit"
    else:
        cause = "the file is cut short, corrupt or not in the export's shape"
    return LedgerError(f"{cause}. Extract or copy it again", file=name, line=number)


def _first_bad_json_line(file: Path) -> int | None:
    """DuckDB's own count can be off by one."""
    with file.open("rb") as stream:
        for number, text in enumerate(stream, 1):
            try:
                json.loads(text.strip() or b"0")
            except (ValueError, RecursionError):
                return number
    return None


def _parquet(db: Connection, path: Path, name: str) -> Extract:
    relation = parquet_sql(path)
    columns = {row[0]: row[1] for row in db.execute(f"describe from {relation}").fetchall()}
    if "usagestarttime" not in map(folded, columns):
        raise LedgerError(_NOT_AN_EXPORT, file=name)
    return Extract(name, path, "parquet", relation, columns)


def _json(file: Path, name: str, head: str) -> Extract:
    if "usage_start_time" not in head:
        raise LedgerError(_NOT_AN_EXPORT, file=name)
    columns = fields.json_columns(is_nested=bool(re.search(r'"(sku|usage)"\s*:\s*\{', head)))
    is_array = head.lstrip().startswith("[")
    shape = "array" if is_array else "newline_delimited"
    if re.match(r"\s*\{\s*\n", head):
        shape = "unstructured"
    relation = f"""read_json(
        {file_literal(file)}, format = '{shape}', columns = {_struct(columns)},
        maximum_object_size = {limits.LINE_BYTES}, compression = 'uncompressed',
        hive_partitioning = false
    )"""
    return Extract(
        name, file, "jsonl" if shape == "newline_delimited" else "json", relation, columns
    )


def _csv(file: Path, name: str, head: str, given: list[str] | None) -> Extract:
    rows = head.split("\n")[: limits.ROWS_ABOVE_HEADER]
    lines_above, delimiter, headings = _header(rows, given, name)
    columns: dict[str, str] = {}
    for place, heading in enumerate(headings):
        is_new = folded(heading) and folded(heading) not in map(folded, columns)
        columns[heading if is_new else f"unnamed {place}"] = "VARCHAR"
    relation = f"""read_csv(
        {file_literal(file)}, auto_detect = false, header = false, skip = {lines_above},
        delim = {literal(delimiter)}, quote = '"', escape = '"', columns = {_struct(columns)},
        nullstr = ['', 'NULL', 'null', 'None', 'nan', 'NaN'], max_line_size = {limits.LINE_BYTES},
        buffer_size = {2 * limits.LINE_BYTES}, compression = 'none', hive_partitioning = false
    )"""
    return Extract(name, file, "csv", relation, columns, lines_above, delimiter)


def _header(rows: list[str], given: list[str] | None, name: str) -> tuple[int, str, list[str]]:
    """The number of the header's line, or 0 without one; the delimiter; and the headings."""
    for number, row in enumerate(rows, 1):
        for delimiter in ",;\t|":
            cells = _cells(row, delimiter)
            if len(cells) > 1 and "usagestarttime" in map(folded, cells):
                return number, delimiter, cells
    for delimiter in ",;\t|":
        if given and len(_cells(rows[0], delimiter)) == len(given):
            return 0, delimiter, given
    if given:
        raise LedgerError(f"the line lacks the {len(given)} fields of `columns`", file=name, line=1)
    raise LedgerError(f"{_NOT_AN_EXPORT}. If it has no header, give `columns`", file=name)


def _cells(row: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([row], delimiter=delimiter), [])
    except csv.Error:
        return []


def _struct(columns: dict[str, str]) -> str:
    return (
        "{" + ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in columns.items()) + "}"
    )
