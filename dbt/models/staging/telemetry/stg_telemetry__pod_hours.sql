with declared as (
    select
        named.*,
        {{ gpus_per_unit('sources.options', 'named.resource') }} as declared_gpus,
        regexp_full_match(named.resource, sources.options ->> 'resources') as is_listed,
        (sources.options ->> 'shares_per_gpu')::double as declared_shares
    from (
        select distinct
            source,
            resource
        from {{ source('evidence', 'kubernetes_pod_hours') }}
    ) as named
    inner join {{ source('settings', 'sources') }} as sources on named.source = sources.source
),

sized as (
    select
        pods.* exclude (mig_profile),
        case
            when declared.declared_gpus is not null then null
            when pods.resource like '%mig%' or {{ is_mig('pods.resource') }} then pods.resource
            -- GKE and the `single` strategy advertise a slice as a plain GPU.
            when {{ is_mig('pods.product') }} then pods.product
            else pods.mig_profile
        end as mig_profile,
        case
            when declared.is_listed or declared.declared_gpus is not null then null
            when pods.is_unknown then pods.resource
        end as unknown_resource,
        coalesce(
            declared.declared_gpus,
            pods.share::double,
            1 / case
                when pods.replicas > 1 then pods.replicas
                when pods.is_shared then declared.declared_shares
                when pods.replicas = 1 then 1
                when pods.resource like '%shared' or pods.product like '%-SHARED'
                    then declared.declared_shares
                else coalesce(declared.declared_shares, 1)
            end
        ) as unit_size,
        pods.hour_at - pods.waiting_since > to_seconds({{ longest_wait_seconds() }}) as is_runaway
    from {{ source('evidence', 'kubernetes_pod_hours') }} as pods
    inner join declared on pods.source = declared.source and pods.resource = declared.resource
    where declared.declared_gpus is distinct from 0
)

select
    source,
    hour_at,
    host,
    regexp_replace(product, '(-MIG-.*|-SHARED)$', '') as device_model,
    attributes,
    host_devices,
    mig_profile,
    unknown_resource,
    if(unknown_resource is null, requested * unit_size, null)::decimal(24, 15) as units,
    held_seconds,
    if(is_runaway, 0, queued_seconds) as queued_seconds,
    if(is_runaway, waiting_since, null) as runaway_since,
    first_held_at,
    last_held_at
from sized
