-- Most lines lie within a day, and are summed before anything is cut.
with lines as (
    select
        source,
        project,
        node_class,
        device_model,
        attributes,
        note,
        currency,
        role = 'idle' as is_idle,
        prepaid_number is not null as is_prepaid,
        usage_start_at::date as charged_on,
        spread_to_at > spread_from_at::date + interval 1 day as is_cut,
        if(is_cut, spread_from_at, spread_from_at::date) as from_at,
        if(is_cut, spread_to_at, spread_from_at::date + interval 1 day) as to_at,
        device_hours is null as lacks_hours,
        cost is null as lacks_cost,
        sum(device_hours) as device_hours,
        sum(cost) as cost,
        sum(credits) as credits
    from {{ ref('int_bills__lines') }}
    where role not in ('other', 'lump') and not is_repeat
    group by all
),

days as (
    select
        *,
        unnest(range(from_at::date::timestamp, to_at, interval 1 day)) as day_at
    from lines
),

fractions as (
    select
        *,
        epoch(to_at - from_at) as whole_seconds,
        epoch(greatest(day_at, from_at) - from_at) / whole_seconds as before_day,
        epoch(least(day_at + interval 1 day, to_at) - from_at) / whole_seconds as after_day,
        -- A lump was paid once, at the rate of its day.
        if(is_prepaid, charged_on, day_at::date) as rate_on
    from days
),

pieces as (
    select
        fractions.* replace (
            {{ piece_of('device_hours', 'before_day', 'after_day') }} as device_hours,
            {{ piece_of('cost', 'before_day', 'after_day') }} as cost,
            {{ piece_of('credits', 'before_day', 'after_day') }} as credits
        ),
        {{ exchange_rate('fractions.currency', 'fractions.rate_on') }} as rate
    from fractions
    where device_hours is distinct from 0 or cost is distinct from 0 or credits <> 0
),

summed as (
    select
        source,
        day_at::date as usage_date,
        project,
        node_class,
        device_model,
        attributes,
        is_idle,
        lacks_hours,
        lacks_cost,
        nullif(concat_ws('; ', note, case
            when is_prepaid then 'includes a share of a prepaid lump'
            when is_cut then 'spread evenly over the days of a longer line'
        end), '') as notes,
        sum(device_hours) as device_hours,
        sum(cost * rate) as spend,
        sum(credits * rate) as credits
    from pieces
    group by all
)

select
    source,
    usage_date,
    project,
    null::varchar as ownership,
    node_class,
    device_model,
    if(is_idle, 'idle-reservation', null) as purpose,
    attributes,
    if(is_idle, 0, device_hours)::decimal(38, 9) as wall_hours,
    null::decimal(38, 9) as busy_hours,
    if(is_idle, device_hours, null)::decimal(38, 9) as idle_hours,
    spend::decimal(38, 9) as spend,
    credits::decimal(38, 9) as credits,
    notes
from summed
