{{ config(materialized='ephemeral') }}

-- How well each line of the inventory fits: by host and model, by host, by model, by source.
with fits as (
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
    from {{ ref('int_schedulers__lots') }} as lots
    inner join {{ ref('int_schedulers__kinds') }} as kinds on lots.kind_key = kinds.kind_key
    inner join {{ source('settings', 'nodes') }} as nodes
        on
            kinds.source = nodes.source
            and kinds.period between nodes.since_month and nodes.until_month
    qualify fit = max(fit) over (partition by lots.kind_key, lots.type_name)
)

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
