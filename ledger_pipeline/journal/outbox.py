"""The state of every alert, folded from the journal's records."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from ledger_pipeline.journal.records import (
    Acknowledgement,
    Delivery,
    OfAlerts,
    OfOutbox,
    Raised,
    Recovery,
    Signature,
)
from ledger_pipeline.journal.store import Journal

if TYPE_CHECKING:
    from ledger_pipeline.core.duck import Connection

KINDS = (
    "purchase-trigger",
    "verdict-changed",
    "month-restated",
    "decision-review",
    "month-incomplete",
    "run-failed",
    "commitment-expiring",
    "over-budget",
)


def figures_head(journal: Journal) -> str:
    """The last commit that can bear on a figure. Those after it only concern alerts and sign-offs."""
    for commit in reversed(journal.commits):
        if commit.has_rows or not all(isinstance(r, OfOutbox | Signature) for r in commit.records):
            return commit.checkpoint
    return ""


@dataclass
class Alert:
    key: str
    kind: str
    topic: str
    """What it is about. There is one alert per episode of a topic."""
    subject: str
    body: str
    owner: str | None
    targets: list[str]
    """Ids of the targets that were configured when it was raised; later ones get no history."""
    raised_at: datetime
    delivered: set[str] = field(default_factory=set)
    is_acknowledged: bool = False
    resolved_at: datetime | None = None

    @property
    def is_over(self) -> bool:
        """Its cause has gone, so that a recurrence is a new episode."""
        return self.resolved_at is not None

    @property
    def waiting(self) -> list[str]:
        return [target for target in self.targets if target not in self.delivered]

    def reached(self, target: str) -> frozenset[str]:
        """The addresses and recipients of a target that have it, while others do not."""
        parts = (name.partition("/") for name in self.delivered)
        return frozenset(part for whole, _, part in parts if whole == target and part)

    @property
    def is_delivered(self) -> bool:
        """With no target to send it to, nobody has been told."""
        return bool(self.targets) and not self.waiting

    def as_row(self) -> dict[str, object]:
        return {
            "alert_key": self.key,
            "kind": self.kind,
            "subject": self.subject,
            "raised_at": self.raised_at.replace(tzinfo=None),
            "is_delivered": self.is_delivered,
            "is_acknowledged": self.is_acknowledged,
            "resolved_at": self.resolved_at and self.resolved_at.replace(tzinfo=None),
            "owner": self.owner,
            "body": self.body,
        }


def describe(alert: Alert) -> str:
    owner = f"\nOwner: {alert.owner}" if alert.owner else ""
    return f"{alert.subject} [{alert.kind}]{owner}\n{alert.body}"


def read_outbox(journal: Journal) -> dict[str, Alert]:
    """Every alert by its key, oldest first."""
    alerts: dict[str, Alert] = {}
    for record in journal.records(OfOutbox):
        if isinstance(record, Raised):
            alerts[record.key] = Alert(**record.as_json(), raised_at=record.recorded_at)
        for key in record.keys if isinstance(record, OfAlerts) else ():
            if isinstance(record, Delivery):
                alerts[key].delivered.add(record.target)
            alerts[key].is_acknowledged |= isinstance(record, Acknowledgement)
            if isinstance(record, Recovery) and not alerts[key].is_over:
                alerts[key].resolved_at = record.recorded_at
    return alerts


def load_alerts_table(db: "Connection", journal: Journal) -> None:
    from ledger_pipeline.core.duck import insert_rows

    db.execute("""create or replace table alerts (alert_key varchar, kind varchar, subject varchar,
        raised_at timestamp, is_delivered boolean, is_acknowledged boolean, owner varchar,
        body varchar, resolved_at timestamp)""")
    insert_rows(db, "alerts", [alert.as_row() for alert in read_outbox(journal).values()])
