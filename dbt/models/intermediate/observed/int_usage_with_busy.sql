with observers as (
    {{ telemetry_observers() }}
),

usage as materialized (
    select
        usage.*,
        {{ telemetry_model_family('usage.device_model') }} as family,
        row_number() over (
            order by
                usage.source, usage.usage_date, usage.project, usage.ownership, usage.node_class,
                usage.device_model, usage.purpose, usage.wall_hours, usage.spend, usage.notes
        ) as row_id
    from {{ ref('int_usage_attributed') }} as usage
    anti join observers on usage.source = observers.source
),

carriers as materialized (
    select * from usage
    where
        wall_hours > 0
        and busy_hours is null
        and source in (select observers.carrier from observers)
),

projects as (
    select distinct
        source,
        usage_date,
        project
    from carriers
),

-- Busy time keeps its project only if that project held devices on the day.
busy as materialized (
    select
        observers.carrier as source,
        seen.usage_date,
        projects.project,
        {{ telemetry_model_family('seen.device_model') }} as family,
        sum(seen.busy_hours) as busy_hours
    from {{ ref('int_usage_attributed') }} as seen
    inner join observers on seen.source = observers.source
    left join projects
        on
            observers.carrier = projects.source
            and seen.usage_date = projects.usage_date
            and if(seen.purpose = 'untied', null, seen.project) = projects.project
    group by all
),

takers as (
    select
        * exclude (project),
        unnest([project, null]) as project
    from carriers
),

-- Among those rows, the ones that may be of the same model take it, if there are any.
pairs as (
    select
        busy.*,
        takers.row_id,
        (busy.busy_hours * 1000000000)::hugeint as total,
        (takers.wall_hours * 1000000000)::hugeint as weight
    from busy
    inner join takers
        on
            busy.source = takers.source
            and busy.usage_date = takers.usage_date
            and busy.project is not distinct from takers.project
    qualify rank() over (
        partition by busy.source, busy.usage_date, busy.project, busy.family
        order by coalesce(busy.family = takers.family, true) desc
    ) = 1
),

running as (
    select
        *,
        sum(weight) over (same_busy order by row_id) as weight_so_far,
        sum(weight) over same_busy as whole_weight
    from pairs
    window same_busy as (partition by source, usage_date, project, family)
),

-- Differences of rounded running totals add up to the total exactly.
shares as (
    select
        row_id,
        sum(
            divide(total * weight_so_far, whole_weight)
            - divide(total * (weight_so_far - weight), whole_weight)
        )::decimal(28, 0) * 0.000000001 as busy_hours,
        bool_or(project is null or weight < whole_weight) as is_shared
    from running
    group by row_id
),

watched_days as (
    select
        source,
        hour_at::date as usage_date,
        sum(seen_seconds) * 100 >= 86400 * 95 as is_whole
    from {{ ref('int_telemetry__hours') }}
    group by all
),

watched as (
    select
        observers.carrier as source,
        days.usage_date,
        list(distinct {{ telemetry_model_family('days.device_model') }}) as families,
        sum(days.read_seconds) as read_seconds,
        bool_and(
            watched_days.is_whole or (sources.options ->> 'gaps') is not distinct from 'powered-off'
        ) as is_whole
    from {{ ref('int_telemetry__device_days') }} as days
    inner join observers on days.source = observers.source
    inner join {{ source('settings', 'sources') }} as sources on days.source = sources.source
    inner join watched_days
        on days.source = watched_days.source and days.usage_date = watched_days.usage_date
    where days.read_seconds > 0 and {{ is_in_service('observers', month_of('days.usage_date')) }}
    group by all
),

-- A row that telemetry could not have seen keeps an unknown busy time, rather than 0.
measured as (
    select
        carriers.*,
        shares.busy_hours as share,
        shares.is_shared,
        watched.is_whole,
        watched.read_seconds
    from carriers
    inner join watched
        on carriers.source = watched.source and carriers.usage_date = watched.usage_date
    left join shares on carriers.row_id = shares.row_id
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
from usage
left join annotated on usage.row_id = annotated.row_id
