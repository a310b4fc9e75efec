"""What the ledger shows was paid, beside what a record says that carrying on costs."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from ledger_pipeline.core.months import Window
from ledger_pipeline.decisions.comparison import Comparison, cents
from ledger_pipeline.decisions.traces import Rows
from ledger_pipeline.planning.costs import stretches
from ledger_pipeline.planning.paid import RECENT_MONTHS, Paid
from ledger_pipeline.planning.paid_gap import gap_reasons, is_noticeable, rate_reasons
from ledger_pipeline.render.display import Money, figure, span
from ledger_pipeline.settings.terms import ZERO


@dataclass(frozen=True)
class StatusQuo:
    months: list[str]
    paid_per_month: Decimal
    modelled: Decimal
    gap_reasons: list[str]
    """Empty unless the two differ by over 5%."""

    def sentence(self, money: Money) -> str:
        reasons = "; ".join(self.gap_reasons)
        return (
            f"The ledger shows {money(self.paid_per_month)} of rent a month in {span(self.months)}. "
            f"The record's status quo costs {money(self.modelled)} in the base case."
            + f" They differ because {reasons}."
            * bool(reasons)
        )


def status_quo_of(comparison: Comparison) -> StatusQuo | None:
    """None if the demand evidence is not the ledger's."""
    if not (rows := comparison.shape.trace.rows("months")[-RECENT_MONTHS:]):
        return None
    paid = Paid(
        _mean(rows, "rented_hours"), cents(_mean(rows, "rented_spend")), _mean(rows, "credits")
    )
    modelled = comparison.typical(comparison.figures.status_quo).cost
    reasons = gap_reasons(paid, modelled, _reasons(comparison, rows, paid), " a month")
    months = [row["month"] for row in rows]
    return StatusQuo(months, paid.spend, modelled, reasons)


def _mean(rows: Rows, key: str) -> Decimal:
    return sum((Decimal(row[key]) for row in rows), ZERO) / len(rows)


def _reasons(comparison: Comparison, rows: Rows, paid: Paid) -> Iterator[str]:
    figures, shape, option = comparison.figures, comparison.shape, comparison.figures.status_quo
    hours, rented = _mean(rows, "device_hours"), paid.hours
    if figures.owned_devices:
        yield (
            f"`owned_devices` lets {figure(figures.owned_devices)} devices serve all demand first, "
            "whatever ran on them; without that key, work stays where it ran"
        )
    elif not shape.keeps_work_in_place and is_noticeable(hours - rented, hours):
        yield "hours that ran on owned devices are priced as rented"
    is_alone = "demand" in figures.evidence and figures.evidence["demand"].alone
    if (
        shape.grounding
        and shape.grounding.model
        and shape.grounding.rented_models[1:]
        and not is_alone
    ):
        yield f"the rent is for every model, and the record is about {shape.grounding.model}"
    if is_noticeable(figures.base_hours - hours, hours):
        yield (
            f"the base case is {figure(figures.base_hours, 1)} device-hours a month, and "
            f"{figure(hours, 1)} were used"
        )
    usual = shape.grounding.on_demand_rate if shape.grounding else None
    yield from rate_reasons(option.rent, usual, paid, bool(comparison.commitments))
    window = Window(rows[0]["month"], figures.scope.to)
    if len(stretches(comparison.commitments, window.start_day, window.end_day)) > 1:
        yield "a commitment begins or ends between then and the end of the period"
    if option.kind != "on-demand" or option.extra_per_month:
        yield "it has costs of its own beside the on-demand rate"
