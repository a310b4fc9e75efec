"""What a plan stands on: demand from a file or the ledger, the inventory and the trigger."""

from dataclasses import dataclass
from decimal import Decimal

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import Window
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.demand import Demand, warehouse_demand
from ledger_pipeline.planning.demand_file import DemandFile, file_demand
from ledger_pipeline.planning.device_models import ModelChoice
from ledger_pipeline.planning.inventory import Inventory, inventory_for
from ledger_pipeline.trigger.licence import NO_LEDGER, Licence, read_licence


@dataclass(frozen=True)
class Grounds:
    demand: Demand
    inventory: Inventory
    licence: Licence = NO_LEDGER
    currency: str | None = None
    stamp: str = ""
    """Which ledger, at which commit."""


def gather_grounds(
    ledger: Ledger | None,
    file: DemandFile | None,
    window: Window | None,
    choice: ModelChoice,
    owned: Decimal | None,
) -> Grounds:
    demand = file_demand(file, window, choice) if file else None
    if ledger is None:
        if demand is None:
            raise LedgerError(
                "there is no hourly demand to plan on. Give --demand FILE, or name a ledger "
                "with -C DIR"
            )
        return Grounds(demand, Inventory.stated(owned) if owned else Inventory())

    from ledger_pipeline.warehouse.queries import open_warehouse

    settings = ledger.settings
    with open_warehouse(ledger) as db:
        demand = demand or warehouse_demand(db, settings, window, choice)
        licence = read_licence(db)
    inventory = (
        inventory_for(settings.nodes, demand, choice) if owned is None else Inventory.stated(owned)
    )
    label = " (synthetic data)" if settings.synthetic else ""
    stamp = f"Ledger {settings.fleet}{label}, journal head {ledger.journal().head}"
    return Grounds(demand, inventory, licence, settings.currency, stamp)
