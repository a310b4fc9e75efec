"""A month of the synthetic lab's AWS bill, as hourly lines of CUR 2.0."""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal

from ledger_pipeline.onboarding.demo import lab
from ledger_pipeline.onboarding.demo.lab import HOUR, Calendar

MACHINE_PRICE, OVERCHARGED_PRICE, RESERVED_PRICE = 22, 24, Decimal("13.20")
_MACHINE = "USW2-BoxUsage:p4d.24xlarge"
_RESERVATION = "arn:aws:ec2:us-west-2:000000000000:reserved-instances/synthetic"
_BLANK: dict[str, object] = {
    "bill_billing_period_start_date": None,
    "bill_invoice_id": None,
    "line_item_usage_account_id": "000000000000",
    "line_item_line_item_type": "Usage",
    "line_item_usage_start_date": None,
    "line_item_usage_end_date": None,
    "line_item_product_code": "AmazonEC2",
    "line_item_usage_type": _MACHINE,
    "line_item_operation": "RunInstances",
    "line_item_usage_amount": 0,
    "pricing_unit": "Hrs",
    "line_item_currency_code": "USD",
    "line_item_unblended_cost": 0,
    "reservation_reservation_a_r_n": None,
    "reservation_start_time": None,
    "reservation_end_time": None,
    "reservation_effective_cost": None,
    "reservation_unused_quantity": None,
    "reservation_unused_recurring_fee": None,
    "resource_tags": "{}",
}
CUR_COLUMNS = ",".join(_BLANK)

Line = dict[str, object]


def bill_lines(calendar: Calendar, number: int, now: datetime) -> Iterator[list[object]]:
    start, end = calendar.moment(number), calendar.moment(number + 1)
    period: Line = {
        "bill_billing_period_start_date": _stamp(start),
        "bill_invoice_id": f"SYNTHETIC-{number}" if now >= end + timedelta(days=3) else None,
    }
    lines = [*_machines(calendar, number, now), *_storage(calendar, number, now)]
    if number == lab.IDLE + 1:
        lines.append(_line(start + 48 * HOUR, "Credit", 0, -2000, "speech"))
    return (list((_BLANK | period | line).values()) for line in lines)


def _stamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def _line(at: datetime, kind: str, amount: int, cost: Decimal | int, team: str = "") -> Line:
    return {
        "line_item_line_item_type": kind,
        "line_item_usage_start_date": _stamp(at),
        "line_item_usage_end_date": _stamp(at + HOUR),
        "line_item_usage_amount": amount,
        "line_item_unblended_cost": cost,
        "resource_tags": json.dumps({"user_team": team} if team else {}),
    }


def _machines(calendar: Calendar, number: int, now: datetime) -> Iterator[Line]:
    """The reservation covers each hour's first machine. One month is overcharged, and comes back
    later at a price put right."""
    is_overcharged = number == lab.RESTATED and now < calendar.moment(lab.SAGGING)
    price = OVERCHARGED_PRICE if is_overcharged else MACHINE_PRICE
    starts, ends = calendar.reservation
    held = [hour for hour in calendar.hours(number) if starts <= hour <= min(ends, now) - HOUR]
    unused = set(held)
    for hour, project, count in lab.rented_machines(calendar, number):
        if count and hour in unused:
            unused.remove(hour)
            count -= 1
            yield _line(hour, "DiscountedUsage", 1, 0, project) | {
                "reservation_reservation_a_r_n": _RESERVATION,
                "reservation_effective_cost": RESERVED_PRICE,
            }
        if count and hour + HOUR <= now:
            yield _line(hour, "Usage", count, count * price, project)
    if held:
        yield _line(held[0], "RIFee", len(held), len(held) * RESERVED_PRICE) | {
            "line_item_usage_end_date": _stamp(held[-1] + HOUR),
            "line_item_usage_type": _MACHINE.replace("BoxUsage", "HeavyUsage"),
            "reservation_reservation_a_r_n": _RESERVATION,
            "reservation_start_time": _stamp(starts),
            "reservation_end_time": _stamp(ends),
            "reservation_unused_quantity": len(unused),
            "reservation_unused_recurring_fee": len(unused) * RESERVED_PRICE,
        }


def _storage(calendar: Calendar, number: int, now: datetime) -> Iterator[Line]:
    """What shows that the bill is whole in a month without a machine."""
    for hour in calendar.hours(number):
        if hour.hour in (0, 23) and hour < now:
            yield _line(hour, "Usage", 80, Decimal("1.84")) | {
                "line_item_product_code": "AmazonS3",
                "line_item_usage_type": "USW2-TimedStorage-ByteHrs",
                "pricing_unit": "GB-Mo",
            }
