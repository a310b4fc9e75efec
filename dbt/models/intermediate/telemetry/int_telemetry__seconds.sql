{{ config(materialized='ephemeral') }}

with sampled as (
    select
        *,
        -- A slice of unknown size stays null, and int_telemetry__notices says so.
        if(mig_instance is null, 1, {{ mig_share('mig_profile', 'device_model') }})
        ::decimal(18, 15) as size
    from {{ source('evidence', 'dcgm_device_hours') }}
),

workloads as (
    select
        *,
        unnest(workloads) as workload
    from sampled
),

amounts as (
    select
        source,
        hour_at::date as usage_date,
        host,
        device_model,
        device,
        size is null as is_unsized,
        read_seconds::decimal(20, 6) * size as read_seconds
    from sampled
    union all by name
    select
        source,
        hour_at::date as usage_date,
        host,
        device_model,
        struct_extract(workload, 'attributes') as attributes,
        struct_extract(workload, 'busy_seconds')::decimal(20, 6) * size as busy_seconds
    from workloads
    union all by name
    select
        source,
        quarter_at::date as usage_date,
        host,
        device_model,
        device,
        seen_seconds - unread_seconds as read_seconds,
        if(source = counting_source, busy_seconds, 0) as busy_seconds
    from {{ ref('stg_telemetry__log_quarters') }}
    union all by name
    select
        source,
        hour_at::date as usage_date,
        host,
        device_model,
        attributes,
        host_devices,
        devices is null as is_unsized,
        held_seconds * devices as held_seconds
    from {{ ref('stg_telemetry__pod_hours') }}
)

select
    source,
    usage_date,
    host,
    device_model,
    nullif(attributes, '{}') as attributes,
    max(host_devices) as host_devices,
    min(device) as one_device,
    max(device) as another_device,
    coalesce(bool_or(is_unsized), false) as is_unsized,
    sum(read_seconds) as read_seconds,
    sum(busy_seconds) as busy_seconds,
    sum(held_seconds) as held_seconds
from amounts
group by all
