-- An hour's device-hours are its mean number of devices. A bill does not show whether they ran
-- together or in turn, nor what was waiting, so the peak and the queue stay unknown.
select
    source,
    date_trunc('hour', usage_start_at) as hour_at,
    device_model,
    sum(device_hours)::decimal(38, 9) as mean_devices,
    null::decimal(38, 9) as peak_devices,
    null::decimal(38, 9) as queued_devices
from {{ ref('int_bills__lines') }}
where
    role = 'used'
    and not is_repeat
    and usage_end_at > usage_start_at
    and usage_end_at <= date_trunc('hour', usage_start_at) + interval 1 hour
group by all
having sum(device_hours) > 0
