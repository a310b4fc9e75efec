"""Noticing finished jobs to which two exports give different ends."""

from typing import Any

from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.schedulers.tables import JOBS


def warn_of_changed_ends(collection: Collection[Any]) -> None:
    """The longer record stands: sacct does not print when an export was made, and a shorter run
    may be a correction or the work of `--truncate`."""
    if JOBS.name not in collection.tables:
        return
    key, offered = ", ".join(JOBS.key), f"offered_{JOBS.name}"
    columns = f"{key}, end_at, period"
    stored = f"""
        union all select {columns} from {collection.stored(JOBS)}
        where start_at between (select min(start_at) from {offered})
            and (select max(start_at) from {offered})
    """
    [(count, job_id, months)] = collection.db.execute(f"""
        with ended as (
            select * from (
                select {columns} from {offered} {"" if collection.is_restating else stored}
            )
            where start_at is not null and end_at is not null
        ), changed as (
            select hash({key}) as attempt from ended
            group by attempt having min(end_at) < max(end_at)
        )
        select count(distinct attempt), min(job_id), string_agg(distinct period, ', ' order by period)
        from ended join changed on hash({key}) = attempt
    """).fetchall()
    if count:
        collection.warn(
            f"exports disagree on the end of job {job_id} ({count:,} such in all, begun in "
            f"{months}), and the longer run is counted. If the shorter is right, keep only the "
            "exports that show it and `restate` the months that the job ran in, with --force"
        )
