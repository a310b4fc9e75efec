"""Undoing what a spreadsheet does to times and numbers. Python sees each distinct value once."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cache, partial

from ledger_pipeline.core.duck import Connection, insert_rows
from ledger_pipeline.core.errors import LedgerError, Problem
from ledger_pipeline.files.dates import date_order_of, parse_time
from ledger_pipeline.files.numbers import decimal_mark_of, parse_number
from ledger_pipeline.files.relation import Irregular, Relation


def respell(
    db: Connection,
    table: Relation,
    *,
    times: Iterable[int] = (),
    numbers: Iterable[int] = (),
    where: str = "true",
    keep_blanks: bool = False,
) -> Relation:
    """The table with these columns spelled plainly, in the rows that meet `where`. Columns that
    have a type already are left alone.

    Words such as `n/a` become null, unless `keep_blanks` leaves them for the caller to refuse.
    """
    db.execute(f"""
        create or replace temp table respelled as
        select *, {where} as respelled_is_wanted,
            {table.line or "row_number() over ()"} as respelled_row
        from {table.sql}
    """)
    spelling = table.file.spelling
    kinds = list(table.columns.values())
    dated, counted = (
        {place: _distinct(db, table, place) for place in places if kinds[place] == "VARCHAR"}
        for places in (times, numbers)
    )
    order = spelling.date_order or date_order_of(text for v in dated.values() for text in v)
    readers: dict[int, Callable[[str], object]] = dict.fromkeys(
        dated, partial(parse_time, order=order)
    )
    every = [text for values in counted.values() for text in values]
    for place, values in counted.items():
        shown = cache(partial(decimal_mark_of, values, table.heading.delimiter, every))
        readers[place] = partial(_plain_number, mark=spelling.decimal_mark, shown=shown)
    for place, values in (dated | counted).items():
        _rewrite(db, table, place, values, readers[place], keep_blanks)
    sql = "(select * exclude (respelled_is_wanted) from respelled order by respelled_row)"
    return replace(table, sql=sql, line="respelled_row")


def respelled_times(
    texts: Collection[str], order: str | None, refuse: Callable[[str, LedgerError], None]
) -> dict[str, datetime]:
    """The moment that each text stands for. `refuse` is given those that are none; it raises, or
    lets them be left out."""
    order, moments = order or date_order_of(texts), {}
    for text in texts:
        try:
            if (moment := parse_time(text, order)) is None:
                raise LedgerError(f"{text!r} is not a date")
            moments[text] = moment
        except LedgerError as error:
            refuse(text, error)
    return moments


def logged_times(
    lines: Mapping[str, int | None], order: str | None, name: str
) -> dict[str, datetime]:
    """For a log, given each text's first line. What is no time at all is left out, so that its
    line is set aside, but a doubt about the order of day and month stops the reading."""

    def refuse(text: str, error: LedgerError) -> None:
        if error.code:
            raise error.at(name, lines[text]) from None

    return respelled_times(lines, order, refuse)


def _plain_number(text: str, mark: str | None, shown: Callable[[], str | None]) -> str | None:
    """Working out the mark that a column shows is costly, and few values need it."""
    try:
        number = parse_number(text, mark)
    except LedgerError as error:
        if error.code is not Problem.OPEN_DECIMAL_MARK:
            raise
        number = parse_number(text, shown())
    return None if number is None else f"{number:f}"


def _distinct(db: Connection, table: Relation, place: int) -> dict[str, int]:
    """A column's values, with the first row that has each."""
    column = table.column(place)
    found = db.execute(f"""
        select {column}, min(respelled_row) from respelled
        where respelled_is_wanted and {column} is not null group by 1 order by 2
    """)
    return dict(found.fetchall())


def _rewrite(
    db: Connection,
    table: Relation,
    place: int,
    values: dict[str, int],
    read: Callable[[str], object],
    keep_blanks: bool,
) -> None:
    rows = []
    for text, record in values.items():
        try:
            plain = read(text.strip())
        except LedgerError as error:
            if table.format == "csv" and table.plain and not error.code:
                raise Irregular from None  # It may be a total or a repeated header.
            raise table.error(error.about(table.heading.cells[place]), record) from None
        if plain != text and not (plain is None and keep_blanks and text.lower() != "null"):
            rows.append({"saved": text, "plain": plain})
    if not rows:
        return
    db.execute("create or replace temp table spellings (saved varchar, plain varchar)")
    insert_rows(db, "spellings", rows)
    column = table.column(place)
    db.execute(f"""
        update respelled set {column} = spellings.plain
        from spellings where respelled.{column} = spellings.saved
    """)
