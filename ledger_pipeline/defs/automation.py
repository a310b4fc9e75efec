"""The jobs, and the schedules and sensors that launch them."""

import json
from datetime import UTC, datetime, timedelta

import dagster as dg

from ledger_pipeline import clock
from ledger_pipeline.alerts import sending
from ledger_pipeline.alerts.raising import records_due
from ledger_pipeline.defs.common import ALERTS, ROLLUP, VERDICTS, LedgerResource, range_tags
from ledger_pipeline.errors import LedgerError
from ledger_pipeline.journal.store import commit_files
from ledger_pipeline.ledger import Ledger
from ledger_pipeline.months import add_months, month_of
from ledger_pipeline.posting.collecting import explain_failure
from ledger_pipeline.warehouse.publishing import is_current
from ledger_pipeline.warehouse.reading import open_warehouse

RETRY_AFTER = timedelta(minutes=5)
_LAST_DAY_OF_EVERY_MONTH = 28

whole_run = dg.define_asset_job(
    "whole_run", description="Everything, as `compute-ledger run` does it."
)
update_ledger = dg.define_asset_job(
    "update_ledger",
    selection=dg.AssetSelection.all() - dg.AssetSelection.assets(ALERTS),
    description="Collects, posts, rolls up and renders. The sensor sees to the alerts.",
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

    on = {
        "job": update_ledger,
        "execution_timezone": "UTC",
        "default_status": dg.DefaultScheduleStatus.RUNNING,
    }

    @dg.schedule(cron_schedule="30 0 * * *", **on)
    def daily_collection(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        """Collects this month and the last, before telemetry expires, and checks review triggers."""
        return up_to_now(context, months_back=1)

    settled_on = min(ledger.settings.settle_days + 1, _LAST_DAY_OF_EVERY_MONTH)

    @dg.schedule(cron_schedule=f"30 6 {settled_on} * *", **on)
    def monthly_close(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        """Materializes the month that has settled, and every earlier one in case it was restated.
        Inputs that have not changed are not read again."""
        return up_to_now(context, months_back=None)

    return [daily_collection, monthly_close]


@dg.sensor(
    job=send_alerts, minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING
)
def purchase_trigger_sensor(
    context: dg.SensorEvaluationContext, ledger: LedgerResource
) -> dg.RunRequest | dg.SkipReason:
    """When the rollup or the verdicts materialize, evaluates their state and launches the alerts.
    Also retries those that are undelivered."""
    opened, cursor = ledger.open(), json.loads(context.cursor or "{}")
    events = context.instance.get_latest_materialization_events([ROLLUP, VERDICTS]).values()
    materialized = max((event.timestamp for event in events if event), default=None)
    seen = [materialized, len(commit_files(opened.journal_folder)), is_current(opened)]
    launched_at = datetime.fromtimestamp(cursor.get("launched_at", 0), UTC)
    may_retry = clock.now() - launched_at >= RETRY_AFTER
    if seen == cursor.get("seen") and not (may_retry and cursor["is_waiting"]):
        return dg.SkipReason("Nothing has changed.")
    journal = opened.journal()
    if is_current(opened):
        with open_warehouse(opened) as db:
            is_due = bool(records_due(opened, journal, db))
    else:
        # Rebuilding could outlast a tick, so the run does that and looks for itself.
        is_due = materialized != cursor.get("seen", [None])[0]
    is_waiting = is_due or bool(sending.undelivered(opened, journal))
    is_launching = is_due or (is_waiting and may_retry)
    launched_at = clock.now() if is_launching else launched_at
    context.update_cursor(
        json.dumps({"seen": seen, "is_waiting": is_waiting, "launched_at": launched_at.timestamp()})
    )
    if is_launching:
        return dg.RunRequest()
    return dg.SkipReason(
        "Undelivered alerts wait for their next try." if is_waiting else "No alert is due."
    )


@dg.run_failure_sensor(minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def failed_run_sensor(context: dg.RunFailureSensorContext, ledger: LedgerResource) -> None:
    """Raises a `run-failed` alert when a run fails, once until a run has gone through again."""
    errors = [event.step_failure_data.error for event in context.get_step_failure_events()]
    causes = [(error.cause or error).message.strip() for error in errors if error]
    cause = causes[0] if causes else context.failure_event.message
    run = context.dagster_run
    message = f"Dagster run {run.run_id[:8]} of {run.job_name} failed: {cause}"
    sending.report_breakdown(ledger.open(), explain_failure(ledger.open(), LedgerError(message)))
