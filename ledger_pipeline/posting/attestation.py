"""A person's word on a source's month."""

from decimal import Decimal

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import this_month
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Attestation
from ledger_pipeline.posting.state import new_renames, require_owed
from ledger_pipeline.settings.checks import LOG_SOURCE


def attest(
    ledger: Ledger, source: str, month: str, reason: str, invoice_total: Decimal | None = None
) -> bool:
    """Record that a source's month is whole, or is so while its bill comes to a total. The last
    word on a month stands. False if it already was this."""
    if source == LOG_SOURCE:
        raise LedgerError(
            "logged rows need no attesting; record an idle month with `log --purpose NOT-RUN`"
        )
    require_owed(ledger, source, month)
    if month >= this_month():
        raise LedgerError(f"{month} has not ended, so more may still come")
    if invoice_total is not None and ledger.settings.sources[source].family != "bill":
        raise LedgerError(f"{source} is not a cloud bill; leave out --invoice-total")
    record = Attestation(source=source, month=month, reason=reason, invoice_total=invoice_total)
    with ledger.writing() as journal:
        earlier = [
            r for r in journal.records(Attestation) if (r.source, r.month) == (source, month)
        ]
        if earlier[-1:] == [record]:
            return False
        journal.append([*new_renames(ledger, journal), record], reason)
    return True
