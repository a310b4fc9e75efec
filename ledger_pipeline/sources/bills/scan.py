"""One pass over a file, which keeps accelerator lines, totals the others and checks them all."""

from functools import partial
from pathlib import Path

from ledger_pipeline.core.duck import Connection, fetch_value, identifier, literal
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.relation import Irregular, Relation, open_table
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.spelling import respell
from ledger_pipeline.sources.bills.layout import Layout, Reading, Wanted
from ledger_pipeline.sources.bills.lines import (
    AMOUNT,
    LABELS,
    LARGEST_AMOUNT,
    QUANTITIES,
    SUMMED_FILE,
    SUMMED_LINES,
    TERMS,
)
from ledger_pipeline.sources.bills.shape import BillShape, Table
from ledger_pipeline.sources.bills.times import read_times

# A five-year commitment is the longest charge that a provider sells.
LONGEST_LINE_DAYS = 2000
_FETCH_AGAIN = "Download or export the file again"


def scan(db: Connection, file: SavedFile, shape: BillShape, scratch: Path) -> None:
    """Make the table `dated`, of the file's summed lines, or raise `LedgerError`."""
    open_table(db, file, shape, scratch, partial(_scan_table, db, shape))


def _scan_table(db: Connection, shape: BillShape, relation: Relation) -> None:
    heading, mark = relation.heading, relation.file.spelling.decimal_mark
    # Only text as the providers write it is trusted to spell its amounts plainly.
    if relation.plain and (
        heading.line > 1 or heading.delimiter not in (",", "\x01") or mark == ","
    ):
        raise Irregular
    if relation.format == "csv" and not relation.plain:
        relation = respell(db, relation, numbers=heading.roles.numbers, keep_blanks=True)
    try:
        _sum_lines(db, Table(shape.layout_of(heading.cells), relation), shape.wanted)
    except LedgerError as error:
        if error.line is None:
            raise Irregular from None
        if SUMMED_FILE in relation.columns:
            file = f"select {identifier(SUMMED_FILE)} from {relation.sql} where {relation.line} = ?"
            raise error.at(fetch_value(db, file, [error.line])) from None
        raise relation.error(error, error.line) from None


def _sum_lines(db: Connection, table: Table, wanted: Wanted) -> None:
    """Errors carry a line if the table has them, and no file."""
    db.execute(f"create or replace temp table summed as {_summing(table, wanted)}")
    worst = "select fault, line from summed where fault is not null order by line limit 1"
    if found := db.execute(worst).fetchone():
        raise LedgerError(_explained(table, found[0]), line=found[1])
    read_times(db, table)
    db.execute(f"create or replace temp table dated as {_dating(table.layout)}")
    for condition, cause in _IMPOSSIBLE.items():
        worst = f"select line from dated where {condition} order by line limit 1"
        if found := db.execute(worst).fetchone():
            raise LedgerError(f"{cause}. {_FETCH_AGAIN}", line=found[0])
    if table.layout.usual_currency and fetch_value(db, _HAS_NO_CURRENCY):
        db.execute("update dated set currency = ?", [table.layout.usual_currency])


_HAS_NO_CURRENCY = "select count(currency) = 0 from dated"
_IMPOSSIBLE = {
    "usage_end_at < usage_start_at": "the line ends before it starts",
    f"usage_end_at > usage_start_at + interval {LONGEST_LINE_DAYS} days and labels is not null": (
        f"the line lasts more than {LONGEST_LINE_DAYS:,} days"
    ),
    "not regexp_full_match(currency, '[A-Z]{3}')": "the line's currency is not a three-letter code",
}


def _explained(table: Table, fault: str) -> str:
    kind, name = fault.split()
    heading = table.columns.heading(name)
    if kind == "unreadable":
        return f"{heading} is not a number. {_FETCH_AGAIN}"
    if kind == "rounded":
        return f"{heading} has been rounded by a spreadsheet. Use the export as it was delivered"
    if name in table.columns:
        return f"{heading} is blank, and this line cannot be read without it. {_FETCH_AGAIN}"
    return (
        f"this line's cost needs the column {heading}, which the file lacks. Export it with that "
        "column, or choose the other `cost`"
    )


def _summing(table: Table, wanted: Wanted) -> str:
    """Lines that are not kept have null labels, so they fall into a few groups for each hour."""
    layout = table.layout
    line = layout.read(table.columns, wanted)
    labels = _labels(line, wanted)
    fields = dict.fromkeys((*layout.texts, *layout.amounts, *table.columns.places))
    amounts = [name for name in layout.amounts if name in table.columns]
    lines = (
        f"({layout.restated(table.columns, table.relation.heading)})"
        if layout.restated
        else "written"
    )
    needed = [name for name in ("usage_start", "line_type") if name in layout.required]
    sums = {name: line.quantities.get(name, "null") for name in QUANTITIES}
    listed = f"(case when is_kept then try(({line.list_cost})::{AMOUNT}) end)"
    numbers = ", ".join(f"try_cast({name} as {AMOUNT}) as {name}" for name in layout.amounts)
    is_summed = SUMMED_LINES in table.relation.columns
    return f"""
        with written as (
            select {", ".join(f"{table.select(name)} as {name}" for name in fields)},
                {f"{identifier(SUMMED_LINES)} as summed_lines," if is_summed else ""}
                {table.relation.line or "null::bigint"} as line
            from {table.relation.sql} as saved
        ),
        typed as (
            select
                * replace ({numbers}),
                {"".join(f"{name} is not null as has_{name}, " for name in amounts)}
                coalesce({line.is_kept}, false) as is_kept,
                hash(account, {line.charge}) as mark
            from {lines}
        )
        select
            billing_start, usage_start, usage_end, line_type, currency,
            {line.provider} as provider,
            {line.is_usage} as is_usage,
            {line.is_metered} as is_metered,
            {line.is_invoiced} as is_invoiced,
            {line.has_net} as has_net,
            {line.is_discount} as is_discount,
            case when is_kept then {labels} end as labels,
            case when is_kept then {_texts(line.terms, TERMS)} end as terms,
            case
                {"".join(f"when {name} is null then 'blank {name}' " for name in needed)}
                {"".join(map(_when_unreadable, amounts))}
                when not is_kept then null
                when contains(account, 'E+') then 'rounded account'
                else 'blank ' || ({line.lacks})
            end as fault,
            min(line) as line,
            {"sum(summed_lines)::bigint" if is_summed else "count(*)"} as lines,
            sum({line.billed})::{AMOUNT} as billed_cost,
            sum({line.effective})::{AMOUNT} as effective_cost,
            sum({line.discount})::{AMOUNT} as discount,
            {"".join(f"sum({_if_kept(sql)})::{AMOUNT} as {name}, " for name, sql in sums.items())}
            max({_if_kept(line.quantities.get("machine_quantity", "null"))}) as machine_quantity,
            if(count_if({listed} <> 0) = count(*), sum({listed}), null)::{AMOUNT} as list_cost,
            min(mark) as mark,
            {f"min(hash(mark, {line.resource}))" if "resource" in table.columns else "null::ubigint"}
                as resource_mark
        from typed
        group by all
    """


def _if_kept(sql: str) -> str:
    return f"(case when is_kept then {sql} end)::{AMOUNT}"


def _when_unreadable(name: str) -> str:
    is_sane = f"{name} between -{LARGEST_AMOUNT} and {LARGEST_AMOUNT}"
    return f"when has_{name} and not coalesce({is_sane}, false) then 'unreadable {name}' "


def _labels(line: Reading, wanted: Wanted) -> str:
    """One JSON text, since a single key is far cheaper to group by than a dozen null ones."""
    attributes = {name: sql for name, sql in line.attributes.items() if name in wanted.attributes}
    attributes |= {f"tag:{key}": line.tag(key) for key in wanted.tags}
    pairs = ", ".join(f"{literal(name)}, {sql}" for name, sql in sorted(attributes.items()))
    labels = line.labels | {"attributes": f"json_object({pairs})::varchar" if pairs else "null"}
    return _texts(labels, LABELS)


def _texts(given: dict[str, str], names: tuple[str, ...]) -> str:
    """`nullif` works its argument out twice, so it is given texts that are ready."""
    texts = ", ".join(f"trim({given[name]})" if name in given else "null" for name in names)
    return f"to_json(list_transform([{texts}]::varchar[], lambda text: nullif(text, '')))::varchar"


def _dating(layout: Layout) -> str:
    """A line without an end, as all of Azure's are, is for one day. Periods that start mid-month,
    as old pay-as-you-go ones do, are not used: their exports still come by calendar month."""
    began, ended = {
        None: ("began.moment", "ended.moment"),
        "to the end": ("began.moment::date", "(ended.moment - interval 1 second)::date + 1"),
        "to the day of the end": ("began.moment::date", "ended.moment::date + 1"),
    }[layout.whole_days]
    return f"""
    select
        if(day(billed.moment) = 1, strftime(billed.moment, '%Y-%m'), null) as billing_month,
        if(ended.moment is null, began.moment::date, {began})::timestamp as usage_start_at,
        coalesce({ended}, began.moment::date + interval 1 day) as usage_end_at,
        nullif(upper(trim(currency)), '') as currency,
        {layout.has_any_range} as has_any_range,
        summed.* exclude (billing_start, usage_start, usage_end, currency, fault)
    from summed
    inner join moments as began on usage_start::varchar = began.text
    left join moments as ended on usage_end::varchar = ended.text
    left join moments as billed on billing_start::varchar = billed.text
    """
