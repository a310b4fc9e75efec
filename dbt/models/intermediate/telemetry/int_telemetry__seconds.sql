{{ config(materialized='ephemeral') }}

with sampled as (
    select * replace (coalesce(mig_profile, 'instance ' || mig_instance) as mig_profile)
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
        mig_profile,
        read_seconds
    from sampled
    union all by name
    select
        source,
        hour_at::date as usage_date,
        host,
        device_model,
        mig_profile,
        struct_extract(workload, 'attributes') as attributes,
        struct_extract(workload, 'busy_seconds') as busy_seconds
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
        mig_profile,
        units is null and unknown_resource is null as is_unsized,
        held_seconds * units as held_seconds
    from {{ ref('stg_telemetry__pod_hours') }}
)

select
    source,
    usage_date,
    host,
    device_model,
    mig_profile,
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
