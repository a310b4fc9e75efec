"""From a job table's text to the table `saved`, with times and numbers made plain.

DuckDB reads what programs write. Python sees only the distinct values that are left over.
"""

from collections.abc import Mapping

from ledger_pipeline.core.duck import Connection, identifier, insert_rows, literal
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.cells import NOTHING
from ledger_pipeline.files.dates import has_time_of_day
from ledger_pipeline.files.grids import cell_text
from ledger_pipeline.files.numbers import decimal_mark_of, parse_number
from ledger_pipeline.files.relation import Relation
from ledger_pipeline.files.spelling import respelled_times
from ledger_pipeline.sources.job_table.shape import NUMBERS, TIMES
from ledger_pipeline.sources.schedulers.jobs import attributes_sql

_LABELS = ("cluster", "project", "partition")
_NUMBER = "decimal(18, 6)"
_ISO = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?"
_MACROS = rf"""
    create or replace macro unpadded(text) as
        case when starts_with(text, ' ') or ends_with(text, ' ') then trim(text) else text end;
    create or replace macro filled(text) as case
        when text >= '0' and text < ':' and not ends_with(text, ' ') then text
        when lower(unpadded(text)) not in ({", ".join(map(literal, sorted(NOTHING)))}, 'nat')
        then unpadded(text)
    end;
    create or replace macro label_in(text) as case
        when regexp_full_match(text, '[\w.:/@-]+') then text
        else nullif(regexp_replace(trim(regexp_replace(nfc_normalize(text), '[\s\pZ]+', ' ', 'g')),
            '^="(.*)"$', '\1'), '')
    end;
    -- A spreadsheet or a data frame gives whole numbers marks and decimals.
    create or replace macro id_in(text) as case
        when regexp_full_match(text, '[\w-]+') then text
        when regexp_full_match(text, '\d+[.,]00?') then regexp_extract(text, '\d+')
        when regexp_full_match(text, '\d{{1,3}}(,\d{{3}})+') then replace(text, ',', '')
        else label_in(text)
    end;
    create or replace macro is_wall(text) as case
        when strlen(text) = 19 and text like '____-__-_____:__:__' then true
        else regexp_full_match(text, '{_ISO}')
    end;
    create or replace macro moment_in(text, is_wall) as date_trunc('second', case
        when is_wall then try_cast(text as timestamp)
        -- Unix seconds, or thousandths, millionths or billionths of them.
        when regexp_full_match(text, '\d{{10}}(\d{{3}}){{0,3}}([.,]\d+)?')
            then make_timestamp(text[:10]::bigint * 1000000)
        when regexp_full_match(text, '{_ISO}(Z| ?UTC|[-+]00(:?00)?)')
            then try_cast(regexp_extract(text, '{_ISO}') as timestamp)
        when regexp_full_match(text, '{_ISO}[-+]\d\d(:?\d\d)?')
            then make_timestamp(epoch_us(try_cast(text as timestamptz)))
    end);
    -- The zeros of Unix and of Go stand for a time that is not set.
    create or replace macro time_text(text) as case
        when starts_with(text, '20') and not ends_with(text, ' ') then text
        when not regexp_matches(text, '^ *((0|-1)([.,]0+)? *$|1970-01-01|1969-12-31|0001-01-01)')
            then filled(text)
    end;
"""


def save(db: Connection, table: Relation, fields: Mapping[str, str], named: frozenset[str]) -> None:
    """Each time and number gets a `_value`, and keeps its text as `_odd` while it has none."""
    db.execute(_MACROS)

    def text(field: str) -> str:
        return f"({fields.get(field, 'null')})::varchar"

    habit = "," if table.heading.delimiter == ";" else "."
    has_points = (table.file.spelling.decimal_mark or habit) == "."
    plain = r"\d+(\.\d+)?" if has_points else r"\d+"
    attributes = {name: f"label_in({sql})" for name, sql in fields.items() if name not in _LABELS}
    texts = [
        f"{table.line or 'null::bigint'} as line",
        *(f"{text(name)} as {name}" for name in ("id", "gres", "state", "model", "hosts")),
        *(f"label_in({text(name)}) as {identifier(name)}" for name in _LABELS),
        f"{attributes_sql(attributes, named)} as attributes",
        *(f"time_text({text(name)}) as {name}_text" for name in TIMES),
        *(f"is_wall({name}_text) as {name}_is_wall" for name in TIMES),
        *(f"filled({text(name)}) as {name}_text" for name in NUMBERS),
    ]
    values = [f"moment_in({name}_text, {name}_is_wall) as {name}_value" for name in TIMES] + [
        f"""case when regexp_full_match({name}_text, '{plain}')
            then try_cast({name}_text as {_NUMBER}) end as {name}_value"""
        for name in NUMBERS
    ]
    typed = (*TIMES, *NUMBERS)
    db.execute(f"""
        create or replace table saved as
        select * exclude ({", ".join(f"{name}_text" for name in typed)}),
            {", ".join(f"if({n}_value is null, {n}_text, null) as {n}_odd" for n in typed)}
        from (
            select *, {", ".join(values)} from (select {", ".join(texts)} from {table.sql} as file)
        )
    """)
    _respell_times(db, table)
    _respell_numbers(db, table)


def _odd(db: Connection, fields: tuple[str, ...]) -> dict[str, int]:
    """Each value that is left over, with its first row."""
    found = " union all ".join(
        f"select {n}_odd as text, coalesce(line, rowid + 1) as place from saved where {n}_odd != ''"
        for n in fields
    )
    return dict(
        db.execute(f"select text, min(place) from ({found}) group by 1 order by 2").fetchall()
    )


def _respell_times(db: Connection, table: Relation) -> None:
    places = _odd(db, TIMES)
    tidied = {cell_text(text): text for text in reversed(places)}

    def refuse(text: str, error: LedgerError) -> None:
        if error.code:  # An ambiguity, which a setting settles for the whole file.
            raise table.error(error, places[tidied[text]]) from None

    timed = [text for text in reversed(tidied) if has_time_of_day(text) or _is_unix(text)]
    moments = respelled_times(timed, table.file.spelling.date_order, refuse)
    rows: list[dict[str, object]] = [
        {
            "text": text,
            "value": moment.replace(tzinfo=None, microsecond=0).isoformat(),
            "is_wall": not moment.tzinfo,
        }
        for text in places
        if (moment := moments.get(cell_text(text)))
    ]
    _mend(db, TIMES, "timestamp", rows, ", {0}_is_wall = spellings.is_wall")


def _is_unix(text: str) -> bool:
    return len(text) == 10 and text.isdigit()


def _respell_numbers(db: Connection, table: Relation) -> None:
    places = _odd(db, NUMBERS)
    tidied = {text: cell_text(text) for text in places}
    mark = table.file.spelling.decimal_mark
    mark = mark or decimal_mark_of(tidied.values(), table.heading.delimiter)
    rows: list[dict[str, object]] = []
    for text, place in places.items():
        try:
            number = parse_number(tidied[text], mark)
        except LedgerError as error:
            if error.code:
                raise table.error(error, place) from None
            continue
        if number is not None and 0 <= number < 10**11:
            rows.append({"text": text, "value": f"{number:f}"})
    _mend(db, NUMBERS, _NUMBER, rows)


def _mend(
    db: Connection,
    fields: tuple[str, ...],
    kind: str,
    rows: list[dict[str, object]],
    more: str = "",
) -> None:
    if not rows:
        return
    db.execute(f"create or replace table spellings (text varchar, value {kind}, is_wall boolean)")
    insert_rows(db, "spellings", rows)
    for name in fields:
        db.execute(f"""
            update saved set {name}_value = spellings.value, {name}_odd = null {more.format(name)}
            from spellings where {name}_odd = spellings.text
        """)
