"""The reviews that accepted decisions are due for."""

from dataclasses import dataclass

from ledger_pipeline.duck import Connection


@dataclass(frozen=True)
class ReviewDue:
    decision_id: str
    trigger_name: str
    period: str
    owner: str
    episode: str
    """The same for as long as it is the same firing, so that its owner is alerted once."""
    summary: str
    """One line: which decision, and what fired."""
    detail: str
    """The bound, and the periods and figures behind the firing."""


def reviews_due(db: Connection) -> list[ReviewDue]:
    return []
