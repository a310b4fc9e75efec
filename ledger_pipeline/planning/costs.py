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
from typing import Any

import pandas as pd
from dateutil.relativedelta import relativedelta

from ledger_pipeline.core.months import HOURS_PER_MONTH, Window, month_of
from ledger_pipeline.planning.ownership import Purchase
from ledger_pipeline.planning.replay import ONE, LoadCurve, by_month
from ledger_pipeline.settings.terms import ZERO, WayOfBuying
from ledger_pipeline.warehouse.commitments import Signed

DAY = timedelta(days=1)
HOURS_PER_TERM_MONTH = 730
"""A twelfth of a year, for where there is no term to measure a month by."""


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
    month_hours: Decimal = Decimal(HOURS_PER_TERM_MONTH)
    """The hours over which a month's sums are spread."""
    is_purchase: bool = False
    first_day: date | None = None
    last_day: date | None = None

    @classmethod
    def to_own(
        cls, purchase: Purchase, name: str = "owned", month_hours: Decimal | int = HOURS_PER_MONTH
    ) -> "Contract":
        return cls(
            name,
            purchase.fixed_cost_per_month / (purchase.devices * month_hours),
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


def contract_of(
    way: WayOfBuying, kind: str, day: date, month_hours: Decimal | None = None
) -> Contract:
    """An offer or option as signed on a day. Its sums are spread over months of so many hours: by
    default the mean month of its own term, so that the term's hours come to those sums."""
    # What renting costs bears on a purchase's break-even, and not on its cost.
    purchase = kind == "dedicated" and Purchase(
        **way.equipment().model_dump(), rental_rate=way.rent or ONE
    )
    dates: dict[str, Any] = {
        "lead_days": ceil((way.lead_weeks or 0) * 7),
        "first_day": Window(way.from_).start_day if way.from_ else None,
        "last_day": Window(way.to, way.to).last_day if way.to else None,
    }
    term = purchase.life_years * 12 if purchase else way.term_months
    bare = Contract(way.name, ZERO, term_months=ceil(term) if term else None, **dates)
    months, hours = _length(bare.signed(day, 1), term)
    month_hours = month_hours or hours / months
    priced = (
        Contract.to_own(purchase, way.name, month_hours)
        if purchase
        else _reservation(way, months, month_hours)
    )
    extra = way.extra_per_month or ZERO
    return replace(priced, extra_per_month=extra, month_hours=month_hours, **dates)


def _length(held: "Holding", term: Decimal | int | None) -> tuple[Decimal, Decimal]:
    """In months and in hours. A term that its `to` cuts short has the months that are left."""
    start, end = held.starts_on, held.ends_on
    if not (start and end and start <= end):
        return ONE, Decimal(HOURS_PER_TERM_MONTH)
    if term and end != held.contract.last_day:
        return Decimal(term), held.hours
    first = Window(month_of(start), month_of(start))
    gone = Decimal(start.day - 1) / first.days
    return len(Window(month_of(start), month_of(end)).months()) - gone, held.hours


def _reservation(way: WayOfBuying, months: Decimal, month_hours: Decimal) -> Contract:
    quoted = way.committed_hours / month_hours if way.committed_hours else way.devices
    node_size = Decimal(way.node_size or quoted or 1)
    outlay = (way.upfront or ZERO) / (quoted or node_size)
    rate = way.committed_rate or ZERO
    return Contract(
        way.name,
        rate + outlay / (months * month_hours) if outlay else rate,
        way.usage_rate or ZERO,
        term_months=way.term_months,
        node_size=node_size,
        most_devices=Decimal(quoted) if quoted else None,
        outlay=outlay,
    )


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

    @property
    def hours(self) -> Decimal:
        """Of its term, which it must have."""
        assert self.starts_on and self.ends_on
        return Decimal((self.ends_on - self.starts_on).days + 1) * 24

    @property
    def outlay(self) -> Decimal:
        return self.contract.outlay * self.devices

    @property
    def cost_if_idle(self) -> Decimal:
        """All that it costs over its term even if nothing runs."""
        return Cost.of_holding(self, self.hours, ZERO).total


def serving_order(holdings: Iterable[Holding]) -> list[Holding]:
    """What stands serves first; then whatever is cheapest to use."""
    return sorted(holdings, key=lambda held: (not held.is_standing, held.contract.usage_rate))


def stretches(
    holdings: Iterable[Holding | Signed], start: date, end: date
) -> list[tuple[date, date]]:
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
    def of_holding(cls, held: Holding, hours: Decimal, used_hours: Decimal) -> "Cost":
        contract, held_hours = held.contract, held.devices * hours
        charge = charge_for(contract, held_hours, used_hours)
        total = charge + contract.extra_per_month * hours / contract.month_hours
        rent, name = ZERO if contract.is_purchase else charge, contract.name
        return cls(total, rent, held_hours - used_hours, ZERO, {name: used_hours}, {name: total})

    @classmethod
    def of_renting(cls, hours: Decimal, on_demand_rate: Decimal) -> "Cost":
        return cls(on_demand_rate * hours, on_demand_rate * hours, ZERO, hours)


def _summed(one: dict[str, Decimal], other: dict[str, Decimal]) -> dict[str, Decimal]:
    return {name: one.get(name, ZERO) + other.get(name, ZERO) for name in one | other}


def settled(amount: Decimal) -> Decimal:
    """A spread sum is a quotient, whose last digit must not tip half a cent."""
    return Decimal(f"{amount:.15f}") if int(amount.as_tuple().exponent) < -15 else amount


def charge_for(contract: Contract, held_hours: Decimal, used_hours: Decimal) -> Decimal:
    return settled(contract.committed_rate * held_hours) + contract.usage_rate * used_hours


@dataclass(frozen=True)
class Spread:
    """A total of device-hours over so many hours. It falls on them as the curve's does, or without
    one evenly, which is the most that a commitment can save."""

    hours: Decimal
    total: Decimal
    curve: LoadCurve | None = None

    def served_by(self, devices: Decimal) -> Decimal:
        if self.curve is None:
            return min(devices * self.hours, self.total)
        return min(self.curve.served_by(devices) * self.hours / self.curve.hours, self.total)


def cost_on_curve(
    demand: LoadCurve | Spread, holdings: Sequence[Holding], on_demand_rate: Decimal
) -> Cost:
    """With every holding in force throughout."""
    cost, devices, served = Cost(), ZERO, ZERO
    for held in serving_order(holdings):
        devices += held.devices
        below, served = served, demand.served_by(devices)
        cost += Cost.of_holding(held, Decimal(demand.hours), served - below)
    return cost + Cost.of_renting(demand.total - served, on_demand_rate)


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
    """A month's total, falling on its hours as `shape` does, or else evenly."""
    window, cost = Window(month, month), Cost()
    curve = None
    if shape and (whole := Decimal(shape.running_totals[-1])):
        curve = shape.scaled(device_hours / (window.days * 24) * shape.hours / whole)
    for start, end in stretches(holdings, window.start_day, window.end_day):
        days, in_force = (end - start).days, [held for held in holdings if held.holds_on(start)]
        part = Spread(Decimal(days * 24), device_hours * days / window.days, curve)
        cost += cost_on_curve(part, in_force, on_demand_rate)
    return cost
