"""The reviews that accepted decisions are due for."""

from dataclasses import dataclass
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
select decision_id, trigger_name, first_period as first, last_period as last, review_firings.owner,
    rule, is_due, title, override_reason, review_count, is_event, episode
from review_firings join decisions using (decision_id)
order by decision_id, trigger_name, first, rule
"""

_WINDOW = """
select period, observed, verdict
from review_evaluations join review_firings using (decision_id, trigger_name, rule)
where decision_id = $decision_id and trigger_name = $trigger_name and rule = $rule
    and first_period = $first and period between counted_since and last_period
order by period
"""


def firings(db: Connection) -> list[dict[str, Any]]:
    """Each firing of each review trigger, reviewed or not, with its `first` and `last` period."""
    return fetch_dicts(db, f"select * exclude (is_event, episode) from ({_FIRINGS})")


def periods_behind(db: Connection, firing: dict[str, Any]) -> list[dict[str, Any]]:
    """From the first period that counted towards the firing, to its last."""
    keys = ("decision_id", "trigger_name", "rule", "first")
    return fetch_dicts(db, _WINDOW, {key: firing[key] for key in keys})


def reviews_due(db: Connection) -> list[ReviewDue]:
    """The latest firing of each trigger that no review has closed."""
    due = (firing for firing in fetch_dicts(db, _FIRINGS) if firing["is_due"])
    latest = {(firing["decision_id"], firing["trigger_name"]): firing for firing in due}
    return [_describe(db, firing) for firing in latest.values()]


def standing_episodes(db: Connection) -> set[str]:
    """The episode of every firing that no review has closed and no correction has undone."""
    return {firing["episode"] for firing in fetch_dicts(db, "from review_firings where is_due")}


def _describe(db: Connection, firing: dict[str, Any]) -> ReviewDue:
    decision_id, name, first = firing["decision_id"], firing["trigger_name"], firing["first"]
    lines = [f"{decision_id}, {firing['title']}, is to be reviewed when: {firing['rule']}."]
    lines += [
        f"  {row['period']}: {figure(row['observed'], 4)} ({row['verdict']})"
        for row in periods_behind(db, firing)[-_MOST_PERIODS_SHOWN:]
        if row["observed"] is not None and not firing["is_event"]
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
