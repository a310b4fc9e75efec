"""The costing engine: any way of buying as one kind of contract, costed on any demand.

A contract charges for each device-hour held and for each one used. Whatever no holding serves is
rented on demand, so carrying on is the standing holdings alone, and renting is no holding at all.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise
from math import ceil

import numpy as np
import pandas as pd
from dateutil.relativedelta import relativedelta

from ledger_pipeline.core.months import Window
from ledger_pipeline.planning.ownership import HOURS_PER_MONTH, Purchase
from ledger_pipeline.planning.replay import ONE, LoadCurve, by_month
from ledger_pipeline.settings.terms import ZERO, WayOfBuying

DAY = timedelta(days=1)
HOURS_PER_TERM_MONTH = 730
"""A twelfth of a year, so that an upfront sum spread over a year's hours comes to that sum."""


@dataclass(frozen=True)
class Contract:
    """A reservation or a purchase, for one device."""

    name: str
    committed_rate: Decimal
    """For every device-hour held, with upfront sums and depreciation spread over the term."""
    usage_rate: Decimal = ZERO
    term_months: int | None = None
    """A reservation's term or a purchase's life. None: it has no end of its own."""
    lead_days: int = 0
    node_size: Decimal = ONE
    """It is signed in multiples of this many devices."""
    most_devices: Decimal | None = None
    outlay: Decimal = ZERO
    """The cash due on signing, for each device. It is already in `committed_rate`."""
    extra_per_month: Decimal = ZERO
    """For the holding, whatever its size."""
    is_purchase: bool = False
    first_day: date | None = None
    last_day: date | None = None

    @classmethod
    def to_own(cls, purchase: Purchase, name: str = "owned") -> "Contract":
        return cls(
            name,
            purchase.fixed_cost_per_device_hour,
            purchase.cost_per_used_hour,
            term_months=ceil(purchase.life_years * 12),
            node_size=Decimal(purchase.devices),
            outlay=purchase.price / purchase.devices,
            is_purchase=True,
        )

    def signed(self, day: date, devices: Decimal | int) -> "Holding":
        """The term, and its charges, run from the day that the devices can work."""
        start = max(day + self.lead_days * DAY, self.first_day or day)
        ends = [self.last_day] if self.last_day else []
        if self.term_months:
            ends.append(start + relativedelta(months=self.term_months) - DAY)
        return Holding(self, Decimal(devices), start, min(ends, default=None))


def contract_of(way: WayOfBuying, kind: str, day: date) -> Contract:
    """An offer or option that holds capacity, as it stands on a day."""
    contract = _purchase(way) if kind == "dedicated" else _reservation(way)
    contract = replace(
        contract,
        lead_days=ceil((way.lead_weeks or 0) * 7),
        extra_per_month=way.extra_per_month or ZERO,
        first_day=Window(way.from_).start_day if way.from_ else None,
        last_day=Window(way.to, way.to).end_day - DAY if way.to else None,
    )
    if contract.is_purchase or not contract.outlay:
        return contract
    spread = contract.outlay / _hours_in_term(contract, day)
    return replace(contract, committed_rate=contract.committed_rate + spread)


def _purchase(way: WayOfBuying) -> Contract:
    # What renting costs bears on a purchase's break-even, and not on its cost.
    purchase = Purchase(**way.equipment().model_dump(), rental_rate=way.rent or ONE)
    return Contract.to_own(purchase, way.name)


def _reservation(way: WayOfBuying) -> Contract:
    quoted = way.committed_hours / HOURS_PER_MONTH if way.committed_hours else way.devices
    node_size = Decimal(way.node_size or quoted or 1)
    return Contract(
        way.name,
        way.committed_rate or ZERO,
        way.usage_rate or ZERO,
        term_months=way.term_months,
        node_size=node_size,
        most_devices=Decimal(quoted) if quoted else None,
        outlay=(way.upfront or ZERO) / (quoted or node_size),
    )


def _hours_in_term(contract: Contract, day: date) -> int:
    held = contract.signed(day, 1)
    if held.starts_on and held.ends_on and held.ends_on == contract.last_day:
        return max((held.ends_on - held.starts_on).days + 1, 1) * 24
    return (contract.term_months or 12) * HOURS_PER_TERM_MONTH


@dataclass(frozen=True)
class Holding:
    """So many devices under a contract, between two days that are both included."""

    contract: Contract
    devices: Decimal
    starts_on: date | None = None
    ends_on: date | None = None
    is_standing: bool = False
    """Signed already, so it serves before anything that is being weighed."""

    def holds_on(self, day: date) -> bool:
        return (self.starts_on or day) <= day <= (self.ends_on or day)


def serving_order(holdings: Iterable[Holding]) -> list[Holding]:
    """What stands serves first; then whatever is cheapest to use."""
    return sorted(holdings, key=lambda held: (not held.is_standing, held.contract.usage_rate))


def stretches(holdings: Iterable[Holding], start: date, end: date) -> list[tuple[date, date]]:
    """From `start` up to `end`, cut wherever a holding begins or ends."""
    cuts = {start, end}
    for held in holdings:
        cuts |= {held.starts_on or start, min(held.ends_on or end, end) + DAY}
    return list(pairwise(sorted(day for day in cuts if start <= day <= end)))


@dataclass(frozen=True)
class Cost:
    total: Decimal = ZERO
    rent: Decimal = ZERO
    """The part that a provider would bill, and so the ledger would show as rented spend."""
    unused_hours: Decimal = ZERO
    """Held, paid for and lapsed."""
    overflow_hours: Decimal = ZERO
    """Rented on demand."""
    used_hours: dict[str, Decimal] = field(default_factory=dict)
    charges: dict[str, Decimal] = field(default_factory=dict)
    """Both by the name of the contract."""

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.total + other.total,
            self.rent + other.rent,
            self.unused_hours + other.unused_hours,
            self.overflow_hours + other.overflow_hours,
            _summed(self.used_hours, other.used_hours),
            _summed(self.charges, other.charges),
        )

    @classmethod
    def of_holding(
        cls, contract: Contract, held_hours: Decimal, used_hours: Decimal, months: Decimal
    ) -> "Cost":
        charge = charge_for(contract, held_hours, used_hours)
        total = charge + contract.extra_per_month * months
        rent, name = ZERO if contract.is_purchase else charge, contract.name
        return cls(total, rent, held_hours - used_hours, ZERO, {name: used_hours}, {name: total})

    @classmethod
    def of_renting(cls, hours: Decimal, on_demand_rate: Decimal) -> "Cost":
        return cls(on_demand_rate * hours, on_demand_rate * hours, ZERO, hours)


def _summed(one: dict[str, Decimal], other: dict[str, Decimal]) -> dict[str, Decimal]:
    return {name: one.get(name, ZERO) + other.get(name, ZERO) for name in one | other}


def charge_for(contract: Contract, held_hours: Decimal, used_hours: Decimal) -> Decimal:
    held = contract.committed_rate * held_hours
    # A purchase's rate is a quotient, whose last digit must not tip half a cent.
    held = Decimal(f"{held:.15f}") if contract.is_purchase else held
    return held + contract.usage_rate * used_hours


def cost_on_curve(
    curve: LoadCurve,
    holdings: Sequence[Holding],
    on_demand_rate: Decimal,
    hours: Decimal | int | None = None,
) -> Cost:
    """With every holding in force, over the curve's own hours or over so many hours like them."""
    span = Decimal(curve.hours if hours is None else hours)
    share, cost = span / curve.hours, Cost()
    for held in serving_order(holdings):
        used = curve.served_by(held.devices) * share
        months = span / HOURS_PER_TERM_MONTH
        cost += Cost.of_holding(held.contract, held.devices * span, used, months)
        curve = replace(curve, owned=curve.owned + held.devices)
    return cost + Cost.of_renting(curve.total * share, on_demand_rate)


def cost_by_month(
    demand: pd.Series, holdings: Sequence[Holding], on_demand_rate: Decimal
) -> dict[str, Cost]:
    """Hourly demand as it fell, against each holding on the days that it held."""
    costs = {}
    for month, hours in by_month(demand).items():
        window, costs[month] = Window(month, month), Cost()
        for start, end in stretches(holdings, window.start_day, window.end_day):
            part = hours[(hours.index >= pd.Timestamp(start)) & (hours.index < pd.Timestamp(end))]
            if len(part):
                in_force = [held for held in holdings if held.holds_on(start)]
                costs[month] += cost_on_curve(LoadCurve.of(part), in_force, on_demand_rate)
    return costs


def cost_of_month(
    month: str,
    device_hours: Decimal,
    holdings: Sequence[Holding],
    on_demand_rate: Decimal,
    shape: LoadCurve | None = None,
) -> Cost:
    """A month's total, falling on its hours as `shape` does. Without a shape it falls evenly,
    which is the most that a commitment can save."""
    window = Window(month, month)
    if shape is None or not shape.running_totals[-1]:
        shape = LoadCurve(np.ones(1), np.arange(2.0))
    mean = device_hours / (window.days * 24)
    curve = shape.scaled(mean * shape.hours / Decimal(shape.running_totals[-1]))
    cost = Cost()
    for start, end in stretches(holdings, window.start_day, window.end_day):
        in_force = [held for held in holdings if held.holds_on(start)]
        cost += cost_on_curve(curve, in_force, on_demand_rate, (end - start).days * 24)
    return cost
