"""Raising alerts into the journal, sending them, and marking them as delivered."""

import shlex
from dataclasses import dataclass, field

from ledger_pipeline.alerts.conditions import PIPELINE_TOPIC, Cause, alert_records, records_due
from ledger_pipeline.alerts.targets import Receipt, Target, all_targets
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.outbox import KINDS, Alert, describe, read_outbox
from ledger_pipeline.journal.records import Acknowledgement, Delivery, Raised, Recovery
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.render import display
from ledger_pipeline.warehouse.queries import open_warehouse

_MOST_IN_FULL = 6
_MOST_REFUSALS = 2


@dataclass
class Dispatch:
    raised: list[str] = field(default_factory=list)
    """The keys of the alerts that were raised."""
    delivered: int = 0
    problems: list[str] = field(default_factory=list)


def dispatch(ledger: Ledger) -> Dispatch:
    """Raise what is due, then deliver all that waits."""
    return deliver(ledger, raise_due(ledger))


def raise_due(ledger: Ledger) -> list[str]:
    """Gives the keys of the new alerts."""
    with ledger.writing() as journal, open_warehouse(ledger) as db:
        records = records_due(ledger, journal, db)
        journal.append(records)
    return [record.key for record in records if isinstance(record, Raised)]


def report_breakdown(ledger: Ledger, cause: str) -> Dispatch:
    """Alert that a run broke as a whole. This needs no warehouse, since that may be what broke."""
    body = f"{cause}\nNext: compute-ledger run"
    with ledger.writing() as journal:
        failed = Cause("run-failed", PIPELINE_TOPIC, "A run failed", body)
        records = alert_records(ledger, read_outbox(journal), [failed])
        journal.append(records)
    return deliver(ledger, [record.key for record in records])


def report_recovery(ledger: Ledger) -> bool:
    """A run has gone through to its end, so the next one that breaks is a new episode. Gives
    whether that is news."""
    with ledger.writing() as journal:
        alerts = read_outbox(journal).values()
        keys = [a.key for a in alerts if a.topic == PIPELINE_TOPIC and not a.is_over]
        journal.append([Recovery(keys=keys)] if keys else [])
    return bool(keys)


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
            courier = _Courier(ledger, journal, target, outcome)
            for batch in _batches(target, alerts):
                courier.deliver(batch)
    outcome.problems = list(dict.fromkeys(outcome.problems))
    return outcome


def _batches(target: Target, alerts: list[Alert]) -> list[list[Alert]]:
    """The alerts of each message. Those that some recipients already have go apart from the rest,
    and a change of verdict goes with the firing that it brought about."""
    firings = [alert for alert in alerts if alert.kind == "purchase-trigger"]
    batches: dict[tuple[str, frozenset[str]], list[Alert]] = {}
    for alert in sorted(alerts, key=lambda alert: KINDS.index(alert.kind)):
        is_firing = alert.kind == "verdict-changed" and any(
            firing.raised_at == alert.raised_at and firing.topic <= alert.topic
            for firing in firings
        )
        kind = "purchase-trigger" if is_firing else alert.kind
        batch = batches.setdefault((kind, alert.reached(target.id)), [])
        # The last one gives the message its title.
        batch.insert(0 if is_firing else len(batch), alert)
    return list(batches.values())


@dataclass
class _Courier:
    ledger: Ledger
    journal: Journal
    target: Target
    outcome: Dispatch

    def deliver(self, batch: list[Alert]) -> None:
        """If nobody takes the message, one alert in it may be the cause, so each is tried alone.
        Refusals in a row mean that the target is down."""
        receipt = self._send(batch)
        problems, refusals = [receipt.problem], 0
        if receipt.problem and not receipt.reached and len(batch) > 1:
            problems = []
            for alert in reversed(batch):
                problems.append(self._send([alert]).problem)
                refusals = refusals + 1 if problems[-1] else 0
                if refusals == _MOST_REFUSALS:
                    break
        self.outcome.problems += [
            f"alerts for {self.target.id} wait for a later run: {problem}"
            for problem in filter(None, problems)
        ]

    def _send(self, batch: list[Alert]) -> Receipt:
        name, keys = self.target.id, [alert.key for alert in batch]
        message = compose(self.ledger, self.journal, batch)
        receipt = self.target.send(*message, batch[0].reached(name))
        served = [f"{name}/{part}" for part in sorted(receipt.reached)]
        with self.ledger.writing() as latest:
            latest.append(
                [Delivery(target=one, keys=keys) for one in (served if receipt.problem else [name])]
            )
        self.outcome.delivered += not receipt.problem
        return receipt


def compose(ledger: Ledger, journal: Journal, alerts: list[Alert]) -> tuple[str, str]:
    """The title and text of one message."""
    *older, newest = alerts
    alike = sum(alert.kind == newest.kind for alert in older)
    more = f" (and {display.counted(alike, 'earlier alert')})" if alike else ""
    parts = [describe(alert) for alert in reversed(alerts[-_MOST_IN_FULL:])]
    if brief := alerts[:-_MOST_IN_FULL]:
        parts.append("Also: " + "; ".join(alert.subject for alert in reversed(brief)))
    which = "--all" if older else shlex.quote(newest.key)
    parts.append(f"Acknowledge: compute-ledger alerts ack {which}")
    return _framed(ledger, journal, f"{newest.subject}{more}", "\n\n".join(parts))


def _framed(ledger: Ledger, journal: Journal, subject: str, text: str) -> tuple[str, str]:
    fleet = ledger.settings.fleet + " (synthetic data)" * ledger.settings.synthetic
    return f"[{fleet}] {subject}", f"{text}\nJournal head: {journal.head}"


def send_test(ledger: Ledger) -> dict[str, str | None]:
    """Send a test message to every target, and give each one's problem, if it had one."""
    message = _framed(
        ledger, ledger.journal(), "Test alert", "This target gets Compute Ledger's alerts."
    )
    targets = all_targets(ledger.settings)
    return {target_id: target.send(*message).problem for target_id, target in targets.items()}


def acknowledge(ledger: Ledger, keys: list[str] | None) -> list[str]:
    """Acknowledge these alerts, or all, and give the keys of those that were not yet."""
    with ledger.writing() as journal:
        outbox = read_outbox(journal)
        if unknown := [key for key in keys or [] if key not in outbox]:
            raise LedgerError(f"there is no alert {unknown[0]!r}; `alerts list` shows their keys")
        new = [key for key in dict.fromkeys(keys or outbox) if not outbox[key].is_acknowledged]
        journal.append([Acknowledgement(keys=new)] if new else [])
    return new
