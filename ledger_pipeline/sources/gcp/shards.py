"""Shards of one extract that are never there together.

A batch's lines may be spread over shards, and no line has an identifier. So each fact says which
shards it was summed from, and a later shard of the same extract adds to it once those are gone.
"""

from typing import Any

from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.core.duck import fetch_value, insert_rows, literal
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.journal.facts import same_key
from ledger_pipeline.journal.records import Facts
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.gcp import facts
from ledger_pipeline.sources.gcp.overlaps import series_of, sums_sql

_SUMMED = {
    "lines": "old.lines + sum(new.lines)",
    "usage_lines": "old.usage_lines + sum(new.usage_lines)",
    "total": "old.total + sum(new.total)",
    "parts": "list_sort(old.parts || flatten(list(new.parts)))",
    "shards": "to_json(list_sort(old.shards::json::varchar[] || list(new.shard)))",
}


def join_shards(collection: Collection[Any], names: list[str]) -> None:
    """Reads `gcp_lines` and the facts offered from them. `names` are the files' by number."""
    marks = _latest_marks(collection)
    read = [n for (n,) in collection.db.execute("select file from gcp_files").fetchall()]
    shards = {n: marks[names[n]] for n in read if series_of(names[n]) != names[n]}
    if not shards:
        return
    _mark_offered(collection, shards)
    for series in {series_of(names[number]) for number in shards}:
        fellows = {name: mark for name, mark in marks.items() if series_of(name) == series}
        gone = sorted(fellows.keys() - set(names))
        if not gone or collection.is_restating:
            continue
        own = {number: mark for number, mark in shards.items() if names[number] in fellows}
        lost = [fellows[name] for name in gone]
        added = [
            _add_to_stored(collection, table, own, list(fellows.values()), lost)
            for table in (facts.CHARGES, facts.BATCHES)
        ]
        if any(added):
            collection.warn(
                f"new shards of {series} are added to {gone[0]}, which is gone, as parts of one "
                "extract. If they are of a newer one, extract those months whole and `restate` them"
            )


def _latest_marks(collection: Collection[Any]) -> dict[str, str]:
    """For each file ever read, a digest of its name and its latest content. A name that comes
    again with other content begins another extract, and the old one's marks lapse."""
    records = [r for r in collection.journal.records(Facts) if r.source == collection.name]
    origins = [*(origin for r in records for origin in r.origins or []), *collection.origins]
    return {one["name"]: digest_of([one["name"], one.get("sha256")])[:12] for one in origins}


def _mark_offered(collection: Collection[Any], shards: dict[int, str]) -> None:
    db = collection.db
    db.execute("create table gcp_marks (file integer, mark varchar)")
    insert_rows(db, "gcp_marks", [{"file": file, "mark": mark} for file, mark in shards.items()])
    db.execute("""
        create table gcp_batch_marks as
        select usage_start_at, date_trunc('second', exported_at) as exported_at,
            to_json(list_sort(list(distinct mark)))::varchar as marks
        from gcp_lines left join gcp_marks using (file)
        group by all having count(mark) = count(*)
    """)
    for name in collection.tables:
        db.execute(f"""
            update offered_{name} as fact set shards = marks from gcp_batch_marks as batch
            where fact.usage_start_at = batch.usage_start_at
                and fact.exported_at is not distinct from batch.exported_at
        """)


def _add_to_stored(
    collection: Collection[Any],
    table: FactTable,
    shards: dict[int, str],
    fellows: list[str],
    gone: list[str],
) -> int:
    """Offer each fact that a gone shard has a part in, plus the shards that it does not have yet."""
    each = " union all ".join(
        f"select *, {literal(mark)} as shard "
        f"from ({facts.facts_sql(collection, f'({sums_sql(number)})')[table]})"
        for number, mark in shards.items()
    )
    columns = (f"{_SUMMED.get(name, f'old.{name}')} as {name}" for name in table.columns)
    collection.db.execute(
        f"""
        create or replace temp table joined as
        select {", ".join(columns)}
        from {collection.stored(table)} as old
        inner join ({each}) as new on {same_key(table, "old", "new")}
        where list_has_all($fellows, old.shards::json::varchar[])
            and list_has_any($gone, old.shards::json::varchar[])
            and not contains(old.shards, new.shard)
        group by {", ".join(f"old.{name}" for name in table.columns)}
        """,
        {"fellows": fellows, "gone": gone},
    )
    collection.add(table, "from joined")
    return int(fetch_value(collection.db, "select count(*) from joined"))
