"""Which lines of `nodes` a row ran on, and which an accepted purchase became."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from ledger_pipeline.core.months import add_months, month_of
from ledger_pipeline.journal.records import Accepted, SettingsChange
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, is_same_model, meant_by
from ledger_pipeline.settings.model import Node
from ledger_pipeline.settings.terms import ZERO
from ledger_pipeline.warehouse.commitments import Signed


def nodes_behind(use: Mapping[str, Any], nodes: Mapping[int, Node], is_typed: bool) -> list[int]:
    """The places of the lines that use with this `source`, `device_model` and lower-case
    `node_class` may have run on."""
    names = {use["source"], *([None] if is_typed else [])}
    own = [place for place, node in nodes.items() if node.source in names]
    models = meant_by(
        use["device_model"] or UNKNOWN_MODEL, filter(None, (nodes[at].model for at in own))
    )
    of_model = [place for place in own if nodes[place].model in models]
    of_class = [place for place in own if nodes[place].class_.lower() == use["node_class"]]
    return [place for place in of_model if place in of_class] or of_model or of_class or own


def claim(
    bought: Signed, nodes: Sequence[Node], journal: Journal, claimed: dict[int, Decimal]
) -> dict[int, Decimal]:
    """The devices of its model that each line has gained since the decision. `claimed` has those
    of earlier purchases, and takes these."""
    assert bought.known_on
    left, lines, before = bought.devices or ZERO, {}, _inventory_at(journal, bought.decision_id)
    for place, node in enumerate(nodes):
        devices, taken = node.devices or ZERO, claimed.get(place, ZERO)
        gained = devices - _had(node, before, month_of(bought.known_on))
        devices = min(left, gained, devices - taken)
        is_new = devices > 0 and not any(_is_recosted(old, node) for old in nodes)
        if is_new and is_same_model(node.model, bought.device_model):
            lines[place], left = devices, left - devices
            claimed[place] = taken + devices
    return lines


def _is_recosted(old: Node, new: Node) -> bool:
    """Whether the new line only carries the old one's devices on at another cost."""
    apart = {"since", "until", "cost_per_month"}
    return (
        new.cost_per_month not in (None, old.cost_per_month)
        and old.until is not None
        and new.since == add_months(old.until, 1)
        and new.model_dump(exclude=apart) == old.model_dump(exclude=apart)
    )


def _inventory_at(journal: Journal, decision_id: str | None) -> list[Node]:
    seq = min(one.seq for one in journal.records(Accepted) if one.decision_id == decision_id)
    earlier = [one.settings for one in journal.records(SettingsChange) if one.seq <= seq]
    return [Node.model_validate(node) for then in earlier[-1:] for node in then["nodes"]]


def _had(node: Node, before: list[Node], decided: str) -> Decimal:
    """Its devices that are older than the decision."""
    if node.since and node.since >= decided:
        return ZERO
    same = [old for old in before if old.class_.lower() == node.class_.lower()]
    same = [old for old in same if old.since == node.since and is_same_model(old.model, node.model)]
    if node.since and not same:
        return node.devices or ZERO
    return sum((old.devices or node.devices or ZERO for old in same), ZERO)
