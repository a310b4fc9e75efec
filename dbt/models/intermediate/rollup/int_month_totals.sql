{{ config(materialized='table') }}

with dated as (
    select
        *,
        {{ month_of('usage_date') }} as month,
        ownership = 'rented' as is_rented
    from {{ ref('ledger_rows') }}
),

totals as (
    select
        month,
        count(*) as row_count,
        count(*) filter (where is_reconstructed) as reconstructed_rows,
        count(*) filter (where device_hours is null) as unknown_rows,
        bool_and(purpose = 'NOT-RUN') as is_idle,
        count(distinct clock) filter (where device_hours != 0) > 1 as has_both_clocks,
        sum(device_hours) filter (where not is_rented) as owned_hours,
        sum(device_hours) filter (where is_rented) as rented_hours,
        sum(spend) filter (where is_rented) as rented_spend,
        sum(credits) as credits,
        sum(idle_hours) as idle_hours
    from dated
    group by all
),

coverage as (
    select
        month,
        bool_and(is_covered) filter (where is_collected or is_assumed) as is_covered,
        bool_or(is_assumed and not is_covered) as is_assumed,
        sum(queued_hours) as queued_hours,
        bool_and(queued_hours is not null) filter (where has_queue) as is_queue_known,
        string_agg(source || ': ' || notes, '; ' order by source) as notes,
        string_agg(source || ': ' || portable_notes, '; ' order by source) as portable_notes
    from {{ ref('source_coverage') }}
    group by all
),

owned_classes as (
    select distinct
        month,
        lower(node_class) as node_class
    from dated
    where not is_rented
),

-- A collected source accounts for its own nodes; the rest depend on someone typing a row.
unlogged_nodes as (
    select
        months.month,
        array_to_string(list_sort(list_distinct(list(nodes.node_class))), ', ') as classes
    from {{ ref('int_months') }} as months
    inner join {{ source('settings', 'nodes') }} as nodes
        on {{ is_in_service('nodes', 'months.month') }}
    left join {{ source('settings', 'sources') }} as sources on nodes.source = sources.source
    anti join owned_classes
        on months.month = owned_classes.month and lower(nodes.node_class) = owned_classes.node_class
    where coalesce(sources.family, 'typed') = 'typed'
    group by all
)

select
    months.month,
    case
        when months.is_open then 'open'
        when ledger.is_api_only then 'closed'
        when coalesce(coverage.is_covered, true) and totals.unknown_rows = 0 then 'closed'
        else 'incomplete'
    end as state,
    coalesce(totals.owned_hours, 0) as owned_hours,
    coalesce(totals.rented_hours, 0) as rented_hours,
    coalesce(totals.rented_spend, 0) as rented_spend,
    coalesce(totals.credits, 0) as credits,
    coalesce(totals.idle_hours, 0) as idle_hours,
    coverage.queued_hours,
    coalesce(coverage.is_queue_known, false) as is_queue_known,
    coalesce(coverage.is_assumed, false) as is_assumed,
    coalesce(totals.row_count, 0) as row_count,
    coalesce(totals.reconstructed_rows, 0) as reconstructed_rows,
    state = 'closed' and coalesce(totals.is_idle, false) as is_idle,
    nullif(
        concat_ws(
            '; ',
            if(months.is_open, 'open until ' || months.settles_on, null),
            if(state = 'closed' and totals.is_idle, 'idle (NOT-RUN)', null),
            if(totals.row_count is null and state = 'incomplete', 'no row at all', null),
            if(totals.unknown_rows = 1, '1 row has unknown hours', null),
            if(totals.unknown_rows > 1, totals.unknown_rows || ' rows have unknown hours', null),
            if(totals.has_both_clocks, 'sums both clocks, wall-clock and device-busy', null),
            if(months.is_open, null, 'no row for ' || unlogged_nodes.classes)
        ),
        ''
    ) as own_notes,
    {{ joined_notes('own_notes, coverage.notes') }} as notes,
    {{ joined_notes('own_notes, coverage.portable_notes') }} as portable_notes
from {{ ref('int_months') }} as months
cross join {{ source('settings', 'ledger') }} as ledger
left join totals on months.month = totals.month
left join coverage on months.month = coverage.month
left join unlogged_nodes on months.month = unlogged_nodes.month
