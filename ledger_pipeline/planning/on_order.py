"""Purchases that were accepted, but whose devices have yet to take any work in a closed month."""

from dataclasses import replace
from datetime import date
from decimal import Decimal

from ledger_pipeline.core.months import month_of
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Accepted, Supersession
from ledger_pipeline.planning.costs import contract_of
from ledger_pipeline.planning.signed import ON_ORDER
from ledger_pipeline.planning.standing import Standing
from ledger_pipeline.settings.device_names import is_same_model
from ledger_pipeline.settings.terms import ZERO, WayOfBuying
from ledger_pipeline.warehouse.commitments import Signed


def with_purchases(standing: Standing, ledger: Ledger) -> Standing:
    """Each serves rented work as a commitment does, at no rent, until a line of `nodes` that is no
    older than its record has been in service. From then on the history shows what it took."""
    last = max(standing.months, default="")
    nodes = [node for node in ledger.settings.nodes if node.since and node.since <= last]
    unclaimed, found = [node.devices or ZERO for node in nodes], []
    for decided_on, bought in _accepted(ledger, standing.day):
        left = bought.devices or ZERO
        for place, node in enumerate(nodes):
            is_new = (node.since or "") >= month_of(decided_on)
            if is_new and is_same_model(node.model, bought.device_model):
                arrived = min(left, unclaimed[place])
                left, unclaimed[place] = left - arrived, unclaimed[place] - arrived
        if left:
            found.append(replace(bought, devices=left))
    return replace(standing, known_commitments=[*standing.known_commitments, *found])


def _accepted(ledger: Ledger, day: date) -> list[tuple[date, Signed]]:
    journal, found = ledger.journal(), []
    gone = {e.decision_id for e in journal.records(Supersession) if e.recorded_at.date() <= day}
    for entry in journal.records(Accepted):
        record, name = entry.record, entry.decision_id
        chosen = next(option for option in record["options"] if option["name"] == record["chosen"])
        is_in_force = entry.recorded_at.date() <= day and name not in gone
        if is_in_force and chosen.get("kind") == "dedicated" and not chosen.get("status_quo"):
            keys = {field.alias or key for key, field in WayOfBuying.model_fields.items()}
            way = WayOfBuying.model_validate({key: chosen[key] for key in keys & chosen.keys()})
            decided_on = date.fromisoformat(record["date"])
            held = contract_of(way, "dedicated", decided_on).signed(decided_on, way.devices or 1)
            bought = Signed(
                name,
                ON_ORDER,
                device_model=way.model or record["capacity"]["hardware_family"],
                devices=held.devices,
                committed_rate=Decimal(0),
                starts_on=max(held.starts_on or day, day),
                ends_on=held.ends_on,
                decision_id=name,
            )
            found.append((decided_on, bought))
    return found
