"""All the definitions of one ledger."""

import dagster as dg

from ledger_pipeline.defs import actions, automation
from ledger_pipeline.defs.collection import source_assets
from ledger_pipeline.defs.common import LedgerResource, WarehouseResource
from ledger_pipeline.defs.figures import figures_asset
from ledger_pipeline.defs.models import dbt_stages
from ledger_pipeline.defs.names import Names
from ledger_pipeline.defs.own_models import own_model_assets
from ledger_pipeline.defs.sensors import sensors
from ledger_pipeline.defs.source_checks import posting_check
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.warehouse.publication import warehouse_file


def build_definitions(
    ledger: Ledger, names: Names | None = None, resource: LedgerResource | None = None
) -> dg.Definitions:
    names, resource = names or Names(ledger), resource or LedgerResource(folder=str(ledger.folder))
    assets = [
        *source_assets(ledger, names),
        *dbt_stages(ledger, names),
        actions.journal_asset(names),
        actions.alerts_asset(names),
        actions.forecast_asset(names),
        actions.reports_asset(names),
        figures_asset(ledger, names),
        *own_model_assets(ledger, names),
    ]
    checks = posting_check(names)
    jobs = automation.Jobs(names, [*assets, checks])
    return dg.Definitions(
        assets=assets,
        asset_checks=[checks],
        jobs=[jobs.whole_run, jobs.update_ledger, jobs.send_alerts],
        schedules=automation.schedules(ledger, names, jobs),
        sensors=sensors(ledger, names, jobs),
        resources={
            names.ledger: resource,
            names.warehouse: WarehouseResource(
                database=str(warehouse_file(ledger)), ledger=resource
            ),
        },
    )


def code_location(ledger: Ledger) -> dg.Definitions:
    """A ledger that has a code location to itself also chooses how ad hoc runs are executed."""
    return dg.Definitions.merge(
        build_definitions(ledger), dg.Definitions(executor=automation.EXECUTOR)
    )
