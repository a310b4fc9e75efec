"""What the assets share: their resource, their partitions and their keys."""

import keyword
import re
from datetime import timedelta
from pathlib import Path

import dagster as dg

from ledger_pipeline.core.months import Window, this_month
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.warehouse.project import project_folder

JOURNAL, ALERTS, REPORTS = dg.AssetKey("journal"), dg.AssetKey("alerts"), dg.AssetKey("reports")
ROLLUP, VERDICTS = dg.AssetKey("monthly_rollup"), dg.AssetKey("trigger_evaluations")
FIGURES, FORECAST = dg.AssetKey("monthly_figures"), dg.AssetKey("demand_forecast")
_RESERVED_BY_DAGSTER = (
    *("context", "conf", "config", "meta", "input", "output", "type"),
    *("arg_dict", "input_arg_dict", "output_arg_dict", "dict", "int", "str", "float", "bool"),
)

BACKFILL = dg.BackfillPolicy.multi_run(max_partitions_per_run=12)
"""Every run pays for dbt twice, so a backfill takes a year at a time."""

DAILY = dg.FreshnessPolicy.time_window(
    fail_window=timedelta(days=3), warn_window=timedelta(hours=30)
)


class LedgerResource(dg.ConfigurableResource):
    """The ledger folder, and the flags of `compute-ledger run`."""

    folder: str
    through: str | None = None
    repost_reason: str | None = None

    def open(self) -> Ledger:
        """Each step reads `ledger.yaml` afresh, so an edit needs no restart."""
        return Ledger(Path(self.folder))


def monthly_partitions(ledger: Ledger) -> dg.TimeWindowPartitionsDefinition:
    """Every month from the start, the present one included."""
    return dg.MonthlyPartitionsDefinition(
        start_date=ledger.settings.start, fmt="%Y-%m", end_offset=1
    )


def range_tags(first: str, last: str) -> dict[str, str]:
    """The tags that make one run cover a range of partitions."""
    return {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}


def window_of(context: dg.AssetExecutionContext) -> Window:
    """A range that reaches the present is left open, so that the inputs read for it still count
    as read when the next month begins."""
    months = context.partition_key_range
    return Window(months.start, months.end if months.end < this_month() else None)


def source_keys(ledger: Ledger) -> dict[str, dg.AssetKey]:
    """A source's own name, as far as Dagster allows it and no other asset has it."""
    taken = {path.stem for path in (project_folder() / "models").rglob("*.sql")}
    taken |= {key.path[0] for key in (JOURNAL, ALERTS, REPORTS, FIGURES, FORECAST)}
    taken |= {*keyword.kwlist, *_RESERVED_BY_DAGSTER}
    keys = {}
    for name in ledger.settings.sources:
        spelled = re.sub(r"[^A-Za-z0-9_]", "_", name)
        while spelled in taken:
            spelled += "_source"
        taken.add(spelled)
        keys[name] = dg.AssetKey(spelled)
    return keys
