{{ config(materialized='ephemeral') }}

with shapes as (
    select
        shape_key,
        any_value(source) as source,
        any_value(period) as period,
        any_value(gres) as gres,
        min(hosts) as hosts,
        any_value(partition) as partition
    from {{ ref('int_schedulers__attempts') }}
    group by shape_key
),

placements as (
    select
        used.source,
        used.hosts,
        list(distinct listed.node_number order by listed.node_number) as node_numbers
    from (
        select
            source,
            hosts,
            unnest(string_split(hosts, ',')) as host
        from (select distinct source, hosts from shapes) as host_lists  -- noqa: LT09
    ) as used
    inner join {{ source('settings', 'node_hosts') }} as listed
        on
            used.source = listed.source
            and split_part(used.host, '.', 1) = split_part(listed.host, '.', 1)
    group by used.source, used.hosts
)

-- Shapes that differ only in hosts of the same inventory lines are of one kind.
select
    shapes.source,
    shapes.period,
    shapes.gres,
    shapes.partition,
    shapes.hosts is not null as names_hosts,
    placements.node_numbers,
    min(shapes.shape_key) as kind_key,
    list(shapes.shape_key) as shape_keys
from shapes
left join placements on shapes.source = placements.source and shapes.hosts = placements.hosts
group by all
