select
    null::varchar as source,
    null::date as usage_date,
    null::varchar as project,
    null::varchar as device_model,
    null::decimal(38, 9) as busy_hours
from {{ source('settings', 'sources') }}
where false
