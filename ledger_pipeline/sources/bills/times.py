"""Reading a bill's times. A bill has few different ones, so this is done after lines are summed."""

from datetime import datetime

from ledger_pipeline.core.duck import Connection, insert_rows
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.dates import date_order_of, parse_time
from ledger_pipeline.files.spelling import respelled_times
from ledger_pipeline.sources.bills.layout import TIMES
from ledger_pipeline.sources.bills.shape import Table

_ISO = r"20\d\d-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d(:\d\d)?| UTC)?)?"


def read_times(db: Connection, table: Table) -> None:
    """Make the table `moments(text, moment)` for the times in `summed`. All are UTC."""
    texts = " union all ".join(
        f"select '{name}' as field, {name}::varchar as text, line from summed" for name in TIMES
    )
    db.execute(f"""
        create or replace temp table moments as
        select
            text,
            if(regexp_full_match(text, '{_ISO}'), try_cast(text as timestamptz), null)::timestamp
                as moment,
            min(field) as field,
            min(line) as line
        from ({texts})
        where text is not null
        group by text
    """)
    others = db.execute(
        "select text, field, line from moments where moment is null order by line, text"
    ).fetchall()
    if not others:
        return
    order = table.relation.file.spelling.date_order or _order(table, others)
    places = {text: (name, line) for text, name, line in others}

    def refuse(text: str, error: LedgerError) -> None:
        name, line = places[text]
        raise error.about(table.columns.heading(name)).at(None, line) from None

    rows = [
        {"text": text, "moment": moment.replace(tzinfo=None).isoformat()}
        for text, moment in respelled_times(places, order, refuse).items()
    ]
    db.execute("delete from moments where moment is null")
    insert_rows(db, "moments", rows)


def _order(table: Table, others: list[tuple[str, str, int]]) -> str | None:
    if shown := date_order_of(text for text, _, _ in others):
        return shown
    # A billing period starts on the first of a month, which only one order may give.
    starts = [text for text, name, _ in others if name == "billing_start"]
    fitting = [order for order in ("mdy", "dmy") if starts and _are_firsts(starts, order)]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:  # January reads alike either way, but its usage should fall in January.
        used = [text for text, name, _ in others if name == "usage_start"]
        fitting = [order for order in fitting if _are_in_january(used, order)]
        if len(fitting) == 1:
            return fitting[0]
    delimiter = table.relation.heading.delimiter or ","
    return "mdy" if table.layout.is_month_first and delimiter == "," else None


def _are_firsts(texts: list[str], order: str) -> bool:
    return all(moment and moment.day == 1 for moment in _tried(texts, order))


def _are_in_january(texts: list[str], order: str) -> bool:
    return all(moment and moment.month == 1 for moment in _tried(texts, order))


def _tried(texts: list[str], order: str) -> list[datetime | None]:
    try:
        return [parse_time(text, order) for text in texts]
    except LedgerError:
        return [None]
