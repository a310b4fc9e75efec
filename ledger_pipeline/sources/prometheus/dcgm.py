"""Busy time from NVIDIA's DCGM Exporter, read from Prometheus."""

from pathlib import Path

from ledger_pipeline.core.duck import fetch_value, literal
from ledger_pipeline.core.errors import LedgerError, SourceMissing
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.settings.telemetry import Dcgm
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.prometheus.hours import (
    HOURS,
    SLOT,
    Block,
    collect_hours,
    recent_series,
)
from ledger_pipeline.sources.prometheus.series import Series, label_sql
from ledger_pipeline.sources.samples import FULLY_BUSY, HOUR, month_sql, pieces_sql, seconds_sql

DEVICE_HOURS = FactTable(
    name="dcgm_device_hours",
    columns={
        "period": "VARCHAR",
        "hour_at": "TIMESTAMP",
        "device": "VARCHAR",
        "mig_instance": "VARCHAR",
        "mig_profile": "VARCHAR",
        "host": "VARCHAR",
        "device_model": "VARCHAR",
        "read_seconds": "DECIMAL(18,6)",
        # Kept inside the fact, so that an hour read again with other attributes replaces them all.
        "workloads": "STRUCT(attributes VARCHAR, busy_seconds DECIMAL(18,6))[]",
    },
    key=("hour_at", "device", "mig_instance", "mig_profile"),
    rank="read_seconds",
    span=("hour_at::date", "hour_at::date"),
)
TABLES = (DEVICE_HOURS, HOURS)
REVISION = 1

# Every GPU and MIG instance has this, so it shows those whose utilisation is not exported.
_MEMORY = "DCGM_FI_DEV_FB_USED"
# Saturated MIG instances read a little above full. Far above it lie DCGM's "no reading" codes.
_HIGHEST_CREDIBLE = 1.5
# A workload's part in a shared device's busy time.
_WEIGHT = "coalesce(whole, engine, 1)"

_DEVICES = f"""
    select
        *,
        {label_sql("Hostname", "kubernetes_node", "node")} as host,
        coalesce(host, {label_sql("instance")}) || '/' || {label_sql("gpu")} as place,
        coalesce({label_sql("UUID")}, place) as device,
        {label_sql("GPU_I_ID")} as mig_instance
    from series
"""
_UNMEASURED = f"""
    with devices as materialized ({_DEVICES}),
    measured as (
        select unnest([device, place]) as name, mig_instance as part
        from devices
        where role in ('whole', 'engine')
    ),
    names as (
        select name from measured where name is not null
        union select name || '#' || part from measured where name || part is not null
    )
    select series_id
    from devices
    where role in ('listed', 'present')
        and device is not null
        and concat_ws('#', device, mig_instance) not in (from names)
        and concat_ws('#', coalesce(place, device), mig_instance) not in (from names)
"""


def collect(collection: Collection[Dcgm]) -> None:
    collect_hours(collection, _Exporter(collection))


def probe(collection: Collection[Dcgm]) -> str:
    if count := recent_series(collection, _Exporter(collection).measures):
        return f"{count:,} GPU utilisation series in the last 15 minutes"
    raise SourceMissing(
        f"Prometheus has no sample of {collection.source.metric} from the last 15 minutes. Check "
        "`selector` and `metric`, and that it scrapes the DCGM Exporter"
    )


def recognise(path: Path) -> None:
    """This source reads a server, never a file."""


class _Exporter:
    def __init__(self, collection: Collection[Dcgm]) -> None:
        self.collection, self.source = collection, collection.source

    def measures(self, series: Series) -> list[str]:
        return [series.selector(self.source.metric), series.selector(self.source.engine_metric)]

    def selectors(self, series: Series) -> list[str]:
        return [*self.measures(series), series.selector(_MEMORY)]

    def load(self, series: Series, start: int, end: int) -> None:
        for role, selector in zip(("whole", "engine"), self.measures(series), strict=True):
            series.load_raw(role, selector, start, end)
        series.load_highest("listed", series.selector(_MEMORY), start, end)
        if fetch_value(series.db, f"select count(*) from ({_UNMEASURED})"):
            series.load_raw("present", series.selector(_MEMORY), start, end)

    def reduce(self, series: Series, block: Block) -> str:
        self._identify()
        self._integrate(block)
        self.collection.add(DEVICE_HOURS, _DEVICE_HOURS)
        return _SEEN_HOURS

    def _identify(self) -> None:
        """Number the devices and workloads. A device has a new series for every workload."""
        db = self.collection.db
        db.execute(f"""
            create or replace table named as
            with labelled as (
                select
                    *,
                    {label_sql("GPU_I_PROFILE")} as mig_profile,
                    {label_sql("modelName")} as device_model,
                    {_workload_sql("namespace")} as namespace,
                    {_workload_sql("pod")} as pod,
                    {_workload_sql("container")} as container,
                    {label_sql("hpc_job")} as hpc_job
                from ({_DEVICES})
                where role in ('whole', 'engine')
                    or (role = 'present' and series_id in ({_UNMEASURED}))
            )
            select
                *,
                {_attributes_sql(self.collection.attributes)} as attributes,
                dense_rank() over (order by device) as board,
                dense_rank() over (order by device, mig_instance, mig_profile) as unit,
                case when coalesce(namespace, pod, hpc_job) is not null or attributes <> '{{}}'
                    then dense_rank() over (order by namespace, pod, hpc_job, attributes)
                end as workload
            from labelled
        """)
        if fetch_value(db, "select count(*) from named where device is null"):
            raise LedgerError(
                f"a series of {self.source.metric} names no device, so its time cannot be counted "
                "once. Keep the exporter's UUID label, or leave the series out with `selector`"
            )

    def _integrate(self, block: Block) -> None:
        # Under MIG the whole-GPU metric reads 0 however busy the instance is.
        self.collection.db.execute(f"""
            create or replace table claims as
            select
                board, unit, mig_instance is not null as is_slice, moment, workload,
                max({_share_sql(self.source.scale)})
                    filter (role = 'whole' and mig_instance is null) as whole,
                max({_share_sql(self.source.engine_scale)}) filter (role = 'engine') as engine
            from samples join named using (series_id)
            where moment < {block.now}
            group by all;

            create or replace table pieces as
            with instants as (
                select
                    board, unit, is_slice, moment,
                    coalesce({_busy_sql("whole")}, {_busy_sql("engine")}) as busy,
                    sum({_WEIGHT}) filter (workload is not null)::bigint as total_weight
                from claims
                group by all
            ),
            readings as materialized (
                select * from (select *, {block.held_sql("unit")} as held from instants) as own
                anti join (select board, moment from claims where is_slice) as sliced
                    on own.board = sliced.board and own.moment = sliced.moment and not own.is_slice
            )
            select
                unit, moment, busy, total_weight, slot, slot // {HOUR} * {HOUR} as hour, piece_length
            from ({pieces_sql("readings", SLOT)})
            where {block.has_sql("slot")}
        """)


def _busy_sql(share: str) -> str:
    """Pods that share a device each repeat its reading, or each have their own part of it."""
    return f"""case
        when min({share}) < max({share}) and count({share}) filter (workload is null) = 0
            then least(sum({share}), {FULLY_BUSY})::bigint
        else coalesce(max({share}) filter (workload is null), max({share}))
    end"""


def _share_sql(scale: object) -> str:
    return f"""case when reading between 0 and {scale} * {_HIGHEST_CREDIBLE}
        then (least(reading / {scale}, 1) * {FULLY_BUSY})::bigint end"""


def _workload_sql(label: str) -> str:
    """Unless labels are honoured, the plain ones name the exporter's own pod."""
    exporter = f"concat({label_sql('pod')}, ' ', {label_sql('container')})"
    return f"""case
        when {label_sql("exported_pod", "exported_namespace")} is not null
            then {label_sql(f"exported_{label}")}
        when not regexp_matches({exporter}, 'dcgm.?exporter|nvidia-dcgm') then {label_sql(label)}
    end"""


def _attributes_sql(wanted: frozenset[str]) -> str:
    values = {"namespace": "namespace"}
    values |= {name: name for name in ("pod", "container", "hpc_job") if name in wanted}
    values |= {name: label_sql(name[4:]) for name in sorted(wanted) if name.startswith("tag:")}
    pairs = ", ".join(f"{literal(name)}, {value}" for name, value in values.items())
    return f"json_merge_patch('{{}}', json_object({pairs}))::varchar"


_DEVICE_HOURS = f"""
    with by_workload as (
        select
            pieces.unit, hour, workload,
            sum(coalesce(busy * piece_length * weight // total_weight, busy * piece_length)) as busy
        from pieces
        left join (
            select *, {_WEIGHT} as weight from claims where workload is not null and weight > 0
        ) using (unit, moment)
        where busy > 0
        group by all
    ),
    by_attributes as (
        select
            unit, hour, coalesce(attributes, '{{}}') as attributes,
            {seconds_sql("sum(busy)", 1000 * FULLY_BUSY)} as busy_seconds
        from by_workload
        left join (select distinct workload, attributes from named) using (workload)
        group by all
    ),
    shares as (
        select
            unit, hour, list(struct_pack(attributes, busy_seconds) order by attributes) as workloads
        from by_attributes
        group by all
    ),
    units as (
        select
            unit, device, mig_instance, mig_profile,
            max(host) as host, max(device_model) as device_model
        from named
        group by all
    )
    select
        {month_sql("hour")} as period, epoch_ms(hour) as hour_at, units.* exclude (unit),
        read_seconds, coalesce(workloads, []) as workloads
    from (
        select unit, hour, {seconds_sql("sum(piece_length)")} as read_seconds
        from pieces
        where busy is not null
        group by all
    )
    join units using (unit)
    left join shares using (unit, hour)
"""

_SEEN_HOURS = f"""
    select
        hour,
        count(distinct slot) * {SLOT // 1000} as seen_seconds,
        {seconds_sql("sum(piece_length)")} as device_seconds,
        {seconds_sql("sum(if(busy is null, piece_length, 0))")} as unread_seconds,
        true as has_gpus
    from pieces
    group by hour
"""
