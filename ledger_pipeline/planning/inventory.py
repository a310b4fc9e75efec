"""The devices already owned, which serve demand first, and the months in which they were full."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import pandas as pd

from ledger_pipeline.core.months import Window, this_month
from ledger_pipeline.planning.demand import Demand
from ledger_pipeline.planning.device_models import ModelChoice
from ledger_pipeline.planning.replay import exact, months_of
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, meant_by, model_key
from ledger_pipeline.settings.model import Node
from ledger_pipeline.settings.terms import ZERO

# A few devices are always between jobs, so a full cluster rarely averages 100% over an hour.
FULL_SHARE = 0.95
# Every job waits a moment to be scheduled. Half a device through a whole hour is a real queue.
QUEUED_DEVICES = 0.5
# Office hours are 24% of a week, so a cluster that is full by day and idle by night is flagged.
SATURATED_SHARE = 0.2
_ALWAYS = Window("1970-01")


@dataclass(frozen=True)
class Inventory:
    devices: Decimal = ZERO
    """What is kept from now on. A plan is for the future, so this serves all the past demand."""
    service: list[tuple[Window, Decimal]] = field(default_factory=list)
    """When each part was in service, to tell whether a past month was full."""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def stated(cls, devices: Decimal) -> "Inventory":
        return cls(devices, [(_ALWAYS, devices)])

    def devices_during(self, month: str) -> Decimal:
        return sum((devices for window, devices in self.service if month in window), ZERO)


def inventory_for(
    nodes: Sequence[Node],
    demand: Demand,
    choice: ModelChoice | None = None,
    typed_in: Collection[str] = (),
) -> Inventory:
    """The `nodes` of ledger.yaml, in the unit that the demand is counted in. `typed_in` are the
    classes, in lower case, of the nodes without a source that typed rows show at work."""
    relevant = [node for node in nodes if (node.until or this_month()) >= demand.months[0]]
    models = [_model_of(node, demand) for node in relevant]
    weights = _weights(models, demand, choice or ModelChoice())
    kept, service, notes = ZERO, [], []
    for node, model in zip(relevant, models, strict=True):
        name = f"The inventory's {node.class_}" + (f" ({node.model})" if node.model else "")
        if not weights[model]:
            why = "names no model" if model == UNKNOWN_MODEL else "is not the model planned"
            notes.append(f"{name} {why}, and is not counted.")
        elif node.source in demand.hours_left_out.keys() - demand.source_models.keys() or (
            node.source is None and node.class_.lower() in typed_in
        ):
            notes.append(
                f"{name} is not counted: its own work, from {node.source or 'typed rows'}, has no "
                "hourly data, so how much more it could serve is unknown."
            )
        elif node.devices is None:
            notes.append(
                f"{name} has no `devices`, so it is not counted and the sizes here are too "
                "large. Add the count in ledger.yaml, or give --owned N."
            )
        else:
            devices = node.devices * weights[model]
            service.append((Window(node.since or _ALWAYS.first, node.until), devices))
            if node.until and node.until < this_month():
                notes.append(f"{name} was retired after {node.until}, and is not counted.")
                continue
            kept += devices
            if node.until:
                notes.append(f"{name} is counted, but leaves service after {node.until}.")
    return Inventory(kept, service, notes)


def _model_of(node: Node, demand: Demand) -> str:
    seen = demand.source_models.get(node.source or "", [])
    return node.model or (seen[0] if len(seen) == 1 else UNKNOWN_MODEL)


def _weights(models: list[str], demand: Demand, choice: ModelChoice) -> dict[str, Decimal]:
    if choice.ratios and not choice.is_from_settings:
        return choice.weights(models)
    if choice.weighs(demand.weights):
        return {model: choice.ratio_of(model) or ZERO for model in models}
    used = [name for name in demand.weights if name != UNKNOWN_MODEL]
    named = [model for model in models if model != UNKNOWN_MODEL]
    if used:
        meant = {model: meant_by(model, used) or [model] for model in named}
        weights = {m: min(demand.weights.get(name, ZERO) for name in meant[m]) for m in named}
        used += [name for own in meant.values() for name in own]
    else:
        weights, used = ModelChoice(choice.model).weights(named), named
    # A node that names no model can only be placed while there is one model to choose from.
    in_play = set(map(model_key, used))
    is_placed = len(in_play) <= 1 or choice.model == UNKNOWN_MODEL
    return weights | {UNKNOWN_MODEL: Decimal(is_placed)}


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
