"""What `breakeven` says: the threshold, its arithmetic, and the trigger that follows from it."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from decimal import Decimal
from typing import Any

from ledger_pipeline.core.duck import fetch_dicts
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import commit_files
from ledger_pipeline.planning.ownership import HOURS_PER_WEEK, BreakEven, Purchase
from ledger_pipeline.render import display
from ledger_pipeline.render.display import Money, figure, percent
from ledger_pipeline.render.document import Document, Heading, Part, Table, Verbatim
from ledger_pipeline.warehouse.queries import open_warehouse

Months = Sequence[dict[str, Any]]

_MONTHS_SHOWN = 6
_OPTIONAL_COSTS = {
    "idle_power_kw": "idle power",
    "pue": "cooling (PUE)",
    "hosting_per_month": "hosting",
    "support_per_month": "support",
    "staff_per_month": "staff",
    "cost_of_capital": "the cost of capital",
}
_ALWAYS_LEFT_OUT = ["storage", "network", "tax", "downtime", "changes in price"]


def price_caveat(purchase: Purchase | None) -> str:
    given = purchase.model_fields_set if purchase else _OPTIONAL_COSTS
    missing = [name for key, name in _OPTIONAL_COSTS.items() if key not in given]
    return (
        "Actual prices vary; these are the ones given, and hypothetical until quoted. "
        f"Left out: {', '.join(missing + _ALWAYS_LEFT_OUT)}."
    )


def trigger_command(point: BreakEven, months: int, owns_devices: bool) -> str:
    """Hours on devices already owned are no case for more, so an owner counts rented hours."""
    spend, hours = (
        max(display.rounded(value, 2), Decimal("0.01"))
        for value in (point.rented_spend_per_month, point.hours_per_month)
    )
    flag = "--rented-hours" if owns_devices else "--device-hours"
    return f"compute-ledger trigger commit --months {months} --rented-spend {spend} {flag} {hours}"


def recent_use(ledger: Ledger) -> Months:
    """The last closed months. Only rented hours are there for a purchase to take."""
    if not commit_files(ledger.journal_folder):
        return []
    with open_warehouse(ledger) as db:
        query = """select month, rented_hours, rented_spend from monthly_rollup
            where state = 'closed' order by month"""
        return fetch_dicts(db, query)[-_MONTHS_SHOWN:]


def _beside_the_ledger(point: BreakEven, recent: Months, money: Money) -> list[Part]:
    above = sum(month["rented_hours"] >= point.hours_per_month for month in recent)
    rows = [
        [
            month["month"],
            display.hours(month["rented_hours"]),
            percent(month["rented_hours"] / point.hours_per_month) if point.hours_per_month else "",
            money(month["rented_spend"]),
        ]
        for month in recent
    ]
    return [
        Heading("This ledger"),
        f"Rented hours, of all models, reached {display.hours(point.hours_per_month)} in {above} "
        f"of the last {display.counted(len(recent), 'closed month')}.",
        Table(["Month", "Rented hours", "Of the threshold", "Rented spend"], rows),
    ]


def breakeven_json(
    purchase: Purchase, months: int, owns_devices: bool, recent: Months = ()
) -> dict[str, Any]:
    point = purchase.break_even()
    return (asdict(point) if point else dict.fromkeys(f.name for f in fields(BreakEven))) | {
        "owning_pays": point is not None,
        "message": _verdict(purchase, Money()),
        "fixed_cost_per_month": purchase.fixed_cost_per_month,
        "cost_per_used_hour": purchase.cost_per_used_hour,
        "trigger_command": trigger_command(point, months, owns_devices) if point else None,
        "recent_months": list(recent),
        "caveat": price_caveat(purchase),
    }


def breakeven_document(
    purchase: Purchase, months: int, owns_devices: bool, money: Money, recent: Months = ()
) -> Document:
    parts: list[Part] = [_verdict(purchase, money), *cost_tables(purchase, money)]
    if point := purchase.break_even():
        parts += [
            *(_beside_the_ledger(point, recent, money) if recent else []),
            Heading("The matching trigger"),
            Verbatim(trigger_command(point, months, owns_devices)),
        ]
    timing = " Demand is taken to fit the devices; `plan` replays its bursts hour by hour."
    return Document([*parts, price_caveat(purchase) + timing], "Break-even")


def _verdict(purchase: Purchase, money: Money) -> str:
    needed = purchase.hours_to_repay()
    bought = display.counted(purchase.devices, "device")
    if needed is None:
        return (
            f"Owning never pays: electricity alone costs {money.rate(purchase.cost_per_used_hour)}"
            f" a device-hour, and renting costs {money.rate(purchase.rental_rate)}."
        )
    if purchase.break_even() is None:
        return (
            f"Owning never pays: it would take {needed.hours_per_week:,.1f} "
            f"device-hours a week, and {bought} can give only "
            f"{purchase.devices * HOURS_PER_WEEK:,}. If the price and power are for several "
            "devices, say how many with --devices."
        )
    return (
        f"Owning pays above {display.hours(needed.hours_per_week)} device-hours a week. That is "
        f"{display.hours(needed.hours_per_month)} a month, or "
        f"{money(needed.rented_spend_per_month)} a month of rented spend, and "
        f"{percent(needed.utilisation)} of the time of {bought}."
    )


def cost_tables(purchase: Purchase, money: Money) -> list[Part]:
    fixed = {
        f"Price less salvage, over {figure(purchase.life_years * 12)} months": (
            purchase.depreciation_per_month
        ),
        "Cost of capital": purchase.capital_per_month,
        "Idle power": purchase.idle_power_per_month,
        "Hosting": purchase.hosting_per_month,
        "Support": purchase.support_per_month,
        "Staff": purchase.staff_per_month,
    }
    monthly = [[name, money(amount)] for name, amount in fixed.items() if amount]
    hourly = [
        ["Rent avoided", money.rate(purchase.rental_rate)],
        ["Electricity", money.rate(-purchase.cost_per_used_hour)],
        ["Saved", money.rate(purchase.rental_rate - purchase.cost_per_used_hour)],
    ]
    return [
        Table(
            ["Cost of owning, used or not", "A month"],
            [*monthly, ["Total", money(purchase.fixed_cost_per_month)]],
        ),
        Table(["Each hour of use", "A device-hour"], hourly),
    ]
