"""`gcp-billing`: the billing export, from its table in BigQuery or from files extracted from it."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.sources.gcp.facts import BATCHES, CHARGES
from ledger_pipeline.sources.registry import Recognised

if TYPE_CHECKING:
    from ledger_pipeline.settings.gcp import GcpBilling
    from ledger_pipeline.sources.collection import Collection

TABLES = (CHARGES, BATCHES)
REVISION = 1
SIGNS = {"usage_start_time": "a Google Cloud billing export. Use `kind: gcp-billing`"}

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
    if collection.source.timezone not in (None, "UTC"):
        collection.warn("`timezone` has no effect: the times of this export are always in UTC")
    if collection.source.table:
        from ledger_pipeline.sources.gcp.table import collect_table

        collect_table(collection)
    else:
        from ledger_pipeline.sources.gcp.extracts import collect_extracts

        collect_extracts(collection)


def probe(collection: "Collection[GcpBilling]") -> str:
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
