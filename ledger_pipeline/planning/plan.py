"""The whole answer to a question about some demand."""

from dataclasses import dataclass, replace
from decimal import Decimal

import pandas as pd

from ledger_pipeline.planning import firmness
from ledger_pipeline.planning.carrying_on import Bills, CarryingOn, carrying_on
from ledger_pipeline.planning.costs import Holding
from ledger_pipeline.planning.demand import Demand, name_months
from ledger_pipeline.planning.inventory import (
    Inventory,
    is_flat_topped,
    saturated_months,
    with_queue,
)
from ledger_pipeline.planning.layers import Replay, replay_by_month
from ledger_pipeline.planning.paid import RECENT_MONTHS
from ledger_pipeline.planning.proposal import Proposal, weigh_proposal
from ledger_pipeline.planning.question import Question
from ledger_pipeline.planning.replay import LoadCurve, by_month, exact, flattened
from ledger_pipeline.render import display
from ledger_pipeline.settings.terms import ZERO

SUSTAINED_MONTHS = 3


@dataclass(frozen=True)
class Sized:
    layers: list[Holding]
    result: Replay


@dataclass(frozen=True)
class Comparison:
    """One size, costed from monthly totals and by replay."""

    layers: list[Holding]
    from_totals: Replay
    replayed: Replay


@dataclass(frozen=True)
class Plan:
    demand: Demand
    inventory: Inventory
    question: Question
    curve: LoadCurve
    best: Sized
    by_month: dict[str, Replay]
    comparisons: dict[str, Comparison]
    """For the `best` size, the `proposed` one, and the one that `monthly_totals` would pick."""
    proposal: Proposal | None
    leeways: list[firmness.Leeway]
    back_test: firmness.BackTest | None
    saturated_months: dict[str, Decimal]
    upper_bound: Sized | None
    """The best size with the queue counted as demand."""
    bills: Bills
    carrying_on: CarryingOn
    recent: Sized | None
    """The best size on the last months alone, if that is another."""

    @property
    def whole_curve(self) -> LoadCurve:
        """The demand before the inventory and the commitments take their part."""
        return replace(self.curve, owned=ZERO)

    @property
    def months_of_data(self) -> Decimal:
        """A part of a month counts as that part."""
        return exact((1 / (self.demand.hours.index.days_in_month.to_numpy() * 24)).sum())

    @property
    def notes(self) -> list[str]:
        held = [*self.inventory.notes, *self.bills.notes]
        return [*_data_notes(self), *held, *_queue_notes(self), *_price_notes(self)]


def make_plan(
    demand: Demand,
    question: Question,
    inventory: Inventory | None = None,
    bills: Bills | None = None,
) -> Plan:
    inventory, bills = inventory or Inventory(), bills or Bills()
    owned = inventory.devices + bills.committed_devices
    curve = LoadCurve.of(demand.devices, owned)
    flat = LoadCurve.of(flattened(demand.devices), owned)
    best = _sized(curve, question)
    sizes = {"best": best.layers, "monthly_totals": question.best(flat)}
    if question.devices:
        sizes["proposed"] = [Holding(question.offers[0], question.devices)]
    proposed = _to_weigh(question, best.layers)
    queued = with_queue(demand)
    return Plan(
        demand=demand,
        inventory=inventory,
        question=question,
        curve=curve,
        best=best,
        by_month=replay_by_month(demand.devices, best.layers, question.on_demand_rate, owned),
        comparisons={
            name: Comparison(layers, question.cost(flat, layers), question.cost(curve, layers))
            for name, layers in sizes.items()
        },
        proposal=weigh_proposal(curve, question, proposed) if proposed else None,
        leeways=firmness.leeways(curve, question),
        back_test=firmness.back_test(demand.devices, owned, question),
        saturated_months=saturated_months(demand, inventory),
        upper_bound=None if queued is None else _sized(LoadCurve.of(queued, owned), question),
        bills=bills,
        carrying_on=carrying_on(demand, inventory.devices, bills, question.on_demand_rate),
        recent=_recent(demand, owned, question, best),
    )


def _recent(demand: Demand, owned: Decimal, question: Question, best: Sized) -> Sized | None:
    months = list(by_month(demand.devices).values())[-RECENT_MONTHS:]
    recent = _sized(LoadCurve.of(pd.concat(months), owned), question)
    return None if recent.layers == best.layers else recent


def _sized(curve: LoadCurve, question: Question) -> Sized:
    layers = question.best(curve)
    return Sized(layers, question.cost(curve, layers))


def _to_weigh(question: Question, best: list[Holding]) -> Holding | None:
    """The size asked about, or failing that the best size of the same offer."""
    offer = question.offers[0]
    if question.devices:
        return Holding(offer, question.devices)
    return next((layer for layer in best if layer.contract == offer and layer.devices), None)


def _data_notes(plan: Plan) -> list[str]:
    demand, notes = plan.demand, list(plan.demand.notes)
    if plan.months_of_data < SUSTAINED_MONTHS:
        notes.append(
            f"This stands on less than {SUSTAINED_MONTHS} months. A busy spell looks like a case "
            "for a commitment; only demand sustained over months is one."
        )
    if demand.months_left_out:
        notes.append(f"Left out as unknown, not idle: {name_months(demand.months_left_out)}.")
    if demand.hours_left_out:
        total = display.hours(sum(demand.hours_left_out.values()))
        parts = ", ".join(f"{s}: {display.hours(h)}" for s, h in demand.hours_left_out.items())
        notes.append(
            f"{total} device-hours in these months have no hourly data and are left out ({parts})."
        )
    if others := [model for model, weight in demand.weights.items() if not weight]:
        notes.append(f"Demand for other models is left out: {', '.join(others)}.")
    if demand.hours["owned_devices"].any() and not plan.inventory.service:
        notes.append(
            "Some of this demand ran on owned devices, but none are counted, so it is all priced "
            "as rented. List them under `nodes` in ledger.yaml, or give --owned N."
        )
    return notes


def _queue_notes(plan: Plan) -> list[str]:
    is_unknown = plan.demand.hours["queued_devices"].isna()
    if is_unknown.any() and not is_unknown.all():
        return [
            f"The queue is unknown for {display.counted(int(is_unknown.sum()), 'hour')}, so "
            "demand may have been above even the upper bound."
        ]
    if is_unknown.all() and not plan.inventory.service and is_flat_topped(plan.demand):
        return [
            "Demand sits at its peak for most hours. If that is a cluster's limit, real demand "
            "is higher, and there are no queue figures to say by how much."
        ]
    return []


def _price_notes(plan: Plan) -> list[str]:
    question, notes = plan.question, []
    for offer in question.offers:
        if (at_full_use := offer.committed_rate + offer.usage_rate) >= question.on_demand_rate:
            notes.append(
                f"The {offer.name} layer never pays: in use around the clock it costs "
                f"{display.rounded(at_full_use, 4).normalize():f} a device-hour, which is not "
                f"below the on-demand rate of {question.on_demand_rate}."
            )
    if question.devices and question.devices % question.node_size:
        notes.append(
            f"The proposed {question.devices} is not a whole number of nodes of "
            f"{question.node_size}, so it may do better than the best size that is."
        )
    return notes
