"""The best that one pool's offers can do, together and each alone, and what would change that."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property

import numpy as np

from ledger_pipeline.forecast import LEVEL
from ledger_pipeline.forecast.series import DAYS_PER_MONTH
from ledger_pipeline.planning.advice.ladder import Ladder
from ledger_pipeline.planning.advice.pools import Pool, Situation
from ledger_pipeline.planning.advice.prospects import savings
from ledger_pipeline.planning.costs import DAY, Contract, Holding

_HALF_A_CENT = 0.005


@dataclass(frozen=True)
class Outcome:
    """Some holdings, and what they save over their terms in each scenario."""

    holdings: Sequence[Holding]
    savings: np.ndarray

    @classmethod
    def together(cls, parts: Sequence["Outcome"]) -> "Outcome":
        saved = sum((part.savings for part in parts), np.zeros(1))
        return cls([held for part in parts for held in part.holdings], saved)

    @property
    def expected(self) -> float:
        return float(self.savings.mean())

    @property
    def range(self) -> tuple[float, float]:
        low, high = np.quantile(self.savings, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        return min(float(low), self.expected), max(float(high), self.expected)

    @property
    def loss_probability(self) -> float:
        return float((self.savings < -_HALF_A_CENT).mean())

    @property
    def span(self) -> tuple[date, date]:
        """The first day and the last."""
        days = [day for held in self.holdings for day in (held.starts_on, held.ends_on) if day]
        return min(days), max(days)

    @property
    def months(self) -> float:
        return ((self.span[1] - self.span[0]).days + 1) / DAYS_PER_MONTH if self.holdings else 1

    @property
    def per_month(self) -> float:
        return self.expected / self.months


@dataclass(frozen=True)
class Choices:
    pool: Pool
    situation: Situation

    @cached_property
    def allowed(self) -> list[Contract]:
        may_buy = self.situation.licence.is_licensed
        return [c for c in self.pool.contracts if may_buy or not c.is_purchase]

    def _ladder(self, contracts: Sequence[Contract]) -> Ladder:
        pool, months = self.pool, self.situation.terms.review_months
        return Ladder(pool.futures, contracts, pool.standing, pool.rate, self.situation.day, months)

    def outcome(self, holdings: Sequence[Holding], as_forecast: bool = False) -> Outcome:
        """In every scenario, or only if demand goes as forecast."""
        if not holdings:
            return Outcome([], np.zeros(1))
        pool, day = self.pool, self.situation.day
        span = day, max(held.ends_on or day for held in holdings) + DAY
        demand = replace(pool.futures, is_as_forecast=as_forecast)
        return Outcome(holdings, savings(demand, holdings, pool.standing, pool.rate, span))

    @cached_property
    def best(self) -> Outcome:
        return self.outcome(self._ladder(self.allowed).sign_now())

    @cached_property
    def if_licensed(self) -> Outcome | None:
        """The best with a purchase in it, where the trigger stands in the way of that."""
        if len(self.allowed) == len(self.pool.contracts):
            return None
        holdings = self._ladder(self.pool.contracts).sign_now()
        return self.outcome(holdings) if any(h.contract.is_purchase for h in holdings) else None

    @cached_property
    def alone(self) -> list[Outcome]:
        """Each offer at its own best size, or at its smallest if none is worth signing today."""
        return [
            self.outcome(
                self._ladder([c]).sign_now() or [c.signed(self.situation.day, c.node_size)]
            )
            for c in self.pool.contracts
        ]

    def neighbours(self) -> Iterator[Outcome]:
        """The advice with a node less, and a node more, of its shortest holding."""
        if not self.best.holdings:
            return
        *others, last = sorted(self.best.holdings, key=lambda h: -(h.contract.term_months or 0))
        node, most = last.contract.node_size, last.contract.most_devices
        for devices in (last.devices - node, last.devices + node):
            if 0 < devices <= (most or devices):
                yield self.outcome([*others, replace(last, devices=devices)])

    @cached_property
    def rate_to_sign(self) -> Contract | None:
        """The offer that needs the smallest cut to be worth signing today, after that cut."""

        def cut(percent: int) -> list[Holding]:
            share = Decimal(100 - percent) / 100
            cheaper = [replace(c, committed_rate=c.committed_rate * share) for c in self.allowed]
            return self._ladder(cheaper).sign_now()

        percent = _least(lambda percent: bool(cut(percent)), 90)
        return cut(percent)[0].contract if percent else None

    @cached_property
    def devices_to_sign(self) -> int | None:
        """The further devices, busy around the clock from today, that would earn a commitment."""
        ladder, futures = self._ladder(self.allowed), self.pool.futures

        def signs(more: int) -> bool:
            return bool(replace(ladder, prospect=replace(futures, more_devices=more)).sign_now())

        sizes = [held.devices for held in self.pool.standing] + [c.node_size for c in self.allowed]
        return _least(signs, int(sum(sizes)) + 1)


def _least(holds: Callable[[int], bool], most: int) -> int | None:
    if not holds(most):
        return None
    return bisect_left(range(1, most), True, key=holds) + 1
