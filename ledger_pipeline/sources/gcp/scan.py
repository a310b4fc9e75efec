"""Scanning one extract into the table `gcp_lines`, whole or not at all."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import duckdb

from ledger_pipeline.core.duck import Connection, fetch_value
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.cells import quoted
from ledger_pipeline.files.text import folded
from ledger_pipeline.sources.gcp.fields import MACROS, Fields
from ledger_pipeline.sources.gcp.formats import Extract, opened, unreadable
from ledger_pipeline.sources.gcp.selection import Selection, is_a_line
from ledger_pipeline.sources.gcp.spelling import respell

_REQUIRED = ("usage_start_time", "sku.description", "cost", "currency")


@dataclass
class Scanner:
    db: Connection
    scratch: Path
    selection: Selection
    headings: list[str] | None = None
    date_order: str | None = None
    decimal_mark: str | None = None

    def __post_init__(self) -> None:
        self.db.execute(MACROS)
        blank = Extract("", Path(), "parquet", "(select 0 where false)", {})
        self.db.execute(f"create table gcp_lines as {self.selection.sql(blank, 0)}")

    def scan(self, path: Path, name: str, number: int) -> None:
        """Add a file's lines under this number."""
        try:
            self._scan(path, name, number, force=False)
        except _Unreadable:
            # A stray byte or another kind of line end, further down than the first look went.
            try:
                self._scan(path, name, number, force=True)
            except _Unreadable as failure:
                raise failure.args[0] from None

    def _scan(self, path: Path, name: str, number: int, *, force: bool) -> None:
        try:
            with opened(self.db, path, name, self.scratch, self.headings, force=force) as extract:
                if extract:
                    _check_columns(extract)
                    try:
                        self._take(extract, number)
                    except _DAMAGE as error:
                        raise _Unreadable(unreadable(error, name, extract.file)) from None
        except _DAMAGE as error:
            raise unreadable(error, name, None) from None

    def _take(self, extract: Extract, number: int) -> None:
        # With semicolons, 28.800 may well be a whole number.
        is_plain = extract.delimiter != ";" and not (extract.delimiter and self.decimal_mark)
        if is_plain and self._inserts_cleanly(extract, number):
            return
        if extract.format == "csv":
            wanted = is_a_line(extract, Fields(extract.columns))
            relation = respell(self.db, extract, self.date_order, self.decimal_mark, wanted)
            extract = replace(extract, relation=relation)
            if self._inserts_cleanly(extract, number):
                return
        numbered = f"(select *, row_number() over () as gcp_record from {extract.relation})"
        lines = self.selection.sql(replace(extract, relation=numbered), number, "gcp_record")
        found: Any = fetch_value(
            self.db, f"select min((record, problem)) from ({lines}) where problem is not null"
        )
        field, _, value = found[1].partition("=")
        cause = (
            f"{field} is {quoted(value)}, which cannot be read" if value else f"{field} is missing"
        )
        raise extract.error(f"{cause}. Extract the file again", found[0])

    def _inserts_cleanly(self, extract: Extract, number: int) -> bool:
        self.db.execute(f"insert into gcp_lines {self.selection.sql(extract, number)}")
        mine = f"gcp_lines where file = {number}"
        if not fetch_value(self.db, f"select count(problem) from {mine}"):
            return True
        self.db.execute(f"delete from {mine}")
        return False


_DAMAGE = (
    duckdb.InvalidInputException,
    duckdb.ConversionException,
    duckdb.IOException,
)


class _Unreadable(Exception):
    """Holds the error to raise if a second try fails too."""


def _check_columns(extract: Extract) -> None:
    fields = Fields(extract.columns)
    if missing := [path for path in _REQUIRED if path not in fields]:
        cause = f"it has no column {', '.join(missing)}. Extract it again with all columns"
        raise LedgerError(cause, file=extract.name)
    if "credits" not in fields and any(
        folded(name).startswith("credit") for name in extract.columns
    ):
        raise LedgerError(
            "its credits are spread over columns, which repeats the cost of a line that has two. "
            "Extract it again with `TO_JSON_STRING(credits) AS credits`",
            file=extract.name,
        )
