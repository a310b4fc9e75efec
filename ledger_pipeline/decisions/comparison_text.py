"""A comparison in words and tables."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from itertools import groupby

from ledger_pipeline.decisions.comparison import Comparison
from ledger_pipeline.decisions.options import PRICE_KEYS, QUALITIES, Option
from ledger_pipeline.decisions.record import Figures
from ledger_pipeline.decisions.shapes import REPLAYED
from ledger_pipeline.decisions.status_quo import status_quo_of
from ledger_pipeline.decisions.traces import Trace, has_operations
from ledger_pipeline.decisions.waits import predicted_waits
from ledger_pipeline.planning.costs import settled
from ledger_pipeline.planning.signed import describe, doubts_about
from ledger_pipeline.render import display
from ledger_pipeline.render.display import Money, figure, percent, span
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
        rows.append([_label(figures, option), *(money(line.cost) for line in lines), label])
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


def describe_option(figures: Figures, option: Option, day: date) -> str:
    name = _label(figures, option) + (f", {option.kind}" if option.kind else "")
    if option.unavailable:
        return f"{name}: unavailable. {option.unavailable}"
    facts = (f"{key}: {value}" for key, value in _facts(figures, option, day).items())
    return f"{name}. {'; '.join(facts)}."


def options_table(figures: Figures, day: date) -> Table:
    """What `describe_option` says of those that are available, side by side."""
    columns = [_facts(figures, option, day) for option in figures.available]
    keys = dict.fromkeys(key for facts in columns for key in facts)
    rows = [[key.capitalize(), *(facts.get(key, "") for facts in columns)] for key in keys]
    return Table(["", *(_label(figures, option) for option in figures.available)], rows, ())


def _facts(figures: Figures, option: Option, day: date) -> dict[str, str]:
    facts = {key.replace("_", " "): value for key in QUALITIES if (value := getattr(option, key))}
    terms = option.model_dump(include=set(PRICE_KEYS[option.kind or ""]), exclude_none=True)
    facts["terms"] = ", ".join(
        f"{key.replace('_', ' ')} {figure(value, 4)}"
        for key, value in terms.items()
        if not isinstance(value, bool)
    )
    if option.lead_weeks is not None or option.term_months:
        held = figures.holding(option)
        facts["costed"] = f"from {held.starts_on}" + f" to {held.ends_on}" * bool(held.ends_on)
    elif option.from_ or option.to:
        scope = figures.scope
        facts["applies"] = f"{option.from_ or scope.from_}..{option.to or scope.to}"
    if (fault := option.quote_fault(day)) or not (quote := option.quote):
        facts["price"] = f"hypothetical ({fault})"
    else:
        facts["price"] = (
            f"quote {quote.id} of {quote.date}, valid until {quote.valid_until}, "
            f"approved by {quote.approver}"
        )
    return facts


def comparison_notes(comparison: Comparison) -> list[str]:
    figures, trace = comparison.figures, comparison.shape.trace
    notes, grounding = list(trace.notes), comparison.shape.grounding
    models = grounding.rented_models if grounding and not grounding.model else ()
    if comparison.shape.keeps_work_in_place:
        notes.append("Work stays where it ran: the share that ran on owned devices is not priced.")
    elif trace.total("owned_hours") and figures.owned_devices is None and not grounding:
        notes.append(
            "Part of the measured demand ran on owned devices, yet every hour of the demand cases "
            "is priced here. If they include that part, set `owned_devices`."
        )
    if comparison.shape.has_a_step:
        notes.append(
            "The months replayed differ widely in what was rented, so steady use may pass for "
            "bursts. If the latest level is to last, start `evidence.demand` where it began."
        )
    for option in figures.available:
        if option.shipped:
            notes.append(f"{option.name} has shipped, so its saving is already in the demand.")
        if option.kind == "queueing":
            notes.append(f"{option.name} lets work wait; no price is put on the waiting.")
        if option.kind == "dedicated":
            notes.append(f"{option.name} spreads its price, less salvage, over its whole life.")
        if option.lead_weeks is None and re.search(r"\d", option.lead_time or ""):
            notes.append(f"The lead time of {option.name} is not costed; `lead_weeks` would be.")
        if option.model and not option.ratio and len(models) > 1:
            notes.append(
                f"{option.name} is for {option.model}, yet serves {', '.join(models)} alike here. "
                "Give `evidence.demand` that `model`, and the demand cases its hours."
            )
        if option.term_months and figures.months[-1] > figures.scope.to:
            end = figures.holding(option).ends_on
            notes.append(f"{option.name} binds until {end}, and is costed to the end of its term.")
    return [*notes, *_move_notes(comparison)]


def _move_notes(comparison: Comparison) -> Iterator[str]:
    shape = comparison.shape
    moves = [option for option in comparison.figures.options if option.kind == "move"]
    for option in moves:
        if not (option.unavailable or shape.spares_for(option)):
            yield (
                f"{option.name} moves nothing. It needs owned `nodes` with their `devices`, no "
                "`owned_devices`, and across models a benchmarked `ratio` or `device_ratios`."
            )
    inventory = shape.grounding.inventory if shape.grounding else ()
    idle = [f"{figure(s.idle_devices, 1)} {s.model}" for s in inventory if s.idle_devices >= 1]
    if idle and not moves and shape.trace.total("rented_hours") and shape.owned_devices is None:
        yield (
            f"Owned devices sit idle on average ({', '.join(idle)}). To weigh using them for "
            "rented work, add an option of `kind: move`."
        )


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
