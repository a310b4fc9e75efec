"""'Should we buy 16?': one size under low, base and high demand, in a month of 52/12 weeks."""

from dataclasses import dataclass
from decimal import Decimal

from ledger_pipeline.core.months import HOURS_PER_MONTH
from ledger_pipeline.planning.costs import Holding
from ledger_pipeline.planning.layers import best_layers
from ledger_pipeline.planning.ownership import Purchase
from ledger_pipeline.planning.question import Question
from ledger_pipeline.planning.replay import LoadCurve


@dataclass(frozen=True)
class Cash:
    """Money that changes hands, undiscounted: no depreciation and no cost of capital."""

    running_per_month: Decimal
    rent_avoided_per_month: Decimal
    net_per_month: Decimal
    payback_months: Decimal | None
    """None if the price is not recovered within the life."""
    net_over_life: Decimal
    """After the price, and with the salvage."""


@dataclass(frozen=True)
class Outlook:
    demand_multiple: Decimal
    utilisation: Decimal
    cost_per_month: Decimal
    on_demand_cost_per_month: Decimal
    saving_per_month: Decimal
    best_devices: Decimal
    """Of the same offer, with the rest on demand."""
    gap_devices: Decimal
    gap_cost_per_month: Decimal
    cash: Cash | None


@dataclass(frozen=True)
class Proposal:
    layer: Holding
    price: Decimal | None
    cases: dict[str, Outlook]


def weigh_proposal(curve: LoadCurve, question: Question, layer: Holding) -> Proposal:
    purchase = question.purchase
    return Proposal(
        layer=layer,
        price=purchase.price * layer.devices / purchase.devices if purchase else None,
        cases={
            name: _outlook(curve.scaled(multiple), question, layer)
            for name, multiple in question.demand_cases.items()
        },
    )


def _outlook(curve: LoadCurve, question: Question, layer: Holding) -> Outlook:
    def monthly(amount: Decimal) -> Decimal:
        return amount * HOURS_PER_MONTH / curve.hours

    proposed = question.cost(curve, [layer])
    best = best_layers(curve, [layer.contract], question.on_demand_rate, question.node_size)
    used = proposed.parts.used_hours[layer.contract.name]
    return Outlook(
        demand_multiple=curve.scale,
        utilisation=used / (layer.devices * curve.hours),
        cost_per_month=monthly(proposed.cost),
        on_demand_cost_per_month=monthly(proposed.on_demand_cost),
        saving_per_month=monthly(proposed.saving),
        best_devices=best[0].devices,
        gap_devices=layer.devices - best[0].devices,
        gap_cost_per_month=monthly(proposed.cost - question.cost(curve, best).cost),
        cash=_cash(question.purchase, layer.devices, monthly(used)) if question.purchase else None,
    )


def _cash(purchase: Purchase, devices: Decimal, used_per_month: Decimal) -> Cash:
    share = devices / purchase.devices
    running = purchase.fixed_cash_per_month * share + purchase.cost_per_used_hour * used_per_month
    avoided = purchase.rental_rate * used_per_month
    net, price, life = avoided - running, purchase.price * share, purchase.life_years * 12
    return Cash(
        running_per_month=running,
        rent_avoided_per_month=avoided,
        net_per_month=net,
        payback_months=price / net if net * life >= price else None,
        net_over_life=net * life - price + purchase.salvage * share,
    )
