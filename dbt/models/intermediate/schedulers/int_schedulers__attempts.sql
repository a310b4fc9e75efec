with attempts as (
    select
        *,
        false as is_continuation,
        false as is_continued,
        false as has_wrong_zone
    from {{ ref('stg_schedulers__jobs') }} as jobs
    anti join {{ ref('int_schedulers__rivals') }} as rivals on jobs.job_id = rivals.job_id
    union all by name
    select * from {{ ref('int_schedulers__resumed') }}
)

select
    source,
    job_id,
    period,
    gres,
    hosts,
    partition,
    shape_key,
    cluster,
    account,
    attributes,
    case when has_ended and not is_continued then state end as end_state,
    case
        when
            not (is_continuation or is_clipped)
            and coalesce(start_second, until_second) - wait_second
            > {{ longest_wait_seconds() }}
            then wait_second
    end as runaway_wait_second,
    case
        when
            not (is_continuation or is_clipped)
            and coalesce(start_second, until_second) - wait_second
            <= {{ longest_wait_seconds() }}
            then least(wait_second, coalesce(start_second, until_second))
    end as wait_second,
    start_second,
    coalesce(sure_until, until_second) as until_second,
    case when sure_until is not null then until_second end as doubted_until,
    limit_seconds,
    coalesce(least(task_count, task_limit), 1) as waiting_tasks,
    start_second is not null and not (is_continuation or is_clipped) as is_start,
    has_ended,
    is_continued,
    state is not null as has_state,
    is_runaway,
    is_clipped and not is_continuation as is_clipped,
    has_wrong_zone,
    has_lost_stop,
    disagrees_with_elapsed
from attempts
