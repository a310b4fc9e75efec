"""What to sign today, given that more can be signed at each review and nothing given back.

Stack the devices above what stands. Each place in the stack is filled over time by one contract
after another, or left to rent, and the best such sequence is found backwards from the end of the
longest term. A contract is worth signing today where it starts a better sequence than waiting does.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from itertools import count, takewhile
from math import ceil, gcd

import numpy as np
from dateutil.relativedelta import relativedelta

from ledger_pipeline.planning.advice.prospects import (
    Load,
    Prospect,
    Step,
    devices_held,
    hours_in,
    steps_of,
)
from ledger_pipeline.planning.costs import DAY, Contract, Holding

_PLACES_TRIED = 32
"""A taller stack is sampled, and filled in only where the best choice changes."""
_OUTLOOKS = 2
"""A renewal sees whether demand went low or high, which is what a shorter term is worth."""
_TIE = 1e-6


@dataclass(frozen=True)
class Ladder:
    prospect: Prospect
    contracts: Sequence[Contract]
    standing: Sequence[Holding]
    on_demand_rate: Decimal
    day: date
    review_months: int
    until: date | None = None
    """Nothing counts from this day on. Default: the end of the longest term."""

    def sign_now(self) -> list[Holding]:
        """A cost that does not grow with size is shared over the size chosen, until that settles."""
        if not self.contracts or self._end <= self.day:
            return []
        own = {contract.name: contract for contract in self.contracts}
        sizes = self._sizes()
        for _ in range(8 * any(contract.extra_per_month for contract in self.contracts)):
            shared = [_with_extra(c, sizes.get(c.name, c.node_size)) for c in self.contracts]
            before, sizes = sizes, replace(self, contracts=shared)._sizes()
            if sizes == before:
                break
        return [own[name].signed(self.day, size) for name, size in sizes.items()]

    @cached_property
    def _end(self) -> date:
        ends = [contract.signed(self.day, 1).ends_on or self.day for contract in self.contracts]
        return self.until or max(ends) + DAY

    @cached_property
    def _chances(self) -> list[tuple[date, Holding]]:
        """Each review, with one device of each contract as signed then."""
        days = (self.day + relativedelta(months=n * self.review_months) for n in count())
        reviews = takewhile(lambda day: day < self._end, days)
        return [(day, contract.signed(day, 1)) for day in reviews for contract in self.contracts]

    @cached_property
    def _steps(self) -> list[Step]:
        held = [*self.standing, *(holding for _, holding in self._chances)]
        return steps_of(self.prospect, held, self.day, self._end)

    @cached_property
    def _load(self) -> Load:
        return self.prospect.over(self._steps)

    @cached_property
    def _unit(self) -> float:
        """The devices in one place of the stack."""
        sizes = [contract.node_size for contract in self.contracts]
        return min(1.0, float(min(sizes))) if any(n % 1 for n in sizes) else gcd(*map(int, sizes))

    def _sizes(self) -> dict[str, Decimal]:
        widths = [max(round(float(c.node_size) / self._unit), 1) for c in self.contracts]
        gains = self._gains(max(ceil(self._load.peak / self._unit), 0) + max(widths))
        limits = [
            int(c.most_devices // c.node_size) if c.most_devices else None for c in self.contracts
        ]
        nodes = _best_stack(gains, widths, limits)
        return {c.name: n * c.node_size for c, n in zip(self.contracts, nodes, strict=True) if n}

    def _gains(self, height: int) -> np.ndarray:
        """By contract and place: what signing today gains over waiting."""
        places = np.unique(np.linspace(0, height - 1, _PLACES_TRIED).astype(int))
        gains = self._gains_at(places)
        while True:
            best = np.where(gains.max(axis=0) > _TIE, gains.argmax(axis=0), -1)
            turns = np.flatnonzero((np.diff(best) != 0) & (np.diff(places) > 1))
            if not len(turns):
                return np.array([np.interp(np.arange(height), places, row) for row in gains])
            between = [np.linspace(places[t] + 1, places[t + 1] - 1, 12) for t in turns]
            more = np.unique(np.concatenate(between).astype(int))
            places, order = np.unique(np.r_[places, more], return_index=True)
            gains = np.c_[gains, self._gains_at(more)][:, order]

    def _gains_at(self, places: np.ndarray) -> np.ndarray:
        starts = np.array([start.toordinal() for start, _ in self._steps])
        hours = np.r_[0, hours_in(self._steps).cumsum()]
        used = self._used(places)
        value = np.zeros_like(used)

        def step_of(day: date | None) -> int:
            return int(starts.searchsorted((day or self._end).toordinal()))

        def worth(held: Holding) -> np.ndarray:
            """Its own saving, and the best use of its place afterwards."""
            first, contract = step_of(held.starts_on), held.contract
            last = max(step_of(held.ends_on and held.ends_on + DAY), first)
            avoided = float(self.on_demand_rate - contract.usage_rate) * (used[last] - used[first])
            paid = float(contract.committed_rate) * self._unit * (hours[last] - hours[first])
            return avoided - paid + value[last]

        later: dict[int, list[tuple[date, Holding]]] = {}
        for day, held in self._chances[len(self.contracts) :]:
            if held.holds_on(held.starts_on or day):
                later.setdefault(step_of(held.starts_on), []).append((day, held))
        for step in reversed(range(len(starts))):
            value[step] = value[step + 1]
            for day, held in later.get(step, []):
                most = float(held.contract.most_devices or "inf")
                offered = worth(held)
                is_better = self._expected(offered - value[step], step_of(day) - 1) > 0
                value[step] = np.where(
                    is_better & (places * self._unit < most), offered, value[step]
                )
        today = self._chances[: len(self.contracts)]
        return np.array([(worth(held) - value[0]).mean(axis=0) for _, held in today])

    def _used(self, places: np.ndarray) -> np.ndarray:
        """The device-hours that each place has served before each step, in each scenario."""
        edges = np.union1d(places, places + 1)
        floor = devices_held(self.standing, self._steps)
        served = self._load.served(floor[:, None] + edges * self._unit)
        busy = np.diff(served)[..., edges.searchsorted(places)].swapaxes(0, 1)
        used = (busy * hours_in(self._steps)[:, None, None]).cumsum(axis=0)
        return np.concatenate([np.zeros_like(used[:1]), used])

    def _expected(self, outcomes: np.ndarray, step: int) -> np.ndarray:
        """For each scenario, the mean over those that look like it in that step."""
        expected = np.empty_like(outcomes)
        today = self._chances[: len(self.contracts)]
        is_renewal = any((held.ends_on or date.max) < self._steps[step][1] for _, held in today)
        order = np.argsort(self._load.levels[:, step], kind="stable")
        for alike in np.array_split(order, min(_OUTLOOKS, len(order)) if is_renewal else 1):
            expected[alike] = outcomes[alike].mean(axis=0)
        return expected


def _with_extra(contract: Contract, devices: Decimal) -> Contract:
    share = contract.extra_per_month / contract.month_hours / devices
    return replace(contract, committed_rate=contract.committed_rate + share)


def _best_stack(gains: np.ndarray, widths: list[int], limits: list[int | None]) -> list[int]:
    """The nodes of each contract. Those that gain most from being busy go lowest."""
    useful = np.flatnonzero(gains.max(axis=0) > _TIE)
    if not len(useful):
        return [0] * len(gains)
    gains = gains[:, : useful[-1] + max(widths)]
    totals = np.c_[np.zeros(len(gains)), (gains - _TIE).cumsum(axis=1)]
    order = np.argsort(gains[:, useful[-1]] - gains[:, 0] - _TIE * gains[:, 0], kind="stable")
    best, counts = np.r_[0, np.full(gains.shape[1], -np.inf)], {}
    for place in order:
        best, counts[place] = _stacked_on(best, totals[place], widths[place], limits[place])
    nodes, top = [0] * len(gains), int(best.argmax())
    for place in order[::-1]:
        nodes[place] = int(counts[place][top])
        top -= nodes[place] * widths[place]
    return nodes


def _stacked_on(
    below: np.ndarray, totals: np.ndarray, width: int, limit: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """For each height, the best gain with this contract on top, and its nodes."""
    best, nodes = below.copy(), np.zeros(len(below), int)
    for number in range(1, min((len(below) - 1) // width, limit or len(below)) + 1):
        size = number * width
        tried = below[:-size] + totals[size:] - totals[:-size]
        nodes[size:][tried > best[size:]] = number
        np.maximum(best[size:], tried, out=best[size:])
    return best, nodes
