"""Carrying on as before: what a plan's hours really cost, beside its model of that."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from ledger_pipeline.planning.costs import Cost, Holding, cost_by_month
from ledger_pipeline.planning.demand import Demand
from ledger_pipeline.planning.device_models import ModelChoice
from ledger_pipeline.planning.owned import work_moved
from ledger_pipeline.planning.paid import Paid
from ledger_pipeline.planning.paid_gap import gap_reasons, is_noticeable, rate_reasons
from ledger_pipeline.planning.replay import ONE, exact
from ledger_pipeline.planning.signed import (
    IN_INVENTORY,
    describe,
    doubts_about,
    holdings_of,
    in_units,
    misfits,
    models_meant,
)
from ledger_pipeline.planning.standing import Standing
from ledger_pipeline.render import display
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, meant_by
from ledger_pipeline.settings.terms import ZERO
from ledger_pipeline.warehouse.commitments import Signed


@dataclass(frozen=True)
class Bills:
    """What the ledger knows of the models planned. Sizes are in the plan's devices."""

    paid: Paid | None = None
    """Over the plan's months. None for a file, whose hours need not be the ledger's."""
    on_demand_rate: Decimal | None = None
    commitments: list[Signed] = field(default_factory=list)
    """Those that have not ended."""
    holdings: list[Holding] = field(default_factory=list)
    """Ended ones too."""
    notes: list[str] = field(default_factory=list)

    @property
    def committed_devices(self) -> Decimal:
        """The most that are held at once from now on, so a renewal is not added to its term."""
        starts = {one.starts_on or date.min for one in self.commitments}
        held = [[one for one in self.commitments if one.holds_on(day)] for day in starts]
        return max((sum((c.devices or ZERO for c in own), ZERO) for own in held), default=ZERO)


def bills_for(
    standing: Standing, demand: Demand, paid: dict[str, Paid] | None, choice: ModelChoice
) -> Bills:
    weights = _weights(standing, demand)
    rented = {name: own for name, own in (paid or {}).items() if _weight_of(name, weights)}
    commitments, holdings, notes = [], [], []
    # A plan counts the inventory itself.
    for one in (one for one in standing.known_commitments if one.kind != IN_INVENTORY):
        meant = models_meant(one, weights)
        weight = _alike(weights.get(name, ZERO) for name in meant)
        if not meant and one.device_model and choice.weighs(weights):
            weight = choice.ratio_of(one.device_model) or ZERO
        counted = [in_units(one, weight)] if weight else []
        holdings += holdings_of(counted)
        if one in standing.commitments:
            commitments += counted
            notes += doubts_about(one) if weight else []
            notes += misfits(one, weights) if one.hardware_family or not weight else []
            if not weight:
                notes.append(
                    f"The commitment of {describe(one)} is not counted: it is not known to be for "
                    "the model planned."
                )
    [model] = rented if len(rented) == 1 else [None]
    rate = standing.on_demand_rate(model) if model else None
    return Bills(
        paid=None if paid is None else sum(rented.values(), Paid()),
        on_demand_rate=rate / _weight_of(model, weights) if rate and model else None,
        commitments=commitments,
        holdings=holdings,
        notes=notes,
    )


def _weights(standing: Standing, demand: Demand) -> dict[str, Decimal]:
    """Demand that names no model cannot be said to be that of any one of several."""
    named = [name for name in standing.models if name != UNKNOWN_MODEL]
    if set(demand.weights) <= {UNKNOWN_MODEL}:
        return dict.fromkeys(named, ZERO) if named[1:] else {UNKNOWN_MODEL: ONE}
    return demand.weights


def _weight_of(model: str, weights: dict[str, Decimal]) -> Decimal:
    is_open = model not in weights and (model == UNKNOWN_MODEL or set(weights) == {UNKNOWN_MODEL})
    return _alike(weights[name] for name in (weights if is_open else meant_by(model, weights)))


def _alike(weights: Iterable[Decimal]) -> Decimal:
    """What could be several models counts only if none of them is left out or weighed apart."""
    found = set(weights)
    return found.pop() if len(found) == 1 else ZERO


@dataclass(frozen=True)
class CarryingOn:
    paid: Decimal | None
    modelled: Decimal
    """Work stays where it ran, under the commitments of its day, at the plan's rate."""
    move_saving: Decimal
    """The rent avoided by letting idle owned devices take rented work."""
    gap_reasons: list[str]


def carrying_on(demand: Demand, owned: Decimal, bills: Bills, rate: Decimal) -> CarryingOn:
    ran_owned = demand.hours["owned_devices"]
    # A file does not say what ran where, so there the inventory is taken to be in use already.
    ran_owned = ran_owned.fillna(demand.devices.clip(upper=float(owned)))
    months = cost_by_month(demand.devices - ran_owned, bills.holdings, rate)
    modelled = sum(months.values(), Cost()).total
    room = float(owned) - ran_owned
    moved = work_moved(demand.devices - ran_owned, bills.committed_devices, room)
    reasons = []
    if paid := bills.paid:
        own = [*rate_reasons(rate, bills.on_demand_rate, paid, bool(bills.holdings))]
        if is_noticeable(shapeless := sum(demand.hours_left_out.values(), ZERO), paid.hours):
            own.append(f"{display.hours(shapeless)} device-hours have no hourly data to replay")
        reasons = gap_reasons(paid, modelled, own)
    return CarryingOn(paid.spend if paid else None, modelled, rate * exact(moved.sum()), reasons)
