select
    null::varchar as source,
    null::timestamp as hour_at,
    null::varchar as device_model,
    null::decimal(38, 9) as mean_devices,
    null::decimal(38, 9) as peak_devices,
    null::decimal(38, 9) as queued_devices
from {{ source('settings', 'sources') }}
where false
