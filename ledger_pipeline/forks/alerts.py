"""Carrying over the other side's outbox, so that nobody is told anything twice."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta

from ledger_pipeline.core import clock
from ledger_pipeline.core.months import month_of
from ledger_pipeline.journal.outbox import read_outbox
from ledger_pipeline.journal.records import MonthVerdict, OfAlerts, OfOutbox, Raised, Recovery
from ledger_pipeline.journal.store import Journal


@dataclass
class AlertCarrier:
    ours: Journal
    shared: int
    names: dict[str, str]
    settle_days: int

    def __post_init__(self) -> None:
        own = [record for record in self.ours.records(OfOutbox) if record.seq > self.shared]
        self.judged = {record.month for record in own if isinstance(record, MonthVerdict)}
        # These keys hold a commit's number, so the same alert has another key on each side.
        self.twins = {r.subject: r.key for r in own if isinstance(r, Raised) and "@" in r.topic}
        self.known, self.carried = set(read_outbox(self.ours)), set[str]()

    def carry(self, record: OfOutbox, is_ahead: bool) -> OfOutbox | None:
        match record:
            case MonthVerdict():
                is_early = is_ahead and self._is_unsettled(record.month)
                return None if is_early or record.month in self.judged else record
            case Raised():
                is_early = is_ahead and self._is_unsettled(record.topic)
                return None if is_early else self._raised(record)
            case OfAlerts():
                # Whether one of our own alerts is over is for the joined figures to say.
                allowed = self.carried if isinstance(record, Recovery) else self.known
                keys = [key for old in record.keys if (key := self.names.get(old, old)) in allowed]
                return replace(record, keys=keys) if keys else None
        return None

    def _is_unsettled(self, topic: str) -> bool:
        """An alert that a wrong clock raised early would silence the real one."""
        first_open = month_of(clock.today() - timedelta(days=self.settle_days))
        return bool(re.match(r"\d{4}-\d\d", topic)) and topic >= first_open

    def _raised(self, alert: Raised) -> Raised | None:
        topic = self._our_topic(alert)
        key = self.twins.get(alert.subject) or alert.key.replace(alert.topic, topic, 1)
        self.names[alert.key] = key
        if key in self.known:
            return None
        self.known.add(key)
        self.carried.add(key)
        return replace(alert, key=key, topic=topic)

    def _our_topic(self, alert: Raised) -> str:
        if serving := re.fullmatch(r"serving-(\d+)-(\d+)", alert.topic):
            return "-".join(["serving", *(self.names.get(seq, seq) for seq in serving.groups())])
        if alert.kind == "decision-review":
            return re.sub(
                r"^[\w.-]+", lambda found: self.names.get(found[0], found[0]), alert.topic
            )
        return alert.topic
