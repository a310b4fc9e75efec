"""Undoing what a spreadsheet does to the times and numbers of a flattened extract."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ledger_pipeline.core.duck import Connection, identifier, insert_rows
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.dates import date_order_of, parse_time
from ledger_pipeline.files.numbers import decimal_mark_of, parse_number
from ledger_pipeline.sources.gcp.fields import NUMBERS, TIMES, Fields
from ledger_pipeline.sources.gcp.formats import Extract


def respell(
    db: Connection, extract: Extract, order: str | None, mark: str | None, lines: str
) -> str:
    """A relation like the extract's, in which the rows that meet `lines` are spelled plainly.

    Python sees each distinct value once, and only when the plain reading has failed.
    """
    db.execute(f"""
        create or replace table gcp_saved as
        select *, {lines} as gcp_is_line, row_number() over () as gcp_row from {extract.relation}
    """)
    times, numbers = _values(db, extract, TIMES), _values(db, extract, NUMBERS)
    order = order or date_order_of(text for values in times.values() for text in values)
    for heading, values in times.items():
        _rewrite(db, extract, heading, values, partial(parse_time, order=order))
    every = [text for values in numbers.values() for text in values]
    for heading, values in numbers.items():
        found = mark or decimal_mark_of(values, extract.delimiter, every)
        _rewrite(db, extract, heading, values, partial(parse_number, mark=found))
    return "(select * exclude (gcp_is_line, gcp_row) from gcp_saved order by gcp_row)"


def _values(db: Connection, extract: Extract, paths: tuple[str, ...]) -> dict[str, dict[str, int]]:
    """For each column, its distinct values with the first row that has each."""
    return {
        heading: dict(
            db.execute(f"""
                select {identifier(heading)}, min(gcp_row) from gcp_saved
                where gcp_is_line and {identifier(heading)} is not null group by 1 order by 2
            """).fetchall()
        )
        for path in paths
        for heading in Fields(extract.columns).headings(path)
    }


def _rewrite(
    db: Connection, extract: Extract, heading: str, values: dict[str, int], read: Callable[..., Any]
) -> None:
    rows = []
    for text, record in values.items():
        try:
            rows.append({"saved": text, "plain": read(text.strip())})
        except LedgerError as error:
            raise extract.error(f"{heading}: {error.cause}", record) from None
    db.execute("create or replace table gcp_spellings (saved varchar, plain varchar)")
    insert_rows(db, "gcp_spellings", rows)
    column = identifier(heading)
    db.execute(f"""
        update gcp_saved set {column} = gcp_spellings.plain
        from gcp_spellings where gcp_saved.{column} = gcp_spellings.saved
    """)
