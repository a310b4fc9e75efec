"""The outbox as `alerts list` shows it."""

from collections.abc import Iterable

from ledger_pipeline.journal.outbox import Alert
from ledger_pipeline.render.document import Document, Table

_HEADINGS = ("Key", "Raised", "Subject", "Resolved", "Delivered", "Acknowledged")


def outbox_document(alerts: Iterable[Alert]) -> Document:
    rows = [
        [
            alert.key,
            str(alert.raised_at.date()),
            alert.subject,
            str(alert.resolved_at.date()) if alert.resolved_at else "",
            _delivery(alert),
            "yes" if alert.is_acknowledged else "no",
        ]
        for alert in alerts
    ]
    return Document([Table(_HEADINGS, rows, figures=()) if rows else "No alert has been raised."])


def _delivery(alert: Alert) -> str:
    if alert.waiting:
        return f"not to {', '.join(alert.waiting)}"
    return "yes" if alert.targets else "no target"
