"""Figures as people read them. This is the only rounding that a figure meets."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from typing import Any

UNKNOWN = "unknown"
_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£"}
# Control characters, marks that reorder their neighbours, and what XML cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+"
)

Number = Decimal | float | int


def rounded(value: Number, places: int) -> Decimal:
    exact = value if isinstance(value, Decimal) else Decimal(str(value))
    return exact.quantize(_step(places), ROUND_HALF_UP) + 0


@cache
def _step(places: int) -> Decimal:
    return Decimal(1).scaleb(-places)


def hours(value: Number | None) -> str:
    """`1,234.5`. Less than a twentieth of an hour keeps enough digits not to read as none."""
    if value is None:
        return UNKNOWN
    return f"{rounded(value, 1) or rounded(value, 4 if value else 1):,f}"


def money(value: Number | None, currency: str) -> str:
    """`$1,234.50`, `$47` or `1,200 NOK`."""
    if value is None:
        return UNKNOWN
    amount = rounded(value, 2)
    return _in_currency(amount, f"{abs(amount):,f}".removesuffix(".00"), currency)


def whole_money(value: Number, currency: str | None) -> str:
    """A forecast or a headline has no cents."""
    return money(rounded(value, 0), currency or "")


@dataclass(frozen=True)
class Money:
    """Spells amounts in a ledger's currency, or bare where there is no ledger to name one."""

    currency: str | None = None

    def __call__(self, amount: Decimal) -> str:
        """Always with cents, so that columns line up."""
        amount = rounded(amount, 2)
        return _in_currency(amount, f"{abs(amount):,f}", self.currency)

    def rate(self, amount: Decimal) -> str:
        amount = rounded(amount, 4)
        digits = f"{abs(amount):,f}".removesuffix("0").removesuffix("0")
        return _in_currency(amount, digits, self.currency)


def _in_currency(amount: Decimal, digits: str, currency: str | None) -> str:
    sign = "-" if amount < 0 else ""
    if currency in _SYMBOLS:
        return f"{sign}{_SYMBOLS[currency]}{digits}"
    return f"{sign}{digits} {currency or ''}".rstrip()


def figure(value: Number, places: int = 2) -> str:
    """`16`, `2.5` or `1,024`."""
    return f"{rounded(value, places).normalize():,f}"


def duration(seconds: Number | None) -> str:
    """`40 s`, `12 min` or `3.5 h`."""
    if seconds is None:
        return UNKNOWN
    if seconds < 60:
        return f"{figure(seconds, 0)} s"
    if seconds < 3600:
        return f"{figure(seconds / 60, 0)} min"
    return f"{figure(seconds / 3600, 1)} h"


def devices(count: Decimal) -> str:
    return f"{figure(count)} device{'' if count == 1 else 's'}"


def percent(share: Number, places: int = 0) -> str:
    return f"{rounded(share * 100, places):,f}%"


def span(months: Sequence[str]) -> str:
    """`2026-01`, or `2026-01..2026-03`."""
    return months[0] if len(months) == 1 else f"{months[0]}..{months[-1]}"


def printable(text: str) -> str:
    """As `one_line`, but keeping line ends and tabs."""
    return re.sub(r"[^\n\t]+", lambda run: one_line(run[0]), text)


def one_line(text: object) -> str:
    """A user's text, without what could steer a terminal or break a file."""
    return _UNPRINTABLE.sub(" ", str(text))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def clocked_hours(wall: Number | None, busy: Number | None) -> str:
    """`14.0 (wall-clock), 6.0 (device-busy)`, with the clocks that are known; `0` for none used."""
    known = {"wall-clock": wall, "device-busy": busy}
    parts = [f"{hours(value)} ({clock})" for clock, value in known.items() if value is not None]
    return "0" if parts and not (wall or busy) else ", ".join(parts) or UNKNOWN


def is_unknown(month: Mapping[str, Any]) -> bool:
    """Whether the zeros of a row of `monthly_rollup` only mean that nothing is known."""
    return not month["row_count"] and month["state"] != "closed"


def so_far(*months: Mapping[str, Any]) -> str:
    """What stands before a figure of months that are not all closed."""
    return "about " if any(month["is_assumed"] for month in months) else "≥ "


def in_month(month: Mapping[str, Any], figure: str) -> str:
    """A figure of this month: `unknown` without any row, and marked while it is incomplete."""
    if is_unknown(month) or figure == UNKNOWN:
        return UNKNOWN
    return so_far(month) + figure if month["state"] == "incomplete" else figure


def month_figures(month: Mapping[str, Any], currency: str) -> list[str]:
    """The owned hours, rented hours and rented spend of a row of `monthly_rollup`."""
    owned, rented = hours(month["owned_hours"]), hours(month["rented_hours"])
    return [in_month(month, f) for f in (owned, rented, money(month["rented_spend"], currency))]
