{{ config(materialized='ephemeral') }}

-- Unstarted tasks are out of date once one of them has started. Running ones use up the throttle.
with arrays as (
    select
        waiting.standing,
        not bool_or(waiting.has_ended)
        and bool_or(coalesce(tasks.start_second, tasks.until_second) > waiting.until_second)
            as is_stale,
        count_if(
            tasks.start_second <= waiting.until_second
            and tasks.until_second >= waiting.until_second
        ) as running_tasks
    from {{ ref('int_schedulers__kept') }} as waiting
    inner join {{ ref('int_schedulers__kept') }} as tasks
        on
            waiting.source = tasks.source
            and split_part(waiting.job_id, '_', 1) = split_part(tasks.job_id, '_', 1)
            and waiting.submit_second = tasks.submit_second
            and waiting.standing != tasks.standing
    where ends_with(waiting.job_id, '[]')
    group by waiting.standing
)

select
    kept.* replace (
        kept.task_limit - least(coalesce(arrays.running_tasks, 0), kept.task_limit)
            as task_limit
    ),
    -- Records of one submission overlap only as pieces cut by --truncate.
    max(kept.until_second) filter (kept.start_second is not null) over (
        partition by kept.source, kept.job_id, kept.submit_second
        order by kept.start_second, kept.standing
        rows between unbounded preceding and 1 preceding
    ) as earlier_until,
    lag(kept.until_second) over history as previous_until,
    lag(kept.state) over history as previous_state,
    lag(kept.cluster) over history != kept.cluster as is_elsewhere
from {{ ref('int_schedulers__kept') }} as kept
left join arrays on kept.standing = arrays.standing
where arrays.is_stale is not true
window history as (
    partition by kept.source, kept.job_id
    order by kept.start_second, kept.standing
)
