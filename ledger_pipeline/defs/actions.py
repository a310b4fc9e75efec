"""The assets around the dbt stages: the journal, alerts, the forecast and reports."""

from collections.abc import Iterator
from dataclasses import asdict

import dagster as dg

from ledger_pipeline.alerts import delivery
from ledger_pipeline.core.duck import fetch_dicts
from ledger_pipeline.defs.common import DAILY, resource_of, warehouse_of
from ledger_pipeline.defs.names import ALERTS, FORECAST, JOURNAL, REPORTS, ROLLUP, VERDICTS, Names
from ledger_pipeline.defs.source_checks import fail_if_refused, is_posting_checked
from ledger_pipeline.journal.measures import MEASURES
from ledger_pipeline.journal.workspace import run_folder
from ledger_pipeline.posting.post import post
from ledger_pipeline.reports.formats import write_reports
from ledger_pipeline.warehouse.project import mart_names

_OBSERVED = ["rows", "coverage", "faults", *(table.name for table in MEASURES)]


def journal_asset(names: Names) -> dg.AssetsDefinition:
    @dg.asset(
        **names.asset(JOURNAL, "post", [f"observed_{name}" for name in _OBSERVED]),
        kinds={"python", "json"},
        freshness_policy=DAILY,
        required_resource_keys={names.ledger},
    )
    def journal(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult]:
        """The append-only record. Compares observed rows with it, and appends the difference."""
        resource = resource_of(context, names)
        ledger = resource.open()
        posted = post(ledger, run_folder(ledger, context.run.run_id), resource.repost_reason)
        counts = {"entries": posted.entries, "reversals": posted.reversals}
        yield dg.MaterializeResult(metadata={**counts, "outcome": asdict(posted)})
        # The check would fail the run once the steps downstream had raised the alerts.
        if posted.failures and not is_posting_checked(context, names):
            delivery.raise_due(ledger)
            fail_if_refused(context, names, posted.failures)

    return journal


def alerts_asset(names: Names) -> dg.AssetsDefinition:
    delivered = dg.AssetCheckSpec(
        "all_delivered", asset=names.key(ALERTS), description="Every target took its messages."
    )

    @dg.asset(
        **names.asset(ALERTS, "act", [ROLLUP, VERDICTS, "trigger_status", "review_evaluations"]),
        kinds={"python"},
        check_specs=[delivered],
        required_resource_keys={names.ledger},
        # Before the reports, which show deliveries but must also run without it.
        op_tags={"dagster/priority": 1},
    )
    def alerts(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        """Journals verdicts and the alerts that they call for, then delivers all that waits."""
        sent = delivery.dispatch(resource_of(context, names).open())
        check = dg.AssetCheckResult(
            passed=not sent.problems,
            severity=dg.AssetCheckSeverity.WARN,
            metadata={"problems": sent.problems},
        )
        counts = {"raised": len(sent.raised), "delivered": sent.delivered}
        return dg.MaterializeResult(
            metadata={**counts, "outcome": asdict(sent)}, check_results=[check]
        )

    return alerts


def forecast_asset(names: Names) -> dg.AssetsDefinition:
    @dg.asset(
        **names.asset(FORECAST, "act", [ROLLUP, "ledger_rows", "hourly_demand", "trigger_history"]),
        kinds={"python", "duckdb"},
        required_resource_keys={names.warehouse},
    )
    def demand_forecast(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        """The next twelve months' device-hours and rented spend. It is published with the marts."""
        with warehouse_of(context, names) as db:
            [totals] = fetch_dicts(
                db,
                """select count(*) as months, min(method) as method,
                sum(device_hours)::double as device_hours, sum(spend)::double as spend
                from demand_forecast""",
            )
        return dg.MaterializeResult(metadata={k: v for k, v in totals.items() if v is not None})

    return demand_forecast


def reports_asset(names: Names) -> dg.AssetsDefinition:
    @dg.asset(
        **names.asset(REPORTS, "act", [FORECAST, *mart_names()]),
        kinds={"python"},
        freshness_policy=DAILY,
        required_resource_keys={names.ledger},
    )
    def reports(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        """LEDGER.md, ledger.html and ledger.xlsx, in the ledger's `reports/` folder. Alerts that
        are due are raised first, so that these show them."""
        ledger = resource_of(context, names).open()
        alerted = context.instance.get_latest_materialization_event(names.key(ALERTS))
        if not (alerted and alerted.run_id == context.run.run_id):
            delivery.raise_due(ledger)
        written = write_reports(ledger)
        # Only written reports show that a run can go through, and these still say that it cannot.
        if delivery.report_recovery(ledger):
            write_reports(ledger)
        return dg.MaterializeResult(
            metadata={path.name: dg.MetadataValue.path(path) for path in written}
        )

    return reports
