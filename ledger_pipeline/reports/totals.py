"""The figures that the page opens with: the period's totals, and how they changed."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from ledger_pipeline.core.months import add_months
from ledger_pipeline.render import display
from ledger_pipeline.reports.contents import Report

Spell = Callable[[Decimal], str]


@dataclass(frozen=True)
class Total:
    name: str
    figure: str
    remarks: list[str]


def read_totals(report: Report) -> list[Total]:
    months = {row["month"]: row for row in report.rows("from monthly_rollup")}
    money = partial(display.whole_money, currency=report.currency)
    spend = {name: row["rented_spend"] for name, row in months.items()}
    hours = {name: row["owned_hours"] + row["rented_hours"] for name, row in months.items()}
    closed = {name for name, row in months.items() if row["state"] == "closed"}
    return [
        _total(report, "Rented spend", spend, closed, money),
        *_owned_cost(report, closed, money),
        _total(report, "Device-hours", hours, closed, _hours),
    ]


def _owned_cost(report: Report, closed: set[str], money: Spell) -> list[Total]:
    """Without it, compute would look free after a purchase."""
    rows = report.rows("""
        select month, sum(known_total - coalesce(rented_spend, 0)) as cost,
            bool_or(total is null) as is_partial
        from chargeback group by month
    """)
    name = "Cost of owned devices"
    cost = defaultdict(Decimal, {row["month"]: row["cost"] for row in rows})
    partial_months = {row["month"] for row in rows if row["is_partial"]}
    if any(cost[month["month"]] for month in report.months):
        return [_total(report, name, cost, closed - partial_months, money)]
    # A month without any row has no total either, whether or not anything is owned.
    seen = {month["month"] for month in report.months if not display.is_unknown(month)}
    remedy = "not free: no cost_per_month is known for them"
    return [Total(name, display.UNKNOWN, [remedy])] if partial_months & seen else []


def _hours(hours: Decimal) -> str:
    return display.figure(hours, 0) if hours >= 1000 else display.hours(hours)


def _total(
    report: Report, name: str, by_month: dict[str, Decimal], closed: set[str], spell: Spell
) -> Total:
    """Only closed months are compared: any other would pass for a fall."""
    shown = [month["month"] for month in report.months]
    if all(display.is_unknown(m) and not by_month[m["month"]] for m in report.months):
        return Total(name, display.UNKNOWN, [])

    def amount(span: list[str]) -> Decimal:
        return sum((by_month[month] for month in span), Decimal(0))

    def change(span: list[str]) -> str:
        before = [add_months(month, -len(span)) for month in span]
        if not closed.issuperset([*before, *span]):
            return ""
        return _change(amount(span), amount(before), display.span(before), spell)

    remarks = [change(shown)]
    if (latest := max(closed.intersection(shown), default=None)) and len(shown) > 1:
        figure = f"{spell(by_month[latest])} in {latest}"
        remarks.append(", ".join(filter(None, [figure, change([latest])])))
    floor = "" if closed.issuperset(shown) else display.so_far(*report.months)
    return Total(name, floor + spell(amount(shown)), list(filter(None, remarks)))


def _change(now: Decimal, before: Decimal, when: str, spell: Spell) -> str:
    if now == before:
        return f"the same as in {when}"
    way = "up" if now > before else "down"
    if before <= 0 or now < 0:
        return f"{way} from {spell(before)} in {when}"
    share = abs(now - before) / before
    return f"{way} {'under 1%' if share < 0.005 else display.percent(share)} on {when}"
