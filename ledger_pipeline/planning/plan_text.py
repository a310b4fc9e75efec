"""A plan in words and tables, for someone who must defend its number."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from ledger_pipeline.core.months import HOURS_PER_MONTH
from ledger_pipeline.planning.breakeven_answer import cost_tables, price_caveat
from ledger_pipeline.planning.costs import Holding
from ledger_pipeline.planning.demand import MATERIAL_SHARE
from ledger_pipeline.planning.firmness import Leeway
from ledger_pipeline.planning.grounds import Grounds
from ledger_pipeline.planning.layers import Replay, devices_in
from ledger_pipeline.planning.paid import RECENT_MONTHS
from ledger_pipeline.planning.plan import Plan
from ledger_pipeline.planning.proposal import Cash, Outlook
from ledger_pipeline.planning.signed import describe
from ledger_pipeline.render import display
from ledger_pipeline.render.display import Money, devices, figure, percent, span
from ledger_pipeline.render.document import Bullet, Document, Figure, Heading, Part, Table
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL

_VERBS = {"owned": "buy", "reserved": "reserve"}
_SIZE_NAMES = {"proposed": "Proposed", "best": "Best", "monthly_totals": "Best by monthly totals"}


def plan_document(plan: Plan, grounds: Grounds, charts: Sequence[Figure] = ()) -> Document:
    money = Money(grounds.currency)
    parts: list[Part] = [
        _answer(plan, money),
        *grounding_notes(plan, money),
        _basis(plan),
        grounds.licence.message,
        _layers(plan, money),
        *([_months(plan.by_month, money)] if len(plan.by_month) > 1 else []),
        *charts,
        *_proposal(plan, money),
        *_firmness(plan, money),
        *_monthly_totals(plan, money),
        *_saturation(plan, money),
        *_purchase(plan, money),
        Heading("Limits"),
        *map(Bullet, [*plan.notes, price_caveat(plan.question.purchase)]),
    ]
    return Document(parts, "Capacity plan", grounds.stamp)


def _action(layers: list[Holding]) -> str:
    """`buy 8 devices and reserve 4 devices`."""
    parts = [f"{_VERBS[one.contract.name]} {devices(one.devices)}" for one in layers if one.devices]
    return " and ".join(parts) or "commit to nothing"


def _answer(plan: Plan, money: Money) -> str:
    result, best = plan.best.result, f"Best size on {span(plan.demand.months)}"
    if not plan.curve.total:
        return f"{best}: 0 devices. No demand is left for a new commitment to serve."
    if not devices_in(plan.best.layers):
        return (
            f"{best}: 0 devices. No commitment beats renting on demand, which costs "
            f"{money(result.on_demand_cost)} over these hours."
        )
    outlay = sum(layer.contract.outlay * layer.devices for layer in plan.best.layers)
    return (
        f"{best}: {_action(plan.best.layers)}, and rent the rest on demand."
        + (f" The purchase takes {money(Decimal(outlay))} up front." if outlay else "")
        + f" Over these hours that costs {money(result.cost)} against "
        f"{money(result.on_demand_cost)} on demand, a saving of {money(result.saving)} "
        f"({percent(result.saving / result.on_demand_cost, 1)})."
    )


def grounding_notes(plan: Plan, money: Money) -> list[str]:
    """What must be read with the headline."""
    before, notes = plan.carrying_on, []
    if recent := plan.recent:
        notes.append(
            f"Recent months give another answer: on {span(plan.demand.months[-RECENT_MONTHS:])} "
            f"alone it is to {_action(recent.layers)}, saving {money(recent.result.saving)} over "
            "them. `plan` weighs all history alike; `compute-ledger advise` says what to sign next."
        )
    if plan.bills.commitments:
        notes.append(
            f"You have already committed to {' and '.join(map(describe, plan.bills.commitments))}. "
            "That serves demand first and is paid whatever you decide, so sizes and costs here are "
            "on top of it. For what to sign when it ends, use `compute-ledger advise`."
        )
    if before.paid is not None:
        reasons = "; ".join(before.gap_reasons)
        notes.append(
            f"The ledger shows {money(before.paid)} of rent paid in these months. Carrying on, with "
            f"work where it ran, is modelled at {money(before.modelled)}."
            + f" They differ because {reasons}."
            * bool(reasons)
        )
    if before.move_saving > 0:
        notes.append(
            f"These figures first move rented work to idle owned devices. Of a whole saving of "
            f"{money(before.move_saving + plan.best.result.saving)}, that move alone is "
            f"{money(before.move_saving)}, and needs nothing signed."
        )
    return notes


def _basis(plan: Plan) -> str:
    demand, whole = plan.demand, plan.whole_curve
    count = figure(plan.months_of_data)
    counted = {m: w for m, w in demand.weights.items() if w and (m, w) != (UNKNOWN_MODEL, 1)}
    models = ", ".join(m if w == 1 else f"{m} × {w}" for m, w in counted.items())
    shapeless = sum(demand.hours_left_out.values())
    return (
        f"This stands on {count} month{'' if count == '1' else 's'} of hourly data from "
        f"{demand.origin} ({span(demand.months)}, {display.counted(whole.hours, 'hour')}): "
        f"{display.hours(whole.total)} device-hours{f' of {models}' if models else ''}, a mean of "
        f"{figure(whole.total / whole.hours, 1)} and a peak of {devices(whole.peak)}."
        + (
            f" It leaves out {display.hours(shapeless)} device-hours that have no hourly data."
            if shapeless > MATERIAL_SHARE * whole.total
            else ""
        )
        + (
            f" The inventory of {devices(plan.inventory.devices)} serves demand first; every "
            "size here is on top of it."
            if plan.inventory.devices
            else ""
        )
    )


def _layers(plan: Plan, money: Money) -> Table:
    result, rate = plan.best.result, plan.question.on_demand_rate

    def held(name: str, count: Decimal, used: Decimal, price: str, cost: str) -> list[str]:
        share = percent(used / (count * plan.curve.hours)) if count else ""
        return [name, figure(count), display.hours(used), share, price, cost]

    rows = []
    committed = plan.bills.committed_devices
    served = plan.whole_curve.served_by(committed)
    if committed:
        rows.append(held("already committed", committed, served, "", "not counted"))
    if owned := plan.inventory.devices:
        served = plan.curve.served_by_inventory - served
        rows.append(held("already owned", owned, served, "", "not counted"))
    for layer in plan.best.layers:
        offer = layer.contract
        price = f"{money.rate(offer.committed_rate)} held"
        price += f" + {money.rate(offer.usage_rate)} used" if offer.usage_rate else ""
        used, cost = result.parts.used_hours[offer.name], money(result.parts.charges[offer.name])
        rows.append(held(offer.name, layer.devices, used, price, cost))
    overflow = result.parts.overflow_hours
    price = f"{money.rate(rate)} used"
    rows.append(["on demand", "", display.hours(overflow), "", price, money(overflow * rate)])
    rows.append(["total", "", display.hours(plan.whole_curve.total), "", "", money(result.cost)])
    return Table(["Layer", "Devices", "Device-hours", "In use", "A device-hour", "Cost"], rows)


def _months(months: dict[str, Replay], money: Money) -> Table:
    return Table(
        ["Month", "Cost", "All on demand", "Saving"],
        [[m, money(r.cost), money(r.on_demand_cost), money(r.saving)] for m, r in months.items()],
    )


def _proposal(plan: Plan, money: Money) -> list[Part]:
    if not (proposal := plan.proposal):
        return []
    lines: dict[str, Callable[[Outlook], str]] = {
        "Demand, against that replayed": lambda case: percent(case.demand_multiple),
        "In use": lambda case: percent(case.utilisation),
        "Cost a month, overflow included": lambda case: money(case.cost_per_month),
        "All on demand, a month": lambda case: money(case.on_demand_cost_per_month),
        "Saving a month": lambda case: money(case.saving_per_month),
        "Best size": lambda case: figure(case.best_devices),
        "Gap: this size less the best": lambda case: figure(case.gap_devices),
        "Cost of that gap, a month": lambda case: money(case.gap_cost_per_month),
    }
    cash_lines: dict[str, Callable[[Cash], str]] = {
        "Cash: rent avoided a month": lambda cash: money(cash.rent_avoided_per_month),
        "Cash: running costs a month": lambda cash: money(-cash.running_per_month),
        "Cash: net a month": lambda cash: money(cash.net_per_month),
        "Payback": _payback,
        "Net over its life, with salvage": lambda cash: money(cash.net_over_life),
    }
    cases = proposal.cases.values()
    rows = [[name, *map(spell, cases)] for name, spell in lines.items()]
    if cash := [case.cash for case in cases if case.cash]:
        rows += [[name, *map(spell, cash)] for name, spell in cash_lines.items()]
    alone = " This section leaves reservations out." if len(plan.question.offers) > 1 else ""
    return [
        Heading(f"Should we {_action([proposal.layer])}?"),
        _proposal_in_words(proposal.cases["base"], proposal.price, money) + alone,
        Table(["", *(name.capitalize() for name in proposal.cases)], rows),
    ]


def _payback(cash: Cash) -> str:
    months = cash.payback_months
    return "not in its life" if months is None else f"{figure(months, 1)} months"


def _proposal_in_words(base: Outlook, price: Decimal | None, money: Money) -> str:
    saving = base.saving_per_month
    text = (
        f"At base demand, with the rest on demand, it {'saves' if saving >= 0 else 'loses'} "
        f"{money(abs(saving))} in an average month of {HOURS_PER_MONTH} hours."
    )
    if base.cash and price is not None:
        is_repaid = base.cash.payback_months is not None
        when = f"in {_payback(base.cash)}" if is_repaid else "only in part within its life"
        when = when if base.cash.net_per_month > 0 else "not at all"
        text += f" The price of {money(price)} comes back {when}."
    if base.gap_cost_per_month > 0:
        text += (
            f" The best size, {figure(base.best_devices)}, would cost "
            f"{money(base.gap_cost_per_month)} a month less."
        )
    return text


def _purchase(plan: Plan, money: Money) -> list[Part]:
    if not (purchase := plan.question.purchase):
        return []
    return [
        Heading("Where the owned rate comes from"),
        f"For {display.counted(purchase.devices, 'device')} at {money(purchase.price)}. Other "
        "sizes are costed in proportion, staff and hosting included.",
        *cost_tables(purchase, money),
    ]


def _firmness(plan: Plan, money: Money) -> list[Part]:
    def row(leeway: Leeway) -> list[str]:
        def spell(value: Decimal | None) -> str:
            if value is None:
                return "no limit"
            if leeway.name == "demand":
                return percent(value, 1)
            move = display.rounded(value / leeway.now - 1, 3)
            return f"{money.rate(value)} ({'+' * (move >= 0)}{percent(move, 1)})"

        now = "100%" if leeway.name == "demand" else money.rate(leeway.now)
        loses = "never"
        if leeway.loses_at is not None:
            loses = (
                f"{'below' if leeway.loses_at < leeway.now else 'above'} {spell(leeway.loses_at)}"
            )
        return [leeway.name, now, spell(leeway.holds_from), spell(leeway.holds_to), loses]

    headings = ["If only this moves", "Now", "Best size holds from", "to", "It loses money"]
    return [
        Heading("How sure is the best size?"),
        Table(headings, [row(leeway) for leeway in plan.leeways if leeway.now]),
        _back_test(plan, money),
    ]


def _back_test(plan: Plan, money: Money) -> str:
    if not (test := plan.back_test):
        return "A back-test needs two months: one to choose a size on, and one to try it on."
    losing = [month for month, result in test.later.items() if result.saving < 0]
    return (
        f"Back-test: on {span(test.chosen_on)} the answer was to {_action(test.layers)}. Held "
        f"through {span(list(test.later))}, that {'saved' if test.saving >= 0 else 'lost'} "
        f"{money(abs(test.saving))}, with a loss in {len(losing)} of "
        f"{display.counted(len(test.later), 'month')}. With hindsight the answer there was to "
        f"{_action(test.hindsight_layers)}, saving {money(test.hindsight_saving)}."
    )


def _monthly_totals(plan: Plan, money: Money) -> list[Part]:
    rows = []
    for name, title in _SIZE_NAMES.items():
        if comparison := plan.comparisons.get(name):
            promised, kept = comparison.from_totals.saving, comparison.replayed.saving
            share = "" if promised <= 0 else percent(kept / promised) if kept > 0 else "none"
            count = figure(devices_in(comparison.layers))
            rows.append([title, count, money(promised), money(kept), share])
    effect = (
        "they overstate what the inventory serves, and can err either way on what comes on top"
        if plan.curve.owned
        else "their saving is an upper bound"
    )
    return [
        Heading("Why does a spreadsheet differ?"),
        f"Monthly totals let a burst use the hours that lapsed overnight, so {effect}.",
        Table(["Size", "Devices", "Saving from monthly totals", "Replayed", "Survives"], rows),
    ]


def _saturation(plan: Plan, money: Money) -> list[Part]:
    passages: list[Part] = []
    if plan.saturated_months:
        months = ", ".join(f"{m} ({percent(share)})" for m, share in plan.saturated_months.items())
        passages.append(
            f"Saturated months, with the share of hours that were full or had a queue: {months}. "
            "A full cluster shows only the work that fitted, so the best size may be too small."
        )
    if bound := plan.upper_bound:
        passages.append(
            f"Upper bound: with the queue counted as demand, {_action(bound.layers)}, at "
            f"{money(bound.result.cost)} against {money(bound.result.on_demand_cost)} on demand. "
            "It is a bound because a job counts for every hour it waits, and again when it runs."
        )
    elif passages:
        passages.append("No queue was recorded, so there is no upper bound.")
    return [Heading("Was the cluster full?"), *passages] if passages else []
