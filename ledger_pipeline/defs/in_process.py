"""Materializing the assets inside the command line's own process, with no daemon."""

import uuid
import warnings
from contextlib import suppress
from typing import Any

import dagster as dg

from ledger_pipeline.alerts.delivery import Dispatch
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import Window, this_month
from ledger_pipeline.defs.assembly import build_definitions
from ledger_pipeline.defs.automation import WHOLE_RUN
from ledger_pipeline.defs.common import LedgerResource, range_tags
from ledger_pipeline.defs.instance import dagster_home
from ledger_pipeline.defs.names import ALERTS, JOURNAL, Names
from ledger_pipeline.defs.request import Outcome, Request
from ledger_pipeline.defs.source_checks import SourceRefused
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.posting.post import Posted
from ledger_pipeline.warehouse import private_calls

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_OVERRIDES = {
    "telemetry": {"enabled": False},
    # Capturing would take over the terminal, where the progress bars are.
    "compute_logs": private_calls.uncaptured_output(),
}


def materialize_all(ledger: Ledger, request: Request) -> Outcome:
    """The run is recorded in the ledger's Dagster instance, so the UI shows it."""
    so_far = Window(ledger.settings.start, this_month())
    months = (so_far & (request.months or so_far)).months()
    resource = LedgerResource(
        folder=str(ledger.folder), through=request.through, repost_reason=request.repost_reason
    )
    names, run_id = Names(ledger), str(uuid.uuid4())
    with (
        warnings.catch_warnings(action="ignore"),
        private_calls.event_log_kept_open(),
        _instance(ledger) as instance,
    ):
        job = build_definitions(ledger, names, resource).resolve_job_def(WHOLE_RUN)
        skipped = {key for name, key in names.sources.items() if name not in request.sources}
        # The outcome names the sources that were refused, and all other steps have run by then.
        with suppress(SourceRefused):
            job.execute_in_process(
                run_config=_QUIET,
                instance=instance,
                run_id=run_id,
                tags=range_tags(months[0], months[-1]),
                asset_selection=list(set(job.asset_layer.executable_asset_keys) - skipped)
                if request.sources
                else None,
            )
        events = instance.all_logs(run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    outcomes: dict[str, Any] = {
        made.asset_key.path[-1]: made.metadata["outcome"].value
        for event in events
        if (made := event.asset_materialization) and "outcome" in made.metadata
    }
    return Outcome.of(Posted(**outcomes[JOURNAL]), Dispatch(**outcomes[ALERTS]))


def _instance(ledger: Ledger) -> dg.DagsterInstance:
    home = dagster_home(ledger)
    try:
        return dg.DagsterInstance.local_temp(str(home), overrides=_OVERRIDES)
    except Exception as error:  # Its storage can fail in as many ways as there are databases.
        raise LedgerError(
            f"the Dagster instance in {home} cannot be opened ({type(error).__name__}). Check its "
            "storage; under .cache/ it can simply be deleted"
        ) from None
