{{ config(materialized='table') }}

with used_classes as (
    select distinct
        source,
        {{ month_of('usage_date') }} as month,
        node_class
    from {{ ref('int_usage_priced') }}
),

-- A source whose usage is counted under another one has no rows for it, yet was not idle.
repeating as (
    select
        source,
        month
    from {{ ref('int_notices') }}
    where severity = 'repeat' and month is not null
),

covered as (
    select
        coverage.source,
        coverage.month,
        sources.ownership
    from {{ ref('observed_coverage') }} as coverage
    inner join {{ source('settings', 'sources') }} as sources on coverage.source = sources.source
    cross join {{ source('settings', 'ledger') }} as ledger
    where
        coverage.is_covered
        and sources.billed_by is null
        and sources.observes is null
        and not ledger.is_api_only
        and (coverage.source, coverage.month) not in (select * from repeating)
),

candidates as (
    select distinct
        covered.*,
        nodes.node_class
    from covered
    left join {{ source('settings', 'nodes') }} as nodes
        on covered.source = nodes.source and {{ is_in_service('nodes', 'covered.month') }}
),

-- Usage outside the inventory's classes could have run on any of them, so none is known idle.
unplaced as (
    select
        used_classes.source,
        used_classes.month
    from used_classes
    anti join candidates
        on
            used_classes.source = candidates.source
            and used_classes.month = candidates.month
            and used_classes.node_class = candidates.node_class
),

idle_classes as (
    select candidates.*
    from candidates
    anti join unplaced on candidates.source = unplaced.source and candidates.month = unplaced.month
    anti join used_classes
        on
            candidates.source = used_classes.source
            and candidates.month = used_classes.month
            and candidates.node_class = used_classes.node_class
),

idle as (
    select * from idle_classes
    union all by name
    select
        candidates.*,
        nodes.device_model,
        'others of its class ran; idle: '
        || string_agg(distinct {{ node_mark('nodes') }}, ', ' order by {{ node_mark('nodes') }})
            as notes
    from candidates
    anti join unplaced on candidates.source = unplaced.source and candidates.month = unplaced.month
    inner join {{ ref('int_idle_nodes') }} as nodes
        on
            candidates.source = nodes.source
            and candidates.month = nodes.month
            and candidates.node_class = nodes.node_class
    group by all
)

select * from {{ ref('int_usage_priced') }}

union all by name

select
    source,
    {{ first_day_of('month') }} as usage_date,
    'unassigned' as project,
    ownership,
    coalesce(node_class, 'any node') as node_class,
    device_model,
    'NOT-RUN' as purpose,
    notes,
    0 as wall_hours,
    0 as busy_hours,
    0 as idle_hours,
    0 as spend,
    0 as credits
from idle
