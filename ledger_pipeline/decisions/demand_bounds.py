"""The review triggers whose bounds follow from the demand cases."""

from decimal import Decimal

from ledger_pipeline.core.months import add_months
from ledger_pipeline.decisions.record import CASES, DemandCases, Record
from ledger_pipeline.render.display import figure, rounded

_NEAR_MONTHS, _NEAR_SHARE = 6, Decimal("0.2")
_HOURS = ("device_hours", "owned_hours", "rented_hours", "rented_spend")


def bounds_of(cases: DemandCases) -> dict[str, Decimal]:
    """10% outside the cases' first six months, and outside the base case throughout. A forecast's
    range widens until no month could leave it, so by month it counts only near the base case."""
    steps = sorted({month for _, case in cases if isinstance(case, dict) for month in case})
    levels = cases.levels("base")
    for month in [month for month in steps if month < add_months(steps[0], _NEAR_MONTHS)] or [""]:
        low, base, high = (cases.at(case, month) for case in CASES)
        if steps:
            low, high = max(low, base * (1 - _NEAR_SHARE)), min(high, base * (1 + _NEAR_SHARE))
        levels += [low, high]
    return {
        "below": rounded(min(levels) * Decimal("0.9"), 1),
        "above": rounded(max(levels) * Decimal("1.1"), 1),
    }


def with_bounds_moved(before: Record, after: Record) -> tuple[Record, list[str]]:
    """Bounds that were derived from the old cases follow the new. Also says what moved, and which
    bounds on demand did not. One that the reviewer restated is left as given."""
    if before.demand_cases == after.demand_cases:
        return after, []
    old, new = bounds_of(before.demand_cases), bounds_of(after.demand_cases)
    triggers, said = [], []
    for trigger in after.review_triggers:
        moved = {}
        for side in old if trigger in before.review_triggers and trigger.metric in _HOURS else ():
            if (bound := getattr(trigger, side)) is None:
                continue
            if trigger.metric == "device_hours" and bound == old[side]:
                moved[side] = new[side]
                change = f"from {side} {figure(bound, 1)} to {figure(new[side], 1)}"
                said.append(f"The trigger {trigger.name} moved with the cases, {change}.")
            else:
                said.append(
                    f"The trigger {trigger.name} did not move: it stays {side} {figure(bound, 1)}, "
                    "which was not derived from the cases."
                )
        triggers.append(trigger.model_copy(update=moved))
    return after.model_copy(update={"review_triggers": triggers}), said
