"""One typed row, from a sheet or from `log`: the spellings of its fields and the rules it obeys.

Errors name no place; the caller adds it.
"""

import re
import unicodedata
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

from ledger_pipeline.core.clock import now
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.cells import quoted
from ledger_pipeline.files.text import folded, tidy
from ledger_pipeline.settings.terms import ZERO

Fact = dict[str, Any]

WALL_CLOCK, DEVICE_BUSY = "wall-clock", "device-busy"
NOT_RUN, IDLE_RESERVATION = "NOT-RUN", "idle-reservation"

_CLOCKS = {
    **dict.fromkeys(("wallclock", "wall", "walltime", "held", "allocated"), WALL_CLOCK),
    **dict.fromkeys(("devicebusy", "busy", "gpubusy"), DEVICE_BUSY),
}
_USUAL_PURPOSES = ("training", "eval", "inference", "serving", "serving-capacity-test")
_PURPOSES = {folded(name): name for name in (NOT_RUN, IDLE_RESERVATION, *_USUAL_PURPOSES)}
_CLASS_WORDS = {
    word.lower(): word
    for word in ("GPU", "TPU", "single", "multi", "node", "workstation", "server", "cluster")
}
_OWNERSHIP = re.compile(r"(?<![\w-])(owned|rented)(?![^\W_])", re.IGNORECASE)
# It is already tomorrow for someone who types a row east of Greenwich.
_FURTHEST_ZONE = timedelta(hours=14)


@lru_cache(maxsize=1024)
def parse_node(text: str, ownership: str | None = None) -> tuple[str, str]:
    """`rented, single-GPU node` as its ownership and class. `ownership` is for a text with none."""
    plain = tidy(unicodedata.normalize("NFKC", text))
    named = {word.lower() for word in _OWNERSHIP.findall(plain)} or {ownership or ""} - {""}
    node_class = _OWNERSHIP.sub("", plain, count=1).replace("()", "").strip(" ,;:/|.-–—")
    if re.fullmatch(r"\([^()]*\)", node_class):
        node_class = node_class[1:-1].strip()
    if len(named) != 1 or not node_class:
        raise LedgerError(
            f"the node {quoted(text)} must say either owned or rented, and a class; write it "
            'like "rented, single-GPU node"'
        )
    return named.pop(), re.sub(r"\w+", lambda m: _CLASS_WORDS.get(m[0].lower(), m[0]), node_class)


@lru_cache(maxsize=1024)
def parse_clock(text: str) -> str:
    if folded(text) not in _CLOCKS:
        raise LedgerError(
            f"{quoted(text)} is not a clock; write {WALL_CLOCK} (held) or {DEVICE_BUSY} (working)"
        )
    return _CLOCKS[folded(text)]


def parse_purpose(text: str | None) -> str | None:
    """The usual purposes get their one spelling; others are kept as written."""
    return _PURPOSES.get(folded(text or ""), tidy(text or "") or None)


def typed_row(
    *,
    usage_date: date,
    project: str | None,
    node: str,
    purpose: str | None,
    hours: Decimal | None,
    clock: str | None,
    spend: Decimal | None,
    notes: str | None,
    busy_hours: Decimal | None = None,
    credits: Decimal | None = None,
    device_model: str | None = None,
    has_rate: bool = False,
) -> Fact:
    """The row as the ledger keeps it; a blank label is None.

    `busy_hours` goes beside wall-clock `hours` on a row with both clocks. With `has_rate`, a rented
    row may leave its spend to be estimated.
    """
    if usage_date > (now() + _FURTHEST_ZONE).date():
        raise LedgerError(f"the date {usage_date} is in the future; record usage once it happened")
    ownership, node_class = parse_node(node)
    purpose = parse_purpose(purpose)
    if purpose == NOT_RUN and (hours or busy_hours or spend or credits):
        raise LedgerError(
            f"a {NOT_RUN} row has 0 hours and 0 spend; for capacity that was paid for and sat "
            f"unused, use the purpose {IDLE_RESERVATION}"
        )
    if credits is not None and credits < 0:
        raise LedgerError(f"credits are {credits}; write them as a positive amount")
    if hours and spend is not None and spend < 0:
        raise LedgerError(f"the spend is negative ({spend}); a refund is a row with 0 hours")
    return {
        "usage_date": usage_date,
        "project": tidy(project or "") or None,
        "ownership": ownership,
        "node_class": node_class,
        "device_model": tidy(device_model or "") or None,
        "purpose": purpose,
        **_hours(purpose, hours, parse_clock(clock) if clock else None, busy_hours),
        "spend": _spend(ownership, purpose, spend, credits, has_rate),
        "credits": credits or ZERO,
        "notes": tidy(notes or "") or None,
    }


def _hours(
    purpose: str | None, hours: Decimal | None, clock: str | None, busy_hours: Decimal | None
) -> dict[str, Decimal | None]:
    if (lowest := min(hours or 0, busy_hours or 0)) < 0:
        raise LedgerError(f"the hours are negative ({lowest}); correct the earlier row instead")
    if purpose == NOT_RUN:
        return {"wall_hours": ZERO, "busy_hours": ZERO, "idle_hours": None}
    if purpose == IDLE_RESERVATION:
        return {"wall_hours": ZERO, "busy_hours": None, "idle_hours": hours}
    if hours is None:
        raise LedgerError("the hours are blank; write them, or 0 for a charge without usage")
    if hours and not clock:
        raise LedgerError(
            f"the hours ({hours}) name no clock; say whether they are {WALL_CLOCK} (held) or "
            f"{DEVICE_BUSY} (working)"
        )
    if clock == DEVICE_BUSY:
        return {"wall_hours": None, "busy_hours": hours, "idle_hours": None}
    if busy_hours is not None and busy_hours > hours:
        raise LedgerError(
            f"{busy_hours} {DEVICE_BUSY} hours are more than the {hours} {WALL_CLOCK} hours held"
        )
    return {"wall_hours": hours, "busy_hours": busy_hours, "idle_hours": None}


def _spend(
    ownership: str,
    purpose: str | None,
    spend: Decimal | None,
    credits: Decimal | None,
    has_rate: bool,
) -> Decimal | None:
    if ownership == "owned" and (spend or credits):
        raise LedgerError(
            f"owned capacity costs 0, but this row has {spend or credits}; write 0, or call the "
            "node rented"
        )
    if ownership == "owned" or purpose == NOT_RUN:
        return ZERO
    if spend is None and not has_rate:
        raise LedgerError("the spend is blank on a rented row; write what it cost, or 0 if free")
    return spend
