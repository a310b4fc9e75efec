{{ config(materialized='table') }}

with spellings as (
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
        coalesce(
            if(lots.resource = 'unknown', null, lots.type_model), inventoried.device_model
        ) as model,
        {{ mig_share('lots.type_name', "concat_ws(' ', model, inventoried.device_model)") }}
            as mig_share,
        {{ gpus_per_unit('sources.options', 'lots.type_name') }} as declared_gpus,
        case
            when lots.resource = 'unknown' then 'unknown-resource'
            when {{ is_mig('lots.type_name') }} and mig_share is null then 'unsized-mig'
            else 'unsized-shards'
        end as unsized_code,
        if(lots.resource = 'unknown', lots.type_name, null) as unknown_name,
        coalesce(
            by_type.per_gpu,
            case when mig_share is null then by_partition.per_gpu end,
            case lots.resource
                when 'shard' then (sources.options ->> 'shards_per_gpu')::double
                when 'mps' then coalesce((sources.options ->> 'mps_per_gpu')::double, 100)
                when 'gpu' then 1
            end / if({{ is_mig('lots.type_name') }}, mig_share, 1)
        ) as units_per_gpu,
        lots.resource = 'gpu'
        and coalesce(by_type.per_gpu, by_partition.per_gpu, mig_share) is null
        and regexp_matches(
            lower(concat_ws(' ', kinds.partition, lots.type_name)), '(^|[^a-z])mig($|[^a-z])'
        ) as may_be_sliced
    from {{ ref('int_schedulers__lots') }} as lots
    inner join {{ ref('int_schedulers__kinds') }} as kinds on lots.kind_key = kinds.kind_key
    inner join {{ source('settings', 'sources') }} as sources on kinds.source = sources.source
    left join {{ ref('int_schedulers__inventoried') }} as inventoried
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
    (
        sized.unit_count * {{ parts_per_device() }}
        * if(sized.resource = 'unknown', sized.declared_gpus, 1 / sized.units_per_gpu)
    )::bigint as parts,
    sized.unsized_code,
    sized.unknown_name,
    sized.may_be_sliced
from sized
left join spellings on {{ folded_model('sized.model') }} = spellings.folded
