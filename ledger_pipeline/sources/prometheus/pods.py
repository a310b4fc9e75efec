"""Reduces kube-state-metrics samples to each pod's hours and the moments it started and ended."""

import re
from typing import Any

from ledger_pipeline.core.duck import literal
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.prometheus.hours import SLOT, Block
from ledger_pipeline.sources.prometheus.series import label_sql
from ledger_pipeline.sources.samples import HOUR, month_sql, pieces_sql, seconds_sql

POD_HOURS = FactTable(
    name="kubernetes_pod_hours",
    columns={
        "period": "VARCHAR",
        "hour_at": "TIMESTAMP",
        "pod_id": "VARCHAR",
        "resource": "VARCHAR",
        "requested": "DECIMAL(18,6)",
        "attributes": "VARCHAR",
        "host": "VARCHAR",
        "product": "VARCHAR",
        "replicas": "INTEGER",
        "host_devices": "INTEGER",
        "queued_seconds": "DECIMAL(18,6)",
        "held_seconds": "DECIMAL(18,6)",
        "first_held_at": "TIMESTAMP",
        "last_held_at": "TIMESTAMP",
    },
    key=("hour_at", "pod_id", "resource"),
    rank="queued_seconds + held_seconds",
    span=("hour_at::date", "hour_at::date"),
)
POD_EVENTS = FactTable(
    name="kubernetes_pod_events",
    columns={
        "period": "VARCHAR",
        "pod_id": "VARCHAR",
        "event": "VARCHAR",
        "event_at": "TIMESTAMP",
        "created_at": "TIMESTAMP",
    },
    key=("pod_id", "event"),
    # Where the exporter gives no time, the first sighting stands for it.
    rank="-epoch_ms(event_at)",
)


def reduce(collection: Collection[Any], block: Block) -> str:
    """Offer the facts of the loaded block, and return a query for its seen hours."""
    collection.db.execute(_SIGHTINGS)
    collection.db.execute(_pods_sql(collection.attributes))
    collection.db.execute(_pieces_sql(block))
    collection.add(POD_HOURS, _POD_HOURS)
    window = collection.window
    collection.add(
        POD_EVENTS,
        f"from ({_EVENTS}) where event_at >= ? and event_at < ?",
        [window.start_day, window.end_day],
    )
    return _seen_hours_sql(block)


def _own(label: str) -> str:
    """Unless labels are honoured, the plain one describes the exporter's own pod."""
    return label_sql(f"exported_{label}", label)


# One row per series. Names are reused, so a pod is its uid as well; the digest keeps pods' names,
# which often hold a person's, out of the evidence.
_SIGHTINGS = f"""
    create or replace table sightings as
    select
        *,
        left(sha256(concat_ws('/', {_own("namespace")}, {_own("pod")}, {_own("uid")})), 20)
            as pod_id,
        {_own("node")} as host,
        {label_sql("resource")} as resource,
        {label_sql("phase")} as phase
    from series
    join (
        select series_id, min(moment) as first_seen, max(reading) as highest
        from samples
        where reading between 0 and 1e11
        group by all
    ) using (series_id)
"""


def _pods_sql(wanted: frozenset[str]) -> str:
    values = {"namespace": f"max({_own('namespace')})"}
    if "pod" in wanted:
        values["pod"] = f"max({_own('pod')})"
    for name in sorted(name for name in wanted if name.startswith("tag:")):
        values[name] = f"max({label_sql(*_exported_spellings(name[4:]))})"
    pairs = ", ".join(f"{literal(name)}, {value}" for name, value in values.items())
    times = ", ".join(
        f"(max(highest) filter (role = '{role}' and highest > 0) * 1000)::bigint as {role}"
        for role in ("created", "scheduled", "started", "completed")
    )
    return f"""
        create or replace table pods as
        select
            pod_id,
            json_merge_patch('{{}}', json_object({pairs}))::varchar as attributes,
            max(host) filter (role in ('request', 'init')) as host,
            min(first_seen) filter (role in ('request', 'init') and host is not null) as placed,
            bool_or(role = 'phase') as has_phase,
            min(lower(phase)) filter (phase in ('Failed', 'Succeeded') and highest = 1) as outcome,
            {times}
        from sightings
        group by pod_id
        having bool_or(role in ('request', 'init') and highest > 0)
    """


def _exported_spellings(label: str) -> tuple[str, ...]:
    """kube-state-metrics exports the pod label `app.io/teamName` as `label_app_io_team_name`."""
    plain = re.sub(r"\W", "_", label, flags=re.ASCII)
    snake = re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", plain).lower()
    return f"label_{snake}", f"label_{plain}", plain


def _pieces_sql(block: Block) -> str:
    """A pod holds its GPUs while it has a node and is Pending or Running. Taking each instant
    once collapses the exporter's replicas."""
    return f"""
        create or replace table pieces as
        with instants as (
            select
                pod_id,
                moment,
                case
                    when not has_phase then 'unread'
                    when bool_or(phase = 'Running' and reading = 1) then 'held'
                    when bool_or(reading = 1) then if(moment >= placed, 'held', 'queued')
                end as state
            from samples
            join sightings using (series_id)
            join pods using (pod_id)
            where moment < {block.now} and if(has_phase, role = 'live', role in ('request', 'init'))
            group by pod_id, moment, has_phase, placed
        ),
        readings as materialized (select *, {block.held_sql("pod_id")} as held from instants)
        select *, slot // {HOUR} * {HOUR} as hour
        from ({pieces_sql("readings", SLOT)})
        where {block.has_sql("slot")}
    """


_PRODUCT = label_sql(
    "label_nvidia_com_gpu_product",
    "label_amd_com_gpu_product_name",
    "label_cloud_google_com_gke_accelerator",
)
_REPLICAS = label_sql(
    "label_nvidia_com_gpu_replicas", "label_cloud_google_com_gke_max_shared_clients_per_gpu"
)

_POD_HOURS = f"""
    with containers as (
        select pod_id, resource, role, {_own("container")} as container,
            max(highest) as requested
        from sightings
        where role in ('request', 'init') and highest > 0
        group by all
    ),
    -- Init containers run one at a time, and before the others.
    requests as (
        select pod_id, resource, greatest(
            sum(requested) filter (role = 'request'), max(requested) filter (role = 'init')
        ) as requested
        from containers
        group by all
    ),
    hosts as (
        select
            host,
            max({_PRODUCT}) as product,
            max(try_cast({_REPLICAS} as integer)) as replicas,
            coalesce(
                max(try_cast({label_sql("label_nvidia_com_gpu_count")} as integer)),
                try_cast(max(highest) filter (role = 'offer' and highest > 0) as integer)
            ) as host_devices
        from sightings
        where role in ('node', 'offer')
        group by host
    ),
    -- A pod that waits has no node yet, but where all nodes are alike it will get one like them.
    only_kind as (
        select max(product) as product, max(replicas) as replicas
        from (
            select distinct product, replicas
            from hosts
            where product is not null or host_devices is not null
        )
        having count(*) = 1
    ),
    hours as (
        select
            pod_id,
            hour,
            {seconds_sql("sum(if(state = 'queued', piece_length, 0))")} as queued_seconds,
            {seconds_sql("sum(if(state = 'held', piece_length, 0))")} as held_seconds,
            epoch_ms(min(piece_start) filter (state = 'held')) as first_held_at,
            epoch_ms(max(greatest(moment, hour)) filter (state = 'held')) as last_held_at
        from pieces
        where state in ('held', 'queued')
        group by all
    ),
    placed as (
        select hours.*, attributes, case when held_seconds > 0 then host end as host
        from hours join pods using (pod_id)
    )
    select
        {month_sql("hour")} as period,
        epoch_ms(hour) as hour_at,
        placed.* exclude (hour),
        resource,
        requested,
        if(host is null, only_kind.product, hosts.product) as product,
        if(host is null, only_kind.replicas, hosts.replicas) as replicas,
        host_devices
    from placed
    join requests using (pod_id)
    left join hosts using (host)
    left join only_kind on true
"""

_EVENTS = """
    with lives as (
        select
            pod_id,
            min(moment) filter (state = 'held') as first_held,
            max(moment + held) filter (state is not null) as last_live,
            max(piece_start + piece_length) filter (state is not null) = last_live as is_last_here
        from pieces
        group by pod_id
    ),
    events as (
        select
            pod_id, 'started' as event, coalesce(scheduled, started, first_held) as moment, created
        from pods join lives using (pod_id)
        union all
        select pod_id, outcome, coalesce(completed, case when is_last_here then last_live end), null
        from pods left join lives using (pod_id)
        where outcome is not null
    )
    select
        strftime(epoch_ms(moment), '%Y-%m') as period,
        pod_id,
        event,
        epoch_ms(moment) as event_at,
        epoch_ms(created) as created_at
    from events
"""


def _seen_hours_sql(block: Block) -> str:
    # A step of the `up` query looks back over the slot that ends there.
    return f"""
        with slots as (
            select slot, state, piece_length from pieces
            union all
            select moment - {SLOT}, null, 0
            from samples join series using (series_id)
            where role = 'up' and moment - {SLOT} < {block.now}
        )
        select
            slot // {HOUR} * {HOUR} as hour,
            count(distinct slot) * {SLOT // 1000} as seen_seconds,
            {seconds_sql("sum(if(state is null, 0, piece_length))")} as device_seconds,
            {seconds_sql("sum(if(state = 'unread', piece_length, 0))")} as unread_seconds,
            exists (from sightings where resource is not null and highest > 0) as has_gpus
        from slots
        group by all
    """
