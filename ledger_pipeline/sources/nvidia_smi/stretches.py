"""Reduces nvidia-smi readings to stretches: unbroken runs of one device's readings in one hour.

A file may be gone by the time its successor is read, so an hour cannot simply be summed again.
Time inside a stored stretch is never counted anew, and time outside one becomes a new stretch. A
stretch keeps its last reading, which then holds until the first one of the next file.
"""

from ledger_pipeline.core.duck import literal
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.settings.telemetry import NvidiaSmi
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.nvidia_smi.readings import QUARTER, moment_sql
from ledger_pipeline.sources.samples import (
    FULLY_BUSY,
    HOUR,
    longest_hold_sql,
    month_sql,
    pieces_sql,
    seconds_sql,
)

STRETCHES = FactTable(
    name="nvidia_smi_stretches",
    columns={
        "period": "VARCHAR",
        "device": "VARCHAR",
        "host": "VARCHAR",
        "device_model": "VARCHAR",
        # As the log's clock read. `clock` is `local`, `utc`, or `before-change` in the first pass
        # of an hour that the clocks repeat.
        "started_at": "TIMESTAMP",
        "clock": "VARCHAR",
        "seconds": "DECIMAL(18,6)",
        # By quarter of an hour, so that any zone's midnight can cut the stretch exactly.
        "quarters": "STRUCT(seen DECIMAL(18,6), unread DECIMAL(18,6), busy DECIMAL(18,6))[]",
        "reading_count": "INTEGER",
        "last_busy_millionths": "INTEGER",
    },
    key=("device", "started_at", "clock"),
    rank="[seconds, reading_count]",
    incidental=("period",),
)

# What marks a moment, most telling first: a line read now, or an edge of a stored stretch.
_READ, _LONE_READING, _END, _START = range(4)


def offer_stretches(collection: Collection[NvidiaSmi]) -> None:
    """Reduce the table `readings`, in step with the stretches that are already stored."""
    db, window = collection.db, collection.window
    zone = collection.source.timezone or "UTC"
    db.execute(
        f"""
        create table stored as
        select
            *,
            {moment_sql("started_at", "clock", zone)} as first,
            first + (seconds * 1000)::bigint as last
        from {collection.stored(STRETCHES)}
        where device in (select device from readings) and not (? and period between ? and ?)
        """,
        [collection.is_restating, window.first, window.last or "9999-12"],
    )
    db.execute(_pieces_sql(collection.source.max_gap_seconds))
    collection.add(
        STRETCHES,
        f"from ({_stretches_sql(zone)}) where period between ? and ?",
        [window.first, window.last or "9999-12"],
    )


def _pieces_sql(max_gap_seconds: int | None) -> str:
    """The free ends of stored stretches stand in for the readings that were there. A reading
    before a hole holds for no time, like the last one of a log."""
    usual_gap = "least(lag(own_gap) over in_order, lead(own_gap) over in_order)"
    return f"""
        create table pieces as
        with marks as (
            select device, moment, busy, device_model, host, is_zoned, {_READ} as standing
            from readings
            union all
            select device, last, last_busy_millionths, device_model, host, clock = 'utc',
                if(seconds = 0, {_LONE_READING}, {_END})
            from stored
            anti join (select device, first as last from stored where seconds > 0)
                using (device, last)
            union all
            select device, first, null, device_model, host, clock = 'utc', {_START}
            from stored
            anti join (select device, last as first from stored) using (device, first)
        ),
        once as (
            from marks
            qualify row_number() over (
                partition by device, moment order by standing, busy desc nulls last, device_model
            ) = 1
        ),
        gaps as (
            select
                *,
                lead(moment) over in_order - moment as gap,
                case when standing = {_READ} and lead(standing) over in_order = {_READ}
                    then gap
                end as own_gap
            from once
            window in_order as (partition by device order by moment)
        ),
        held as materialized (
            from (
                select *, if(gap <= {longest_hold_sql(usual_gap, max_gap_seconds)}, gap, 0) as held
                from gaps
                window in_order as (partition by device order by moment)
            )
            where standing = {_READ} or (standing < {_START} and held > 0)
        )
        select
            cut.* exclude (gap, own_gap, held, standing),
            case when piece_start < stored.last then stored.first end as home
        from ({pieces_sql("held", QUARTER)}) as cut
        asof left join (select device, first, max(last) as last from stored group by all) as stored
            on cut.device = stored.device and piece_start >= stored.first
        where piece_length > 0 or piece_start is distinct from stored.last
    """


def _stretches_sql(zone: str) -> str:
    """A stored stretch is offered again only if this reading saw the whole of it."""
    local = f"timezone({literal(zone)}, epoch_ms(fresh.first)::timestamptz)"
    busy_seconds = seconds_sql("sum(coalesce(busy, 0) * piece_length)", 1000 * FULLY_BUSY)
    return f"""
        with joined as (
            select
                *,
                -- The time so far without readings, which is constant along an unbroken run.
                coalesce(home, piece_start + piece_length - sum(piece_length) over (
                    partition by device order by piece_start rows unbounded preceding
                )) as run,
                if(home is null, max(home) over (
                    partition by device order by piece_start rows unbounded preceding
                ), null) as after_home
            from pieces
        ),
        by_quarter as (
            select
                device, home, run, after_home, slot,
                min(piece_start) as first,
                sum(piece_length) as length,
                struct_pack(
                    seen := {seconds_sql("sum(piece_length)")},
                    unread := {seconds_sql("sum(if(busy is null, piece_length, 0))")},
                    busy := {busy_seconds}
                ) as quarter,
                count(*) filter (piece_length > 0) as reading_count,
                arg_max_null(busy, piece_start) as last_busy,
                max(device_model) as device_model, max(host) as host, bool_and(is_zoned) as is_zoned
            from joined
            group by all
        ),
        fresh as (
            select
                device, home,
                min(first) as first,
                {seconds_sql("sum(length)")} as seconds,
                list(quarter order by slot) filter (length > 0) as quarters,
                sum(reading_count) as reading_count,
                arg_max_null(last_busy, slot) as last_busy,
                max(device_model) as device_model, max(host) as host, bool_and(is_zoned) as is_zoned
            from by_quarter
            group by device, home, run, after_home, if(home is null, slot // {HOUR}, 0)
        )
        select
            {month_sql("fresh.first")} as period,
            fresh.device, fresh.host, fresh.device_model, fresh.seconds, fresh.reading_count,
            coalesce(fresh.quarters, []) as quarters,
            coalesce(stored.started_at, if(is_zoned, epoch_ms(fresh.first), {local})) as started_at,
            coalesce(stored.clock, case
                when is_zoned then 'utc'
                when {moment_sql(local, "'local'", zone)} = fresh.first then 'local'
                else 'before-change'
            end) as clock,
            if(home is null, last_busy, stored.last_busy_millionths) as last_busy_millionths
        from fresh
        left join stored on fresh.device = stored.device and home = stored.first
        where home is null or fresh.seconds = stored.seconds
    """
