"""Tables of facts, stored as a series of files that each hold only what changed.

The newest row of each key stands, unless it is marked `is_removed`.
"""

from pathlib import Path
from typing import Any

from ledger_pipeline.core.duck import Connection, fetch_value, identifier, literal, parquet_sql
from ledger_pipeline.journal.evidence import evidence_path
from ledger_pipeline.journal.fact_files import MOST_ROWS_AS_TEXT, read_sql, rewrite_as_text
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Facts
from ledger_pipeline.journal.store import Journal

_PARQUET = "format parquet, compression zstd, write_bloom_filter false"


def stored_facts_sql(ledger: Ledger, journal: Journal, table: FactTable, source: str) -> str:
    """A query for the facts of one source that stand in this journal."""
    return standing_sql(table, stored_files(ledger, journal, table, source))


def stored_files(ledger: Ledger, journal: Journal, table: FactTable, source: str) -> list[Path]:
    return [
        evidence_path(ledger, sha256)
        for record in journal.records(Facts)
        if (record.source, record.table) == (source, table.name)
        for sha256 in record.evidence
    ]


def standing_sql(table: FactTable, files: list[Path], where: str = "true") -> str:
    """A query for what stands after these files, oldest first. `where` narrows the result."""
    blank = ", ".join(f'null::{kind} as "{name}"' for name, kind in table.columns.items())
    if not files:
        return f"select {blank} where false"
    # The same content can recur, as when a bill is restated and then restated back.
    latest = list(reversed(dict.fromkeys(reversed(files))))
    stored = f"(select {blank} where false union all by name {read_sql(table, latest)})"
    if len(latest) == 1:
        return f"select {table.names()} from {stored} where not is_removed and ({where})"
    # Numbered from 0 again, since the first file, which is often most of the rows, replaces none.
    newer = f"(select {blank} where false union all by name {read_sql(table, latest[1:])})"
    return f"""
        select {table.names()}
        from (select * from {stored} where not is_removed and ({where})) as old
        anti join {newer} as new
            on {same_key(table, "old", "new")} and old.version <= new.version
    """


def files_with(db: Connection, table: FactTable, files: list[Path], where: str) -> list[Path]:
    """The files that decide which of a bill's lines stand, among those that meet a condition on
    their key. Years of daily runs leave a thousand, and a query pays for each that it is given."""
    if len(files) < 2 or not table.billed_in or where == "true":
        return files
    found = f"select distinct version from ({read_sql(table, files)}) where {where} order by 1"
    return [files[version] for (version,) in db.execute(found).fetchall()]


def same_key(table: FactTable, left: str, right: str) -> str:
    return _alike(table.key, left, right)


def _alike(columns: tuple[str, ...], left: str, right: str) -> str:
    names = map(identifier, columns)
    return " and ".join(f"{left}.{name} is not distinct from {right}.{name}" for name in names)


def best_of_each_key(table: FactTable, offered: str) -> str:
    """A query that keeps one row per key: the highest in rank, then by content, so that the
    order of the files does not matter."""
    key = ", ".join(map(identifier, table.key))
    repeated = f"(select {key} from {offered} group by all having count(*) > 1)"
    match = same_key(table, "offered", "repeated")
    return f"""
        with repeated as materialized {repeated}
        select * from {offered} as offered anti join repeated on {match}
        union all
        select * from (select * from {offered} as offered semi join repeated on {match})
        qualify row_number() over (
            partition by {key} order by ({table.rank}) desc, {table.names()}
        ) = 1
    """


def write_changes(
    db: Connection, table: FactTable, stored: str, offered: str, replaced: str, target: Path
) -> dict[str, Any] | None:
    """Write what `offered` changes in `stored` to a file, and give its rows and months.

    `replaced` is a condition on stored facts: those that meet it and are not offered are removed,
    and the rest give way whatever their rank. No file is left when nothing changes.
    """
    compared = tuple(name for name in table.columns if name not in table.incidental)
    key = same_key(table, "old", "new")
    # Ranking is dear, and only the stored facts that are offered again or replaced need it.
    db.execute(f"""
        copy (
            with in_play as (
                select old.*, false as is_replaced from {stored} as old
                semi join {offered} as new on {key} where ({replaced}) is not true
                union all
                select *, true from {stored} where {replaced}
            ),
            old as (select *, ({table.rank}) as fact_rank from in_play)
            select {table.names()}, false as is_removed
            from (select *, ({table.rank}) as fact_rank from {offered}) as new
            anti join old on {key} and (
                ({_alike(compared, "old", "new")})
                or (old.fact_rank > new.fact_rank and not old.is_replaced)
            )
            union all
            select {table.names()}, true as is_removed
            from (select * from old where is_replaced) as old
            anti join {offered} as new on {key}
        ) to {literal(target)} ({_PARQUET})
    """)
    return settle_changes(db, table, target)


def write_offered(db: Connection, table: FactTable, offered: str, target: Path) -> int:
    """Write the best row of each key, in the form of a file of changes, and count them."""
    rows = f"select *, false as is_removed from ({best_of_each_key(table, offered)})"
    return int(fetch_value(db, f"copy ({rows}) to {literal(target)} ({_PARQUET})"))


def settle_changes(db: Connection, table: FactTable, target: Path) -> dict[str, Any] | None:
    """Give a Parquet file of changes its lasting encoding, and say what it holds."""
    first, last = (
        [f"strftime({end}, '%Y-%m')" for end in table.span] if table.span else ["period"] * 2
    )
    [(count, *months)] = db.execute(
        f"select count(*), min({first}), max({last}) from {parquet_sql(target)}"
    ).fetchall()
    if not count:
        target.unlink()
    elif count <= MOST_ROWS_AS_TEXT:
        rewrite_as_text(db, table, target)
    return {"rows": count, "months": months} if count else None
