"""The reviews that accepted decisions are due for."""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.render.display import figure

_MOST_PERIODS_SHOWN = 12


@dataclass(frozen=True)
class ReviewDue:
    decision_id: str
    trigger_name: str
    period: str
    owner: str
    episode: str
    """The same for as long as it is the same firing, so that its owner is alerted once."""
    summary: str
    """One line: which decision, and what fired."""
    detail: str
    """The bound, and the periods and figures behind the firing."""


_FIRINGS = """
select decision_id, trigger_name, fired_since as first, max(period) as last,
    arg_max(review_evaluations.owner, period) as owner, rule, bool_or(is_due) as is_due,
    title, override_reason, review_count
from review_evaluations join decisions using (decision_id)
where verdict = 'fired'
group by all
order by decision_id, trigger_name, first
"""

# From the first period that counted towards the firing, to its last.
_WINDOW = """
with periods as (
    from review_evaluations
    where decision_id = $decision_id and trigger_name = $trigger_name and rule = $rule
),
opening as (select max(period) as period from periods where running_count = 1 and period <= $first)
select period, observed, verdict
from periods
where period <= $last and period >= (
    select min(period) from periods
    where running_count = 1 and period <= $first and period > coalesce((
        select max(period) from periods
        where (running_count != 1 or verdict = 'fired') and period < (from opening)
    ), '')
)
order by period
"""


def firings(db: Connection) -> list[dict[str, Any]]:
    """Each firing of each review trigger, reviewed or not, with its `first` and `last` period."""
    return fetch_dicts(db, _FIRINGS)


def periods_behind(db: Connection, firing: dict[str, Any]) -> list[dict[str, Any]]:
    keys = ("decision_id", "trigger_name", "rule", "first", "last")
    return fetch_dicts(db, _WINDOW, {key: firing[key] for key in keys})


def reviews_due(db: Connection) -> list[ReviewDue]:
    """The latest firing of each trigger that no review has closed."""
    return [_describe(db, group[-1]) for group in _open_firings(db)]


def standing_episodes(db: Connection) -> set[str]:
    """The episode of every firing that no review has closed and no correction has undone."""
    return {firing["episode"] for group in _open_firings(db) for firing in group}


def _open_firings(db: Connection) -> list[list[dict[str, Any]]]:
    """By trigger. They are numbered, not dated: a restatement can move when one began."""
    due = [firing for firing in firings(db) if firing["is_due"]]
    return [
        [
            firing | {"episode": f"{decision_id}/{name}/{firing['review_count']}.{number}"}
            for number, firing in enumerate(group, 1)
        ]
        for (decision_id, name), group in groupby(due, itemgetter("decision_id", "trigger_name"))
    ]


def _describe(db: Connection, firing: dict[str, Any]) -> ReviewDue:
    decision_id, name, first = firing["decision_id"], firing["trigger_name"], firing["first"]
    lines = [f"{decision_id}, {firing['title']}, is to be reviewed when: {firing['rule']}."]
    lines += [
        f"  {row['period']}: {figure(row['observed'], 4)} ({row['verdict']})"
        for row in periods_behind(db, firing)[-_MOST_PERIODS_SHOWN:]
        if row["observed"] is not None and not firing["rule"].startswith("the event ")
    ]
    if firing["override_reason"]:
        lines.append(f"It was accepted by override: {firing['override_reason']}")
    when = f"in {first}" if len(first) == len("YYYY-MM") else f"on {first}"
    return ReviewDue(
        decision_id=decision_id,
        trigger_name=name,
        period=first,
        owner=firing["owner"],
        episode=firing["episode"],
        summary=f"{decision_id} is due for review: {name} fired {when}",
        detail="\n".join(lines),
    )
