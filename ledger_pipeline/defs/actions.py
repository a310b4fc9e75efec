"""The assets around the dbt stages: the journal, alerts, reports and plotted figures."""

from dataclasses import asdict

import dagster as dg

from ledger_pipeline.alerts import delivery
from ledger_pipeline.core.duck import fetch_dicts
from ledger_pipeline.defs.common import (
    ALERTS,
    BACKFILL,
    DAILY,
    FIGURES,
    FORECAST,
    JOURNAL,
    REPORTS,
    ROLLUP,
    VERDICTS,
    LedgerResource,
    monthly_partitions,
)
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.measures import MEASURES
from ledger_pipeline.journal.workspace import run_folder
from ledger_pipeline.posting.post import post
from ledger_pipeline.reports.formats import write_reports
from ledger_pipeline.warehouse.project import mart_names
from ledger_pipeline.warehouse.queries import open_warehouse

_OBSERVED = ["rows", "coverage", "faults", *(table.name for table in MEASURES)]
_PLOTTED = (
    "owned_hours",
    "rented_hours",
    "rented_spend",
    "credits",
    "queued_hours",
    "running_count",
)


@dg.asset(
    key=JOURNAL,
    deps=[f"observed_{name}" for name in _OBSERVED],
    group_name="post",
    kinds={"python", "json"},
    freshness_policy=DAILY,
    check_specs=[
        dg.AssetCheckSpec(
            "all_sources_posted", asset=JOURNAL, description="No source failed or is held."
        )
    ],
)
def journal(context: dg.AssetExecutionContext, ledger: LedgerResource) -> dg.MaterializeResult:
    """The append-only record. Compares observed rows with it, and appends the difference."""
    opened = ledger.open()
    posted = post(opened, run_folder(opened, context.run.run_id), ledger.repost_reason)
    return dg.MaterializeResult(
        metadata={
            "entries": posted.entries,
            "reversals": posted.reversals,
            "outcome": asdict(posted),
        },
        check_results=[
            dg.AssetCheckResult(passed=not posted.failures, metadata=dict(posted.failures))
        ],
    )


@dg.asset(
    key=ALERTS,
    deps=[ROLLUP, VERDICTS, "trigger_status", "review_evaluations"],
    group_name="act",
    kinds={"python"},
    check_specs=[
        dg.AssetCheckSpec(
            "all_delivered", asset=ALERTS, description="Every target took its messages."
        )
    ],
)
def alerts(ledger: LedgerResource) -> dg.MaterializeResult:
    """Journals verdicts and the alerts that they call for, then delivers all that waits."""
    sent = delivery.dispatch(ledger.open())
    check = dg.AssetCheckResult(
        passed=not sent.problems,
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"problems": sent.problems},
    )
    return dg.MaterializeResult(
        metadata={"raised": len(sent.raised), "delivered": sent.delivered, "outcome": asdict(sent)},
        check_results=[check],
    )


@dg.asset(
    key=FORECAST,
    deps=[ROLLUP, "ledger_rows", "hourly_demand", "trigger_history"],
    group_name="act",
    kinds={"python", "duckdb"},
)
def demand_forecast(ledger: LedgerResource) -> dg.MaterializeResult:
    """The next twelve months' device-hours and rented spend. It is published with the marts."""
    with open_warehouse(ledger.open()) as db:
        [totals] = fetch_dicts(
            db,
            """select count(*) as months, min(method) as method,
            sum(device_hours)::double as device_hours, sum(spend)::double as spend
            from demand_forecast""",
        )
    return dg.MaterializeResult(metadata={k: v for k, v in totals.items() if v is not None})


@dg.asset(
    key=REPORTS,
    deps=[ALERTS, FORECAST, *mart_names()],
    group_name="act",
    kinds={"python"},
    freshness_policy=DAILY,
)
def reports(context: dg.AssetExecutionContext, ledger: LedgerResource) -> dg.MaterializeResult:
    """LEDGER.md, ledger.html and ledger.xlsx, in the ledger's `reports/` folder."""
    opened = ledger.open()
    if ALERTS not in context.job_def.asset_layer.executable_asset_keys:
        delivery.raise_due(opened)
    written = write_reports(opened)
    # Only written reports show that a run can go through, and these still say that it cannot.
    if delivery.report_recovery(opened):
        write_reports(opened)
    return dg.MaterializeResult(
        metadata={path.name: dg.MetadataValue.path(path) for path in written}
    )


def figures_asset(configured: Ledger) -> dg.AssetsDefinition:
    @dg.asset(
        key=FIGURES,
        deps=[ROLLUP],
        group_name="act",
        partitions_def=monthly_partitions(configured),
        backfill_policy=BACKFILL,
    )
    def monthly_figures(context: dg.AssetExecutionContext, ledger: LedgerResource) -> None:
        """Each month's line of the rollup as metadata, which Plots draws by partition."""
        with open_warehouse(ledger.open()) as db:
            months = fetch_dicts(
                db,
                "from monthly_rollup where list_contains(?, month)",
                [list(context.partition_keys)],
            )
        for month in months:
            # A month about which nothing is known is left off the plots, not drawn as zero.
            known = _PLOTTED if month["row_count"] else ()
            figures = {name: float(month[name]) for name in known if month[name] is not None}
            words = {"state": month["state"], "notes": month["notes"] or ""}
            context.add_asset_metadata(figures | words, partition_key=month["month"])

    return monthly_figures
