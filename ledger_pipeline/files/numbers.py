"""Numbers and amounts of money in any common spelling."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ledger_pipeline.core.errors import LedgerError, Problem
from ledger_pipeline.files.cells import Cell, is_blank, quoted

MARK_HINT = 'set `decimal_mark: "."` or `decimal_mark: ","` for this source'
LARGEST = Decimal(10) ** 15

# `$`, `¥` and `kr` each stand for several currencies, so they are passed on as they are.
_SYMBOLS = {
    "US$": "USD", "$US": "USD", "CA$": "CAD", "C$": "CAD", "AU$": "AUD", "A$": "AUD", "NZ$": "NZD",
    "HK$": "HKD", "S$": "SGD", "R$": "BRL", "€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW",
    "₪": "ILS", "zł": "PLN", "Kč": "CZK", "$": "$", "¥": "¥", "kr.": "kr", "kr": "kr",
}  # fmt: skip
_UNIT = "|".join(map(re.escape, _SYMBOLS)) + "|[A-Za-z]{3}"
_AMOUNT = re.compile(
    rf"(?P<lead>[-+(]?) ?(?P<before>{_UNIT})? ?(?P<inner>[-+(]?) ?"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9])?\.?|-)(?P<exponent>[eE][-+]?[0-9]{1,3})?(?:[.,]-)?"
    rf" ?(?P<close>\)?) ?(?P<after>{_UNIT})? ?(?P<trail>[-)]?)"
)
# What needs no decimal mark to be settled, and what needs only to know that it is a point.
_PLAIN = re.compile(r"-?([0-9]{1,15}(\.([0-9]{1,2}|[0-9]{4,30}))?|0\.[0-9]{3})")
_POINTED = re.compile(r"[0-9]{1,15}(\.[0-9]{1,30})?")
_LOOKALIKES = str.maketrans("−–‒’", "---'")
# For each decimal mark: the group mark that goes with it, and the locales that write so. India
# groups digits in twos and a three.
_CONVENTIONS = {".": (",", ("en_US", "en_IN")), ",": (".", ("de_DE",))}
_UNGROUPED = re.compile(r"[0-9]+[.,]?[0-9]*|[.,][0-9]+")
_GROUP = re.compile(r"[.,][0-9]{3}(?![0-9])")
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}


class _Amount(NamedTuple):
    readings: dict[str, Decimal]
    """Its value under each decimal mark that makes sense of it."""
    currency: str | None


def parse_number(cell: Cell, mark: str | None = None, hint: str = MARK_HINT) -> Decimal | None:
    """The number in a cell, or None if it is blank. `mark` settles `1,234` and `1.234`; without
    it they are refused, and `hint` says what to do."""
    if isinstance(cell, str) and (_POINTED if mark == "." else _PLAIN).fullmatch(cell):
        return Decimal(cell)
    if is_blank(cell):
        return None
    readings = {".": cell} if isinstance(cell, Decimal) else _amount(cell).readings
    values = set(readings.values())
    if not values:
        raise LedgerError(f"{quoted(cell)} is not a number; write it like 1234.50")
    if len(values) > 1 and mark not in readings:
        low, high = sorted(values, key=abs)
        raise LedgerError(
            f"{quoted(cell)} could be {low:f} or {high:f}; {hint}", code=Problem.OPEN_DECIMAL_MARK
        )
    value = readings[mark] if mark in readings else values.pop()
    if not value.is_finite() or abs(value) >= LARGEST:
        raise LedgerError(f"{quoted(cell)} is too large to be a real figure")
    return value


def currency_of(cell: Cell) -> str | None:
    """The code of the currency that an amount is written in, or `$`, `¥` or `kr`."""
    return _amount(cell).currency


def currency_named(text: str) -> str | None:
    """As `currency_of`, for a symbol or code on its own."""
    if text in _SYMBOLS:
        return _SYMBOLS[text]
    from babel.numbers import is_currency

    return text.upper() if is_currency(text.upper()) else None


def decimal_mark_of(
    cells: Iterable[Cell], delimiter: str | None = None, neighbours: Iterable[Cell] = ()
) -> str | None:
    """The decimal mark that a column shows, or None if it leaves that open.

    Its own values count first, then `neighbours` (the table's other numbers), then the habits
    that go with the file's delimiter and with a currency sign.
    """
    texts = {cell for cell in cells if isinstance(cell, str)}
    if any(map(_is_plain_fraction, texts)) and not any("," in text for text in texts):
        return "."
    if shown := _marks_shown(texts) or _marks_shown(neighbours):
        return shown.pop() if len(shown) == 1 else None
    habits = {_habit(text, delimiter) for text in texts if _is_open(text)}
    return habits.pop() if len(habits) == 1 else None


def _is_plain_fraction(text: str) -> bool:
    return "." in text and bool(_PLAIN.fullmatch(text))


def _marks_shown(cells: Iterable[Cell]) -> set[str]:
    marks: set[str] = set()
    for cell in set(cells):
        if isinstance(cell, str) and ("." in cell or "," in cell):
            readings = ["."] if _PLAIN.fullmatch(cell) else list(_amount(cell).readings)
            marks.update(readings if len(readings) == 1 else ())
    return marks


def _is_open(text: str) -> bool:
    return not text.isdigit() and len(set(_amount(text).readings.values())) > 1


def _habit(text: str, delimiter: str | None) -> str | None:
    currency = currency_of(text)
    if delimiter == ";":
        # Spreadsheets separate with semicolons where the comma is the decimal mark. Money is
        # seldom written with three decimals, though, and scripts write points whatever the locale.
        if currency == "EUR" and "." in text:
            return ","
        return "," if "," in text and not currency else None
    if currency in ("$", "USD", "GBP"):
        return "."
    return "." if delimiter == "," and not (currency and "." in text) else None


@lru_cache(maxsize=32_768)
def _amount(cell: Cell) -> _Amount:
    nothing = _Amount({}, None)
    if not isinstance(cell, str) or len(cell) > 80:
        return nothing
    # NFKC would turn a footnote mark or a power into one more digit.
    if not cell.isascii() and any(unicodedata.category(letter) == "No" for letter in cell):
        return nothing
    text = unicodedata.normalize("NFKC", cell).translate(_LOOKALIKES).strip().removeprefix("'")
    if not (match := _AMOUNT.fullmatch(text)):
        return nothing
    sign = _SIGNS.get("".join(match.group("lead", "inner", "close", "trail")))
    units = [currency_named(unit) for unit in match.group("before", "after") if unit]
    codes = {unit for unit in units if unit not in ("$", "¥", "kr")}
    if sign is None or None in units or len(codes) > 1:
        return nothing
    currency = next(iter(codes or units), None)
    # Accounting formats show zero as a currency sign and a dash.
    digits = "0" if match["digits"] == "-" and currency else match["digits"]
    scale = Decimal(f"1{match['exponent'] or ''}")
    values = {mark: _value(digits, mark) for mark in _CONVENTIONS}
    sizes = {mark: value * scale for mark, value in values.items() if value is not None}
    return _Amount({mark: -size if sign < 0 else size for mark, size in sizes.items()}, currency)


def _value(digits: str, mark: str) -> Decimal | None:
    """None unless the digits are grouped as they would be under this decimal mark."""
    group, locales = _CONVENTIONS[mark]
    digits = re.sub("[ ']", group, digits)
    # Babel is slow, and a bill has many numbers; only groups of three need its judgement.
    if group not in digits:
        return Decimal(digits.replace(mark, ".")) if _UNGROUPED.fullmatch(digits) else None
    if not _GROUP.search(digits):
        return None
    from babel.numbers import parse_decimal

    for locale in map(_locale, locales):
        with suppress(ValueError, ArithmeticError):
            return parse_decimal(digits.removesuffix(mark), locale, strict=True)
    return None


@cache
def _locale(name: str) -> Any:
    from babel import Locale

    return Locale.parse(name)
