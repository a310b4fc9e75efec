select
    null::varchar as source,
    null::date as usage_date,
    null::bigint as jobs_started,
    null::bigint as jobs_completed,
    null::bigint as jobs_failed,
    null::decimal(38, 9) as queue_delay_p50_seconds,
    null::decimal(38, 9) as queue_delay_p95_seconds
from {{ source('settings', 'sources') }}
where false
