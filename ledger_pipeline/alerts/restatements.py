"""What a `month-restated` alert says."""

from collections.abc import Iterator
from decimal import Decimal

from ledger_pipeline.core.duck import Connection, fetch_value
from ledger_pipeline.journal.records import Raised
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting.closed_months import moves_since
from ledger_pipeline.render import display

KIND = "month-restated"
_MOST_CAUSES = 5


def restated_months(journal: Journal, db: Connection) -> Iterator[tuple[str, str, str, str]]:
    """The kind, topic, subject and body for each closed month that has moved untold."""
    # Alerts are raised together, so all moves before the last one have been told. Only a broken
    # run raises its alert alone.
    told = max((r.seq for r in journal.records(Raised) if r.kind != "run-failed"), default=0)
    currency = fetch_value(db, "select currency from ledger_settings")
    for move in moves_since(journal, db, told):
        body = [
            f"  {name.replace('_', ' ')}: from {_spelled(name, was, currency)} to "
            f"{_spelled(name, move.now[name], currency)}"
            for name, was in move.was.items()
            if was != move.now[name]
        ]
        body.append(f"Moved by {'; '.join(move.causes[-_MOST_CAUSES:])}.")
        body.append(f"Next: compute-ledger explain {move.month}")
        subject = f"{move.month} had closed, and its figures have moved"
        yield KIND, f"{move.month}@{move.seq}", subject, "\n".join(body)


def _spelled(name: str, value: Decimal, currency: str) -> str:
    if name in ("rented_spend", "credits"):
        return display.money(value, currency)
    return display.devices(value) if name == "devices_listed" else display.hours(value)
