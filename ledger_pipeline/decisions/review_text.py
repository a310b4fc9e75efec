"""A review's fixed sequence, in words and as JSON."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ledger_pipeline.core import clock
from ledger_pipeline.decisions import comparison_text as words
from ledger_pipeline.decisions.causes import causes
from ledger_pipeline.decisions.comparison_limits import comparison_notes, price_caveat
from ledger_pipeline.decisions.dossier import readings_table
from ledger_pipeline.decisions.findings import Findings, Realised
from ledger_pipeline.decisions.operations_text import operations_parts
from ledger_pipeline.decisions.option_text import describe_option
from ledger_pipeline.render import display
from ledger_pipeline.render.display import Money, figure
from ledger_pipeline.render.document import Bullet, Heading, Part, Table

_MOST_PERIODS_SHOWN = 12


def review_parts(found: Findings, money: Money) -> list[Part]:
    through = f"The rollup ends at {found.through} (--through), and so does this review."
    return [
        *found.decision.override_notice,
        *([through] if found.through else []),
        Heading("1. The trigger and its window"),
        *_triggers(found),
        Heading("2. The original calculation, and today's"),
        *_calculations(found, money),
        Heading("3. What changed"),
        *_causes(found, money),
        Heading("4. The options, scored again"),
        *_scores(found, money),
        Heading("5. Promised and realised saving"),
        *_savings(found, money),
        *operations_parts(found.operations, "Recent operations"),
        Heading("Limits"),
        *map(Bullet, [*comparison_notes(found.current), price_caveat(found.record)]),
        Bullet(f"Journal head: {found.head}"),
    ]


def review_json(found: Findings) -> dict[str, Any]:
    keys = ("trigger_name", "rule", "owner", "first", "last", "periods")
    return {
        "id": found.decision.id,
        "override_reason": found.decision.override_reason,
        "firings": [{key: firing[key] for key in keys} for firing in found.firings],
        "is_reproduced": found.is_reproduced,
        "original": found.original.as_json(),
        "current": found.current.as_json(),
        "frozen_hours": found.original.shape.trace.monthly_hours,
        "restated_hours": found.restated.monthly_hours,
        "changes": [vars(cause) for cause in causes(found)],
        "savings": [vars(month) for month in found.realised],
        "head": found.head,
    }


def _triggers(found: Findings) -> Iterator[Part]:
    if not found.firings:
        yield "No trigger is waiting for a review."
    events = {one.name for one in found.decision.in_force.review_triggers if one.event}
    for firing in found.firings:
        figures = ", ".join(
            f"{row['period']}: {figure(row['observed'], 4)}"
            for row in firing["periods"][-_MOST_PERIODS_SHOWN:]
            if row["observed"] is not None and firing["trigger_name"] not in events
        )
        yield Bullet(
            f"{firing['trigger_name']} fired, first for {firing['first']}: {firing['rule']}."
            + f" {figures}." * bool(figures)
        )
    yield readings_table(found.readings)


def _calculations(found: Findings, money: Money) -> Iterator[Part]:
    then, now, day = found.original, found.current, found.decision.accepted_on
    if found.is_reproduced:
        yield f"The frozen evidence reproduces the figures accepted on {day} exactly."
    else:
        yield (
            f"This version does NOT reproduce the figures accepted on {day}. Those are in "
            f"evidence/{found.decision.acceptance.calculation}; below is what it computes."
        )
    rows = [
        ["Base demand (h)", *(figure(c.cases["base"], 1) for c in (then, now))],
        ["Safe size (h)", *(figure(c.safe_hours, 1) for c in (then, now))],
    ]
    costs = [{o.name: c.typical(o) for o in c.figures.available} for c in (then, now)]
    for name in costs[0] | costs[1]:
        lines = [side.get(name) for side in costs]
        rows.append([name, *(money(line.cost) if line else "n/a" for line in lines)])
        if name != then.figures.status_quo.name:
            rows.append(["  saving", *(money(line.saving) if line else "n/a" for line in lines)])
    yield Table(["A month, base case", "Original", "Today"], rows)
    yield f"Original: {words.basis_sentence(then)}"
    if months := list(found.recent.monthly_hours):
        yield (
            f"Today's demand cases follow {display.span(months)}, with the low and high cases in "
            "their old proportion, unless this review's front matter gives them."
        )
    yield from _restatement(found)


def _restatement(found: Findings) -> Iterator[Part]:
    frozen, today = found.original.shape.trace.monthly_hours, found.restated.monthly_hours
    if frozen != today:
        yield "The ledger has changed under the original evidence:"
        rows = [
            [month, display.hours(frozen.get(month)), display.hours(today.get(month))]
            for month in sorted(frozen | today)
        ]
        yield Table(["Device-hours", "Frozen", "Today"], rows)
    elif frozen:
        yield f"The hours of the original evidence ({display.span(list(frozen))}) still stand."


def _causes(found: Findings, money: Money) -> Iterator[Part]:
    states = {True: "changed", False: "unchanged", None: "no data"}
    listed = causes(found)
    rows = [[c.name, states[c.is_changed], _signed(c.effect, money)] for c in listed]
    cost = f"Monthly cost of {found.record.chosen}"
    yield Table(["Input", "State", cost], rows, [cost])
    yield from (Bullet(f"{cause.name.capitalize()}: {cause.account}") for cause in listed)
    yield (
        "Each effect is for that change alone. They overlap, and do not add up: measured demand "
        "already holds whatever a new benchmark rate saved."
    )


def _signed(amount: Decimal | None, money: Money) -> str:
    return display.UNKNOWN if amount is None else "+" * (amount > 0) + money(amount)


def _scores(found: Findings, money: Money) -> Iterator[Part]:
    now, today = found.current, clock.today()
    yield words.basis_sentence(now)
    yield words.cost_table(now, today, money)
    yield from words.grounding_sentences(now, money)
    yield Bullet(f"The cheapest in the base case is {now.cheapest.name}.")
    yield from map(Bullet, words.oversized(now))
    known = {option.name for option in found.original.figures.available}
    for option in now.figures.options:
        if option.unavailable or option.name not in known:
            yield Bullet(describe_option(now.figures, option, today))


def _savings(found: Findings, money: Money) -> Iterator[Part]:
    yield from savings_parts(found.realised, str(found.record.chosen), money)
    if found.realised and found.has_incomplete_month:
        # A trace's first note names the months that it leaves out.
        yield Bullet(found.lived.notes[0])


def savings_parts(realised: list[Realised], chosen: str, money: Money) -> Iterator[Part]:
    if not realised:
        yield "No month of the record's period has closed yet."
        return
    rows = [
        [
            month.month,
            figure(month.device_hours, 1),
            *map(money, (month.promised_saving, month.realised_saving)),
            display.UNKNOWN if month.saving_by_spend is None else money(month.saving_by_spend),
        ]
        for month in realised
    ]
    yield Table(["Month", "Device-hours", "Promised", "Realised", "Realised, by spend"], rows)
    is_bound = any(month.is_bound for month in realised)
    yield (
        f"Realised is what {chosen} saved over the status quo on the hours really "
        "used, at the record's prices"
        + ("; from monthly totals, it is an upper bound." if is_bound else ", hour by hour.")
        + " By spend puts the ledger's rented spend, before credits, in place of the rent that "
        "those prices give. If the two differ, the bills do not match the record."
    )
    if any(month.saving_by_spend is None for month in realised):
        yield Bullet("Where it is unknown, more ran on owned devices than the record allows for.")
