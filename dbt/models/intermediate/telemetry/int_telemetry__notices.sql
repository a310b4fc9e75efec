with months as (
    select
        source,
        {{ month_of('hour_at') }} as month,
        bool_or(is_partial) as is_partial,
        sum(unread_seconds) * 100 > sum(device_seconds) as is_unread
    from {{ ref('int_telemetry__hours') }}
    group by all
),

unread as (
    select
        months.source,
        months.month,
        'unread-devices' as code,
        'gap' as severity,
        case sources.kind
            when 'kubernetes'
                then 'some GPU pods have no kube_pod_status_phase, so their hours are unknown'
            when 'dcgm'
                then
                    'some GPUs gave no usable reading, so their busy time is unknown; check '
                    || '`scale`, and that `engine_metric` is exported for MIG instances'
            else 'some GPUs read [N/A], as in MIG mode, so their busy time is unknown'
        end as message
    from months
    inner join {{ source('settings', 'sources') }} as sources on months.source = sources.source
    where months.is_unread
),

warned as (
    select
        source,
        month,
        'partial-answer' as code,
        'gap' as severity,
        'Prometheus warned that its answer may be incomplete; each run asks again' as message
    from months
    where is_partial
),

set_aside as (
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

-- A reading between two holes holds for no time, so a busy GPU would pass for one switched off.
sparse as (
    select
        source,
        period as month,
        'sparse-readings' as code,
        'gap' as severity,
        'its readings are too far apart to give busy time; log more often, or set `max_gap_seconds`'
            as message
    from {{ source('evidence', 'nvidia_smi_stretches') }}
    group by all
    having count_if(seconds = 0 and last_busy_millionths > 0) > greatest(sum(reading_count), 1)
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

device_hours as (
    select
        source,
        hour_at,
        device
    from {{ source('evidence', 'dcgm_device_hours') }}
    union all
    select
        source,
        date_trunc('hour', quarter_at) as hour_at,
        device
    from {{ ref('stg_telemetry__log_quarters') }}
),

by_device as (
    select
        source,
        {{ month_of('hour_at') }} as month,
        device,
        count(distinct hour_at) as hour_count
    from device_hours
    group by all
),

-- One silent exporter cannot be told from a node that was added, removed or scaled away.
patchy as (
    select
        by_device.source,
        by_device.month,
        'patchy-samples' as code,
        'note' as severity,
        'some GPUs have samples for less time than others; their busy time is unknown for the rest'
            as message
    from by_device
    inner join {{ source('settings', 'sources') }} as sources on by_device.source = sources.source
    where (sources.options ->> 'gaps') is distinct from 'powered-off'
    group by all
    having min(by_device.hour_count) < max(by_device.hour_count) * 0.95
),

observers as (
    {{ telemetry_observers() }}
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
    inner join observers on usage.source = observers.source
    anti join held_days
        on observers.carrier = held_days.source and usage.usage_date = held_days.usage_date
    group by all
)

select * from unread
union all
select * from warned
union all
select * from set_aside
union all
select * from repeats
union all
select * from sparse
union all
select * from unsized
union all
select * from patchy
union all
select * from uncarried
