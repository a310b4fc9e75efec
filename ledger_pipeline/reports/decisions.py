"""Accepted decisions, each with the present state of its review triggers."""

from ledger_pipeline.reports.contents import Report, Row

# A firing that awaits its review is shown even if later periods were clear.
TRIGGER_STATES = """
    from review_evaluations
    qualify row_number() over (
        partition by decision_id, trigger_name order by is_due desc, period desc, rule
    ) = 1
    order by decision_id, is_due desc, trigger_name
"""


def read_decisions(report: Report) -> list[Row]:
    """Newest first. They are not cut to the report's months: an old one may still be in force."""
    states = report.rows(TRIGGER_STATES)
    return [
        decision | {"triggers": [s for s in states if s["decision_id"] == decision["decision_id"]]}
        for decision in report.rows("from decisions order by decided_on desc, decision_id desc")
    ]


def state_in_words(trigger: Row) -> str:
    return "fired, review due" if trigger["is_due"] else str(trigger["verdict"])
