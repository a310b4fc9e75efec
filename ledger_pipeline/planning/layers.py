"""Holdings kept through every hour of a curve, set against renting, and their cheapest sizes."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from math import ceil

import pandas as pd

from ledger_pipeline.planning.costs import Contract, Cost, Holding, charge_for, cost_on_curve
from ledger_pipeline.planning.replay import LoadCurve, by_month
from ledger_pipeline.settings.terms import ZERO


@dataclass(frozen=True)
class Replay:
    parts: Cost
    on_demand_cost: Decimal
    """Without the layers."""

    @property
    def cost(self) -> Decimal:
        return self.parts.total

    @property
    def saving(self) -> Decimal:
        return self.on_demand_cost - self.cost


def replay(curve: LoadCurve, layers: Sequence[Holding], on_demand_rate: Decimal) -> Replay:
    return Replay(cost_on_curve(curve, layers, on_demand_rate), on_demand_rate * curve.total)


def replay_by_month(
    demand: pd.Series, layers: Sequence[Holding], on_demand_rate: Decimal, owned: Decimal = ZERO
) -> dict[str, Replay]:
    return {
        month: replay(LoadCurve.of(hours, owned), layers, on_demand_rate)
        for month, hours in by_month(demand).items()
    }


def best_layers(
    curve: LoadCurve, offers: Sequence[Contract], on_demand_rate: Decimal, node_size: int = 1
) -> list[Holding]:
    """The cheapest whole number of nodes of each offer; of equal costs, the least commitment.

    Stack the nodes: each is busy for no more hours than the one below, and goes to whichever
    offer serves those hours cheapest. So the offers come in order of usage rate, and each one's
    top is found by bisection. For one offer this is the `1 - f / (p - v)` quantile of demand.
    """
    ordered = sorted(offers, key=lambda offer: offer.usage_rate)
    choices = [*ordered, Contract("on-demand", ZERO, on_demand_rate)]

    @cache
    def cheapest_for(node: int) -> int:
        used = curve.served_by((node + 1) * node_size) - curve.served_by(node * node_size)
        costs = [charge_for(o, Decimal(node_size * curve.hours), used) for o in choices]
        return min(reversed(range(len(choices))), key=costs.__getitem__)

    nodes = range(ceil(curve.peak / node_size))
    layers, bottom = [], 0
    for index, offer in enumerate(ordered):
        top = bisect_left(nodes, index + 1, key=cheapest_for)
        layers.append(Holding(offer, Decimal((top - bottom) * node_size)))
        bottom = top
    return layers


def devices_in(layers: Sequence[Holding]) -> Decimal:
    return sum((layer.devices for layer in layers), ZERO)
