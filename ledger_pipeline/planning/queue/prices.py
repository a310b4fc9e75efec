"""What more devices cost a month, by the offers on file, and what an hour costs on demand."""

from dataclasses import dataclass
from decimal import Decimal
from math import ceil

from ledger_pipeline.planning.costs import (
    HOURS_PER_TERM_MONTH,
    Contract,
    Cost,
    Holding,
    contract_of,
)
from ledger_pipeline.planning.standing import Standing
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, is_same_model
from ledger_pipeline.settings.terms import Offer, Terms


@dataclass(frozen=True)
class Addition:
    offer: str
    devices: Decimal
    """In the offer's whole lots, which may be more than were asked for."""
    cost_per_month: Decimal
    is_purchase: bool


@dataclass(frozen=True)
class Prices:
    contracts: list[Contract]
    on_demand_rate: Decimal | None
    notes: list[str]

    def adding(self, devices: Decimal, utilisation: float) -> Addition | None:
        """By the cheapest one offer, with the new devices as busy as the rest."""
        found, hours = [], Decimal(HOURS_PER_TERM_MONTH)
        for contract in self.contracts if devices > 0 else []:
            held = Holding(contract, ceil(devices / contract.node_size) * contract.node_size)
            if held.devices <= (contract.most_devices or held.devices):
                cost = Cost.of_holding(held, hours, devices * hours * Decimal(utilisation)).total
                found.append(Addition(contract.name, held.devices, cost, contract.is_purchase))
        return min(found, key=lambda one: one.cost_per_month, default=None)


def prices_for(model: str, terms: Terms, standing: Standing) -> Prices:
    """An offer that names no model is for the one that is rented, if any is."""
    day, rented = standing.day, [name for name in standing.models if name != UNKNOWN_MODEL]

    def fits(offer: Offer) -> bool:
        return all(
            is_same_model(name, model) for name in ([offer.model] if offer.model else rented)
        )

    offers = [offer for offer in terms.offers if not offer.unavailable]
    fitting = [offer for offer in offers if fits(offer)]
    contracts = [contract_of(o, o.kind, day) for o in fitting if o.kind != "on-demand"]
    contracts = [contract for contract in contracts if (contract.last_day or day) >= day]
    rent = terms.model_copy(update={"offers": fitting}).on_demand_offer(model)
    used = [o for o in fitting if o is rent or o.name in {c.name for c in contracts}]
    notes = []
    if others := [offer.name for offer in offers if not fits(offer)]:
        own = "these devices, whose model is unknown" if model == UNKNOWN_MODEL else model
        notes.append(f"Offers not known to be for {own} are left out: {', '.join(others)}.")
    if doubts := [f"{o.name} ({fault})" for o in used if (fault := o.quote_fault(day))]:
        notes.append(f"These prices are hypothetical: {', '.join(doubts)}.")
    return Prices(contracts, rent.rent if rent else standing.on_demand_rate(model), notes)
