"""Accepted decisions, each with the present state of its review triggers."""

from ledger_pipeline.decisions.trigger_states import read_trigger_states
from ledger_pipeline.reports.contents import Report, Row


def read_decisions(report: Report) -> list[Row]:
    """Newest first. They are not cut to the report's months: an old one may still be in force."""
    states = read_trigger_states(report.db, report.currency)
    return [
        decision | {"triggers": states.get(decision["decision_id"], [])}
        for decision in report.rows("from decisions order by decided_on desc, decision_id desc")
    ]
