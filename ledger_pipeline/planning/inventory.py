"""The devices already owned, which serve demand before anything new does."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from ledger_pipeline.core.months import Window, this_month
from ledger_pipeline.planning.demand import Demand
from ledger_pipeline.planning.device_models import UNKNOWN_MODEL, ModelChoice, model_key
from ledger_pipeline.planning.ownership import ZERO
from ledger_pipeline.settings.model import Node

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
    nodes: Sequence[Node], demand: Demand, choice: ModelChoice | None = None
) -> Inventory:
    """The `nodes` of ledger.yaml, in the unit that the demand is counted in."""
    relevant = [node for node in nodes if (node.until or this_month()) >= demand.months[0]]
    models = [_model_of(node, demand) for node in relevant]
    weights = _weights(models, demand, choice or ModelChoice())
    kept, service, notes = ZERO, [], []
    for node, model in zip(relevant, models, strict=True):
        name = f"The inventory's {node.class_}" + (f" ({node.model})" if node.model else "")
        if not weights[model]:
            why = "names no model" if model == UNKNOWN_MODEL else "is not the model planned"
            notes.append(f"{name} {why}, and is not counted.")
        elif node.source in demand.hours_left_out.keys() - demand.source_models.keys():
            notes.append(
                f"{name} is not counted: its own work, from {node.source}, has no hourly data, so "
                "how much more it could serve is unknown."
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
    if choice.ratios:
        return choice.weights(models)
    planned = [name for name, weight in demand.weights.items() if weight]
    wanted = choice.model or next((name for name in planned if name != UNKNOWN_MODEL), None)
    named = [model for model in models if model != UNKNOWN_MODEL]
    weights = ModelChoice(wanted).weights(named)
    # A node that names no model can only be placed while there is one model to choose from.
    in_play = {model_key(model) for model in [*named, *demand.weights]}
    is_placed = len(in_play - {UNKNOWN_MODEL}) <= 1 or choice.model == UNKNOWN_MODEL
    return weights | {UNKNOWN_MODEL: Decimal(is_placed)}
