"""The present state of each accepted record's review triggers, in plain words."""

import json
from typing import Any

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.decisions.rule_words import reading_in_words, rule_in_words

# A firing that awaits its review is shown even if later periods were clear.
_STATES = """
    from review_evaluations where is_due or not is_removed
    qualify row_number() over (
        partition by decision_id, trigger_name order by is_due desc, period desc, rule
    ) = 1
    order by decision_id, is_due desc, trigger_name
"""


def read_trigger_states(db: Connection, currency: str) -> dict[str, list[dict[str, Any]]]:
    """By decision: rows of `review_evaluations`, with their `state`, `in_words` and `reading`."""
    found: dict[str, list[dict[str, Any]]] = {}
    for row in fetch_dicts(db, _STATES):
        trigger = json.loads(row.pop("definition") or "{}")
        row["state"] = "fired, review due" if row["is_due"] else row["verdict"].replace("-", " ")
        if "event" in trigger and row["verdict"] == "no-data":
            row["state"] = "not reported"
        row["in_words"] = rule_in_words(trigger, currency) if trigger else row["rule"]
        row["reading"] = reading_in_words(trigger, row["observed"], currency)
        found.setdefault(row["decision_id"], []).append(row)
    return found
