"""What each option costs in a month, under the same demand."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from math import prod

import pandas as pd

from ledger_pipeline.decisions.options import Option
from ledger_pipeline.decisions.record import Figures
from ledger_pipeline.decisions.traces import Trace
from ledger_pipeline.planning.ownership import HOURS_PER_MONTH, ZERO
from ledger_pipeline.planning.replay import ONE, LoadCurve, by_month
from ledger_pipeline.render import display

REPLAYED, MONTHLY_TOTALS = "replayed", "monthly-totals"


@dataclass(frozen=True)
class Shape:
    """How a month's device-hours fall on its hours, and how much of them the inventory takes."""

    trace: Trace
    owned_devices: Decimal = ZERO
    hourly: pd.Series | None = None

    @classmethod
    def of(cls, figures: Figures, trace: Trace, month: str | None = None) -> "Shape":
        """Of the whole trace, or of one month in it."""
        hourly = trace.hourly
        if month and hourly is not None:
            hourly = by_month(hourly).get(month)
        is_usable = hourly is not None and hourly.sum() > 0
        return cls(trace, figures.owned_devices or ZERO, hourly if is_usable else None)

    @property
    def basis(self) -> str:
        return MONTHLY_TOTALS if self.hourly is None else REPLAYED

    @cached_property
    def month_length(self) -> Decimal:
        """In hours: the mean of the months replayed, if they are whole, else 52/12 weeks."""
        if self.hourly is not None:
            lengths = [len(hours) for hours in by_month(self.hourly).values()]
            if min(lengths) >= 28 * 24:
                return Decimal(sum(lengths)) / len(lengths)
        return Decimal(HOURS_PER_MONTH)

    @cached_property
    def _curve(self) -> LoadCurve:
        return LoadCurve.of(self.hourly)

    def split(self, hours: Decimal, capacity: Decimal, basis: str) -> tuple[Decimal, Decimal]:
        """Of the hours that the inventory leaves: those within a capacity of so many device-hours
        a month, and those beyond it."""
        if self.hourly is None:
            left = hours - self._owned_without_a_shape(hours)
        else:
            months = self._curve.hours / self.month_length
            scale = hours * months / self._curve.total
            curve = LoadCurve(self._curve.levels, self._curve.running_totals, self.owned_devices)
            curve = curve.scaled(scale)
            left = max(hours - curve.served_by_inventory / months, ZERO)
            if basis == REPLAYED:
                within = min(curve.served_by(capacity / self.month_length) / months, left)
                return within, left - within
        return min(left, capacity), max(left - capacity, ZERO)

    def _owned_without_a_shape(self, hours: Decimal) -> Decimal:
        """Bursts keep an inventory from ever being full, so it is credited with what it really
        served: its share of lower demand, and no more than before of higher demand."""
        most = min(hours, self.owned_devices * self.month_length)
        if not (most and self.trace.mean_hours):
            return most
        share = self.trace.total("owned_hours") / self.trace.total("device_hours")
        return min(most, share * min(hours, self.trace.mean_hours))


@dataclass(frozen=True)
class Cost:
    total: Decimal
    rent: Decimal
    """The part that a provider would bill, and so the ledger would show as rented spend."""


def option_cost(option: Option, hours: Decimal, shape: Shape, basis: str) -> Cost:
    """For one month of this many device-hours."""
    extra = option.extra_per_month or ZERO
    if option.kind == "dedicated":
        purchase = option.purchase()
        used, beyond = shape.split(hours, purchase.devices * shape.month_length, basis)
        owning = purchase.fixed_cost_per_month + purchase.cost_per_used_hour * used
        return Cost(extra + owning + option.rent * beyond, option.rent * beyond)
    committed = option.committed_hours or (option.devices or 0) * shape.month_length
    # A queue makes bursts wait for committed hours that would have lapsed, which levels the month.
    basis = MONTHLY_TOTALS if option.kind == "queueing" else basis
    used, beyond = shape.split(hours * (1 - option.reduction_to_come), committed, basis)
    held = (option.committed_rate or ZERO) * committed + (option.usage_rate or ZERO) * used
    return Cost(extra + held + option.rent * beyond, held + option.rent * beyond)


def in_month(figures: Figures, option: Option, month: str) -> Option:
    return option if option.applies_in(month) else figures.status_quo


def cents(amount: Decimal) -> Decimal:
    return display.rounded(amount, 2)


@dataclass(frozen=True)
class Line:
    """One option in one month and demand case. `cost` and `saving` are replayed if they can be."""

    option: str
    case: str
    month: str
    cost: Decimal
    saving: Decimal
    monthly_total_cost: Decimal
    monthly_total_saving: Decimal


@dataclass(frozen=True)
class Comparison:
    figures: Figures
    shape: Shape

    @property
    def cases(self) -> dict[str, Decimal]:
        return self.figures.demand_cases.model_dump()

    @property
    def safe_hours(self) -> Decimal:
        """The low case, less what optimisations yet to ship and the inventory will take off it."""
        kept = prod((1 - option.reduction_to_come for option in self.figures.options), start=ONE)
        return self.shape.split(self.figures.demand_cases.low * kept, ZERO, MONTHLY_TOTALS)[1]

    @cached_property
    def lines(self) -> list[Line]:
        """Figures are frozen and compared at a review, so they are kept to the cent."""
        figures, bases = self.figures, (self.shape.basis, MONTHLY_TOTALS)
        costs = {
            (option.name, case): [
                cents(option_cost(option, hours, self.shape, b).total) for b in bases
            ]
            for option in figures.available
            for case, hours in self.cases.items()
        }
        lines = []
        for option in figures.available:
            for case in self.cases:
                usual, usual_flat = costs[figures.status_quo.name, case]
                for month in figures.scope.window.months():
                    cost, flat = costs[in_month(figures, option, month).name, case]
                    lines.append(
                        Line(option.name, case, month, cost, usual - cost, flat, usual_flat - flat)
                    )
        return lines

    def typical(self, option: Option, case: str = "base") -> Line:
        """The first month of the period in which the option applies."""
        own = [line for line in self.lines if (line.option, line.case) == (option.name, case)]
        return next((line for line in own if option.applies_in(line.month)), own[0])

    def as_json(self) -> dict[str, object]:
        return {
            "basis": self.shape.basis,
            "demand_cases": self.cases,
            "safe_hours_per_month": display.rounded(self.safe_hours, 6),
            "costs": [vars(line) for line in self.lines],
        }


def compare(figures: Figures, trace: Trace) -> Comparison:
    return Comparison(figures, Shape.of(figures, trace))
