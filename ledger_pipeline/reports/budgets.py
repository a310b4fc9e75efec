"""Budgets as `status` shows them."""

from collections.abc import Iterator

from ledger_pipeline.forecast.budgets import Standing
from ledger_pipeline.render import display
from ledger_pipeline.render.document import Part, Table

_RECENT_MONTHS = 2
_FIGURES = ("Budget", "Rented spend", "At this pace")


def budget_parts(standings: list[Standing], every_month: bool) -> Iterator[Part]:
    recent = sorted({one.month for one in standings})[-_RECENT_MONTHS:]
    if not (shown := [one for one in standings if every_month or one.month in recent]):
        return
    strays = dict.fromkeys(_name(one) for one in shown if not one.is_project_known)
    yield Table(
        ("Month", "Project", *_FIGURES, "Standing"),
        [
            [
                one.month,
                _name(one),
                display.money(one.budget.per_month, one.currency),
                one.spelled_spend,
                "" if one.at_this_pace is None else display.money(one.at_this_pace, one.currency),
                one.verdict.replace("-", " "),
            ]
            for one in shown
        ],
        _FIGURES,
        "Budgets",
        f"No row has the project {' or '.join(strays)}; check its spelling." if strays else "",
    )


def _name(standing: Standing) -> str:
    return display.one_line(standing.budget.project or "(the fleet)")
