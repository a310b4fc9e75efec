"""`gcp-billing`: the billing export, from BigQuery or from extracts, or the console's downloads."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.sources.bills import reader as bills
from ledger_pipeline.sources.bills.lines import BILL_TABLES
from ledger_pipeline.sources.gcp import console
from ledger_pipeline.sources.gcp.facts import BATCHES, CHARGES
from ledger_pipeline.sources.registry import Recognised

if TYPE_CHECKING:
    from ledger_pipeline.settings.gcp import GcpBilling
    from ledger_pipeline.sources.collection import Collection

TABLES = (CHARGES, BATCHES, *BILL_TABLES)
REVISION = 1
LAYOUT = console.LAYOUT
SIGNS = {
    "usage_start_time": "a Google Cloud billing export. Use `kind: gcp-billing`",
    "Unrounded subtotal": "a report from Google Cloud's console. Use `kind: gcp-billing`",
}

# A correction to usage of long ago must not pull a new ledger's start back.
_SPAN = """
    select
        coalesce(min(month) filter (invoice_month <= replace(month, '-', '')), min(month))
            as first_month,
        max(month) as last_month,
        upper(mode(currency)) as currency
    from (select *, strftime(usage_start_at, '%Y-%m') as month from gcp_lines)
"""


def collect(collection: "Collection[GcpBilling]") -> None:
    is_download = console.has_downloads(collection)
    console.refuse_change_of_form(collection, is_download=is_download)
    if is_download:
        bills.collect(LAYOUT, collection)
        return
    if collection.source.timezone not in (None, "UTC"):
        collection.warn("`timezone` has no effect: the times of this export are always in UTC")
    if collection.source.table:
        from ledger_pipeline.sources.gcp.table import collect_table

        collect_table(collection)
    else:
        from ledger_pipeline.sources.gcp.extracts import collect_extracts

        collect_extracts(collection)


def probe(collection: "Collection[GcpBilling]") -> str:
    if console.has_downloads(collection):
        return bills.probe(LAYOUT, collection)
    if collection.source.table:
        from ledger_pipeline.sources.gcp.table import probe_table

        return probe_table(collection)
    from ledger_pipeline.sources.gcp.extracts import probe_extracts

    return probe_extracts(collection)


def recognise(path: Path) -> Recognised | None:
    from ledger_pipeline.core import duck
    from ledger_pipeline.files.relation import has_shape
    from ledger_pipeline.sources.gcp.scan import ExtractShape, Scanner
    from ledger_pipeline.sources.gcp.selection import Selection
    from ledger_pipeline.sources.gcp.skus import candidate_pattern

    if download := bills.recognise(LAYOUT, path):
        return download
    file = SavedFile(path, path.name)
    with tempfile.TemporaryDirectory() as scratch, duck.connect(spill=Path(scratch)) as db:
        if not has_shape(db, file, ExtractShape()):
            return None
        try:
            Scanner(db, Path(scratch), Selection(candidate_pattern())).scan(file, 0)
        except LedgerError as error:
            unsettled = error.open_settings
            return Recognised(None, None, unknown=unsettled) if unsettled else None
        return Recognised(**duck.fetch_dicts(db, _SPAN)[0])
