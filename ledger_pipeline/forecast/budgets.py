"""Each month's rented spend against its budgets, and where the present month's is heading."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.core.months import Window, month_of
from ledger_pipeline.render import display
from ledger_pipeline.settings.model import Budget
from ledger_pipeline.settings.terms import ZERO

Row = dict[str, Any]

DAYS_FOR_A_PACE = 3
_SPEND = """
    select
        strftime(usage_date, '%Y-%m') as month, project, sum(spend) as spend,
        coalesce(sum(spend) filter (where usage_date > $1), 0) as dated_ahead,
        bool_or(usage_date = $1 and spend != 0) as has_today
    from ledger_rows group by all
"""


@dataclass(frozen=True)
class Standing:
    """One budget in one month."""

    budget: Budget
    rollup: Row
    currency: str
    spend: Decimal | None
    """None while the month has no row."""
    at_this_pace: Decimal | None
    """By the end of the present month."""
    is_project_known: bool
    """Whether any row of any month has it."""

    @property
    def month(self) -> str:
        return str(self.rollup["month"])

    @property
    def verdict(self) -> str:
        if self._passes(self.spend):
            return "over"
        if self._passes(self.at_this_pace):
            return "heading-over"
        if self.spend is None or self.rollup["state"] == "incomplete" or not self.is_project_known:
            return "unknown"
        return "within" if self.rollup["state"] == "closed" else "within-so-far"

    def _passes(self, amount: Decimal | None) -> bool:
        return amount is not None and display.rounded(amount, 2) > self.budget.per_month

    @property
    def spelled_spend(self) -> str:
        return display.in_month(self.rollup, display.money(self.spend, self.currency))

    def as_json(self) -> Row:
        keys = ("month", "spend", "at_this_pace", "verdict", "is_project_known")
        budget = {"project": self.budget.project, "per_month": self.budget.per_month}
        return budget | {key: getattr(self, key) for key in keys}


def read_standings(db: Connection, budgets: Sequence[Budget]) -> list[Standing]:
    """For every month of the rollup, the earliest first."""
    if not budgets:
        return []
    [(today, currency)] = db.execute(
        "select as_of, currency from journal_head, ledger_settings"
    ).fetchall()
    spent: dict[tuple[str, str | None], list[Row]] = defaultdict(list)
    for row in fetch_dicts(db, _SPEND, [today]):
        spent[row["month"], None].append(row)
        spent[row["month"], row["project"].lower()].append(row)
    projects, found = {None, *(project for _, project in spent)}, []
    for rollup in fetch_dicts(db, "from monthly_rollup order by month"):
        for budget in (one for one in budgets if rollup["month"] in one.window):
            project = budget.project.lower() if budget.project else None
            rows = spent.get((rollup["month"], project), [])
            spend = None if display.is_unknown(rollup) else sum((r["spend"] for r in rows), ZERO)
            pace = _pace(rows, today) if rollup["month"] == month_of(today) else None
            found.append(Standing(budget, rollup, currency, spend, pace, project in projects))
    return found


def _pace(rows: list[Row], today: date) -> Decimal | None:
    """The mean day so far, for the whole month; or what is booked already, if that is more."""
    days = today.day - (not any(row["has_today"] for row in rows))
    if days < DAYS_FOR_A_PACE or not rows:
        return None
    spend, ahead = (sum((row[key] for row in rows), ZERO) for key in ("spend", "dated_ahead"))
    month = month_of(today)
    return display.rounded(max((spend - ahead) * Window(month, month).days / days, spend), 2)
