with set_aside as (
    select
        source,
        period as month,
        'set-aside-readings' as code,
        'gap' as severity,
        message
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
        days.source,
        {{ month_of('days.usage_date') }} as month,
        if(sources.kind = 'dcgm', 'unsized-mig', 'unsized-shares') as code,
        if(sources.kind = 'dcgm', 'gap', 'unresolved') as severity,
        if(
            sources.kind = 'dcgm',
            'MIG instances without a GPU_I_PROFILE label are left out, as their size is unknown',
            'shares of a GPU are left out, as their size is unknown; set `shares_per_gpu`'
        ) as message
    from {{ ref('int_telemetry__device_days') }} as days
    inner join {{ source('settings', 'sources') }} as sources on days.source = sources.source
    where days.is_unsized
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
select * from uncarried
