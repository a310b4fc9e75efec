"""What each option costs in each month, under the same demand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from math import prod

from ledger_pipeline.core.months import Window
from ledger_pipeline.decisions.options import Option
from ledger_pipeline.decisions.record import CASES, Figures
from ledger_pipeline.decisions.shapes import MONTHLY_TOTALS, Shape
from ledger_pipeline.decisions.traces import Trace
from ledger_pipeline.planning.costs import Cost, Holding, Spread, cost_on_curve, settled, stretches
from ledger_pipeline.planning.replay import ONE
from ledger_pipeline.planning.signed import holdings_of
from ledger_pipeline.render import display
from ledger_pipeline.settings.terms import ZERO
from ledger_pipeline.warehouse.commitments import Signed


def option_cost(
    option: Option,
    own: Holding,
    hours: Decimal,
    shape: Shape,
    basis: str,
    standing: Sequence[Holding],
) -> Cost:
    """For one whole month of this many device-hours."""
    hours *= 1 - option.reduction_to_come
    # A queue makes bursts wait for committed hours that would have lapsed, which levels the month.
    demand = shape.spread(hours, MONTHLY_TOTALS if option.kind == "queueing" else basis)
    if option.kind != "move":
        return cost_on_curve(demand, [*standing, own], option.rent)
    # Idle devices come and go by the hour, so a move holds the hours that they could take. No
    # provider bills for their power.
    movable = shape.movable(option, hours, sum((held.devices for held in standing), ZERO))
    idle = Holding(replace(own.contract, is_purchase=True), movable / demand.hours)
    signed = cost_on_curve(demand, standing, ZERO)
    return signed + cost_on_curve(Spread(demand.hours, signed.overflow_hours), [idle], option.rent)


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
    _costs: dict[tuple, Cost] = field(default_factory=dict)
    _shapes: dict[int, Shape] = field(default_factory=dict)

    @property
    def cases(self) -> dict[str, Decimal]:
        """Each as its mean over the period."""
        months = self.figures.scope.window.months()
        return {case: self.figures.demand_cases.mean(case, months) for case in CASES}

    @cached_property
    def commitments(self) -> list[Signed]:
        """Those that stand whatever is chosen: not the record's own, nor one that ends with the
        record that it supersedes. A status quo that commits speaks for them itself."""
        figures, grounding = self.figures, self.shape.grounding
        if not grounding or figures.status_quo.committed_rate is not None:
            return []
        left_out = (figures.id, *(one.decision_id for one in self.superseded))
        return [one for one in grounding.commitments if one.decision_id not in left_out]

    @cached_property
    def superseded(self) -> list[Signed]:
        """What only the record that this one replaces tells of."""
        known = self.shape.grounding.commitments if self.shape.grounding else ()
        told = [one for one in known if not (one.source or one.is_declared)]
        return [one for one in told if one.decision_id == self.figures.supersedes]

    def shape_in(self, month: str) -> Shape:
        """Cases that are given by month are for calendar months, each of its own length."""
        if not self.figures.demand_cases.is_by_month:
            return self.shape
        hours = Window(month, month).days * 24
        return self._shapes.setdefault(hours, replace(self.shape, length=hours))

    def _stretches(
        self, option: Option, month: str
    ) -> Iterator[tuple[Decimal, bool, tuple[Holding, ...]]]:
        """Parts of the month: each one's share, whether the option applies, and what stands."""
        window, own = Window(month, month), self.figures.holding(option)
        standing, days = holdings_of(self.commitments), window.days
        for start, end in stretches([own, *standing], window.start_day, window.end_day):
            held = tuple(holding for holding in standing if holding.holds_on(start))
            yield Decimal((end - start).days) / days, own.holds_on(start), held

    def cost(self, option: Option, hours: Decimal, month: str, basis: str | None = None) -> Cost:
        """Outside its own dates an option costs what the status quo does."""
        total, basis, shape = Cost(), basis or self.shape.basis, self.shape_in(month)
        for share, applies, standing in self._stretches(option, month):
            taken = option if applies else self.figures.status_quo
            if (
                key := (taken.model_dump_json(), hours, basis, standing, shape.length)
            ) not in self._costs:
                own = self.figures.holding(taken, shape.month_length)
                self._costs[key] = option_cost(taken, own, hours, shape, basis, standing)
            whole = self._costs[key]
            total += Cost(settled(whole.total) * share, settled(whole.rent) * share)
        return total

    def months_of(self, option: Option) -> list[str]:
        """Those of the period in which it applies throughout, or failing any the nearest to that."""
        period = self.figures.scope.window.months()
        for months in (period, self.figures.months):
            parts = {m: [applies for _, applies, _ in self._stretches(option, m)] for m in months}
            whole = [month for month in months if all(parts[month])]
            if found := whole or [month for month in months if any(parts[month])]:
                return found
        return period[:1]

    def safe_hours_in(self, months: Sequence[str]) -> Decimal:
        """The low case, less what optimisations yet to ship, owned devices and standing
        commitments will take off it."""
        figures = self.figures
        kept = prod((1 - option.reduction_to_come for option in figures.options), start=ONE)
        left = []
        for month in months:
            low, shape = figures.demand_cases.at("low", month), self.shape_in(month)
            for *_, standing in self._stretches(figures.status_quo, month):
                left.append(cost_on_curve(shape.spread(low * kept), standing, ZERO).overflow_hours)
        return min(left)

    @cached_property
    def safe_hours(self) -> Decimal:
        return self.safe_hours_in(self.figures.scope.window.months())

    @cached_property
    def lines(self) -> list[Line]:
        """Figures are frozen and compared at a review, so they are kept to the cent."""
        figures, months = self.figures, self.figures.months
        costs = {
            (option.name, case, month): [
                cents(self.cost(option, figures.demand_cases.at(case, month), month, basis).total)
                for basis in (self.shape.basis, MONTHLY_TOTALS)
            ]
            for option in figures.available
            for case in CASES
            for month in months
        }
        lines = []
        for (name, case, month), (cost, flat) in costs.items():
            usual, usual_flat = costs[figures.status_quo.name, case, month]
            lines.append(Line(name, case, month, cost, usual - cost, flat, usual_flat - flat))
        return lines

    def typical(self, option: Option, case: str = "base") -> Line:
        """The mean of the months in which the option applies."""
        wanted = {(option.name, case, month) for month in self.months_of(option)}
        own = [line for line in self.lines if (line.option, line.case, line.month) in wanted]
        means = [
            cents(sum(getattr(line, key) for line in own) / Decimal(len(own)))
            for key in ("cost", "saving", "monthly_total_cost", "monthly_total_saving")
        ]
        return Line(option.name, case, own[0].month, *means)

    def usual_beside(self, option: Option, case: str = "base") -> Decimal:
        """What the status quo costs in the months in which the option applies."""
        own, status_quo = self.typical(option, case), self.figures.status_quo
        usual = self.typical(status_quo, case).cost
        is_apart = self.months_of(option) != self.months_of(status_quo)
        return own.cost + own.saving if is_apart else usual

    @property
    def cheapest(self) -> Option:
        """By its saving, since two options' costs may be those of different months."""
        return max(self.figures.available, key=lambda option: self.typical(option).saving)

    def as_json(self) -> dict[str, object]:
        return {
            "basis": self.shape.basis,
            "demand_cases": self.figures.demand_cases.model_dump(),
            "safe_hours_per_month": display.rounded(self.safe_hours, 6),
            "costs": [vars(line) for line in self.lines],
        }


def compare(figures: Figures, trace: Trace) -> Comparison:
    return Comparison(figures, Shape.of(figures, trace))
