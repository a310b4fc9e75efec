"""What a commitment costs on hourly demand, and the size that costs least.

Demand is a pandas Series of devices in use, indexed by UTC hour, with its idle hours as zeros.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from math import ceil

import numpy as np
import pandas as pd

from ledger_pipeline.planning.ownership import ZERO, Purchase

ONE = Decimal(1)


@dataclass(frozen=True)
class Offer:
    """A way to hold devices ahead of need."""

    name: str
    committed_rate: Decimal
    """Paid for every device-hour held, idle or not."""
    usage_rate: Decimal = ZERO
    """Paid on top for every device-hour used."""

    @classmethod
    def to_own(cls, purchase: Purchase) -> "Offer":
        return cls("owned", purchase.fixed_cost_per_device_hour, purchase.cost_per_used_hour)


@dataclass(frozen=True)
class Layer:
    offer: Offer
    devices: Decimal


@dataclass(frozen=True)
class LoadCurve:
    """Demand sorted by size, so that costing any commitment is a search and not a pass.

    It stands for `max(scale * demand - owned, 0)`: what is left once the inventory is full.
    """

    levels: np.ndarray
    running_totals: np.ndarray
    owned: Decimal = ZERO
    scale: Decimal = ONE

    @classmethod
    def of(cls, demand: pd.Series, owned: Decimal = ZERO, scale: Decimal = ONE) -> "LoadCurve":
        levels = np.sort(demand.to_numpy(dtype=float))
        return cls(levels, np.concatenate([[0.0], levels.cumsum()]), owned, scale)

    def scaled(self, scale: Decimal) -> "LoadCurve":
        return replace(self, scale=scale)

    @property
    def hours(self) -> int:
        return len(self.levels)

    @property
    def peak(self) -> Decimal:
        return max(exact(self.levels[-1] * float(self.scale)) - self.owned, ZERO)

    @property
    def total(self) -> Decimal:
        """The device-hours that the inventory leaves unserved."""
        return exact(self.running_totals[-1] * float(self.scale)) - self.served_by_inventory

    @property
    def served_by_inventory(self) -> Decimal:
        return self._under(self.owned)

    def served_by(self, devices: Decimal | int) -> Decimal:
        """The device-hours that this many more devices would serve."""
        return self._under(self.owned + devices) - self.served_by_inventory

    def _under(self, level: Decimal) -> Decimal:
        scale = float(self.scale)
        below = int(self.levels.searchsorted(float(level) / scale)) if scale else self.hours
        return exact(self.running_totals[below] * scale) + level * (self.hours - below)


def exact(device_hours: float) -> Decimal:
    """Sums of demand become decimals, less their binary noise, before they meet a price."""
    return Decimal(f"{device_hours:.6f}")


@dataclass(frozen=True)
class Replay:
    """What some layers cost over the hours of a curve."""

    cost: Decimal
    on_demand_cost: Decimal
    """With nothing committed."""
    used_hours: dict[str, Decimal]
    """By the name of the layer."""
    layer_costs: dict[str, Decimal]
    unused_hours: Decimal
    """Committed, paid for and lapsed."""
    overflow_hours: Decimal
    """Above the commitment, and so rented on demand."""

    @property
    def saving(self) -> Decimal:
        return self.on_demand_cost - self.cost


def replay(curve: LoadCurve, layers: Sequence[Layer], on_demand_rate: Decimal) -> Replay:
    """Each hour fills the layers that are cheapest to use first, and rents the rest."""
    held = served = ZERO
    used, costs = {}, {}
    for layer in sorted(layers, key=lambda layer: layer.offer.usage_rate):
        offer = layer.offer
        held += layer.devices
        used[offer.name] = curve.served_by(held) - served
        served += used[offer.name]
        costs[offer.name] = (
            offer.committed_rate * layer.devices * curve.hours + offer.usage_rate * used[offer.name]
        )
    overflow = curve.total - served
    return Replay(
        cost=sum(costs.values(), on_demand_rate * overflow),
        on_demand_cost=on_demand_rate * curve.total,
        used_hours=used,
        layer_costs=costs,
        unused_hours=held * curve.hours - served,
        overflow_hours=overflow,
    )


def best_layers(
    curve: LoadCurve, offers: Sequence[Offer], on_demand_rate: Decimal, node_size: int = 1
) -> list[Layer]:
    """The cheapest whole number of nodes of each offer; of equal costs, the least commitment.

    Stack the nodes: each is busy for no more hours than the one below, and goes to whichever
    offer serves those hours cheapest. So the offers come in order of usage rate, and each one's
    top is found by bisection. For one offer this is the `1 - f / (p - v)` quantile of demand.
    """
    ordered = sorted(offers, key=lambda offer: offer.usage_rate)
    choices = [*ordered, Offer("on-demand", ZERO, on_demand_rate)]

    @cache
    def cheapest_for(node: int) -> int:
        used = curve.served_by((node + 1) * node_size) - curve.served_by(node * node_size)
        costs = [o.committed_rate * node_size * curve.hours + o.usage_rate * used for o in choices]
        return min(reversed(range(len(choices))), key=costs.__getitem__)

    nodes = range(ceil(curve.peak / node_size))
    layers, bottom = [], 0
    for index, offer in enumerate(ordered):
        top = bisect_left(nodes, index + 1, key=cheapest_for)
        layers.append(Layer(offer, Decimal((top - bottom) * node_size)))
        bottom = top
    return layers


def devices_in(layers: Sequence[Layer]) -> Decimal:
    return sum((layer.devices for layer in layers), ZERO)


def months_of(index: pd.Index) -> np.ndarray:
    return index.to_numpy().astype("datetime64[M]")


def by_month(demand: pd.Series) -> dict[str, pd.Series]:
    months = months_of(demand.index)
    return {str(month): demand[months == month] for month in np.unique(months)}


def replay_by_month(
    demand: pd.Series,
    layers: Sequence[Layer],
    on_demand_rate: Decimal,
    owned: Decimal = ZERO,
    scale: Decimal = ONE,
) -> dict[str, Replay]:
    return {
        month: replay(LoadCurve.of(hours, owned, scale), layers, on_demand_rate)
        for month, hours in by_month(demand).items()
    }


def flattened(demand: pd.Series) -> pd.Series:
    """Each month's hours spread evenly, which is what a sum over monthly totals assumes."""
    return demand.groupby(months_of(demand.index)).transform("mean")
