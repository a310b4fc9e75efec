{{ config(materialized='table') }}

with machines as (
    select distinct
        source,
        {{ month_of('usage_date') }} as month,
        host,
        device_model
    from {{ ref('int_telemetry__seconds') }}
),

-- A line of the inventory that names the host is surest, then one that names the model.
candidates as (
    select
        machines.*,
        nodes.node_class,
        nodes.device_model as listed_model,
        {{ telemetry_model_family('nodes.device_model') }}
        = {{ telemetry_model_family('machines.device_model') }} as is_same_model,
        hosts.host is not null as is_named
    from machines
    inner join {{ source('settings', 'nodes') }} as nodes
        on machines.source = nodes.source and {{ is_in_service('nodes', 'machines.month') }}
    left join {{ source('settings', 'node_hosts') }} as hosts
        on
            nodes.node_number = hosts.node_number
            and split_part(hosts.host, '.', 1) = split_part(lower(machines.host), '.', 1)
            and (
                starts_with(hosts.host || '.', lower(machines.host) || '.')
                or starts_with(lower(machines.host), hosts.host || '.')
            )
    where hosts.host is not null or nodes.host_count = 0 or machines.host is null
    qualify rank() over (
        partition by machines.source, machines.month, machines.host, machines.device_model
        order by is_named desc, coalesce(is_same_model, false) desc
    ) = 1
),

listed as (
    select
        source,
        month,
        host,
        device_model,
        if(count(distinct node_class) = 1, min(node_class), null) as node_class,
        if(
            count(distinct listed_model) = 1 and coalesce(bool_and(is_same_model), true),
            min(listed_model),
            null
        ) as listed_model
    from candidates
    group by all
)

select
    days.* exclude (
        host_devices, one_device, another_device, read_seconds, busy_seconds, held_seconds
    ),
    -- A slice of unknown size stays null, and int_telemetry__notices says so.
    if(
        days.mig_profile is null,
        1,
        {{ mig_share('days.mig_profile', "concat_ws(' ', days.device_model, listed_model)") }}
    )::decimal(16, 15) as unit_size,
    days.read_seconds::decimal(22, 8) * unit_size as read_seconds,
    days.busy_seconds::decimal(22, 8) * unit_size as busy_seconds,
    days.held_seconds::decimal(22, 8) * unit_size as held_seconds,
    coalesce(listed.listed_model, days.device_model) as ledger_model,
    coalesce(
        listed.node_class,
        case coalesce(
            max(days.host_devices) over same_host > 1,
            min(days.one_device) over same_host != max(days.another_device) over same_host
        )
            when true then 'multi-GPU node'
            when false then 'single-GPU node'
            else 'GPU node'
        end
    ) as node_class
from {{ ref('int_telemetry__seconds') }} as days
left join listed
    on
        days.source = listed.source
        and {{ month_of('days.usage_date') }} = listed.month
        and days.host is not distinct from listed.host
        and days.device_model is not distinct from listed.device_model
window same_host as (partition by days.source, days.usage_date, days.host)
