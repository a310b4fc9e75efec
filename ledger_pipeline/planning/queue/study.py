"""Replays of one cluster on many sizes, set against the waits that were observed."""

from bisect import bisect_left
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from math import ceil, floor

import numpy as np

from ledger_pipeline.core.months import days_in, month_of
from ledger_pipeline.planning.costs import HOURS_PER_TERM_MONTH
from ledger_pipeline.planning.queue.cluster import Cluster
from ledger_pipeline.planning.queue.replay import NEVER
from ledger_pipeline.planning.queue.workload import Waits, Workload


@dataclass(frozen=True)
class Scale:
    """Takes a replayed wait to a real one. Where either of the two is 0 there is no ratio, and
    their difference is added instead."""

    observed: float
    replayed: float

    @property
    def ratio(self) -> float | None:
        if self.observed and self.replayed:
            return self.observed / self.replayed
        return None if self.observed or self.replayed else 1

    def __call__(self, wait: float | None) -> float | None:
        if wait is None:
            return None
        return wait * self.ratio if self.ratio else max(wait + self.observed - self.replayed, 0)

    def undone(self, wait: float) -> float:
        return wait / self.ratio if self.ratio else wait - self.observed + self.replayed


@dataclass(frozen=True)
class Overflow:
    """The jobs that are rented for, each once it has waited as long as the objective allows."""

    jobs: int
    device_hours_per_month: float


@dataclass(frozen=True)
class Study:
    cluster: Cluster
    workload: Workload
    _starts: dict[Decimal, np.ndarray] = field(default_factory=dict)
    _waits: dict[Decimal, Waits] = field(default_factory=dict)

    @cached_property
    def peak(self) -> Decimal:
        return self.workload.peak(self.workload.starts, self.cluster.months)

    @property
    def size_then(self) -> Decimal:
        """In the last month replayed. Without an inventory, the most that was ever held."""
        return self.cluster.size_in(self.cluster.months[-1]) or Decimal(ceil(self.peak))

    @property
    def size_today(self) -> Decimal:
        return self.cluster.size_in(month_of(self.cluster.day)) or self.size_then

    @cached_property
    def observed(self) -> Waits:
        return self.observed_in(self.cluster.months)

    def observed_in(self, months: list[str]) -> Waits:
        return self.workload.waits(self.workload.starts, self.size_then, months)

    def _replayed(self, devices: Decimal) -> np.ndarray:
        if devices not in self._starts:
            self._starts[devices] = self.workload.replayed(devices)
        return self._starts[devices]

    def at(self, devices: Decimal) -> Waits:
        """Unadjusted."""
        if devices not in self._waits:
            starts = self._replayed(devices)
            self._waits[devices] = self.workload.waits(starts, devices, self.cluster.months)
        return self._waits[devices]

    @cached_property
    def _scales(self) -> tuple[Scale, Scale]:
        """Waits that were observed on another size say nothing of the replay on this one."""
        months, size = self.cluster.months_at_last_size, self.size_then
        seen, told = (
            self.observed_in(months),
            self.workload.waits(self._replayed(size), size, months),
        )
        return (
            Scale(seen.mean_wait_seconds or 0, told.mean_wait_seconds or 0),
            Scale(seen.p95_wait_seconds or 0, told.p95_wait_seconds or 0),
        )

    @property
    def mean_scale(self) -> Scale:
        return self._scales[0]

    @property
    def p95_scale(self) -> Scale:
        return self._scales[1]

    def scaled_mean(self, devices: Decimal) -> float | None:
        return self.mean_scale(self.at(devices).mean_wait_seconds)

    def scaled_p95(self, devices: Decimal) -> float | None:
        return self.p95_scale(self.at(devices).p95_wait_seconds)

    def meets(self, devices: Decimal, objective: float) -> bool:
        """Never by leaving jobs out."""
        wait = self.scaled_p95(devices)
        return (
            wait is not None and round(wait, 3) <= objective and not self.at(devices).jobs_too_large
        )

    def smallest(self, objective: float, node: Decimal) -> Decimal | None:
        """Whole nodes more or fewer than today's, found by bisection. None if no size will do."""
        today, enough = (
            self.size_today,
            self.workload.peak(self.workload.arrivals, self.cluster.months),
        )
        steps = range(floor(-today / node) + 1, ceil((enough - today) / node) + 1)
        at = bisect_left(steps, True, key=lambda step: self.meets(today + step * node, objective))
        return today + steps[at] * node if at < len(steps) else None

    def overflow(self, devices: Decimal, objective: float | None) -> Overflow | None:
        """A job that leaves shortens the others' waits, so this takes a replay of its own. None if
        jobs wait longer than the objective even with devices free. Without one, no job waits."""
        if (patience := 0 if objective is None else self.p95_scale.undone(objective)) < 0:
            return None
        months = self.cluster.months
        left = self.workload.replayed(devices, floor(round(patience, 3))) == NEVER
        left &= self.workload.arrived_in(months)
        hours = days_in(months) * 24
        per_month = self.workload.device_hours(left) * HOURS_PER_TERM_MONTH / hours
        return Overflow(int(left.sum()), per_month)
