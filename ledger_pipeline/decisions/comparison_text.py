"""A comparison in words and tables."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import groupby

from ledger_pipeline.decisions.comparison import Comparison
from ledger_pipeline.decisions.comparison_limits import comparison_notes, price_caveat
from ledger_pipeline.decisions.option_text import describe_option, option_label
from ledger_pipeline.decisions.options import Option
from ledger_pipeline.decisions.shapes import REPLAYED
from ledger_pipeline.decisions.status_quo import status_quo_of
from ledger_pipeline.decisions.waits import predicted_waits
from ledger_pipeline.planning.costs import settled
from ledger_pipeline.planning.signed import describe, doubts_about
from ledger_pipeline.render import display
from ledger_pipeline.render.display import Money, figure, span
from ledger_pipeline.render.document import Bullet, Heading, Part, Table

_MOST_SINGLE_MONTHS = 12
_ROUNDING = Decimal("0.01")


def comparison_parts(
    comparison: Comparison, day: date, money: Money, advice: str = ""
) -> list[Part]:
    """Quotes are judged as on `day`."""
    figures = comparison.figures
    return [
        Heading("Cost a month"),
        basis_sentence(comparison),
        cost_table(comparison, day, money),
        *filter(None, [advice]),
        *(wait.message for wait in predicted_waits(comparison.shape.trace).values()),
        *grounding_sentences(comparison, money),
        *_monthly_totals(comparison, money),
        Heading("Month by month, base case"),
        _by_month(comparison, money),
        Heading("Safe size of a commitment"),
        safe_size(comparison),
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


def grounding_sentences(comparison: Comparison, money: Money) -> list[str]:
    figures, found = comparison.figures, status_quo_of(comparison)
    sentences = [found.sentence(money)] if found else []
    start = figures.scope.window.start_day
    if held := [one for one in comparison.commitments if (one.ends_on or start) >= start]:
        sentences.append(
            f"You have already committed to {' and '.join(map(describe, held))}. That serves "
            "demand first, and every option's cost includes it."
        )
        sentences += [note for one in held for note in doubts_about(one)]
    sentences += [
        f"The commitment of {describe(one)} is taken to end with the record that made it. If it "
        "still binds, list it under `commitments` in ledger.yaml."
        for one in comparison.superseded
        if (one.ends_on or start) >= start
    ]
    base = [line for line in comparison.lines if line.case == "base"]
    if len({line.cost for line in base if line.option == figures.status_quo.name}) > 1:
        sentences.append(
            "Months differ, so an option's figures are means over those in which it applies, and "
            "its saving is against the status quo in the same months."
        )
    return sentences


def cost_table(comparison: Comparison, day: date, money: Money) -> Table:
    figures = comparison.figures
    cases = [f"{case.title()} ({figure(hours, 1)} h)" for case, hours in comparison.cases.items()]
    is_replayed = comparison.shape.basis == REPLAYED
    rows = []
    for option in figures.available:
        lines = [comparison.typical(option, case) for case in comparison.cases]
        label = "hypothetical" if option.quote_fault(day) else "quoted"
        rows.append([option_label(figures, option), *(money(line.cost) for line in lines), label])
        if when := other_months(comparison, option):
            usual = (money(comparison.usual_beside(option, case)) for case in comparison.cases)
            rows.append([f"  against {figures.status_quo.name} in {when}", *usual, ""])
        if not option.status_quo:
            is_bound = not is_replayed or option.kind == "queueing"
            name = "  saving, upper bound" if is_bound else "  saving"
            rows.append([name, *(money(line.saving) for line in lines), ""])
    return Table(["Option", *cases, "Price"], rows, cases)


def other_months(comparison: Comparison, option: Option) -> str:
    """The option's months, if the status quo costs otherwise in them than over the period."""
    status_quo = comparison.figures.status_quo
    differs = any(
        abs(comparison.usual_beside(option, case) - comparison.typical(status_quo, case).cost)
        > _ROUNDING
        for case in comparison.cases
    )
    return span(comparison.months_of(option)) * differs


def base_costs(comparison: Comparison, money: Money) -> str:
    """Every option's cost in one sentence, each beside a figure that it can be compared with."""
    costs = []
    for option in comparison.figures.available:
        text = f"{option.name} {money(comparison.typical(option).cost)}"
        if when := other_months(comparison, option):
            usual = money(comparison.usual_beside(option))
            text += f" in {when}, against {usual} for {comparison.figures.status_quo.name}"
        costs.append(text)
    return "; ".join(costs)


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


def safe_size(comparison: Comparison) -> str:
    figures = comparison.figures
    low = min(figures.demand_cases.at("low", month) for month in figures.scope.window.months())
    parts = [f"the low case of {figure(low, 1)}"]
    parts += [
        f"less {figure(option.reduction_to_come * 100)}% for {option.name}, which has yet to ship"
        for option in figures.options
        if option.reduction_to_come
    ]
    if figures.owned_devices:
        parts.append(f"less what the {figure(figures.owned_devices)} devices already owned serve")
    if comparison.shape.keeps_work_in_place:
        parts.append("less the share that runs on owned devices")
    if comparison.commitments:
        parts.append("less what is already committed")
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
        held = {
            month: _hours_held(comparison, option, month) for month in comparison.months_of(option)
        }
        over = {month: hours - comparison.safe_hours_in([month]) for month, hours in held.items()}
        worst = max(over, key=over.__getitem__)
        if option.kind != "move" and over[worst] > 0:
            when = f" in {worst}" * comparison.figures.demand_cases.is_by_month
            hours = figure(held[worst], 1)
            yield f"{option.name} commits to {hours} hours{when}, more than the safe size."
        line = comparison.typical(option)
        if line.saving < 0 <= line.monthly_total_saving:
            yield f"{option.name} loses money when the base case is replayed hour by hour."


def _hours_held(comparison: Comparison, option: Option, month: str) -> Decimal:
    length = comparison.shape_in(month).month_length
    return settled(comparison.figures.holding(option, length).devices * length)
