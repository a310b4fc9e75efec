-- Only Kubernetes shows devices held. Busy time is less than that by an unknown amount, and would
-- size a purchase too small, so DCGM and nvidia-smi give no demand.
with models as (
    select distinct
        source,
        usage_date,
        host,
        device_model,
        mig_profile,
        unit_size,
        ledger_model
    from {{ ref('int_telemetry__device_days') }}
),

pods as materialized (
    select
        pods.* replace (models.ledger_model as device_model),
        (pods.units::double * models.unit_size)::decimal(24, 15) as devices
    from {{ ref('stg_telemetry__pod_hours') }} as pods
    inner join models
        on
            pods.source = models.source
            and pods.hour_at::date = models.usage_date
            and pods.host is not distinct from models.host
            and pods.device_model is not distinct from models.device_model
            and pods.mig_profile is not distinct from models.mig_profile
    where pods.units is not null and models.unit_size is not null
),

-- A pod counts from its first sample to its last, so a successor never overlaps it.
changes as (
    select
        source,
        hour_at,
        device_model,
        first_held_at as moment,
        false as is_end,
        devices as change,
        held_seconds * devices as held_seconds,
        queued_seconds * devices as queued_seconds
    from pods
    union all by name
    select
        source,
        hour_at,
        device_model,
        last_held_at as moment,
        true as is_end,
        -devices as change
    from pods
),

moments as (
    select
        source,
        hour_at,
        device_model,
        moment,
        is_end,
        sum(if(moment is null, 0, change)) as change,
        sum(held_seconds) as held_seconds,
        sum(queued_seconds) as queued_seconds
    from changes
    group by all
),

levels as (
    select
        *,
        sum(change) over (partition by source, hour_at, device_model order by moment, is_end)
            as level
    from moments
)

select
    source,
    hour_at,
    device_model,
    (sum(held_seconds) / 3600)::decimal(38, 9) as mean_devices,
    greatest(max(level)::decimal(38, 9), mean_devices) as peak_devices,
    (sum(queued_seconds) / 3600)::decimal(38, 9) as queued_devices
from levels
group by source, hour_at, device_model
