-- A row that telemetry could not have seen keeps an unknown busy time, rather than 0.
with measured as (
    select
        carriers.*,
        shares.busy_hours as share,
        shares.is_shared,
        watched.is_whole,
        watched.read_seconds
    from {{ ref('int_busy_carriers') }} as carriers
    inner join {{ ref('int_watched_days') }} as watched
        on carriers.source = watched.source and carriers.usage_date = watched.usage_date
    left join {{ ref('int_busy_shares') }} as shares on carriers.row_id = shares.row_id
    where
        shares.row_id is not null
        or carriers.family is null
        or list_contains(watched.families, carriers.family)
        or list_count(watched.families) < len(watched.families)
),

annotated as (
    select
        row_id,
        coalesce(share, 0) as busy_hours,
        concat_ws(
            '; ',
            if(is_shared, 'busy time is shared out by hours held', null),
            if(
                is_whole
                and read_seconds / 3600
                >= sum(wall_hours) over (partition by source, usage_date) * 0.95,
                null,
                'telemetry saw only part of this day, so busy time is a lower bound'
            ),
            if(share > wall_hours * 1.01, 'devices were also busy while not held', null)
        ) as notes
    from measured
)

select
    usage.source,
    usage.usage_date,
    usage.project,
    usage.ownership,
    usage.node_class,
    usage.device_model,
    usage.purpose,
    usage.wall_hours,
    usage.idle_hours,
    usage.spend,
    usage.credits,
    usage.unpriced_hours,
    coalesce(usage.busy_hours, annotated.busy_hours)::decimal(38, 9) as busy_hours,
    nullif(concat_ws('; ', usage.notes, nullif(annotated.notes, '')), '') as notes
from {{ ref('int_usage_numbered') }} as usage
left join annotated on usage.row_id = annotated.row_id
