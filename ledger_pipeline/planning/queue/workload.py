"""A cluster's jobs as arrays, and what a set of start times comes to."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from math import inf
from pathlib import Path

import numpy as np

from ledger_pipeline.core.duck import connect, parquet_sql
from ledger_pipeline.core.months import Window
from ledger_pipeline.planning.queue.cluster import Cluster, NothingToReplay
from ledger_pipeline.planning.queue.replay import NEVER, replay
from ledger_pipeline.render import display
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL

# Jobs from before the first month count for nothing, but make the queue that it begins with.
_LEAD_IN = 31 * 86400
_SEEN = f"""
create table seen as
select * replace (
    coalesce(device_model, '{UNKNOWN_MODEL}') as device_model,
    if(start_second < $now, start_second, null) as start_second,
    least(until_second, $now) as until_second
)
from {{}} where source = $source and arrival_second < $end and until_second >= $begin - {_LEAD_IN}
"""
_JOBS = """
select arrival_second, start_second, until_second - start_second as run,
    greatest(run, limit_seconds) as time_limit, parts, has_wait, parts_per_device
from seen where device_model = ? and start_second is not null and is_measured
order by arrival_second, try_cast(regexp_extract(job_id, '^[0-9]+') as bigint), length(job_id),
    job_id, start_second, until_second, parts
"""
_LEFT_OUT = f"""
select case
        when device_model != $model then 'without_a_model'
        when start_second is null then 'never_started'
        when not is_measured then 'unmeasured'
    end as reason, count(*)
from seen
where device_model in ($model, '{UNKNOWN_MODEL}') and until_second >= $begin and reason is not null
group by 1
"""


@dataclass(frozen=True)
class Waits:
    """Of the jobs that ran. The waits are None if none did."""

    devices: Decimal
    jobs: int
    mean_wait_seconds: float | None
    p95_wait_seconds: float | None
    utilisation: float
    jobs_too_large: int


@dataclass(frozen=True, eq=False)
class Workload:
    """In order of arrival. Times are Unix seconds, and needs are in parts of a device."""

    arrivals: np.ndarray
    starts: np.ndarray
    """As observed."""
    runs: np.ndarray
    limits: np.ndarray
    needs: np.ndarray
    has_wait: np.ndarray
    parts_per_device: int
    left_out: dict[str, int]

    @cached_property
    def _lists(self) -> tuple[list[int], list[int], list[int], list[int]]:
        return self.arrivals.tolist(), self.runs.tolist(), self.limits.tolist(), self.needs.tolist()

    def replayed(self, devices: Decimal, patience: float = inf) -> np.ndarray:
        return np.array(replay(*self._lists, int(devices * self.parts_per_device), patience))

    def arrived_in(self, months: list[str]) -> np.ndarray:
        inside = [(a <= self.arrivals) & (self.arrivals < b) for a, b in _spans(months)]
        return np.any(inside, axis=0)

    def waits(self, starts: np.ndarray, devices: Decimal, months: list[str]) -> Waits:
        own, ran = self.arrived_in(months), starts != NEVER
        waited = (starts - self.arrivals)[own & ran & self.has_wait]
        spans, ends = _spans(months), starts + self.runs * ran
        held = sum((ends.clip(a, b) - starts.clip(a, b)) @ self._devices for a, b in spans)
        return Waits(
            devices,
            jobs=len(waited),
            mean_wait_seconds=float(waited.mean()) if len(waited) else None,
            p95_wait_seconds=float(np.quantile(waited, 0.95)) if len(waited) else None,
            utilisation=float(held) / float(devices) / sum(b - a for a, b in spans),
            jobs_too_large=int((own & ~ran).sum()),
        )

    def device_hours(self, chosen: np.ndarray) -> float:
        return float(self.runs[chosen] @ self._devices[chosen]) / 3600

    def peak(self, starts: np.ndarray, months: list[str]) -> Decimal:
        """The most devices held at once. A job that ends makes room for one that starts then."""
        ends = starts + self.runs
        needs = self.needs * (ends >= _spans(months)[0][0])
        times, changes = np.r_[ends, starts], np.r_[-needs, needs]
        most = changes[np.argsort(times, kind="stable")].cumsum().max()
        return Decimal(int(max(most, needs.max()))) / self.parts_per_device

    @cached_property
    def _devices(self) -> np.ndarray:
        return self.needs / self.parts_per_device


def read_workload(jobs: Path, cluster: Cluster) -> Workload:
    spans = _spans(cluster.months)
    bounds = {"begin": spans[0][0], "end": spans[-1][1], "now": _second(cluster.day)}
    with connect() as db:
        db.execute(_SEEN.format(parquet_sql(jobs)), bounds | {"source": cluster.source})
        *columns, parts = map(np.asarray, db.execute(_JOBS, [cluster.model]).fetchnumpy().values())
        own = {"model": cluster.model, "begin": bounds["begin"]}
        left_out = dict(db.execute(_LEFT_OUT, own).fetchall())
    arrivals, starts, runs, limits, needs, has_wait = columns
    unit = int(parts.max(initial=1))
    found = Workload(arrivals, starts, runs, limits, needs, has_wait, unit, left_out)
    if not (found.arrived_in(cluster.months_at_last_size) & has_wait).any():
        raise NothingToReplay(
            f"no GPU job of {cluster.source} with a submit time arrived in "
            f"{display.span(cluster.months_at_last_size)} and ran"
        )
    return found


def _second(day: object) -> int:
    return int(np.datetime64(str(day), "s").astype(np.int64))


def _spans(months: list[str]) -> list[tuple[int, int]]:
    """Neighbouring months are joined."""
    spans: list[tuple[int, int]] = []
    for window in (Window(month, month) for month in months):
        begin = _second(window.start_day)
        if spans and spans[-1][1] == begin:
            begin = spans.pop()[0]
        spans.append((begin, _second(window.end_day)))
    return spans
