"""What devices each node has and each pod asks for, by the labels of NVIDIA, AMD, GKE and HAMi.

Both queries read the table `sightings`; `REQUESTS` also reads `pods`, and `HOSTS` as `hosts`.
"""

from ledger_pipeline.sources.prometheus.series import label_sql, own_label_sql

_PRODUCT = label_sql(
    "label_nvidia_com_gpu_product",
    "label_amd_com_gpu_product_name",
    "label_cloud_google_com_gke_accelerator",
)
_REPLICAS = label_sql(
    "label_nvidia_com_gpu_replicas", "label_cloud_google_com_gke_max_shared_clients_per_gpu"
)

_MIG_PROFILE = f"""coalesce(
    {label_sql("label_cloud_google_com_gke_gpu_partition_size")},
    case when {label_sql("label_nvidia_com_mig_strategy")} = 'single' and {_PRODUCT} is null
        then nullif({label_sql("label_nvidia_com_mig_config")}, 'all-disabled') end
)"""
_SHARING = label_sql(
    "label_nvidia_com_gpu_sharing_strategy", "label_cloud_google_com_gke_gpu_sharing_strategy"
)
# Under HAMi these stand beside `nvidia.com/gpu`, and say how much of each GPU a container has.
_CORES, _MEMORY_PERCENT, _MEMORY = (
    f"'nvidia_com_{name}'" for name in ("gpucores", "gpumem_percentage", "gpumem")
)

REQUESTS = f"""
    with asked as (
        select pod_id, resource, role, {own_label_sql("container")} as container, max(highest) as requested
        from sightings
        where role in ('request', 'init') and highest > 0
        group by all
    ),
    parts as (
        select
            pod_id, role, container,
            max(requested) filter (resource = {_CORES}) / 100 as cores,
            max(requested) filter (resource = {_MEMORY_PERCENT}) / 100 as memory,
            max(requested) filter (resource = {_MEMORY}) as mebibytes
        from asked
        group by all
        having bool_or(resource = 'nvidia_com_gpu')
            and coalesce(cores, memory, mebibytes) is not null
    ),
    containers as (
        select
            asked.*,
            parts.pod_id is not null and resource = 'nvidia_com_gpu' as is_part,
            if(is_part, coalesce(cores, memory, mebibytes / host_mebibytes), 1) as share
        from asked
        left join parts
            on asked.pod_id = parts.pod_id and asked.role = parts.role
            and asked.container is not distinct from parts.container
        join pods on asked.pod_id = pods.pod_id
        left join hosts using (host)
        where parts.pod_id is null or resource not in ({_CORES}, {_MEMORY_PERCENT}, {_MEMORY})
    )
    -- Init containers run one at a time, and before the others.
    select
        pod_id,
        resource,
        greatest(sum(requested) filter (role = 'request'), max(requested) filter (role = 'init'))
            as units,
        bool_or(is_part) as is_part,
        case when bool_or(is_part) and count(share) = count(*) then greatest(
            sum(requested * least(share, 1)) filter (role = 'request'),
            max(requested * least(share, 1)) filter (role = 'init')
        ) / units end as share
    from containers
    group by pod_id, resource
"""

HOSTS = f"""
    select
        host,
        max({_PRODUCT}) as product,
        max(try_cast({_REPLICAS} as integer)) as replicas,
        max({_MIG_PROFILE}) as mig_profile,
        bool_or({_SHARING} <> 'none') as is_shared,
        nullif(max(try_cast({label_sql("label_nvidia_com_gpu_memory")} as uinteger)), 0)
            as host_mebibytes,
        coalesce(
            max(try_cast({label_sql("label_nvidia_com_gpu_count")} as integer)),
            try_cast(max(highest) filter (
                role = 'offer' and highest > 0
                and resource not in ({_CORES}, {_MEMORY_PERCENT}, {_MEMORY})
            ) as integer)
        ) as host_devices
    from sightings
    where role in ('node', 'offer')
    group by host
"""
