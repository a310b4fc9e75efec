"""From PBS's entries to jobs.

An `E` or a full `R` says all about an attempt. A job that has only been queued or started stays
open, up to the last moment that the logs show, until some entry, perhaps read on another day,
closes it.
"""

from datetime import datetime

from ledger_pipeline.core.duck import Connection, literal
from ledger_pipeline.settings.schedulers import Pbs
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.schedulers.conflicts import OFFERED
from ledger_pipeline.sources.schedulers.jobs import offer_jobs
from ledger_pipeline.sources.schedulers.tables import JOBS, STOPS

# The log never repeats that a job is still queued, and the entry that ended its wait may be lost.
LONGEST_UNCONFIRMED_WAIT_DAYS = 30

_STATE = """case
    when kind = 'S' then 'RUNNING'
    when kind = 'Q' then 'PENDING'
    when kind = 'R' then 'REQUEUED'
    when exit_status = 0 then 'COMPLETED'
    when exit_status = -29 then 'TIMEOUT'
    -- 256 + SIGTERM, which is how qdel ends a job.
    when exit_status = 271 or start_at is null then 'CANCELLED'
    when exit_status is not null then 'FAILED'
end"""
_SAME_JOB = "open.job_id = other.job_id and open.cluster is not distinct from other.cluster"


def make_records(collection: Collection[Pbs]) -> None:
    """Make `stops`, and `records` with the fullest entry of each attempt, of any kind of job."""
    zone = literal(collection.source.timezone or "UTC")
    collection.db.execute(f"""
        -- An entry's own time is local, but beside a Unix time it gives away the offset.
        create table shifts as
        select date_trunc('hour', logged_at) as logged_at, mode(shift order by shift) as shift
        from (
            select logged_at, round(date_diff('second', logged_at, case kind when 'Q' then queued_at
                when 'S' then start_at else end_at end) / 900)::bigint * 900 as shift
            from entries
        )
        where abs(shift) <= 14 * 3600
        group by all;

        -- The entries that stop a job, and the last of any kind that has no Unix time of its own.
        create table stamped as
        select entries.*, coalesce(
            entries.logged_at + to_seconds(coalesce(earlier.shift, later.shift)),
            timezone({zone}, entries.logged_at)::timestamp) as stop_at
        from (
            select *, kind in ('D', 'A', 'M', 'z', 'r') or (kind = 'R' and end_at is null) as is_stop
            from entries
            where is_stop or logged_at = (
                select max(logged_at) from entries
                where coalesce(submit_at, start_at, end_at) is null)
        ) as entries
        asof left join shifts as earlier on entries.logged_at >= earlier.logged_at
        asof left join shifts as later on entries.logged_at < later.logged_at;

        create table stops as
        select cluster, job_id, stop_at, strftime(stop_at, '%Y-%m') as period,
            case kind when 'R' then 'REQUEUED' when 'z' then 'SUSPENDED' when 'r' then 'RESUMED'
                else 'CANCELLED' end as state
        from stamped where is_stop;

        create table finished as
        select * from entries where kind = 'E' or (kind = 'R' and end_at is not null);

        create table records as
        with running as (
            select * from entries as open
            where kind in ('S', 'R') and end_at is null and start_at is not null and not exists (
                select 1 from finished as other
                where {_SAME_JOB} and open.start_at = other.start_at)
        ), queued as (
            select * from entries as open
            where kind = 'Q' and submit_at is not null and not exists (
                select 1 from finished as other
                where {_SAME_JOB} and open.submit_at = other.submit_at and other.gres is not null)
            qualify row_number() over (
                partition by cluster, job_id, submit_at order by logged_at desc, eligible_at desc
            ) = 1
        )
        select *, true as is_valid, false as is_local, null::bigint as elapsed_seconds,
            null::bigint as suspended_seconds, seconds_of(walltime) as limit_seconds,
            seconds_of(used_walltime) as used_seconds
        from (from finished union all from running union all from queued)
    """)


def offer_pbs_jobs(collection: Collection[Pbs], latest_at: datetime) -> None:
    db, latest = collection.db, f"timestamp '{latest_at}'"
    db.execute(f"""
        create view fresh as
        select cluster, job_id, is_local, submit_at, eligible_at, start_at, end_at,
            nullif(limit_seconds, 0) as limit_seconds, has_eligible, {_STATE} as state, gres,
            case when contains(exec_host, '+') then array_to_string(list_sort(list_distinct(
                string_split(regexp_replace(lower(exec_host), '/[^+]*', '', 'g'), '+'))), ',')
                else split_part(lower(exec_host), '/', 1) end as hosts,
            account, "partition", attributes, false as is_clipped, {latest} as exported_at,
            -- Prologues and polling make the two differ a little in every job.
            case when abs(date_diff('second', start_at, end_at) - used_seconds) > 3600
                and used_seconds > 0 and kind = 'E' then used_seconds end as elapsed_seconds
        from records where gres is not null
    """)
    stored = f"(select * from {collection.stored(JOBS)} where {_is_kept(collection)})"
    collection.add(STOPS, "select * from stops")
    offer_jobs(collection, _ended_sql(stored))
    offer_jobs(collection, _open_sql(stored, collection.stored(STOPS), latest))


def files_showing(db: Connection, names: list[str], places: list[int]) -> dict[int, list[str]]:
    """The logs with the entry that each of these offered jobs was made from."""
    found = db.execute(
        f"""
        select open.rowid, list(distinct other.file_number)
        from {OFFERED} as open
        join entries as other on {_SAME_JOB} and open.start_at = other.start_at
            and open.end_at = other.end_at and open.gres = other.gres
            and open.account is not distinct from other.account
        where open.rowid in (select unnest(?::bigint[]))
        group by all
        """,
        [places],
    )
    return {place: [names[number] for number in numbers] for place, numbers in found.fetchall()}


def _is_kept(collection: Collection[Pbs]) -> str:
    months = ", ".join(map(literal, collection.window.months()))
    return f"period not in ({months})" if collection.is_restating and months else "true"


def _ended_sql(stored: str) -> str:
    """A job deleted while it waits to be rerun gets an `E` with the start of its last attempt."""
    return f"""
        select *, null::timestamp as pending_until, null::bigint as suspended_seconds
        from fresh as open
        where end_at is not null and not exists (
            select 1 from (
                select cluster, job_id, start_at, end_at from records where kind = 'R'
                union all
                select cluster, job_id, start_at, end_at from {stored} where state = 'REQUEUED'
            ) as other
            where {_SAME_JOB} and open.start_at = other.start_at and other.end_at < open.end_at
                and open.state is distinct from 'REQUEUED'
        )
    """


def _open_sql(stored: str, stored_stops: str, latest: str) -> str:
    return f"""
        with unended as (
            select *, row_number() over () as number from (
                select * from fresh where end_at is null
                union all by name
                select * exclude (period) from {stored} where end_at is null
            )
        ), closings as (
            select cluster, job_id, stop_at, state, false as is_start
            from (from stops union all by name from {stored_stops})
            where state in ('CANCELLED', 'REQUEUED')
            union all
            select cluster, job_id, start_at, 'RESTARTED', true from records
            union all
            select cluster, job_id, start_at, 'RESTARTED', true from {stored}
        ), closed as (
            select open.number, min({{'at': other.stop_at, 'state': other.state}}) as closing
            from unended as open
            join closings as other on {_SAME_JOB}
            where other.stop_at >= coalesce(open.start_at, open.submit_at)
                and not (other.stop_at is not distinct from open.start_at
                    and (other.is_start or other.state = 'REQUEUED'))
            group by open.number
        )
        select * exclude (number, closing) replace (
            closing.at as end_at,
            case when closing is null then state when start_at is not null then closing.state end
                as state,
            case when closing is null then date_diff('second', start_at, {latest}) end
                as elapsed_seconds,
            case when closing is null and start_at is null then least(
                {latest}, submit_at + to_days({LONGEST_UNCONFIRMED_WAIT_DAYS})) end as pending_until,
            {latest} as exported_at
        )
        from unended as open left join closed using (number)
        where not exists (
            select 1 from {stored} as other
            where {_SAME_JOB} and open.start_at = other.start_at and other.end_at is not null
        ) and not exists (
            select 1 from finished as other where {_SAME_JOB} and open.start_at = other.start_at
        )
    """
