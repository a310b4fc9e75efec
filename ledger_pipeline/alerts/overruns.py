"""Budgets that a month has passed, or will at its pace."""

from collections.abc import Iterator, Sequence

from ledger_pipeline.core.duck import Connection
from ledger_pipeline.forecast.budgets import read_standings
from ledger_pipeline.render import display
from ledger_pipeline.settings.model import Budget

_TOLD = {"over": "is over", "heading-over": "is on pace to pass"}


def overruns(db: Connection, budgets: Sequence[Budget]) -> Iterator[tuple[str, str, str]]:
    """The topic, subject and body of an alert for each. A topic never ends, so is told once."""
    for one in read_standings(db, budgets):
        if one.verdict not in _TOLD:
            continue
        project = display.one_line(one.budget.project or "")
        whose = f"The project {project}" if project else "The fleet"
        budget, pace = (
            display.money(amount, one.currency)
            for amount in (one.budget.per_month, one.at_this_pace)
        )
        body = (
            f"Its rented spend in {one.month} ({one.rollup['state']}) is {one.spelled_spend}, "
            f"against a budget of {budget}."
            + f" At this pace the month comes to {pace}." * (one.at_this_pace is not None)
            + f"\nNext: compute-ledger explain {one.month}"
        )
        topic = "/".join(filter(None, [one.month, one.verdict, project.lower()]))
        yield topic, f"{whose} {_TOLD[one.verdict]} its budget for {one.month}", body
