"""What a plan is asked: the prices, and any size that someone has in mind."""

from dataclasses import dataclass, field
from decimal import Decimal

from ledger_pipeline.planning.costs import Contract, Holding
from ledger_pipeline.planning.layers import Replay, best_layers, replay
from ledger_pipeline.planning.ownership import Purchase
from ledger_pipeline.planning.replay import LoadCurve

DEMAND_CASES = {"low": Decimal("0.75"), "base": Decimal(1), "high": Decimal("1.25")}


@dataclass(frozen=True)
class Question:
    on_demand_rate: Decimal
    reservation: Contract | None = None
    purchase: Purchase | None = None
    node_size: int = 1
    devices: Decimal | None = None
    """The size proposed: of the purchase if there is one, else of the reservation."""
    demand_cases: dict[str, Decimal] = field(default_factory=DEMAND_CASES.copy)
    """Multiples of the demand replayed."""

    @property
    def offers(self) -> list[Contract]:
        """The offer that `devices` is about comes first."""
        owning = Contract.to_own(self.purchase) if self.purchase else None
        return [offer for offer in (owning, self.reservation) if offer]

    def best(self, curve: LoadCurve) -> list[Holding]:
        return best_layers(curve, self.offers, self.on_demand_rate, self.node_size)

    def cost(self, curve: LoadCurve, layers: list[Holding]) -> Replay:
        return replay(curve, layers, self.on_demand_rate)
