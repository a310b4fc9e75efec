{{ config(materialized='table') }}

with reported as (
    {{ union_of_families('demand', ['bills', 'schedulers', 'telemetry', 'typed']) }}
)

-- A scheduler on billed machines adds its queue, and leaves the devices to the bill.
select
    reported.source,
    {{ month_of('reported.hour_at') }} as period,
    reported.hour_at,
    coalesce(reported.ownership, sources.ownership) as ownership,
    reported.device_model,
    if(sources.billed_by is null, reported.mean_devices, 0) as mean_devices,
    if(sources.billed_by is null, reported.peak_devices, 0) as peak_devices,
    reported.queued_devices
from reported
inner join {{ source('settings', 'sources') }} as sources on reported.source = sources.source
where
    sources.observes is null
    and (sources.billed_by is null or reported.queued_devices > 0)
    and {{ is_in_service('sources', month_of('reported.hour_at')) }}
