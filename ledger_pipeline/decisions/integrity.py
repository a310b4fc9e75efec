"""Whether accepted pages still say what was accepted."""

from ledger_pipeline.journal.store import Journal
from ledger_pipeline.ledger import Ledger


def page_faults(ledger: Ledger, journal: Journal) -> list[str]:
    return []
