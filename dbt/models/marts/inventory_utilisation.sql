with idle_marks as (
    select
        {{ month_of('usage_date') }} as month,
        source,
        string_agg(notes, ' ') as notes
    from {{ ref('ledger_rows') }}
    where purpose = 'NOT-RUN'
    group by all
),

lines as (
    select
        months.month,
        months.hours_in_month,
        nodes.*,
        if(contains(idle_marks.notes, {{ node_mark('nodes') }}), nodes.node_id, null) as idle_node
    from {{ ref('int_months') }} as months
    inner join {{ source('settings', 'nodes') }} as nodes
        on {{ is_in_service('nodes', 'months.month') }}
    left join idle_marks on months.month = idle_marks.month and nodes.source = idle_marks.source
    where not months.is_open
    qualify bool_and(nodes.devices is not null)
        over (partition by months.month, nodes.source, nodes.node_class)
),

-- Rows do not say on which line of a class they ran, so only an idle one stands apart.
capacity as (
    select
        month,
        source,
        node_class,
        idle_node,
        string_agg(distinct device_model, ', ' order by device_model) as device_model,
        string_agg(distinct hosts, ',' order by hosts) as hosts,
        sum(devices) as devices,
        sum(devices) * any_value(hours_in_month) as available_hours
    from lines
    group by month, source, node_class, idle_node
),

daily_use as (
    select
        {{ month_of('usage_date') }} as month,
        source,
        lower(node_class) as node_class,
        sum(wall_hours) as wall_hours,
        sum(busy_hours) as busy_hours,
        bool_and(wall_hours is not null) as is_wall_known,
        bool_and(busy_hours is not null) as is_busy_known
    from {{ ref('ledger_rows') }}
    where ownership = 'owned'
    group by all
),

-- A node without a source takes the typed rows of its class, wherever they were typed.
used as (
    select
        capacity.*,
        if(bool_and(daily_use.is_wall_known), sum(daily_use.wall_hours), null) as held_hours,
        if(bool_and(daily_use.is_busy_known), sum(daily_use.busy_hours), null) as busy_hours
    from capacity
    left join (
        select
            daily_use.*,
            coalesce(sources.family, 'typed') = 'typed' as is_typed
        from daily_use
        left join {{ source('settings', 'sources') }} as sources
            on daily_use.source = sources.source
    ) as daily_use
        on
            capacity.month = daily_use.month
            and lower(capacity.node_class) = daily_use.node_class
            and coalesce(capacity.source = daily_use.source, daily_use.is_typed)
    where capacity.idle_node is null
    group by all
    union all
    select
        *,
        0 as held_hours,
        0 as busy_hours
    from capacity
    where idle_node is not null
)

select
    used.* exclude (idle_node, device_model, hosts),
    used.held_hours / used.available_hours as held_share,
    used.busy_hours / used.available_hours as busy_share,
    coalesce(coverage.is_covered or not coverage.is_collected, true) as is_covered,
    used.idle_node,
    used.device_model,
    used.hosts
from used
left join {{ ref('source_coverage') }} as coverage
    on used.month = coverage.month and used.source = coverage.source
order by used.month, used.source, used.node_class, used.idle_node
