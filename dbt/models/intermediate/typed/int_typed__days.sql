with spans as (
    select
        *,
        -- A start in the hour that a clock change skips can land after its end.
        greatest(epoch_us(ended_at) - epoch_us(started_at), 0) as microseconds
    from {{ ref('int_typed__latest') }}
),

days as (
    select
        *,
        unnest(
            generate_series(
                date_trunc('day', started_at),
                greatest(started_at, ended_at - interval 1 microsecond),
                interval 1 day
            )
        ) as day_at
    from spans
),

cuts as (
    select
        *,
        greatest(epoch_us(day_at) - epoch_us(started_at), 0) as microseconds_before,
        least(epoch_us(day_at + interval 1 day) - epoch_us(started_at), microseconds)
            as microseconds_through,
        -- What an amount stands for: an hour of an hourly row, or else the whole span.
        if(is_hourly, 3600000000, microseconds) as microseconds_per_amount,
        if(is_hourly, wall_hours, devices) as devices_held
    from days
)

select
    source,
    file,
    row_key,
    occurrence,
    day_at::date as usage_date,
    {{ month_of('day_at') }} as month,
    project,
    ownership,
    node_class,
    device_model,
    purpose,
    attributes,
    {{ share_of_day('wall_hours', 'microseconds_per_amount') }} as wall_hours,
    {{ share_of_day('busy_hours', 'microseconds_per_amount') }} as busy_hours,
    {{ share_of_day('idle_hours', 'microseconds_per_amount') }} as idle_hours,
    {{ share_of_day('spend', 'microseconds') }} as spend,
    {{ share_of_day('credits', 'microseconds') }} as credits,
    currency,
    notes,
    is_other,
    rest_columns,
    rest_cells,
    devices_held as devices,
    greatest(started_at, day_at) as from_at,
    least(ended_at, day_at + interval 1 day) as until_at
from cuts
