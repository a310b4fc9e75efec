"""Why a month that looks high enough is not in the running count. dbt does the counting."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.render import display

_RECENT_MONTHS = 12

# The figures are those that `status` shows, held against the trigger that gave the verdict.
_MONTHS = f"""
with counts as (
    select month, bool_or(is_met) as is_met, bool_and(is_known) as is_known
    from trigger_counts
    where not is_backtest and trigger_seq = (select trigger_seq from trigger_status)
    group by all
)
select
    rollup.month, rollup.state, counts.is_met, counts.is_known, evaluations.verdict,
    rule.first_month, rule.committed_on, rule.clock, settle_days,
    coalesce(rented_spend >= rented_spend_threshold, false)
        or coalesce(owned_hours + rented_hours >= device_hours_threshold, false)
        or coalesce(rented_hours >= rented_hours_threshold, false)
        or coalesce(queued_hours >= queued_hours_threshold, false) as looks_met
from monthly_rollup as rollup
left join counts using (month)
left join trigger_evaluations as evaluations using (month)
cross join (from trigger_history semi join trigger_status using (trigger_seq)) as rule
cross join (select settle_days from ledger_settings)
qualify row_number() over (order by rollup.month desc) <= {_RECENT_MONTHS}
order by rollup.month
"""


def why_uncounted(db: Connection) -> list[str]:
    """A line per reason, with neighbouring months that share one taken together."""
    months = fetch_dicts(db, _MONTHS)
    reasons = [(month["month"], _reason(month, months[n + 1 :])) for n, month in enumerate(months)]
    return [
        f"{display.span([month for month, _ in alike])} reached a threshold but did not count: {why}."
        for why, alike in groupby(reasons, key=lambda pair: pair[1])
        if why
    ]


def _reason(month: Mapping[str, Any], later: list[dict[str, Any]]) -> str | None:
    if not month["looks_met"]:
        return None
    if month["month"] < month["first_month"]:
        return (
            f"the trigger was committed on {month['committed_on']}, and judges only the months "
            f"that begin from then on, starting with {month['first_month']}"
        )
    if month["state"] == "open":
        return f"a month is open until {display.counted(month['settle_days'], 'day')} after its end"
    if month["is_met"] is False and month["clock"]:
        return f"the trigger counts only {month['clock']} hours, and those fall short"
    breaking = next((one for one in later if one["is_met"] is False), None)
    streak = [month, *(one for one in later if breaking and one["month"] < breaking["month"])]
    if breaking and not breaking["is_known"] and all(one["verdict"] != "fired" for one in streak):
        return f"{breaking['month']}, which is not fully known, then reset the count"
    return None
