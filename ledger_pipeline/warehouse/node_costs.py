"""What each line of `nodes` costs in a month: as it says, or as its accepted purchase did."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from math import ceil

from ledger_pipeline.core.months import add_months, month_of
from ledger_pipeline.journal.records import Accepted, Reviewed
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.settings.device_names import is_same_model
from ledger_pipeline.settings.equipment import Equipment
from ledger_pipeline.settings.model import Node
from ledger_pipeline.settings.terms import ZERO
from ledger_pipeline.warehouse.commitments import Signed
from ledger_pipeline.warehouse.inventory import claim


@dataclass(frozen=True)
class NodeCost:
    node: Node
    devices: Decimal | None
    fixed: Decimal | None
    """For the month, whatever ran. None is unknown."""
    per_used_hour: Decimal = ZERO
    decisions: tuple[str, ...] = ()
    """Those that it is taken from."""


@dataclass(frozen=True)
class Bought:
    decision_id: str
    equipment: Equipment
    extra_per_month: Decimal
    due: str
    lines: dict[int, Decimal]
    """Its devices in each line of `nodes`."""
    is_listed: bool

    def fixed_per_device(self, month: str, since: str) -> Decimal:
        """Once it is written off, only the running costs are left."""
        own = self.equipment
        is_written_off = month >= add_months(since, ceil(own.life_years * 12))
        fixed = own.fixed_cash_per_month if is_written_off else own.fixed_cost_per_month
        return (fixed + self.extra_per_month) / own.devices

    def is_unlisted(self, month: str) -> bool:
        """Whether it should be in service, and the inventory lacks some of it."""
        end = add_months(self.due, ceil(self.equipment.life_years * 12))
        return self.due <= month < end and not self.is_listed


def read_purchases(
    purchases: Sequence[Signed], nodes: Sequence[Node], journal: Journal
) -> list[Bought]:
    records = {one.decision_id: one.record for one in journal.records(Accepted)}
    records |= {one.decision_id: one.record for one in journal.records(Reviewed) if one.record}
    found, claimed = [], dict[int, Decimal]()
    for one in purchases:
        assert one.decision_id and one.starts_on
        record = records[one.decision_id]
        option = next(o for o in record["options"] if o["name"] == record["chosen"])
        equipment = Equipment.model_validate(
            {key: option[key] for key in Equipment.model_fields if option.get(key) is not None}
        )
        lines = claim(replace(one, devices=Decimal(equipment.devices)), nodes, journal, claimed)
        extra = Decimal(option.get("extra_per_month") or 0)
        # A line that was listed before its decision, and gives its own cost, may be this one.
        is_listed = sum(lines.values()) == equipment.devices or any(
            node.cost_per_month is not None
            and node.devices in (None, equipment.devices)
            and is_same_model(node.model, one.device_model)
            for node in nodes
        )
        due = month_of(one.starts_on)
        found.append(Bought(one.decision_id, equipment, extra, due, lines, is_listed))
    return found


def costs_in(
    month: str, nodes: Sequence[Node], purchases: list[Bought], rented: Collection[str]
) -> dict[int, NodeCost]:
    """Of the lines in service, by their place. One without a cost that belongs to a `rented`
    source only describes machines that the rent pays for."""
    costs = {
        place: _cost(place, node, month, [one for one in purchases if place in one.lines])
        for place, node in enumerate(nodes)
        if node.is_in_service(month)
    }
    return {
        place: cost
        for place, cost in costs.items()
        if cost.devices != 0 and not (cost.fixed is None and cost.node.source in rented)
    }


def _cost(place: int, node: Node, month: str, purchases: list[Bought]) -> NodeCost:
    if node.cost_per_month is not None or not node.devices:
        return NodeCost(node, node.devices, node.cost_per_month)
    # A line without `since` reaches back before its devices were due.
    here = [one for one in purchases if (node.since or one.due) <= month]
    devices = node.devices - sum(one.lines[place] for one in purchases if one not in here)
    if not here or sum(one.lines[place] for one in here) < devices:
        return NodeCost(node, devices, None)
    fixed = (one.lines[place] * one.fixed_per_device(month, node.since or one.due) for one in here)
    power = (one.lines[place] * one.equipment.cost_per_used_hour for one in here)
    names = tuple(one.decision_id for one in here)
    return NodeCost(node, devices, sum(fixed, ZERO), sum(power, ZERO) / devices, names)
