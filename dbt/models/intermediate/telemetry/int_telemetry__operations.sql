with events as (
    select
        source,
        event_at::date as usage_date,
        event,
        if(event_at >= created_at, epoch(event_at - created_at), null) as queue_delay_seconds
    from {{ source('evidence', 'kubernetes_pod_events') }}
)

select
    source,
    usage_date,
    count(*) filter (where event = 'started') as jobs_started,
    count(*) filter (where event = 'succeeded') as jobs_completed,
    count(*) filter (where event = 'failed') as jobs_failed,
    quantile_cont(queue_delay_seconds, 0.5)::decimal(38, 9) as queue_delay_p50_seconds,
    quantile_cont(queue_delay_seconds, 0.95)::decimal(38, 9) as queue_delay_p95_seconds
from events
group by all
