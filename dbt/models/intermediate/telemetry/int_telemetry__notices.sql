with set_aside as (
    select
        source,
        period as month,
        'set-aside-readings' as code,
        'gap' as severity,
        complaint as message
    from {{ source('evidence', 'nvidia_smi_problems') }}
),

repeats as (
    select
        source,
        {{ month_of('quarter_at') }} as month,
        'repeated-readings' as code,
        'repeat' as severity,
        'some of its readings are counted once, under the source ' || min(counting_source)
            as message
    from {{ ref('stg_telemetry__log_quarters') }}
    where source != counting_source and busy_seconds > 0
    group by all
),

unsized as (
    select distinct
        source,
        {{ month_of('usage_date') }} as month,
        if(is_unsized, 'unsized-shares', 'unsized-mig') as code,
        if(mig_profile like 'instance %', 'gap', 'unresolved') as severity,
        case
            when is_unsized
                then 'shares of a GPU are left out, as their size is unknown; set `shares_per_gpu`'
            when severity = 'gap'
                then
                    'MIG instances without a GPU_I_PROFILE label are left out, as their size is '
                    || 'unknown'
            else
                'MIG slices (' || mig_profile || ') are left out, as their size is unknown; give '
                || 'the model under `nodes`, or for Kubernetes set `gpus_per_unit`'
        end as message
    from {{ ref('int_telemetry__device_days') }}
    where is_unsized or unit_size is null
),

odd_pods as (
    select distinct
        source,
        {{ month_of('hour_at') }} as month,
        if(unknown_resource is null, 'runaway-wait', 'unknown-resource') as code,
        if(unknown_resource is null, 'gap', 'unresolved') as severity,
        coalesce(
            'pods asked for what may be an accelerator (' || unknown_resource || '), left out '
            || 'until `gpus_per_unit` says how many GPUs one is, or 0',
            concat(
                'a pod', ' in ' || (attributes ->> 'namespace'), ' has waited since ',
                runaway_since, ', over 180 days, and is left out of the queue; delete it, and '
                || 'attest the month'
            )
        ) as message
    from {{ ref('stg_telemetry__pod_hours') }}
    where unknown_resource is not null or runaway_since is not null
),

held_days as (
    select distinct
        source,
        usage_date
    from {{ ref('int_usage_attributed') }}
    where wall_hours > 0 and busy_hours is null
),

uncarried as (
    select
        usage.source,
        {{ month_of('usage.usage_date') }} as month,
        'uncarried-busy-time' as code,
        'note' as severity,
        format(
            '{:.2f} device-busy hours are on no row: {} held no device on {} day(s), from {}',
            sum(usage.busy_hours)::double,
            min(observers.carrier),
            count(distinct usage.usage_date),
            min(usage.usage_date)
        ) as message
    from {{ ref('int_telemetry__usage') }} as usage
    inner join {{ ref('int_observers') }} as observers on usage.source = observers.source
    anti join held_days
        on observers.carrier = held_days.source and usage.usage_date = held_days.usage_date
    group by all
)

select * from {{ ref('int_telemetry__sampling_notices') }}
union all
select * from set_aside
union all
select * from repeats
union all
select * from unsized
union all
select * from odd_pods
union all
select * from uncarried
