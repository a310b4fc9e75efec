{{ config(materialized='table') }}

with used as (
    select
        usage.*,
        sources.rate,
        usage.ownership = 'rented' and coalesce(usage.unpriced_hours != 0, false) as is_estimate
    from {{ ref('int_usage_with_busy') }} as usage
    inner join {{ source('settings', 'sources') }} as sources on usage.source = sources.source
    -- Lines that cancel out leave no row, but a typed row stands whatever it says.
    where
        sources.family = 'typed'
        or usage.wall_hours != 0
        or usage.busy_hours != 0
        or usage.idle_hours != 0
        or usage.spend != 0
        or usage.credits != 0
)

select
    {{ usage_labels() }},
    wall_hours::decimal(38, 9) as wall_hours,
    busy_hours::decimal(38, 9) as busy_hours,
    coalesce(idle_hours, 0)::decimal(38, 9) as idle_hours,
    case
        when ownership = 'owned' then 0
        when is_estimate then coalesce(spend, 0) + (unpriced_hours * rate)::decimal(38, 9)
        when unpriced_hours = 0 then coalesce(spend, 0)
        else spend
    end::decimal(38, 9) as spend,
    if(ownership = 'owned', 0, coalesce(credits, 0))::decimal(38, 9) as credits,
    nullif(concat_ws('; ', notes, if(is_estimate, 'spend is an estimate from a rate', null)), '')
        as notes
from used
