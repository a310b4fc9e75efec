"""A change between two months in words, in cents that add up both ways."""

from collections.abc import Iterator
from decimal import Decimal

from ledger_pipeline.core.months import Window
from ledger_pipeline.core.shares import apportioned
from ledger_pipeline.render import display
from ledger_pipeline.render.document import Lines, Part, Table
from ledger_pipeline.reports.change import PARTS, Row
from ledger_pipeline.settings.terms import ZERO

_CENT = Decimal("0.01")
_FIGURES = ("Change", "From hours", "From price", "From mix")


def describe_change(found: Row, most: int | None) -> Iterator[Part]:
    now, then, currency = found["rollup"], found["against_rollup"], found["currency"]
    difference = display.rounded(now["rented_spend"], 2) - display.rounded(then["rented_spend"], 2)
    before, after = (display.month_figures(month, currency) for month in (then, now))
    known = "" if found["is_closed"] else " in what is known so far"
    yield Lines(
        [
            f"Rented spend went from {before[2]} in {then['month']} to {after[2]} in "
            f"{now['month']}: {_signed(difference, currency)}{known}.",
            f"Rented hours went from {before[1]} to {after[1]}, and owned hours from {before[0]} "
            f"to {after[0]}.",
            *_caveats(found),
        ]
    )
    if lines := [line for line in found["lines"] if any(line[part] for part in PARTS)]:
        yield _table(lines, difference, currency, most)
        yield Lines(
            [
                "Hours: more or fewer, at the earlier mean price.",
                "Price: what the same kind of device cost an hour, after discounts and credits.",
                "Mix: a shift between device models or node classes.",
            ]
        )


def _caveats(found: Row) -> Iterator[str]:
    months = [found["against_rollup"], found["rollup"]]
    for month in months:
        if month["state"] != "closed":
            yield f"{month['month']} is {month['state']} ({display.one_line(month['notes'])})."
    if not found["is_closed"]:
        yield "Use that is not recorded yet shows as a change in hours."
    before, after = (Window(month["month"], month["month"]).days for month in months)
    if before != after:
        yield f"{found['against']} has {before} days and {found['month']} has {after}."
    if amount := display.rounded(found["without_hours"], 2):
        yield (
            f"Price includes {_signed(amount, found['currency'])} from rows without hours, such as "
            "unused reservations, credits and rows whose hours are unknown."
        )


def _table(lines: list[Row], difference: Decimal, currency: str, most: int | None) -> Table:
    cents = iter(apportioned([line[part] for line in lines for part in PARTS], difference, _CENT))
    amounts = [[next(cents) for _ in PARTS] for _ in lines]

    def row(project: str, source: str, summed: list[list[Decimal]]) -> list[str]:
        parts = [sum(column, ZERO) for column in zip(*summed, strict=True)]
        figures = (_signed(amount, currency) for amount in (sum(parts, ZERO), *parts))
        return [display.one_line(project), source, *figures]

    rows = [
        row(line["project"], line["source"] + " (not covered)" * (not line["is_covered"]), [own])
        for line, own in zip(lines[:most], amounts, strict=False)
    ]
    rest = amounts[len(rows) :]
    rows += [row(display.counted(len(rest), "other"), "", rest)] if rest else []
    footnote = "--all or --json gives every one." if rest else ""
    headings = ("Project", "Source", *_FIGURES)
    return Table(headings, [*rows, row("Total", "", amounts)], _FIGURES, footnote=footnote)


def _signed(amount: Decimal, currency: str) -> str:
    return "+" * (amount > 0) + display.Money(currency)(amount)
