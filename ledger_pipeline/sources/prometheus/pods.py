"""Reduces kube-state-metrics samples to each pod's hours and the moments it started and ended."""

import re

from ledger_pipeline.core.duck import literal
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.settings.telemetry import Kubernetes
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.prometheus.hours import SLOT, Block
from ledger_pipeline.sources.prometheus.pod_devices import HOSTS, REQUESTS
from ledger_pipeline.sources.prometheus.resources import is_gpu_sql
from ledger_pipeline.sources.prometheus.series import label_sql, own_label_sql
from ledger_pipeline.sources.samples import DAY, HOUR, month_sql, pieces_sql, seconds_sql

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
        # The rest are null for a pod that holds whole GPUs of a known kind.
        "is_unknown": "BOOLEAN",
        # The MIG profile that the node offers as a plain GPU.
        "mig_profile": "VARCHAR",
        # Whether the pod's or the node's labels show a share, and its size if the pod states it.
        "is_shared": "BOOLEAN",
        "share": "DECIMAL(18,15)",
        # When it was created, if it has waited for over a day.
        "waiting_since": "TIMESTAMP",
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


def reduce(collection: Collection[Kubernetes], block: Block) -> str:
    """Offer the facts of the loaded block, and return a query for its seen hours."""
    collection.db.execute(_SIGHTINGS)
    collection.db.execute(_pods_sql(collection.attributes))
    collection.db.execute(_pieces_sql(block))
    collection.add(POD_HOURS, _pod_hours_sql(collection.source))
    window = collection.window
    collection.add(
        POD_EVENTS,
        f"from ({_EVENTS}) where event_at >= ? and event_at < ?",
        [window.start_day, window.end_day],
    )
    return _seen_hours_sql(block)


# One row per series. Names are reused, so a pod is its uid as well; the digest keeps pods' names,
# which often hold a person's, out of the evidence.
_SIGHTINGS = f"""
    create or replace table sightings as
    select
        *,
        left(sha256(concat_ws('/', {own_label_sql("namespace")}, {own_label_sql("pod")}, {own_label_sql("uid")})), 20)
            as pod_id,
        {own_label_sql("node")} as host,
        {label_sql("resource")} as resource,
        {label_sql("phase")} as phase,
        -- On a phase, or beside `exported_node`, the label `node` is the exporter's. A request
        -- that has no node yet takes that one too.
        {label_sql("exported_node")} is not null
            or not bool_or(coalesce(phase, {label_sql("exported_node")}) is not null)
                over (partition by {label_sql("node")}) as is_own_host
    from series
    join (
        select series_id, min(moment) as first_seen, max(reading) as highest
        from samples
        where reading between 0 and 1e11
        group by all
    ) using (series_id)
"""


def _pods_sql(wanted: frozenset[str]) -> str:
    values = {"namespace": f"max({own_label_sql('namespace')})"}
    if "pod" in wanted:
        values["pod"] = f"max({own_label_sql('pod')})"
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
            arg_max(host, (is_own_host, host))
                filter (role in ('request', 'init') and host is not null) as host,
            min(first_seen) filter (role in ('request', 'init') and host is not null and is_own_host)
                as placed,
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
                    when bool_or(reading = 1) then
                        if(moment >= coalesce(placed, scheduled), 'held', 'queued')
                end as state
            from samples
            join sightings using (series_id)
            join pods using (pod_id)
            where moment < {block.now} and if(has_phase, role = 'live', role in ('request', 'init'))
            group by pod_id, moment, has_phase, placed, scheduled
        ),
        readings as materialized (select *, {block.held_sql("pod_id")} as held from instants)
        select *, slot // {HOUR} * {HOUR} as hour
        from ({pieces_sql("readings", SLOT)})
        where {block.has_sql("slot")}
    """


def _pod_hours_sql(source: Kubernetes) -> str:
    return f"""
    with hosts as ({HOSTS}),
    requests as ({REQUESTS}),
    -- A pod that waits has no node yet, but where all nodes are alike it will get one like them.
    only_kind as (
        select max(product) as product, max(replicas) as replicas, max(mig_profile) as mig_profile
        from (
            select distinct product, replicas, mig_profile
            from hosts
            where coalesce(product, mig_profile) is not null or host_devices is not null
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
        select
            hours.*,
            attributes,
            case when held_seconds > 0 then host end as host,
            case when queued_seconds > 0 and created < hour - {DAY} then epoch_ms(created) end
                as waiting_since
        from hours join pods using (pod_id)
    )
    select
        {month_sql("hour")} as period,
        epoch_ms(hour) as hour_at,
        placed.* exclude (hour),
        resource,
        units as requested,
        share,
        nullif(not {is_gpu_sql(source, "resource")}, false) as is_unknown,
        nullif(is_part or hosts.is_shared, false) as is_shared,
        if(host is null, only_kind.mig_profile, hosts.mig_profile) as mig_profile,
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
