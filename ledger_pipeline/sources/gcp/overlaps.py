"""Counting the lines of several files once.

Within an extract alike lines all count, even in different shards. Between extracts they are the
same lines, so each counts as often as it does in the extract that has it most often.
"""

import re
from datetime import date

from ledger_pipeline.core.duck import Connection, insert_rows

# BigQuery numbers the files of one extract with twelve digits; Spark and its like with five.
_SHARD_NUMBER = re.compile(r"(?<!\d)(0{6}\d{6}|(?<=part-)0\d{4})(?![\d/])(?=[^/]*$)")
# A shard with this many different lines, all of which its fellows have too, is a leftover of an
# earlier extract to the same name. With fewer, they may be lines that just look alike.
_LEFTOVER_LINES = 20
_AMOUNTS = ("usage_amount", "pricing_amount", "cost", "credits", "promotions")
_MACHINE_HOUR = ("layout", "is_detailed", "usage_start_at", "project", "machine")


def merge_lines(db: Connection, names: list[str], days: set[date]) -> None:
    """Make `gcp_sums` of what `gcp_lines` has on these days. `names` are the files' by number."""
    db.execute("create table gcp_days (day date)")
    insert_rows(db, "gcp_days", [{"day": day} for day in days])
    _group_shards(db, names)
    db.execute(f"create table gcp_sums as {sums_sql()}")


def series_of(name: str) -> str:
    """What the shards of one extract have in common. Any other file's is its own name."""
    return _SHARD_NUMBER.sub("*", name)


def sums_sql(file: int | None = None) -> str:
    """A query for the lines of all files, or of one, each counted once."""
    same_machine = (f"merged.{name} is not distinct from hosts.{name}" for name in _MACHINE_HOUR)
    return f"""
        with per_extract as (
            select * exclude (file, record, has_resource, problem), count(*) as lines
            from gcp_lines join gcp_files using (file)
            where usage_start_at::date in (select day from gcp_days)
                and {"true" if file is None else f"file = {file}"}
            group by all
        ),
        merged as (
            select * exclude (series, lines), max(lines) as lines from per_extract group by all
        ),
        hosts as (
            select distinct {", ".join(_MACHINE_HOUR)}, true as has_device
            from gcp_lines join gcp_files using (file)
            where is_attached and machine is not null
        )
        select
            merged.* replace (
                if(is_candidate or has_device, sku, null) as sku,
                {", ".join(f"{name}::hugeint * lines as {name}" for name in _AMOUNTS)}
            ),
            coalesce(may_be_host and has_device, false) as is_plain_host
        from merged left join hosts on {" and ".join(same_machine)}
    """


def _group_shards(db: Connection, names: list[str]) -> None:
    """Make `gcp_files`: each file's series of shards, and whether that is a detailed export."""
    series = [series_of(name) for name in names]
    db.execute("create table gcp_series (file integer, series varchar)")
    insert_rows(db, "gcp_series", [{"file": n, "series": name} for n, name in enumerate(series)])
    if len(set(series)) < len(series):
        line = "identity, usage_start_at, exported_at"
        db.execute(f"""
            update gcp_series set series = series || ' ' || file where file in (
                select file from (
                    select file, count(*) over (partition by series, {line}) as holders
                    from (select distinct file, {line} from gcp_lines) join gcp_series using (file)
                )
                group by file having count(*) >= {_LEFTOVER_LINES} and min(holders) > 1
            )
        """)
    db.execute("""
        create table gcp_files as
        select file, series, bool_or(has_resource) over (partition by series) as is_detailed
        from (select file, bool_or(has_resource) as has_resource from gcp_lines group by file)
        join gcp_series using (file)
    """)
