select
    null::varchar as source,
    null::varchar as billing_month,
    null::timestamp as usage_start_at,
    null::timestamp as usage_end_at,
    null::varchar as project,
    null::varchar as attributes,
    null::varchar as charge,
    null::varchar as role,
    null::varchar as instance_type,
    null::varchar as device_model,
    null::decimal(38, 9) as devices_per_unit,
    null::varchar as node_class,
    null::decimal(38, 12) as hours,
    null::varchar as currency,
    null::decimal(38, 12) as billed_cost,
    null::decimal(38, 12) as effective_cost,
    null::decimal(38, 12) as credits,
    null::bigint as lines,
    null::varchar as note
from {{ source('settings', 'sources') }}
where false
