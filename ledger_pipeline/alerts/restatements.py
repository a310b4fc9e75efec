"""What a `month-restated` alert says."""

from collections.abc import Iterator

from ledger_pipeline.core.duck import Connection, fetch_value
from ledger_pipeline.journal.records import Joined, Raised
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting.closed_months import moves_since

KIND = "month-restated"
_MOST_CAUSES = 5


def restated_months(journal: Journal, db: Connection) -> Iterator[tuple[str, str, str, str]]:
    """The kind, topic, subject and body for each closed month that has moved untold."""
    # Alerts are raised together, so all moves before the last one have been told. Only a broken
    # run raises its alert alone, and another clone's alerts know nothing of this one's moves.
    alerts, joined = journal.records(Raised), {r.seq for r in journal.records(Joined)}
    told = max((r.seq for r in alerts if r.kind != "run-failed" and r.seq not in joined), default=0)
    theirs = {(r.subject, *r.body.splitlines()[:-2]) for r in alerts if r.seq > told}
    currency = fetch_value(db, "select currency from ledger_settings")
    for move in moves_since(journal, db, told):
        if (move.subject, *(body := move.lines(currency))) in theirs:
            continue
        body.append(f"Moved by {'; '.join(move.causes[-_MOST_CAUSES:])}.")
        body.append(f"Next: compute-ledger explain {move.month}")
        yield KIND, f"{move.month}@{move.seq}", move.subject, "\n".join(body)
