"""The difference between observed rows and the rows that stand in the journal."""

from dataclasses import dataclass

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.journal.entries import AMOUNTS, ROW_FIELDS
from ledger_pipeline.journal.records import Entry, Reversal, Row
from ledger_pipeline.posting.scope import Scope

_FIELDS = ", ".join(ROW_FIELDS)
_SAME_ROW = " and ".join(f"old.{name} is not distinct from new.{name}" for name in ROW_FIELDS)


@dataclass(frozen=True)
class MonthChange:
    """What posting would do to one source's month."""

    source: str
    month: str
    reversed_rows: int
    added_rows: int
    hours: float
    spend: float


def compare_rows(db: Connection, scope: Scope) -> list[MonthChange]:
    """Create `differences`, with the standing rows to reverse and the observed rows to add.

    Rows are matched by their whole content, and identical rows by their count, so a row that
    stands is never posted again.
    """
    db.execute(f"""
        create temp view standing as
        select entries.id, {_FIELDS},
            coalesce(first_recorded_on, commits.recorded_at::date) as first_recorded_on,
            strftime(usage_date, '%Y-%m') as month
        from journal.entries as entries join journal.commits as commits using (seq)
        where reverses is null
            and id not in (select reverses from journal.entries where reverses is not null);

        create temp table differences as
        with in_play as (
            select id, {_FIELDS}, first_recorded_on, month from standing
            where source in (select source from settings.sources) and {scope.condition("month")}
            union all
            select null, {_FIELDS}, null, strftime(usage_date, '%Y-%m') as month from observed_rows
            where {scope.condition("month")}
        ),
        unmatched as (
            select {_FIELDS}, month, count(*) - 2 * count(id) as surplus
            from in_play group by all having surplus != 0
        )
        select null as id, {_FIELDS}, null as first_recorded_on, month
        from unmatched, range(greatest(surplus, 0))
        union all
        select old.id, {", ".join(f"old.{name}" for name in ROW_FIELDS)}, old.first_recorded_on,
            old.month
        from in_play as old join unmatched as new on {_SAME_ROW}
        where old.id is not null
        qualify row_number() over (
            partition by {", ".join(f"old.{name}" for name in ROW_FIELDS)}
            order by old.first_recorded_on desc, old.id
        ) <= -new.surplus
    """)
    changes = fetch_dicts(
        db,
        """
        select source, month, count(id) as reversed_rows, count(*) - count(id) as added_rows,
            sum(coalesce(wall_hours, busy_hours, 0) * if(id is null, 1, -1)) as hours,
            sum(spend * if(id is null, 1, -1)) as spend
        from differences group by all order by all
        """,
    )
    return [MonthChange(**change) for change in changes]


def months_traded_with(changes: list[MonthChange], held: list[str]) -> list[str]:
    """The other months to hold. Where one month gains what a held one would lose, as with a new
    time zone, posting either alone would count that usage twice or not at all."""
    free = [change for change in changes if change.month not in held]
    is_traded = any(
        one.hours * other.hours < 0 or one.spend * other.spend < 0
        for one in changes
        if one.month in held
        for other in free
    )
    return [change.month for change in free if is_traded]


def row_records(db: Connection, source: str, months: list[str], reason: str) -> list[Row]:
    """The reversals and then the entries that bring these months of a source up to date."""
    chosen = "from differences where source = $source and list_contains($months::varchar[], month)"
    parameters = {"source": source, "months": months}
    reversed_ids = db.execute(
        f"select id {chosen} and id is not null order by usage_date, id", parameters
    ).fetchall()
    # Amounts leave DuckDB as text, which is exact and much quicker than making Decimals.
    spelled = ", ".join(
        f"rtrim(rtrim({name}::varchar, '0'), '.') as {name}"
        if name in AMOUNTS
        else f"{name}::varchar as {name}"
        for name in ROW_FIELDS
    )
    added = fetch_dicts(
        db,
        f"""
        with replaced as (
            select usage_date, min(first_recorded_on)::varchar as first_recorded_on
            {chosen} and id is not null group by all
        )
        select {spelled}, replaced.first_recorded_on
        from (select * {chosen} and id is null) as added left join replaced using (usage_date)
        order by all
        """,
        parameters,
    )
    reversals = (Reversal(reverses=entry_id, reason=reason) for (entry_id,) in reversed_ids)
    return [*reversals, *(Entry(**row) for row in added)]
