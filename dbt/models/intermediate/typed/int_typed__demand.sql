-- An hour has one ownership for each source and model, so rented rows go before owned ones.
with held as (
    select
        source,
        ownership,
        device_model,
        devices,
        from_at,
        until_at
    from {{ ref('int_typed__counted') }}
    where counted_under is null and not is_in_another_file and devices > 0 and until_at > from_at
    qualify ownership = max(ownership) over (partition by source)
),

-- A rental that ends frees its devices for one that starts in the same moment.
changes as (
    select
        source,
        ownership,
        device_model,
        changed_at,
        sum(change) as change
    from (
        select
            *,
            unnest([from_at, until_at]) as changed_at,
            unnest([devices, -devices]) as change
        from held
    ) as events
    group by all
),

levels as (
    select
        *,
        sum(change) over curve as level,
        lead(changed_at) over curve as until_at
    from changes
    window curve as (partition by source, device_model order by changed_at)
),

hours as (
    select
        *,
        unnest(range(date_trunc('hour', changed_at), until_at, interval 1 hour)) as hour_at
    from levels
    where level > 0
)

select
    source,
    ownership,
    hour_at,
    device_model,
    (
        sum(
            level * (
                epoch_ms(least(until_at, hour_at + interval 1 hour))
                - epoch_ms(greatest(changed_at, hour_at))
            )
        ) / 3600000
    )::decimal(38, 9) as mean_devices,
    max(level)::decimal(38, 9) as peak_devices,
    null::decimal(38, 9) as queued_devices
from hours
group by all
