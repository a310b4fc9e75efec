"""Hourly demand in the form in which it is replayed. `costs.py` puts the prices on it.

Demand is a pandas Series of devices in use, indexed by UTC hour, with its idle hours as zeros.
"""

from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
import pandas as pd

from ledger_pipeline.settings.terms import ZERO

ONE = Decimal(1)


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


def months_of(index: pd.Index) -> np.ndarray:
    return index.to_numpy().astype("datetime64[M]")


def by_month(demand: pd.Series) -> dict[str, pd.Series]:
    months = months_of(demand.index)
    return {str(month): demand[months == month] for month in np.unique(months)}


def flattened(demand: pd.Series) -> pd.Series:
    """Each month's hours spread evenly, which is what a sum over monthly totals assumes."""
    return demand.groupby(months_of(demand.index)).transform("mean")
