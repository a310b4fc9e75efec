{{ config(materialized='table') }}

select
    source,
    cluster,
    job_id,
    raw_id,
    period,
    is_local,
    is_steady,
    submit_second,
    submit_second - {{ to_second('submit_at') }} as submit_shift,
    start_second,
    -- A job without an eligible time was held, unless it went on to run.
    case
        when start_at is null and has_eligible then eligible_second
        else coalesce(eligible_second, submit_second)
    end as wait_second,
    -- An open record lasts as far as its export shows, never until today.
    case
        when start_at is null then coalesce(end_second, pending_second)
        when end_second >= start_second then end_second
        else start_second + coalesce(run_seconds, 0)
    end as until_second,
    end_at is not null as has_ended,
    coalesce(
        end_at is null
        and start_at is not null
        and run_seconds > coalesce(limit_seconds + greatest(limit_seconds, 86400), 365 * 86400),
        false
    ) as is_runaway,
    coalesce(abs(end_second - start_second - run_seconds) > 300, false) as disagrees_with_elapsed,
    -- A wrong zone explains an hour, and a suspension that the log does not show explains a day.
    -- PBS polls a job's nodes for its elapsed time, so theirs being down explains another.
    case
        when
            run_seconds > end_second - start_second + 3900
            or end_second - start_second > run_seconds + if(is_pbs, 2, 1) * 86400
            or (suspended_seconds >= 0 and end_second - start_second > 2 * run_seconds + 3900)
            then least(end_second, start_second + run_seconds)
    end as sure_until,
    limit_seconds,
    has_eligible,
    is_clipped,
    state,
    gres,
    task_count,
    task_limit,
    hosts,
    -- All that decides a job's devices, so that it is worked out once for all jobs alike.
    hash(concat_ws('|', source, period, gres, if(has_listed_hosts, hosts, ''), partition))
        as shape_key,
    account,
    partition,
    attributes,
    exported_at
from {{ ref('stg_schedulers__timed') }}
-- Each cluster of a federation that did not get a job keeps a copy of its wait.
where start_at is not null or state is distinct from 'REVOKED'
