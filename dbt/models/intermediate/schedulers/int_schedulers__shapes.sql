{{ config(materialized='table') }}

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
),

-- Shapes that differ only in hosts of the same inventory lines are of one kind.
kinds as (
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
),

entries as (
    select
        kind_key,
        regexp_extract(entry, '^[a-z]+') as resource,
        nullif(regexp_extract(entry, ':(.*)=', 1), '') as type_name,
        split_part(entry, '=', 2)::bigint as units
    from (
        select
            kind_key,
            unnest(string_split(gres, ',')) as entry
        from kinds
    ) as listed
),

-- The untyped entry is the total, which typed ones break down. Shares of a GPU that the job also
-- holds whole add nothing.
totals as (
    select
        kind_key,
        resource,
        coalesce(sum(units) filter (type_name is not null), 0) as typed_units,
        coalesce(max(units) filter (type_name is null), typed_units) as total_units
    from entries
    group by kind_key, resource
    qualify resource = min(resource) over (partition by kind_key)
),

lots as (
    select
        entries.kind_key,
        entries.resource,
        entries.type_name,
        case
            when entries.type_name is null then totals.total_units - totals.typed_units
            else entries.units * least(totals.total_units / totals.typed_units, 1)
        end as unit_count,
        nullif(regexp_replace(entries.type_name, '{{ mig_profile_pattern() }}.*', ''), '')
            as type_model
    from entries
    inner join totals on entries.kind_key = totals.kind_key and entries.resource = totals.resource
    where unit_count > 0
),

-- How well each line of the inventory fits: by host and model, by host, by model, by source.
fits as (
    select
        lots.kind_key,
        lots.type_name,
        nodes.node_class,
        nodes.device_model,
        coalesce(list_contains(kinds.node_numbers, nodes.node_number), false) as has_host,
        nodes.host_count > 0 and kinds.names_hosts and not has_host as is_elsewhere,
        has_host::int * 4 + coalesce(
            {{ folded_model('nodes.device_model') }} = {{ folded_model('lots.type_model') }}, false
        )::int * 2 + (not is_elsewhere)::int as fit
    from lots
    inner join kinds on lots.kind_key = kinds.kind_key
    inner join {{ source('settings', 'nodes') }} as nodes
        on
            kinds.source = nodes.source
            and kinds.period between nodes.since_month and nodes.until_month
    qualify fit = max(fit) over (partition by lots.kind_key, lots.type_name)
),

inventoried as (
    select
        kind_key,
        type_name,
        case when min(node_class) = max(node_class) then min(node_class) end as node_class,
        case
            when
                count(device_model) = count(*)
                and count(distinct {{ folded_model('device_model') }}) = 1
                and not bool_or(is_elsewhere)
                then min(device_model)
        end as device_model
    from fits
    group by kind_key, type_name
),

spellings as (
    select
        {{ folded_model('device_model') }} as folded,
        arg_min(device_model, (preference, device_model)) as device_model
    from (
        select
            device_model,
            is_declared::int as preference
        from {{ source('settings', 'accelerators') }}
        union all
        select
            upper(device_model) as device_model,
            2 as preference
        from {{ source('settings', 'nodes') }}
    ) as known
    group by folded
),

declared as (
    select
        sources.source,
        lower(slicing.key) as name,
        min((slicing.value ->> '$')::double) as per_gpu
    from {{ source('settings', 'sources') }} as sources,
        json_each(sources.options -> 'slices_per_gpu') as slicing
    group by all
),

sized as (
    select
        kinds.shape_keys,
        lots.resource,
        lots.unit_count,
        coalesce(inventoried.node_class, 'multi-GPU node') as node_class,
        coalesce(lots.type_model, inventoried.device_model) as model,
        {{ mig_share('lots.type_name', 'model') }} as mig_share,
        coalesce(
            by_type.per_gpu,
            case when mig_share is null then by_partition.per_gpu end,
            case lots.resource
                when 'shard' then (sources.options ->> 'shards_per_gpu')::double
                when 'mps' then coalesce((sources.options ->> 'mps_per_gpu')::double, 100)
                else 1
            end / coalesce(mig_share, 1)
        ) as units_per_gpu,
        lots.resource = 'gpu'
        and coalesce(by_type.per_gpu, by_partition.per_gpu, mig_share) is null
        and regexp_matches(
            lower(concat_ws(' ', kinds.partition, lots.type_name)), '(^|[^a-z])mig($|[^a-z])'
        ) as may_be_sliced
    from lots
    inner join kinds on lots.kind_key = kinds.kind_key
    inner join {{ source('settings', 'sources') }} as sources on kinds.source = sources.source
    left join inventoried
        on
            lots.kind_key = inventoried.kind_key
            and lots.type_name is not distinct from inventoried.type_name
    left join declared as by_type
        on
            kinds.source = by_type.source
            and concat_ws(':', nullif(lots.resource, 'gpu'), coalesce(lots.type_name, ''))
            = by_type.name
    left join declared as by_partition
        on
            kinds.source = by_partition.source
            and lower(kinds.partition) = by_partition.name
            and lots.resource = 'gpu'
)

select
    unnest(sized.shape_keys) as shape_key,
    sized.node_class,
    coalesce(
        spellings.device_model, regexp_replace(upper(sized.model), '^(NVIDIA|TESLA)[ _-]+', '')
    ) as device_model,
    (sized.unit_count * {{ parts_per_device() }} / sized.units_per_gpu)::bigint as parts,
    sized.may_be_sliced
from sized
left join spellings on {{ folded_model('sized.model') }} = spellings.folded
