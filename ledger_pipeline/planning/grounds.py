"""What a plan stands on: demand from a file or the ledger, the inventory and the trigger."""

from dataclasses import dataclass, field
from decimal import Decimal

from ledger_pipeline.core import clock
from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import Window
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.carrying_on import Bills, bills_for
from ledger_pipeline.planning.demand import Demand, warehouse_demand
from ledger_pipeline.planning.demand_file import DemandFile, file_demand
from ledger_pipeline.planning.device_models import ModelChoice
from ledger_pipeline.planning.inventory import Inventory, inventory_for
from ledger_pipeline.planning.paid import paid_by_model, paid_lines
from ledger_pipeline.planning.standing import read_standing
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.trigger.licence import NO_LEDGER, Licence, read_licence


@dataclass(frozen=True)
class Grounds:
    demand: Demand
    inventory: Inventory
    licence: Licence = NO_LEDGER
    currency: str | None = None
    stamp: str = ""
    """Which ledger, at which commit."""
    bills: Bills = field(default_factory=Bills)


def gather_grounds(
    ledger: Ledger | None,
    file: DemandFile | None,
    window: Window | None,
    choice: ModelChoice,
    owned: Decimal | None,
) -> Grounds:
    if ledger and not (choice.model or choice.ratios):
        choice = ModelChoice(ratios=ledger.settings.device_ratios, is_from_settings=True)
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
        licence, typed_in = read_licence(db), _typed_in(db, settings, demand.months)
        paid = None if file else paid_by_model(paid_lines(db, demand.months))
        bills = bills_for(read_standing(db, ledger, clock.today()), demand, paid, choice)
    listed = inventory_for(settings.nodes, demand, choice, typed_in) if owned is None else None
    inventory = listed or Inventory.stated(owned or Decimal(0))
    return Grounds(demand, inventory, licence, settings.currency, ledger.stamp(), bills)


def _typed_in(db: Connection, settings: Settings, months: list[str]) -> set[str]:
    """Typed work under a class that the inventory lacks could be that of any sourceless node."""
    collected = [name for name, source in settings.sources.items() if source.family != "typed"]
    rows = db.execute(
        """select distinct lower(node_class) from ledger_rows
        where ownership = 'owned' and device_hours > 0 and not list_contains(?::varchar[], source)
            and list_contains(?::varchar[], strftime(usage_date, '%Y-%m'))""",
        [collected, months],
    )
    used = {name for (name,) in rows.fetchall()}
    listed = {node.class_.lower() for node in settings.nodes}
    return listed if used - listed else used
