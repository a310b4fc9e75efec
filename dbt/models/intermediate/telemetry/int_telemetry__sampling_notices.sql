{{ config(materialized='ephemeral') }}

with months as (
    select
        source,
        {{ month_of('hour_at') }} as month,
        bool_or(is_partial) as is_partial,
        sum(unread_seconds) * 100 > sum(device_seconds) as is_unread,
        sum(unread_seconds) >= 3600 as has_unread_hours
    from {{ ref('int_telemetry__hours') }}
    group by all
),

used as (
    select distinct
        source,
        {{ month_of('usage_date') }} as month
    from {{ ref('int_telemetry__usage') }}
),

-- A few unknown readings do not cost a month, unless it would otherwise pass for idle.
unread as (
    select
        months.source,
        months.month,
        'unread-devices' as code,
        if(months.is_unread or used.month is null, 'gap', 'note') as severity,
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
    left join used on months.source = used.source and months.month = used.month
    where months.is_unread or months.has_unread_hours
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
)

select * from unread
union all by name
select * from warned
union all by name
select * from sparse
union all by name
select * from patchy
