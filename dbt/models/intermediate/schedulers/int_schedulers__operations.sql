with starts as (
    select
        source,
        start_second // 86400 as day_number,
        count(*) as jobs_started,
        bool_or(has_state) as has_state,
        quantile_cont(start_second - wait_second, [0.5, 0.95]) as delays
    from {{ ref('int_schedulers__attempts') }}
    where is_start
    group by source, day_number
),

-- A cancelled, preempted or requeued attempt has neither completed nor failed.
ends as (
    select
        source,
        until_second // 86400 as day_number,
        bool_or(has_state) as has_state,
        count(*) filter (end_state = 'COMPLETED') as jobs_completed,
        count(*) filter (
            end_state in (
                'FAILED', 'NODE_FAIL', 'BOOT_FAIL', 'OUT_OF_MEMORY', 'TIMEOUT', 'DEADLINE'
            )
        ) as jobs_failed
    from {{ ref('int_schedulers__attempts') }}
    where has_ended and start_second is not null
    group by source, day_number
)

select
    coalesce(starts.source, ends.source) as source,
    date '1970-01-01' + coalesce(starts.day_number, ends.day_number)::int as usage_date,
    coalesce(starts.jobs_started, 0) as jobs_started,
    case
        when coalesce(ends.has_state, starts.has_state) then coalesce(ends.jobs_completed, 0)
    end as jobs_completed,
    case
        when coalesce(ends.has_state, starts.has_state) then coalesce(ends.jobs_failed, 0)
    end as jobs_failed,
    starts.delays[1]::decimal(38, 3)::decimal(38, 9) as queue_delay_p50_seconds,
    starts.delays[2]::decimal(38, 3)::decimal(38, 9) as queue_delay_p95_seconds
from starts
full join ends on starts.source = ends.source and starts.day_number = ends.day_number
