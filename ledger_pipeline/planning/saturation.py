"""Months in which a full cluster hid demand: it can only show the work that fitted."""

from decimal import Decimal

import pandas as pd

from ledger_pipeline.planning.demand import Demand
from ledger_pipeline.planning.inventory import Inventory
from ledger_pipeline.planning.replay import exact, months_of

# A few devices are always between jobs, so a full cluster rarely averages 100% over an hour.
FULL_SHARE = 0.95
# Every job waits a moment to be scheduled. Half a device through a whole hour is a real queue.
QUEUED_DEVICES = 0.5
# Office hours are 24% of a week, so a cluster that is full by day and idle by night is flagged.
SATURATED_SHARE = 0.2


def saturated_months(demand: Demand, inventory: Inventory) -> dict[str, Decimal]:
    """Each saturated month, with the share of its hours that were full or had a queue."""
    hours = demand.hours
    months = pd.Series(months_of(hours.index).astype(str), hours.index)
    capacity = months.map({m: float(inventory.devices_during(m)) for m in demand.months})
    # A file does not say what ran where, but demand above the inventory was not held back by it.
    held = hours["owned_devices"].fillna(hours["devices"].where(hours["devices"] <= capacity))
    is_full = (capacity > 0) & (held >= FULL_SHARE * capacity)
    shares = (is_full | (hours["queued_devices"] >= QUEUED_DEVICES)).groupby(months).mean()
    return {str(month): exact(share) for month, share in shares.items() if share >= SATURATED_SHARE}


def with_queue(demand: Demand) -> pd.Series | None:
    """Demand as if every waiting job had been running; None if nothing is known to have waited.

    It is an upper bound, because a job counts for each hour it waits and again when it runs.
    """
    queued = demand.hours["queued_devices"].fillna(0.0)
    return demand.devices + queued if queued.any() else None


def is_flat_topped(demand: Demand) -> bool:
    """The only sign of a ceiling where neither a queue nor an inventory is known."""
    return bool((demand.devices >= FULL_SHARE * demand.devices.max()).mean() >= 0.5)
