"""A person's word on a source's month."""

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import this_month
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Attestation
from ledger_pipeline.posting.state import new_renames, require_owed
from ledger_pipeline.settings.checks import LOG_SOURCE


def attest(ledger: Ledger, source: str, month: str, reason: str) -> bool:
    """Record that a source's month is whole. False if the same was already recorded."""
    if source == LOG_SOURCE:
        raise LedgerError(
            "logged rows need no attesting; record an idle month with `log --purpose NOT-RUN`"
        )
    require_owed(ledger, source, month)
    if month >= this_month():
        raise LedgerError(f"{month} has not ended, so more may still come")
    record = Attestation(source=source, month=month, reason=reason)
    with ledger.writing() as journal:
        if record in journal.records(Attestation):
            return False
        journal.append([*new_renames(ledger, journal), record], reason)
    return True
