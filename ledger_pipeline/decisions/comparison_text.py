"""A comparison in words and tables."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import groupby

from ledger_pipeline.decisions.comparison import REPLAYED, Comparison
from ledger_pipeline.decisions.options import QUALITIES, Option
from ledger_pipeline.decisions.record import Figures
from ledger_pipeline.decisions.traces import Trace, has_operations
from ledger_pipeline.render import display
from ledger_pipeline.render.display import Money, figure, percent, span
from ledger_pipeline.render.document import Bullet, Heading, Part, Table

_MOST_SINGLE_MONTHS = 12


def comparison_parts(comparison: Comparison, day: date, money: Money) -> list[Part]:
    """Quotes are judged as on `day`."""
    figures = comparison.figures
    return [
        Heading("Cost a month"),
        basis_sentence(comparison),
        cost_table(comparison, day, money),
        *_monthly_totals(comparison, money),
        Heading("Month by month, base case"),
        _by_month(comparison, money),
        Heading("Safe size of a commitment"),
        _safe_size(comparison),
        *map(Bullet, oversized(comparison)),
        Heading("Options"),
        *(Bullet(describe_option(figures, option, day)) for option in figures.options),
        Heading("Limits"),
        *map(Bullet, [*comparison_notes(comparison), price_caveat(figures)]),
    ]


def basis_sentence(comparison: Comparison) -> str:
    if comparison.shape.basis != REPLAYED:
        return (
            "Costed from monthly totals, because the demand evidence has no hourly figures. Each "
            "saving is an upper bound: a burst cannot use committed hours that lapsed overnight."
        )
    months = comparison.shape.trace.hourly_months
    return (
        f"Replayed hour by hour on {display.counted(len(months), 'month')} of demand "
        f"({span(months)}), scaled to each case."
    )


def cost_table(comparison: Comparison, day: date, money: Money) -> Table:
    figures = comparison.figures
    cases = [f"{case.title()} ({figure(hours, 1)} h)" for case, hours in comparison.cases.items()]
    is_replayed = comparison.shape.basis == REPLAYED
    rows = []
    for option in figures.available:
        lines = [comparison.typical(option, case) for case in comparison.cases]
        label = "hypothetical" if option.quote_fault(day) else "quoted"
        rows.append([_label(figures, option), *(money(line.cost) for line in lines), label])
        if not option.status_quo:
            is_bound = not is_replayed or option.kind == "queueing"
            name = "  saving, upper bound" if is_bound else "  saving"
            rows.append([name, *(money(line.saving) for line in lines), ""])
    return Table(["Option", *cases, "Price"], rows, cases)


def _label(figures: Figures, option: Option) -> str:
    roles = ["status quo"] * option.status_quo + ["chosen"] * (option.name == figures.chosen)
    return option.name + (f" ({', '.join(roles)})" if roles else "")


def _monthly_totals(comparison: Comparison, money: Money) -> Iterator[Part]:
    if comparison.shape.basis != REPLAYED:
        return
    yield "A spreadsheet of monthly totals would promise this in the base case, as an upper bound:"
    rows = []
    for option in comparison.figures.available:
        line = comparison.typical(option)
        amounts = (line.monthly_total_cost, line.monthly_total_saving, line.saving)
        rows.append([option.name, *map(money, amounts)])
    yield Table(["Option", "Cost", "Saving", "Replayed saving"], rows)


def _by_month(comparison: Comparison, money: Money) -> Table:
    months: dict[str, list[str]] = {}
    for line in comparison.lines:
        if line.case == "base":
            months.setdefault(line.month, []).append(money(line.cost))
    rows = [[month, *costs] for month, costs in months.items()]
    if len(rows) > _MOST_SINGLE_MONTHS:
        alike = [(costs, list(run)) for costs, run in groupby(months, months.__getitem__)]
        rows = [[("each of " * (len(run) > 1)) + span(run), *costs] for costs, run in alike]
    return Table(["Month", *(option.name for option in comparison.figures.available)], rows)


def _safe_size(comparison: Comparison) -> str:
    figures = comparison.figures
    parts = [f"the low case of {figure(figures.demand_cases.low, 1)}"]
    parts += [
        f"less {figure(option.reduction_to_come * 100)}% for {option.name}, which has yet to ship"
        for option in figures.options
        if option.reduction_to_come
    ]
    if figures.owned_devices:
        parts.append(f"less what the {figure(figures.owned_devices)} devices already owned serve")
    text = f"{figure(comparison.safe_hours, 1)} device-hours a month: {', '.join(parts)}."
    if any(option.reduction_to_come for option in figures.options):
        text += " No other option's saving counts that reduction."
    if comparison.shape.basis == REPLAYED:
        text += " Bursts can leave hours unused even below it; `plan` finds the cheapest size."
    return text


def oversized(comparison: Comparison, only: str | None = None) -> Iterator[str]:
    """Commitments that the safe size does not cover, or that the replay shows to lose money."""
    for option in comparison.figures.available:
        if only not in (None, option.name):
            continue
        devices = option.devices or int(option.kind == "dedicated")
        hours = option.committed_hours or devices * comparison.shape.month_length
        if hours > comparison.safe_hours:
            yield f"{option.name} commits to {figure(hours, 1)} hours, more than the safe size."
        line = comparison.typical(option)
        if line.saving < 0 <= line.monthly_total_saving:
            yield f"{option.name} loses money when the base case is replayed hour by hour."


def describe_option(figures: Figures, option: Option, day: date) -> str:
    name = _label(figures, option) + (f", {option.kind}" if option.kind else "")
    if option.unavailable:
        return f"{name}: unavailable. {option.unavailable}"
    facts = [
        f"{key.replace('_', ' ')}: {value}" for key in QUALITIES if (value := getattr(option, key))
    ]
    if option.from_ or option.to:
        scope = figures.scope
        facts.append(f"applies: {option.from_ or scope.from_}..{option.to or scope.to}")
    if (fault := option.quote_fault(day)) or not (quote := option.quote):
        facts.append(f"price: hypothetical ({fault})")
    else:
        facts.append(
            f"price: quote {quote.id} of {quote.date}, valid until {quote.valid_until}, "
            f"approved by {quote.approver}"
        )
    return f"{name}. {'; '.join(facts)}."


def comparison_notes(comparison: Comparison) -> list[str]:
    figures, trace = comparison.figures, comparison.shape.trace
    notes = list(trace.notes)
    if trace.total("owned_hours") and figures.owned_devices is None:
        notes.append(
            "Part of the measured demand ran on owned devices, yet every hour of the demand cases "
            "is priced here. If they include that part, set `owned_devices`."
        )
    for option in figures.available:
        if option.shipped:
            notes.append(f"{option.name} has shipped, so its saving is already in the demand.")
        if option.kind == "queueing":
            notes.append(f"{option.name} lets work wait; no price is put on the waiting.")
        if option.kind == "dedicated":
            notes.append(f"{option.name} spreads its price, less salvage, over its whole life.")
    return notes


def price_caveat(figures: Figures) -> str:
    return (
        "Actual prices vary. Only the prices in the record are counted, so tax, storage, network "
        "and the cost of switching are left out unless they include them."
        + (f" The record's own limits: {figures.limitations}" if figures.limitations else "")
    )


def operations_parts(trace: Trace, title: str = "Operations") -> list[Part]:
    """Utilisation appears only here, beside the work done, the failures and the waiting."""

    def cell(value: object, is_share: bool = False) -> str:
        if value is None:
            return display.UNKNOWN
        return percent(Decimal(str(value))) if is_share else figure(Decimal(str(value)), 0)

    rows = [
        [
            row["month"],
            *(cell(row[key], True) for key in ("held_share", "busy_share")),
            *(cell(row[k]) for k in ("jobs_completed", "jobs_failed", "queue_delay_p95_seconds")),
        ]
        for row in trace.rows("operations")
    ]
    headings = ["Month", "Inventory held", "Busy while held", "Completed", "Failed"]
    return (
        [Heading(title), Table([*headings, "Worst p95 wait (s)"], rows)]
        if has_operations(trace)
        else []
    )
