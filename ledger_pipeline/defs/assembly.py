"""All the definitions of one ledger."""

import dagster as dg

from ledger_pipeline.defs import actions, automation
from ledger_pipeline.defs.collection import source_assets
from ledger_pipeline.defs.common import LedgerResource
from ledger_pipeline.defs.models import dbt_stages
from ledger_pipeline.journal.ledger import Ledger


def build_definitions(ledger: Ledger, resource: LedgerResource | None = None) -> dg.Definitions:
    return dg.Definitions(
        assets=[
            *source_assets(ledger),
            *dbt_stages(ledger),
            actions.journal,
            actions.alerts,
            actions.demand_forecast,
            actions.reports,
            actions.figures_asset(ledger),
        ],
        jobs=[automation.whole_run, automation.update_ledger, automation.send_alerts],
        schedules=automation.schedules(ledger),
        sensors=automation.sensors(ledger),
        resources={"ledger": resource or LedgerResource(folder=str(ledger.folder))},
        # A process per step would spend longer importing than working. Runs still go side by side.
        executor=dg.in_process_executor,
    )
