{{ config(materialized='ephemeral') }}

-- The lines of the inventory that sat idle in a month in which another of their class ran.
with used as (
    select distinct
        source,
        {{ month_of('usage_date') }} as month,
        node_class,
        device_model
    from {{ ref('int_usage_priced') }}
),

sharers as (
    select
        classes.month,
        nodes.*,
        count(*) over (partition by classes.source, classes.month, classes.node_class) as line_count
    from (select distinct source, month, node_class from used) as classes  -- noqa: LT09
    inner join {{ source('settings', 'nodes') }} as nodes
        on
            classes.source = nodes.source
            and classes.node_class = nodes.node_class
            and {{ is_in_service('nodes', 'classes.month') }}
    qualify line_count > 1
),

-- Usage may have run on the lines that fit its model best, and on any that names no model.
fits as (
    select
        sharers.source,
        sharers.month,
        sharers.node_number,
        case
            when
                {{ folded_model('used.device_model') }}
                = {{ folded_model('sharers.device_model') }}
                then 2
            when
                {{ telemetry_model_family('used.device_model') }}
                = {{ telemetry_model_family('sharers.device_model') }}
                then 1
            else 0
        end as fit
    from used
    inner join sharers
        on
            used.source = sharers.source
            and used.month = sharers.month
            and used.node_class = sharers.node_class
    qualify
        sharers.device_model is null
        or fit = max(fit) over (
            partition by used.source, used.month, used.node_class, used.device_model
        )
),

host_lists as (
    select distinct
        source,
        hosts,
        {{ each_month_of('start_second', 'until_second') }} as month
    from {{ ref('int_schedulers__attempts') }}
    where until_second > start_second and source in (select sharers.source from sharers)
    union
    select
        source,
        lower(host) as hosts,
        {{ month_of('usage_date') }} as month
    from {{ ref('int_telemetry__device_days') }}
    where (held_seconds > 0 or busy_seconds > 0) and source in (select sharers.source from sharers)
),

used_hosts as (
    select distinct
        source,
        month,
        unnest(string_split(coalesce(hosts, ''), ',')) as host
    from host_lists
),

-- Hosts tell only where all usage names one that the inventory lists.
placed as (
    select
        used_hosts.source,
        used_hosts.month,
        list(listed.node_number) as node_numbers
    from used_hosts
    left join {{ source('settings', 'node_hosts') }} as listed
        on
            used_hosts.source = listed.source
            and split_part(used_hosts.host, '.', 1) = split_part(listed.host, '.', 1)
    group by used_hosts.source, used_hosts.month
    having count(listed.node_number) = count(*)
)

select
    sharers.source,
    sharers.month,
    sharers.node_class,
    sharers.device_model,
    sharers.node_id
from sharers
left join placed on sharers.source = placed.source and sharers.month = placed.month
where
    case
        when sharers.host_count > 0 and placed.source is not null
            then not list_contains(placed.node_numbers, sharers.node_number)
        else (sharers.source, sharers.month, sharers.node_number) not in (
            select (fits.source, fits.month, fits.node_number) from fits
        )
    end
-- The class did run, so signs that rule out all of its lines are not to be trusted.
qualify
    count(*) over (partition by sharers.source, sharers.month, sharers.node_class)
    < sharers.line_count
