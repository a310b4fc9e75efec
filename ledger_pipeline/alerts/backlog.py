"""Whether alerts need raising or another try, for a sensor that asks every few seconds."""

from dataclasses import dataclass

from ledger_pipeline.alerts.conditions import records_due
from ledger_pipeline.alerts.delivery import undelivered
from ledger_pipeline.core import clock
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import commit_files
from ledger_pipeline.warehouse.publication import is_current
from ledger_pipeline.warehouse.queries import open_warehouse

RETRY_AFTER_SECONDS = 300


@dataclass
class Watch:
    """What the last look saw. It only saves work: what is due is always judged from state."""

    materialized_at: float | None = None
    commits: int = 0
    is_current: bool = False
    is_waiting: bool = False
    launched_at: float = 0

    def look(self, ledger: Ledger, materialized_at: float | None) -> bool:
        """Whether to launch the alerts now."""
        now, is_materialized = clock.now().timestamp(), materialized_at != self.materialized_at
        may_retry = now - self.launched_at >= RETRY_AFTER_SECONDS
        seen = len(commit_files(ledger.journal_folder)), is_current(ledger)
        has_moved = is_materialized or seen != (self.commits, self.is_current)
        if not (has_moved or (self.is_waiting and may_retry)):
            return False
        self.materialized_at, (self.commits, self.is_current) = materialized_at, seen
        journal = ledger.journal()
        if self.is_current:
            with open_warehouse(ledger) as db:
                is_due = bool(records_due(ledger, journal, db))
        else:
            # Rebuilding could outlast a tick, so the launched run does that and looks for itself.
            is_due = is_materialized
        waiting = [alert for alerts in undelivered(ledger, journal).values() for alert in alerts]
        self.is_waiting = is_due or bool(waiting)
        # A run raises its own alerts before its reports, and leaves only the sending.
        is_untried = any(alert.raised_at.timestamp() > self.launched_at for alert in waiting)
        if is_launching := is_due or is_untried or (self.is_waiting and may_retry):
            self.launched_at = now
        return is_launching
