select
    null::varchar as source,
    null::date as usage_date,
    null::varchar as project,
    null::varchar as ownership,
    null::varchar as node_class,
    null::varchar as device_model,
    null::varchar as purpose,
    null::varchar as attributes,
    null::decimal(38, 9) as wall_hours,
    null::decimal(38, 9) as busy_hours,
    null::decimal(38, 9) as idle_hours,
    null::decimal(38, 9) as spend,
    null::decimal(38, 9) as credits,
    null::varchar as notes
from {{ source('settings', 'sources') }}
where false
