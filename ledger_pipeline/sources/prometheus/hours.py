"""Which hours to ask Prometheus for, and the record of what each one showed."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from typing import Any, Protocol

from ledger_pipeline.core import clock
from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.core.duck import fetch_value
from ledger_pipeline.core.errors import SourceMissing
from ledger_pipeline.core.months import this_month
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.prometheus.client import Prometheus
from ledger_pipeline.sources.prometheus.series import Series
from ledger_pipeline.sources.samples import DAY, HOUR, MINUTE, longest_hold_sql, month_sql

HOURS = FactTable(
    name="prometheus_hours",
    columns={
        "period": "VARCHAR",
        "hour_at": "TIMESTAMP",
        "seen_seconds": "INTEGER",
        "device_seconds": "DECIMAL(18,6)",
        "unread_seconds": "DECIMAL(18,6)",
        "has_gpus": "BOOLEAN",
        "is_partial": "BOOLEAN",
        "is_settled": "BOOLEAN",
        "asked_with": "VARCHAR",
    },
    key=("hour_at",),
    rank="[seen_seconds, (not is_partial)::integer]",
)

SLOT = 5 * MINUTE
"""An hour's `seen_seconds` counts the slots of this length that samples touch."""

_SAMPLES_PER_BLOCK = 3_000_000
_SETTLES_AFTER = HOUR
_DEFAULT_INTERVAL = 30_000
# Settings that give facts their meaning in dbt, and do not change what is asked for.
_MEANING_KEYS = {"since", "until", "timezone", "ownership", "billed_by", "observes", "rate"}

Range = tuple[int, int]


@dataclass(frozen=True)
class Block:
    """Whole hours to reduce, whose samples are loaded with a margin on both sides."""

    start: int
    end: int
    interval: int
    longest_hold: int
    now: int

    def held_sql(self, partition: str) -> str:
        """How long a sample holds: until the next, or for one interval if that does not come."""
        gap = f"lead(moment) over (partition by {partition} order by moment) - moment"
        last = min(self.interval, self.longest_hold)
        return f"least(if({gap} <= {self.longest_hold}, {gap}, {last}), {self.now} - moment)"

    def has_sql(self, moment: str) -> str:
        return f"{moment} >= {self.start} and {moment} < {self.end}"


class Exporter(Protocol):
    """What differs between the kinds of source that read Prometheus."""

    def selectors(self, series: Series) -> list[str]:
        """Series without which an hour has nothing to show."""

    def load(self, series: Series, start: int, end: int) -> None: ...

    def reduce(self, series: Series, block: Block) -> str:
        """Offer the block's facts. Returns a query for each seen hour: `hour`, `seen_seconds`,
        `device_seconds`, `unread_seconds` and `has_gpus`."""


def collect_hours(collection: Collection[Any], exporter: Exporter) -> None:
    """Read every hour of the window that is not yet stored in full and that the server has."""
    wanted = _wanted_ranges(collection)
    is_silence_idle = collection.source.gaps == "powered-off"
    with closing(Prometheus(collection.source, collection.scratch)) as server:
        series = Series(collection, server)
        selectors = exporter.selectors(series)
        collection.db.execute(f"create table seen_hours ({HOURS.definition()})")
        ranges = _joined(list(_worth_asking(server, selectors, wanted)))
        with collection.progress("hours", sum(b - a for a, b in ranges) // HOUR) as advance:
            for block in _loaded_blocks(series, exporter, ranges):
                _note_hours(series, exporter.reduce(series, block))
                if series.is_partial and is_silence_idle:
                    _note_silence(series, [(block.start, block.end)])
                advance((block.end - block.start) // HOUR)
        if is_silence_idle:
            series.clear()
            kept_since = _kept_since(series)
            _note_silence(series, [(max(start, kept_since), end) for start, end in wanted])
    collection.add(HOURS, "from seen_hours")
    for selector in selectors:
        collection.cite(f"Prometheus: {selector}")
    _mind_what_is_missing(collection, selectors[0])


def recent_series(collection: Collection[Any], selectors: Callable[[Series], list[str]]) -> int:
    """For `doctor`: how many of these series had a sample in the last quarter hour."""
    now = _now()
    with closing(Prometheus(collection.source, collection.scratch)) as server:
        series = Series(collection, server)
        for selector in selectors(series):
            series.load_highest("probe", selector, now - 15 * MINUTE, now)
            if count := series.sample_count():
                return count
    return 0


def _mind_what_is_missing(collection: Collection[Any], selector: str) -> None:
    stored = f"from {collection.stored(HOURS)} where period between ? and ?"
    total = "select coalesce(sum(seen_seconds), 0) / 3600 from"
    months = [collection.window.first, collection.window.last or "9999-12"]
    before = fetch_value(collection.db, f"{total} ({stored})", months)
    now = fetch_value(collection.db, f"{total} seen_hours")
    if collection.is_restating and now < before:
        raise SourceMissing(
            f"Prometheus now has {now:,.1f} of the {before:,.1f} hours collected for this month; "
            "the rest may have expired"
        )
    if not (now or before) and collection.window.first <= this_month():
        collection.warn(
            f"Prometheus has no samples of {selector} for these months, so their usage is "
            "unknown. They may have expired; otherwise check `url`, `selector` and the exporter"
        )


def _now() -> int:
    return int(clock.now().timestamp()) * 1000


def _midnight(day: date) -> int:
    return (day - date(1970, 1, 1)).days * DAY


def _asked_with(collection: Collection[Any]) -> str:
    settings = collection.source.figure_settings()
    asked = {key: value for key, value in settings.items() if key not in _MEANING_KEYS}
    return digest_of([asked, sorted(collection.attributes)])[:12]


def _wanted_ranges(collection: Collection[Any]) -> list[Range]:
    window = collection.window
    end = min(_midnight(window.end_day), -(-_now() // HOUR) * HOUR)
    return collection.db.execute(f"""
        select min(hour), max(hour) + {HOUR}
        from (
            select hour, hour - {HOUR} * row_number() over (order by hour) as island
            from range({_midnight(window.start_day)}, {end}, {HOUR}) as hours (hour)
            where {collection.is_restating or collection.is_revised} or hour not in (
                select epoch_ms(hour_at) from {collection.stored(HOURS)}
                where seen_seconds = 3600 and is_settled and not is_partial
                    and asked_with = '{_asked_with(collection)}'
            )
        )
        group by island
        order by 1
    """).fetchall()


def _worth_asking(server: Prometheus, selectors: list[str], ranges: list[Range]) -> Iterator[Range]:
    """Halve the ranges down to days, dropping each half in which the index has nothing. Years
    before the server's retention then cost a few requests."""
    if not ranges:
        return
    start, end = ranges[0][0], ranges[-1][1]
    if not server.may_hold(selectors, max(start - HOUR, 0), end):
        return
    if end - start <= DAY:
        yield from ranges
        return
    middle = (start + end) // 2 // HOUR * HOUR
    yield from _worth_asking(
        server, selectors, [(a, min(b, middle)) for a, b in ranges if a < middle]
    )
    yield from _worth_asking(
        server, selectors, [(max(a, middle), b) for a, b in ranges if b > middle]
    )


def _joined(ranges: list[Range]) -> list[Range]:
    joined: list[Range] = []
    for start, end in ranges:
        if joined and joined[-1][1] == start:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined


def _loaded_blocks(series: Series, exporter: Exporter, ranges: list[Range]) -> Iterator[Block]:
    """Load the ranges a block at a time, each as long as memory comfortably allows."""
    hours, interval, now = 2, _DEFAULT_INTERVAL, _now()
    for start, last in ranges:
        while start < last:
            end = min(start + hours * HOUR, last)
            margin = 0
            # A sample outside the block can hold into it. How far depends on the interval,
            # which only the samples show.
            while margin < (hold := _longest_hold(series, interval)):
                margin = -(-hold // SLOT) * SLOT
                series.clear()
                exporter.load(series, max(start - margin - SLOT, 0), end + margin)
                interval = series.usual_gap() or interval
            yield Block(start, end, interval if interval <= hold else _DEFAULT_INTERVAL, hold, now)
            count = series.sample_count()
            fitting = (end - start) // HOUR * _SAMPLES_PER_BLOCK // count if count else 24
            hours, start = max(1, min(fitting, hours * 4, 7 * 24)), end


def _longest_hold(series: Series, interval: int) -> int:
    rule = longest_hold_sql(str(interval), series.collection.source.max_gap_seconds)
    return int(fetch_value(series.db, f"select {rule}"))


def _note_hours(series: Series, hours: str) -> None:
    series.db.execute(f"""
        insert into seen_hours by name
        select
            * exclude (hour),
            {month_sql("hour")} as period,
            epoch_ms(hour) as hour_at,
            {series.is_partial} as is_partial,
            hour + {HOUR + _SETTLES_AFTER} <= {_now()} as is_settled,
            '{_asked_with(series.collection)}' as asked_with
        from ({hours})
    """)


def _note_silence(series: Series, ranges: list[Range]) -> None:
    """Record the elapsed hours of these ranges in which the server had nothing."""
    past = _now() // HOUR * HOUR
    hours = [hour for start, end in ranges for hour in range(start, min(end, past), HOUR)]
    _note_hours(
        series,
        f"""
        select hour, 0 as seen_seconds, false as has_gpus
        from unnest({hours}::bigint[]) as hours (hour)
        where epoch_ms(hour) not in (select hour_at from seen_hours)
        """,
    )


def _kept_since(series: Series) -> int:
    """The hour from which silence cannot be samples that have expired."""
    if retention := series.server.retention():
        return (_now() - retention) // HOUR * HOUR + HOUR
    first = "select epoch_ms(min(hour_at)) from seen_hours where seen_seconds > 0"
    return int(fetch_value(series.db, first) or _now())
