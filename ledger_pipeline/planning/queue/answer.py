"""The answer of `queue`: each size's waits and costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from math import ceil

from ledger_pipeline.core.months import Window
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.queue.cluster import Cluster, choose_cluster
from ledger_pipeline.planning.queue.jobs import jobs_file
from ledger_pipeline.planning.queue.prices import Addition, Prices, prices_for
from ledger_pipeline.planning.queue.study import Overflow, Study
from ledger_pipeline.planning.queue.workload import Waits, read_workload
from ledger_pipeline.planning.replay import ONE
from ledger_pipeline.planning.standing import read_standing
from ledger_pipeline.settings.terms import ZERO, Terms
from ledger_pipeline.warehouse.queries import open_warehouse

_USUAL_GROWTH = (Decimal("0.125"), Decimal("0.25"), Decimal("0.5"))


@dataclass(frozen=True)
class Size:
    replayed: Waits
    scaled_mean: float | None
    scaled_p95: float | None
    addition: Addition | None
    added_cost: Decimal | None
    """A month, beyond today's size. None if no offer covers it."""
    overflow: Overflow | None
    overflow_cost: Decimal | None

    @property
    def devices(self) -> Decimal:
        return self.replayed.devices


@dataclass(frozen=True)
class Question:
    devices: Sequence[Decimal] = ()
    """Default: today's size, and a few larger ones."""
    target_p95_hours: Decimal | None = None
    node_size: Decimal | None = None


@dataclass(frozen=True)
class QueueAnswer:
    study: Study
    prices: Prices
    question: Question

    @property
    def objective(self) -> float | None:
        hours = self.question.target_p95_hours
        return None if hours is None else float(hours * 3600)

    @property
    def known_node_size(self) -> Decimal | None:
        offered = min((contract.node_size for contract in self.prices.contracts), default=None)
        return self.question.node_size or self.study.cluster.node_size or offered

    @property
    def node_size(self) -> Decimal:
        return self.known_node_size or ONE

    @cached_property
    def smallest(self) -> Decimal | None:
        if self.objective is None:
            return None
        return self.study.smallest(self.objective, self.node_size)

    @property
    def asked(self) -> list[Decimal]:
        today, node = self.study.size_today, self.node_size
        steps = [ceil(today * share / node) for share in _USUAL_GROWTH]
        steps = [max(step, least) for least, step in enumerate(steps, 1)]
        return list(self.question.devices) or [today + step * node for step in sorted({0, *steps})]

    @property
    def next_size(self) -> Decimal:
        """Of those asked for, the first above today's, or else the largest."""
        larger = [devices for devices in self.asked if devices > self.study.size_today]
        return min(larger, default=max(self.asked))

    @cached_property
    def sizes(self) -> dict[Decimal, Size]:
        """Those asked for, today's, and the smallest that meets the objective."""
        wanted = {*self.asked, self.study.size_today, *filter(None, [self.smallest])}
        return {devices: self._size(devices) for devices in sorted(wanted)}

    def _size(self, devices: Decimal) -> Size:
        study, rate = self.study, self.prices.on_demand_rate
        replayed, added = study.at(devices), devices - study.size_today
        addition = self.prices.adding(added, replayed.utilisation)
        overflow = study.overflow(devices, self.objective) if rate else None
        return Size(
            replayed,
            study.scaled_mean(devices),
            study.scaled_p95(devices),
            addition,
            addition.cost_per_month if addition else ZERO if added <= 0 else None,
            overflow,
            rate * Decimal(overflow.device_hours_per_month) if rate and overflow else None,
        )


def study_of(ledger: Ledger, cluster: Cluster) -> Study:
    return Study(cluster, read_workload(jobs_file(ledger), cluster))


def answer_queue(
    ledger: Ledger,
    terms: Terms,
    question: Question,
    *,
    source: str | None,
    model: str | None,
    window: Window | None,
    day: date,
) -> QueueAnswer:
    with open_warehouse(ledger) as db:
        cluster = choose_cluster(db, ledger.settings, source, model, window, day)
        prices = prices_for(cluster.model, terms, read_standing(db, ledger, day, terms))
    return QueueAnswer(study_of(ledger, cluster), prices, question)
