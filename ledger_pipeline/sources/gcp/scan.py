"""Scanning one extract into the table `gcp_lines`, whole or not at all."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ledger_pipeline.core.duck import Connection, fetch_value
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.archives import is_parquet, is_workbook
from ledger_pipeline.files.cells import quoted
from ledger_pipeline.files.relation import Relation, open_table
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.shape import Heading, Roles, Shape
from ledger_pipeline.files.spelling import respell
from ledger_pipeline.files.text import folded, head_text
from ledger_pipeline.sources.gcp.fields import MACROS, NUMBERS, TIMES, Fields, json_columns
from ledger_pipeline.sources.gcp.selection import Selection, is_a_line

_REQUIRED = ("usage_start_time", "sku.description", "cost", "currency")


class ExtractShape(Shape):
    null_words = ("NULL", "null", "None", "nan", "NaN")

    def is_header(self, cells: list[str]) -> bool:
        return "usagestarttime" in map(folded, cells)

    def roles(self, headings: list[str]) -> Roles:
        fields = Fields(dict.fromkeys(headings, "VARCHAR"))
        _check_columns(fields)
        times, numbers = (
            [headings.index(heading) for path in paths for heading in fields.headings(path)]
            for paths in (TIMES, NUMBERS)
        )
        return Roles(times, numbers)

    def mismatch(self, rows: list[list[str]]) -> str:
        return (
            "this is not a Google Cloud billing extract: it has no usage_start_time. Move it out "
            "of `path`, or correct the source's `kind`. If it has no header, give `columns`"
        )

    def json_columns(self, head: str) -> dict[str, str] | None:
        if "usage_start_time" not in head:
            return None
        return json_columns(is_nested=bool(re.search(r'"(sku|usage)"\s*:\s*\{', head)))


@dataclass
class Scanner:
    db: Connection
    scratch: Path
    selection: Selection

    def __post_init__(self) -> None:
        self.db.execute(MACROS)
        nothing = "(select 0 where false)"
        blank = Relation(SavedFile.at(Path()), "parquet", nothing, {}, Heading([], Roles((), ())))
        self.db.execute(f"create table gcp_lines as {self.selection.sql(blank, 0)}")

    def scan(self, file: SavedFile, number: int) -> None:
        """Add a file's lines under this number."""
        if is_parquet(file) or is_workbook(file.path) or head_text(file).strip() not in ("", "[]"):
            open_table(self.db, file, ExtractShape(), self.scratch, partial(self._take, number))

    def _take(self, number: int, extract: Relation) -> None:
        fields = Fields(extract.columns)
        _check_columns(fields, extract.file.name)  # Only the types show what a struct lacks.
        delimiter, roles = extract.heading.delimiter, extract.heading.roles
        # With semicolons, 28.800 may well be a whole number.
        is_plain = delimiter != ";" and not (delimiter and extract.file.spelling.decimal_mark)
        if is_plain and self._inserts_cleanly(extract, number):
            return
        if extract.format == "csv":
            wanted = is_a_line(extract, fields)
            extract = respell(
                self.db, extract, times=roles.times, numbers=roles.numbers, where=wanted
            )
            if self._inserts_cleanly(extract, number):
                return
        record = extract.line or "row_number() over ()"
        numbered = replace(extract, sql=f"(select *, {record} as gcp_record from {extract.sql})")
        lines = self.selection.sql(numbered, number, "gcp_record")
        first, problem = fetch_value(
            self.db, f"select min((record, problem)) from ({lines}) where problem is not null"
        )
        field, _, value = problem.partition("=")
        cause = (
            f"{field} is {quoted(value)}, which cannot be read" if value else f"{field} is missing"
        )
        raise extract.error(LedgerError(f"{cause}. Extract the file again"), first)

    def _inserts_cleanly(self, extract: Relation, number: int) -> bool:
        self.db.execute(f"insert into gcp_lines {self.selection.sql(extract, number)}")
        mine = f"gcp_lines where file = {number}"
        if not fetch_value(self.db, f"select count(problem) from {mine}"):
            return True
        self.db.execute(f"delete from {mine}")
        return False


def _check_columns(fields: Fields, name: str | None = None) -> None:
    if missing := [path for path in _REQUIRED if path not in fields]:
        cause = f"it has no column {', '.join(missing)}. Extract it again with all columns"
        raise LedgerError(cause, file=name)
    if "credits" not in fields and any(folded(c).startswith("credit") for c in fields.columns):
        raise LedgerError(
            "its credits are spread over columns, which repeats the cost of a line that has two. "
            "Extract it again with `TO_JSON_STRING(credits) AS credits`",
            file=name,
        )
