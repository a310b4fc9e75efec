"""Raising alerts into the journal, sending them, and marking them as delivered."""

from dataclasses import dataclass, field

from ledger_pipeline.alerts.conditions import PIPELINE_TOPIC, Cause, alert_records, records_due
from ledger_pipeline.alerts.targets import Target, all_targets
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.outbox import KINDS, Alert, describe, read_outbox
from ledger_pipeline.journal.records import Acknowledgement, Delivery, Raised, Recovery
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.render import display
from ledger_pipeline.warehouse.queries import open_warehouse

_MOST_IN_FULL = 6


@dataclass
class Dispatch:
    raised: list[str] = field(default_factory=list)
    """The keys of the alerts that were raised."""
    delivered: int = 0
    problems: list[str] = field(default_factory=list)


def dispatch(ledger: Ledger) -> Dispatch:
    """Raise what is due, then deliver all that waits."""
    with ledger.writing() as journal, open_warehouse(ledger) as db:
        records = records_due(ledger, journal, db)
        journal.append(records)
    return deliver(ledger, [record.key for record in records if isinstance(record, Raised)])


def report_breakdown(ledger: Ledger, cause: str) -> Dispatch:
    """Alert that a run broke as a whole. This needs no warehouse, since that may be what broke."""
    body = f"{cause}\nNext: compute-ledger run"
    with ledger.writing() as journal:
        failed = Cause("run-failed", PIPELINE_TOPIC, "A run failed", body)
        records = alert_records(ledger, read_outbox(journal), [failed])
        journal.append(records)
    return deliver(ledger, [record.key for record in records])


def report_recovery(ledger: Ledger) -> None:
    """A run has gone through to its end, so the next one that breaks is a new episode."""
    with ledger.writing() as journal:
        alerts = read_outbox(journal).values()
        keys = [a.key for a in alerts if a.topic == PIPELINE_TOPIC and not a.is_over]
        journal.append([Recovery(keys=keys)] if keys else [])


def undelivered(ledger: Ledger, journal: Journal) -> dict[Target, list[Alert]]:
    """What each target that is still configured has yet to get."""
    alerts = read_outbox(journal).values()
    waiting = {
        target: [alert for alert in alerts if target_id in alert.waiting]
        for target_id, target in all_targets(ledger.settings).items()
    }
    return {target: alerts for target, alerts in waiting.items() if alerts}


def deliver(ledger: Ledger, raised: list[str]) -> Dispatch:
    """One message per kind and target. A crash between sending and marking repeats a message,
    which is better than losing it. The journal's lock is not held while a target is slow."""
    outcome = Dispatch(raised)
    with ledger.lock("delivery"):
        journal = ledger.journal()
        for target, alerts in undelivered(ledger, journal).items():
            for kind in KINDS:
                if not (batch := [alert for alert in alerts if alert.kind == kind]):
                    continue
                try:
                    target.send(*compose(ledger, journal, batch))
                except LedgerError as error:
                    outcome.problems.append(
                        f"alerts for {target.id} wait for a later run: {error.cause}"
                    )
                    break
                keys = [alert.key for alert in batch]
                with ledger.writing() as latest:
                    latest.append([Delivery(target=target.id, keys=keys)])
                outcome.delivered += 1
    return outcome


def compose(ledger: Ledger, journal: Journal, alerts: list[Alert]) -> tuple[str, str]:
    """The title and text of one message about alerts of one kind."""
    *older, newest = alerts
    more = f" (and {display.counted(len(older), 'earlier alert')})" if older else ""
    parts = [describe(alert) for alert in reversed(alerts[-_MOST_IN_FULL:])]
    if brief := alerts[:-_MOST_IN_FULL]:
        parts.append("Also: " + "; ".join(alert.subject for alert in reversed(brief)))
    parts.append(f"Acknowledge: compute-ledger alerts ack {newest.key if not older else '--all'}")
    return _framed(ledger, journal, f"{newest.subject}{more}", "\n\n".join(parts))


def _framed(ledger: Ledger, journal: Journal, subject: str, text: str) -> tuple[str, str]:
    fleet = ledger.settings.fleet + " (synthetic data)" * ledger.settings.synthetic
    return f"[{fleet}] {subject}", f"{text}\nJournal head: {journal.head}"


def send_test(ledger: Ledger) -> dict[str, str | None]:
    """Send a test message to every target, and give each one's problem, if it had one."""
    message = _framed(
        ledger, ledger.journal(), "Test alert", "This target gets Compute Ledger's alerts."
    )
    problems: dict[str, str | None] = {}
    for target_id, target in all_targets(ledger.settings).items():
        try:
            target.send(*message)
            problems[target_id] = None
        except LedgerError as error:
            problems[target_id] = error.cause
    return problems


def acknowledge(ledger: Ledger, keys: list[str] | None) -> list[str]:
    """Acknowledge these alerts, or all, and give the keys of those that were not yet."""
    with ledger.writing() as journal:
        outbox = read_outbox(journal)
        if unknown := [key for key in keys or [] if key not in outbox]:
            raise LedgerError(f"there is no alert {unknown[0]!r}; `alerts list` shows their keys")
        new = [key for key in dict.fromkeys(keys or outbox) if not outbox[key].is_acknowledged]
        journal.append([Acknowledgement(keys=new)] if new else [])
    return new
