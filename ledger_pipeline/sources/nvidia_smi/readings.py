"""Gives each parsed line of an nvidia-smi log its device and its moment: the table `readings`."""

from ledger_pipeline.core.duck import Connection, fetch_value, literal
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.sources.samples import HOUR, MINUTE

QUARTER = 15 * MINUTE
"""Every zone's offset is a whole number of these."""

_MOST_GPUS_IN_A_MACHINE = 32


def moment_sql(written_at: str, clock: str, zone: str) -> str:
    """Milliseconds in UTC, to measure gaps across clock changes and line up with stored facts.

    DuckDB takes a repeated time as its second pass; the first has the offset of hours before.
    """
    return f"""epoch_ms(case {clock}
        when 'utc' then {written_at}
        when 'local' then timezone({literal(zone)}, {written_at})::timestamp
        else timezone({literal(zone)}, {written_at} - interval 3 hour)::timestamp + interval 3 hour
    end)"""


def place_readings(db: Connection, zone: str, names: list[str]) -> None:
    _number_unnamed_devices(db, names)
    db.execute(_offsets_sql(zone))
    db.execute(_READINGS)


def _number_unnamed_devices(db: Connection, names: list[str]) -> None:
    """Without a device column, a machine's GPUs are the lines that come in one burst."""
    db.execute("""
        create table turns as
        with gaps as materialized (
            select log, line, host, abs(
                epoch_ms(written_at)
                - lag(epoch_ms(written_at)) over (partition by log, host order by line)
            ) as gap
            from lines
            where problem is null and uuid is null and position is null
        ),
        loops as (
            select log, least(greatest(quantile_disc(gap, 0.97) // 4, 1), 500) as shortest
            from gaps
            group by log
        ),
        bursts as (
            select
                *,
                count(*) filter (gap >= shortest)
                    over (partition by log, host order by line) as burst
            from gaps join loops using (log)
        )
        select
            log, line, row_number() over (partition by log, host, burst order by line) - 1 as turn
        from bursts
    """)
    log = fetch_value(db, f"select min(log) from turns where turn >= {_MOST_GPUS_IN_A_MACHINE}")
    if log is not None:
        raise LedgerError(
            "it has no device column, and its times do not show how many GPUs take turns. Add "
            "uuid to --query-gpu",
            file=names[log],
        )


def _offsets_sql(zone: str) -> str:
    local = "epoch_ms(quarter)"
    return f"""
        create table offsets as
        with quarters as (
            select distinct epoch_ms(written_at) // {QUARTER} * {QUARTER} as quarter
            from lines
            where problem is null and not is_zoned
        )
        select
            quarter,
            {moment_sql(local, "'local'", zone)} - quarter as usual,
            {moment_sql(local, "'before-change'", zone)} - quarter as early,
            early < usual
                and timezone({literal(zone)}, epoch_ms(quarter + early)::timestamptz) = {local}
                as is_repeated
        from quarters
    """


# When clocks go back, a line belongs to the second pass once its log has stepped back in time. A
# log that never does is in the second pass if it runs straight on into the following hour.
_READINGS = f"""
    create table readings as
    with identified as not materialized (
        select
            log, line, device_model, host, busy, is_zoned, uuid is not null as has_uuid,
            coalesce(uuid, concat_ws('/', host, coalesce(position, turn::varchar))) as device,
            epoch_ms(written_at) as written
        from lines left join turns using (log, line)
        where problem is null
    ),
    around_changes as (
        select
            log, line, device, written, change,
            written // {QUARTER} * {QUARTER} in (select quarter from offsets where is_repeated)
                as is_repeated,
            written < lag(written) over (partition by log, device, change order by line) as is_back
        from identified
        join (
            select min(quarter) as change, max(quarter) + {2 * QUARTER} as after
            from offsets
            where is_repeated
            group by (quarter + early + {12 * HOUR}) // {30 * 24 * HOUR}
        ) on written >= change and written < after
        where not is_zoned
    ),
    first_passes as (
        select log, line, true as is_early
        from around_changes
        window run as (partition by log, device, change)
        qualify is_repeated and if(
            bool_or(is_back) over run,
            line < min(line) filter (is_back) over run,
            bool_and(is_repeated) over run
        )
    )
    select
        log, device, has_uuid, device_model, host, busy, is_zoned,
        written + case when is_zoned then 0 when is_early then early else usual end as moment
    from identified
    left join offsets on quarter = written // {QUARTER} * {QUARTER}
    left join first_passes using (log, line)
"""
