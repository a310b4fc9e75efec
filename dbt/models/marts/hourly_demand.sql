select
    hour_at,
    source,
    ownership,
    device_model,
    mean_devices,
    peak_devices,
    queued_devices
from {{ source('journal', 'demand') }}
order by hour_at, source, device_model
