{{ config(materialized='ephemeral') }}

with projects as (
    select distinct
        source,
        usage_date,
        project
    from {{ ref('int_busy_carriers') }}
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
    inner join {{ ref('int_observers') }} as observers on seen.source = observers.source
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
    from {{ ref('int_busy_carriers') }}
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
)

-- Differences of rounded running totals add up to the total exactly.
select
    row_id,
    sum(
        divide(total * weight_so_far, whole_weight)
        - divide(total * (weight_so_far - weight), whole_weight)
    )::decimal(28, 0) * 0.000000001 as busy_hours,
    bool_or(project is null or weight < whole_weight) as is_shared
from running
group by row_id
