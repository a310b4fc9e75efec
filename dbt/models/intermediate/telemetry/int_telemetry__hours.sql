{{ config(materialized='table') }}

with by_device as (
    select
        source,
        quarter_at,
        device,
        sum(seen_seconds) as seen_seconds,
        sum(unread_seconds) as unread_seconds
    from {{ ref('stg_telemetry__log_quarters') }}
    group by all
),

by_quarter as (
    select
        source,
        quarter_at,
        max(seen_seconds) as longest_seconds,
        sum(seen_seconds) as device_seconds,
        sum(unread_seconds) as unread_seconds
    from by_device
    group by all
)

select
    source,
    date_trunc('hour', quarter_at) as hour_at,
    least(sum(longest_seconds), 3600) as seen_seconds,
    sum(device_seconds) as device_seconds,
    sum(unread_seconds) as unread_seconds,
    true as has_gpus,
    false as is_partial
from by_quarter
group by all

union all

select
    source,
    hour_at,
    seen_seconds,
    device_seconds,
    unread_seconds,
    has_gpus,
    is_partial
from {{ source('evidence', 'prometheus_hours') }}
