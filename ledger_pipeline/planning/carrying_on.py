"""Carrying on as before: what a plan's hours really cost, beside its model of that."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

import pandas as pd

from ledger_pipeline.planning.costs import Cost, Holding, cost_by_month
from ledger_pipeline.planning.demand import Demand
from ledger_pipeline.planning.paid import Paid
from ledger_pipeline.planning.replay import ONE, LoadCurve
from ledger_pipeline.planning.signed import describe, doubts_about, holdings_of
from ledger_pipeline.planning.standing import Standing
from ledger_pipeline.render import display
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, is_same_model
from ledger_pipeline.settings.terms import ZERO
from ledger_pipeline.warehouse.commitments import Signed

_WIDE_GAP = Decimal("0.05")
_NOTICEABLE = Decimal("0.01")
OTHER_CHARGES = "the bills hold what one rate does not, such as spot prices, fees and idle capacity"


def is_far_from(paid: Decimal, modelled: Decimal) -> bool:
    return abs(modelled - paid) > _WIDE_GAP * abs(paid)


def is_noticeable(part: Decimal, whole: Decimal) -> bool:
    return abs(part) > _NOTICEABLE * abs(whole)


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


def bills_for(standing: Standing, demand: Demand, paid: dict[str, Paid] | None) -> Bills:
    rented = {name: own for name, own in (paid or {}).items() if _weight(name, demand)}
    weighed = [
        (one, _weight(one.device_model, demand, list(standing.paid)))
        for one in standing.known_commitments
    ]
    scaled = [(one, _in_units(one, weight)) for one, weight in weighed if weight]
    ahead = [(one, units) for one, units in scaled if one in standing.commitments]
    notes = [note for one, _ in ahead for note in doubts_about(one)]
    notes += [
        f"The commitment of {describe(one)} is not counted: it is not known to be for the model "
        "planned."
        for one, weight in weighed
        if not weight and one in standing.commitments
    ]
    total = Paid(*(sum((vars(p)[key] for p in rented.values()), ZERO) for key in vars(Paid())))
    [model] = rented if len(rented) == 1 else [None]
    rate = standing.on_demand_rate(model) if model else None
    return Bills(
        paid=None if paid is None else total,
        on_demand_rate=rate and rate / _weight(model, demand),
        commitments=[units for _, units in ahead],
        holdings=holdings_of(units for _, units in scaled),
        notes=notes,
    )


def _weight(model: str | None, demand: Demand, rented: Sequence[str] = ()) -> Decimal:
    """What names no model counts only if nothing that it could be is left out or weighed apart."""
    weights = demand.weights
    if set(weights) <= {UNKNOWN_MODEL}:
        return Decimal(len(set(rented) - {UNKNOWN_MODEL}) <= 1)
    if model in weights:
        return weights[model]
    meant = None if model == UNKNOWN_MODEL else model
    found = {weight for name, weight in weights.items() if is_same_model(name, meant)}
    return found.pop() if len(found) == 1 else ZERO


def _in_units(one: Signed, weight: Decimal) -> Signed:
    if weight == ONE:
        return one
    return replace(
        one,
        device_model=f"devices' worth of {one.device_model}",
        devices=one.devices and one.devices * weight,
        committed_rate=one.committed_rate and one.committed_rate / weight,
        usage_rate=one.usage_rate / weight,
    )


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

    def rent(devices: pd.Series) -> Decimal:
        return rate * LoadCurve.of(devices.clip(lower=0), bills.committed_devices).total

    unmoved = rent(demand.devices - ran_owned.clip(upper=float(owned)))
    moved = rent(demand.devices - float(owned))
    paid = bills.paid.spend if bills.paid else None
    is_far = paid is not None and is_far_from(paid, modelled)
    return CarryingOn(paid, modelled, unmoved - moved, _reasons(demand, bills, rate) * is_far)


def _reasons(demand: Demand, bills: Bills, rate: Decimal) -> list[str]:
    paid, found = bills.paid or Paid(), []
    usual = bills.on_demand_rate
    if usual and is_noticeable(usual - rate, rate):
        found.append(
            f"the rate given is {rate}, and the ledger's on-demand rate is "
            f"{display.figure(usual, 4)}"
        )
    if is_noticeable(shapeless := sum(demand.hours_left_out.values(), ZERO), paid.hours):
        found.append(f"{display.hours(shapeless)} device-hours have no hourly data to replay")
    if is_noticeable(paid.credits, paid.spend):
        found.append(f"promotional credits took {display.figure(paid.credits)} off the bills")
    mean = (paid.spend + paid.credits) / paid.hours if paid.hours else rate
    if not (usual or found) and bills.holdings:
        found.append("the commitments or the rate given are not what the rows were charged")
    elif not usual and is_noticeable(mean - rate, rate):
        found.append(f"the rate given is {rate}, and a rented hour cost {display.figure(mean, 4)}")
    return found or [OTHER_CHARGES]
