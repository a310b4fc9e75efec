"""Handing a scheduler's GPU jobs to the collection."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from ledger_pipeline.core.duck import Connection, insert_rows, literal
from ledger_pipeline.core.hosts import expand_hosts
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.schedulers.tables import JOBS

# Times outside these years are damage, not history.
EARLIEST, LATEST = datetime(1990, 1, 1), datetime(2100, 1, 1)
LONGEST_JOB_SECONDS = 8 * 365 * 86400
MOST_DEVICES = 1_000_000


def attributes_sql(fields: Mapping[str, str], wanted: frozenset[str]) -> str:
    """SQL for the JSON of those fields that the settings name; the rest are never stored."""
    pairs = [f"{literal(name)}, nullif({fields[name]}, '')" for name in sorted(wanted & {*fields})]
    return f"json_object({', '.join(pairs)})::varchar" if pairs else "null::varchar"


def expand_node_lists(db: Connection, jobs: str) -> None:
    """Make the table `node_lists`, with the `hosts` of each `node_list` such as `gpu[01-04]`."""
    lists = db.execute(
        f"select distinct node_list from {jobs} where contains(node_list, '[')"
    ).fetchall()
    db.execute("create or replace table node_lists (node_list varchar, hosts varchar)")
    insert_rows(db, "node_lists", [{"node_list": text, "hosts": _hosts(text)} for (text,) in lists])


def _hosts(node_list: str) -> str:
    try:
        return ",".join(expand_hosts(node_list.lower()))
    except ValueError:
        return node_list.lower()


def offer_jobs(collection: Collection[Any], select: str) -> None:
    """Offer the jobs of a query that touch the window, or that `restate` would otherwise drop."""
    window = collection.window
    collection.add(
        JOBS,
        f"""
        select *, strftime(coalesce(start_at, submit_at, eligible_at), '%Y-%m') as period
        from ({select})
        where least(submit_at, eligible_at, start_at) < {_edge(collection, window.end_day, max)}
            and greatest(end_at, pending_until, start_at, case when end_at is null then
                start_at + to_seconds(elapsed_seconds + coalesce(suspended_seconds, 0)) end)
                >= {_edge(collection, window.start_day, min)}
        """,
    )


def _edge(collection: Collection[Any], day: date, outer: Any) -> str:
    """Midnight UTC on the log's own clock, or the log's own midnight if that takes in more."""
    midnight = datetime.combine(day, time())
    zone = ZoneInfo(collection.source.timezone or "UTC")
    local = outer(midnight, midnight.replace(tzinfo=UTC).astimezone(zone).replace(tzinfo=None))
    return f"(case when is_local then timestamp '{local}' else timestamp '{midnight}' end)"
