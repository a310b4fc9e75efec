{{ config(materialized='table') }}

with attempts as (
    select
        *,
        false as is_continuation,
        false as is_continued,
        false as has_wrong_zone
    from {{ ref('stg_schedulers__jobs') }} as jobs
    where not exists (
        select 1 from {{ ref('int_schedulers__rivals') }} as rivals
        where jobs.job_id = rivals.job_id
    )
    union all by name
    select * from {{ ref('int_schedulers__merged') }}
),

judged as (
    select
        *,
        not has_ended
        and start_second is not null
        and until_second - start_second
        > coalesce(limit_seconds + greatest(limit_seconds, 86400), 365 * 86400) as is_runaway,
        -- Host names matter only where the inventory lists some.
        case
            when source in (select hosts.source from {{ source('settings', 'node_hosts') }} as hosts)
                then hosts
        end as known_hosts
    from attempts
)

select
    source,
    job_id,
    period,
    gres,
    known_hosts as hosts,
    "partition",
    hash(concat_ws('|', source, period, gres, coalesce(known_hosts, ''), "partition")) as shape_key,
    cluster,
    account,
    attributes,
    case when has_ended and not is_continued then state end as end_state,
    case
        when not (is_continuation or is_clipped) and wait_second is not null
            then least(wait_second, coalesce(start_second, until_second))
    end as wait_second,
    start_second,
    until_second,
    coalesce(least(task_count, task_limit), 1) as waiting_tasks,
    start_second is not null and not (is_continuation or is_clipped) as is_start,
    has_ended,
    state is not null as has_state,
    is_runaway,
    is_clipped and not is_continuation as is_clipped,
    has_wrong_zone,
    coalesce(
        has_ended
        and not is_continuation
        and abs(until_second - start_second - run_seconds) > 300,
        false
    ) as disagrees_with_elapsed
from judged
