{{ config(materialized='ephemeral') }}

-- Different models may peak at different moments of an hour, so their peaks are not added.
with levels as (
    select
        source,
        period,
        hour_at,
        sum(mean_devices) as mean_devices,
        greatest(sum(mean_devices), max(peak_devices)) as devices
    from {{ ref('observed_demand') }}
    group by all
    -- Busy time gives no demand, but a day of it shows the fewest devices that there were.
    union all
    select
        source,
        {{ month_of('usage_date') }} as period,
        usage_date::timestamp as hour_at,
        sum(busy_hours) / 24 as mean_devices,
        sum(busy_hours) / 24 as devices
    from {{ ref('int_telemetry__usage') }}
    where busy_hours > 0
    group by all
),

monthly_use as (
    select
        source,
        period,
        round(max(devices), 2) as most_devices,
        round(max(mean_devices), 2) as most_for_an_hour,
        {{ to_second('first(hour_at order by devices desc, mean_devices desc, hour_at asc)') }}
            as fullest_second
    from levels
    group by all
),

excesses as (
    select
        monthly_use.*,
        sum(nodes.devices) as listed
    from monthly_use
    inner join {{ source('settings', 'nodes') }} as nodes
        on
            monthly_use.source = nodes.source
            and {{ is_in_service('nodes', 'monthly_use.period') }}
    group by all
    having monthly_use.most_devices > sum(nodes.devices) and count(nodes.devices) = count(*)
),

holders as (
    select
        excesses.source,
        excesses.period,
        attempts.job_id,
        attempts.start_second,
        sum(shapes.parts) as parts
    from excesses
    inner join {{ ref('int_schedulers__attempts') }} as attempts
        on
            excesses.source = attempts.source
            and attempts.start_second < excesses.fullest_second + 3600
            and excesses.fullest_second < attempts.until_second
    inner join {{ ref('int_schedulers__shapes') }} as shapes
        on attempts.shape_key = shapes.shape_key
    where not attempts.is_runaway
    group by all
),

largest as (
    select
        source,
        period,
        max(parts) / {{ parts_per_device() }} as devices,
        array_to_string(list(job_id order by parts desc, job_id asc)[:3], ', job ') as jobs
    from holders
    group by all
)

-- Jobs may overlap for a moment as one hands over to the next, but not for a whole hour.
select
    excesses.source,
    excesses.period as month,
    'over-inventory' as code,
    if(
        greatest(excesses.most_for_an_hour, largest.devices) > excesses.listed
        and sources.family in ('scheduler', 'telemetry'),
        'gap',
        'excess'
    ) as severity,
    concat(
        format(
            '{:g} devices were in use at once, but the inventory lists {:g}',
            excesses.most_devices::double,
            excesses.listed::double
        ),
        ' (the largest: job ' || largest.jobs || ')',
        if(severity = 'gap', '; correct `nodes` or the source, or attest the month', '')
    ) as message
from excesses
inner join {{ source('settings', 'sources') }} as sources on excesses.source = sources.source
left join largest on excesses.source = largest.source and excesses.period = largest.period
