with sightings as (
    select
        sightings.*,
        case when sightings.is_local then sources.timezone else 'UTC' end as zone,
        (sightings.period || '-01')::timestamp as month_at
    from {{ source('evidence', 'scheduler_sightings') }} as sightings
    inner join {{ source('settings', 'sources') }} as sources on sightings.source = sources.source
),

converted as (
    select
        source,
        period as month,
        sign,
        month_at,
        timezone('UTC', timezone(zone, first_at)) as first_at,
        timezone('UTC', timezone(zone, last_at)) as last_at
    from sightings
)

select
    source,
    month,
    sign,
    last_at
from converted
-- The reader lists jobs near a month; only the zone says whether they are in it.
where
    sign not in ('job', 'queue', 'unsized')
    or (first_at < month_at + interval 1 month and (last_at > month_at or first_at >= month_at))
