with sized as (
    select
        pods.*,
        coalesce(
            {{ mig_share('pods.resource', 'pods.product') }},
            -- Under the `single` strategy a slice is advertised as a plain GPU.
            {{ mig_share('pods.product', 'pods.product') }},
            if(pods.resource like '%mig%', null, 1)
        ) as slice,
        pods.resource like '%shared' or coalesce(pods.product like '%-SHARED', false) as is_shared,
        (sources.options ->> 'shares_per_gpu')::double as declared_shares
    from {{ source('evidence', 'kubernetes_pod_hours') }} as pods
    inner join {{ source('settings', 'sources') }} as sources on pods.source = sources.source
),

shared as (
    select
        *,
        coalesce(if(replicas > 0, replicas, null), declared_shares, if(is_shared, null, 1))
            as shares
    from sized
)

select
    source,
    hour_at,
    host,
    regexp_replace(product, '(-MIG-.*|-SHARED)$', '') as device_model,
    attributes,
    host_devices,
    (requested * slice / shares)::decimal(24, 15) as devices,
    held_seconds,
    queued_seconds,
    first_held_at,
    last_held_at
from shared
