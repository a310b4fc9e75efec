"""A plan as `plan --json` prints it. docs/planning.md lists the keys."""

from dataclasses import asdict
from decimal import Decimal
from typing import Any

from ledger_pipeline.planning.breakeven_answer import price_caveat
from ledger_pipeline.planning.costs import Holding
from ledger_pipeline.planning.firmness import BackTest
from ledger_pipeline.planning.layers import Replay, devices_in
from ledger_pipeline.planning.plan import Plan, Sized
from ledger_pipeline.planning.proposal import Proposal
from ledger_pipeline.settings.terms import ZERO
from ledger_pipeline.trigger.licence import Licence


def plan_json(plan: Plan, licence: Licence) -> dict[str, Any]:
    return _best(plan.best) | {
        "layers": [_layer(layer, plan.best.result) for layer in plan.best.layers],
        "overflow_hours": plan.best.result.parts.overflow_hours,
        "unused_hours": plan.best.result.parts.unused_hours,
        "owned_devices": plan.inventory.devices,
        "committed_devices": plan.bills.committed_devices,
        "paid_cost": plan.carrying_on.paid,
        "status_quo_cost": plan.carrying_on.modelled,
        "gap_reasons": plan.carrying_on.gap_reasons,
        "move_saving": plan.carrying_on.move_saving,
        "recent": _best(plan.recent) if plan.recent else None,
        "basis": _basis(plan),
        "by_month": _months(plan.by_month),
        "monthly_totals": {
            name: {
                "devices": devices_in(comparison.layers),
                "saving_from_totals": comparison.from_totals.saving,
                "saving_replayed": comparison.replayed.saving,
            }
            for name, comparison in plan.comparisons.items()
        },
        "proposal": _proposal(plan.proposal) if plan.proposal else None,
        "leeway": [asdict(leeway) for leeway in plan.leeways],
        "back_test": _back_test(plan.back_test) if plan.back_test else None,
        "saturated_months": plan.saturated_months,
        "upper_bound": _best(plan.upper_bound) if plan.upper_bound else None,
        "trigger": licence.as_json(),
        "notes": plan.notes,
        "caveat": price_caveat(plan.question.purchase),
    }


def _best(sized: Sized) -> dict[str, Any]:
    return {
        "best_devices": devices_in(sized.layers),
        "best_cost": sized.result.cost,
        "on_demand_cost": sized.result.on_demand_cost,
        "saving": sized.result.saving,
    }


def _layer(layer: Holding, result: Replay) -> dict[str, Any]:
    return {
        **{key: getattr(layer.contract, key) for key in ("name", "committed_rate", "usage_rate")},
        "devices": layer.devices,
        "used_hours": result.parts.used_hours[layer.contract.name],
        "cost": result.parts.charges[layer.contract.name],
    }


def _basis(plan: Plan) -> dict[str, Any]:
    demand, whole = plan.demand, plan.whole_curve
    return {
        "origin": demand.origin,
        "months": demand.months,
        "months_of_data": plan.months_of_data,
        "hours": whole.hours,
        "device_hours": whole.total,
        "peak_devices": whole.peak,
        "device_models": demand.weights,
        "months_left_out": demand.months_left_out,
        "device_hours_left_out": sum(demand.hours_left_out.values(), ZERO),
    }


def _months(months: dict[str, Replay]) -> list[dict[str, str | Decimal]]:
    return [
        {"month": month, "cost": r.cost, "on_demand_cost": r.on_demand_cost, "saving": r.saving}
        for month, r in months.items()
    ]


def _proposal(proposal: Proposal) -> dict[str, Any]:
    return {
        "layer": proposal.layer.contract.name,
        "devices": proposal.layer.devices,
        "price": proposal.price,
        "cases": {name: asdict(outlook) for name, outlook in proposal.cases.items()},
    }


def _back_test(test: BackTest) -> dict[str, Any]:
    return {
        "chosen_on": test.chosen_on,
        "devices": devices_in(test.layers),
        "saving": test.saving,
        "by_month": _months(test.later),
        "hindsight_devices": devices_in(test.hindsight_layers),
        "hindsight_saving": test.hindsight_saving,
    }
