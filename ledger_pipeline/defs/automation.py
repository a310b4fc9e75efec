"""The jobs, and the schedules and sensors that launch them."""

import json
from dataclasses import asdict
from typing import Any

import dagster as dg

from ledger_pipeline.alerts.backlog import Watch
from ledger_pipeline.alerts.delivery import report_breakdown
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import add_months, month_of
from ledger_pipeline.defs.common import ALERTS, ROLLUP, VERDICTS, range_tags
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.posting.batches import explain_failure

_LAST_DAY_OF_EVERY_MONTH = 28

whole_run = dg.define_asset_job(
    "whole_run", description="Everything, as `compute-ledger run` does it."
)
update_ledger = dg.define_asset_job(
    "update_ledger",
    selection=dg.AssetSelection.all() - dg.AssetSelection.assets(ALERTS),
    description="Collects, posts, rolls up and renders. The sensor sends the alerts.",
)
send_alerts = dg.define_asset_job(
    "send_alerts", selection=[ALERTS], description="Raises the alerts that are due, and delivers."
)


def schedules(ledger: Ledger) -> list[dg.ScheduleDefinition]:
    start = ledger.settings.start

    def up_to_now(context: dg.ScheduleEvaluationContext, months_back: int | None) -> dg.RunRequest:
        month = month_of(context.scheduled_execution_time)
        first = start if months_back is None else max(start, add_months(month, -months_back))
        return dg.RunRequest(tags=range_tags(first, month))

    on: dict[str, Any] = {
        "job": update_ledger,
        "execution_timezone": "UTC",
        "default_status": dg.DefaultScheduleStatus.RUNNING,
    }

    @dg.schedule(cron_schedule="30 0 * * *", **on)
    def daily_collection(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        """Collects recent usage, before telemetry expires, and checks daily review triggers."""
        return up_to_now(context, months_back=1)

    settled_on = min(ledger.settings.settle_days + 1, _LAST_DAY_OF_EVERY_MONTH)

    @dg.schedule(cron_schedule=f"30 6 {settled_on} * *", **on)
    def monthly_close(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        """Materializes the month that has settled, and every earlier one in case it was restated.
        Inputs that have not changed are not read again."""
        return up_to_now(context, months_back=None)

    return [daily_collection, monthly_close]


def sensors(configured: Ledger) -> list[dg.SensorDefinition]:
    """Each tick opens the ledger afresh, so that it sees today's `ledger.yaml`."""
    on: dict[str, Any] = {
        "minimum_interval_seconds": 15,
        "default_status": dg.DefaultSensorStatus.RUNNING,
    }

    @dg.sensor(job=send_alerts, **on)
    def purchase_trigger_sensor(
        context: dg.SensorEvaluationContext,
    ) -> dg.RunRequest | dg.SkipReason:
        """When the rollup or the verdicts materialize, evaluates their state and launches the
        alerts. Also retries those that are undelivered."""
        events = context.instance.get_latest_materialization_events([ROLLUP, VERDICTS]).values()
        materialized_at = max((event.timestamp for event in events if event), default=None)
        watch = Watch(**json.loads(context.cursor or "{}"))
        is_launching = watch.look(Ledger(configured.folder), materialized_at)
        context.update_cursor(json.dumps(asdict(watch)))
        if is_launching:
            return dg.RunRequest()
        return dg.SkipReason(
            "Alerts wait for their next try." if watch.is_waiting else "No alert is due."
        )

    @dg.run_failure_sensor(**on)
    def failed_run_sensor(context: dg.RunFailureSensorContext) -> None:
        """Raises a `run-failed` alert when a run fails, once until a run has gone through again."""
        errors = [event.step_failure_data.error for event in context.get_step_failure_events()]
        causes = [(error.cause or error).message.strip() for error in errors if error]
        run, ledger = context.dagster_run, Ledger(configured.folder)
        cause = causes[0] if causes else context.failure_event.message
        message = f"Dagster run {run.run_id[:8]} of {run.job_name} failed: {cause}"
        report_breakdown(ledger, explain_failure(ledger, LedgerError(message)))

    return [purchase_trigger_sensor, failed_run_sensor]
