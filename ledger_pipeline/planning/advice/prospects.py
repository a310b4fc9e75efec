"""Demand in many scenarios at once, and what holdings would save in each.

This is `costs.cost_on_curve` over arrays: the same contracts, order and charges, in floats.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import Protocol

import numpy as np
import pandas as pd

from ledger_pipeline.core.months import Window, first_day, month_of
from ledger_pipeline.planning.costs import Holding, serving_order, stretches

Step = tuple[date, date]
"""From a day up to another, with the same holdings throughout."""


class Load(Protocol):
    """Demand over some steps."""

    @property
    def levels(self) -> np.ndarray:
        """The mean devices in use, by scenario and step."""

    @property
    def peak(self) -> float: ...

    def served(self, devices: np.ndarray) -> np.ndarray:
        """From sizes by step, to the mean devices that each keeps busy, by scenario too."""


class Prospect(Protocol):
    @property
    def turns(self) -> Sequence[date]:
        """The days on which demand is known to change."""

    def over(self, steps: list[Step]) -> Load: ...


def _busy(hours: np.ndarray, devices: np.ndarray) -> np.ndarray:
    """The mean of `min(hours, devices)`, for sorted hours and any array of sizes."""
    totals = np.cumsum(hours) + hours * np.arange(len(hours))[::-1]
    inside = np.interp(devices, np.r_[0, hours], np.r_[0, totals / len(hours)])
    return np.minimum(inside, devices)


@dataclass(frozen=True)
class Scenarios:
    """Each scenario's level times an hourly shape, plus devices that work around the clock."""

    levels: np.ndarray
    added: np.ndarray
    """By step."""
    shapes: Sequence[np.ndarray]
    """Sorted, with a mean of 1. The scenarios take them in turn."""

    @property
    def peak(self) -> float:
        return float((self.levels * max(shape[-1] for shape in self.shapes) + self.added).max())

    def served(self, devices: np.ndarray) -> np.ndarray:
        sizes = np.c_[np.zeros(len(devices)), devices] - self.added[:, None]
        found = np.empty((len(self.levels), *sizes.shape))
        for place, shape in enumerate(self.shapes):
            own = slice(place, None, len(self.shapes))
            levels = np.maximum(self.levels[own, :, None], 1e-12)
            found[own] = levels * _busy(shape, sizes / levels)
        return found[..., 1:] - found[..., :1]


@dataclass(frozen=True)
class Hours:
    """One scenario, in which each step has hours of its own."""

    by_step: list[np.ndarray]

    @property
    def levels(self) -> np.ndarray:
        return np.array([[hours.mean() for hours in self.by_step]])

    @property
    def peak(self) -> float:
        return float(max(hours[-1] for hours in self.by_step))

    def served(self, devices: np.ndarray) -> np.ndarray:
        return np.array([[_busy(*pair) for pair in zip(self.by_step, devices, strict=True)]])


@dataclass(frozen=True)
class Foreseen:
    """Demand that is known beforehand, as only hindsight knows it."""

    hourly: pd.Series
    turns: Sequence[date] = ()

    def over(self, steps: list[Step]) -> Hours:
        values, index = self.hourly.to_numpy(float), self.hourly.index
        edges = index.searchsorted(pd.to_datetime([steps[0][0], *(end for _, end in steps)]))
        return Hours([np.sort(values[a:b]) if b > a else np.zeros(1) for a, b in pairwise(edges)])


@dataclass(frozen=True)
class Repeated:
    """Demand that goes on as some hours did."""

    hours: np.ndarray
    turns: Sequence[date] = ()

    def over(self, steps: list[Step]) -> Hours:
        return Hours([np.sort(self.hours)] * len(steps))


def steps_of(prospect: Prospect, holdings: Sequence[Holding], start: date, end: date) -> list[Step]:
    months = map(first_day, Window(month_of(start), month_of(end)).months())
    cuts = {day for day in (*months, *prospect.turns) if start < day < end}
    return list(pairwise(sorted(cuts.union(*stretches(holdings, start, end)))))


def hours_in(steps: list[Step]) -> np.ndarray:
    return np.array([(end - start).days * 24.0 for start, end in steps])


def devices_held(holdings: Sequence[Holding], steps: list[Step]) -> np.ndarray:
    return np.array(
        [float(sum(held.devices for held in holdings if held.holds_on(day))) for day, _ in steps]
    )


def savings(
    prospect: Prospect,
    new: Sequence[Holding],
    standing: Sequence[Holding],
    on_demand_rate: Decimal,
    span: Step,
) -> np.ndarray:
    """What the new holdings take off the cost of carrying on, in each scenario."""
    steps = steps_of(prospect, [*new, *standing], *span)
    new, hours = serving_order(new), hours_in(steps)
    sizes = [devices_held(standing, steps), *(devices_held([held], steps) for held in new)]
    used = np.diff(prospect.over(steps).served(np.cumsum(sizes, axis=0).T))
    saved = np.zeros(len(used))
    for place, (held, size) in enumerate(zip(new, sizes[1:], strict=True)):
        contract = held.contract
        extra = float(contract.extra_per_month / contract.month_hours) * (size > 0)
        avoided = float(on_demand_rate - contract.usage_rate) * used[..., place]
        saved += (avoided - float(contract.committed_rate) * size - extra) @ hours
    return saved
