"""Which currency a row's amounts are in."""

import re
from functools import lru_cache

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.cells import quoted
from ledger_pipeline.files.numbers import currency_named, currency_of
from ledger_pipeline.files.table import Row

AMOUNTS = ("spend", "credits")

_SHARED_SIGNS = {"$", "¥", "kr"}
_UNIT = re.compile(r"(?<![A-Za-z])(?:[A-Z]{0,2}\$|(?:[A-Z]{3}|kr)(?![A-Za-z]))|[€£¥₹₩₪]")
_ENDING = re.compile(r"(?i)[_ (](usd|eur|gbp|cad|aud|chf|jpy|cny|inr|sek|nok|dkk)\)?$")
# A spreadsheet writes the euro of German as `[$€-407]`, where the `$` is only syntax.
_FORMAT_SYNTAX = re.compile(r"\[\$|[_*].")


def currency_in(row: Row, default: str) -> str | None:
    """A code, or a sign that several currencies share, or None for the ledger's own.

    The row's cells count first, then the `default` setting, then the column's heading.
    """
    written = [currency_of(row[key]) for key in AMOUNTS] + [_named(row.text("currency"))]
    written += [_unit_in(_FORMAT_SYNTAX.sub("", row.formats.get(key, ""))) for key in AMOUNTS]
    units = {unit for unit in written if unit}
    if len(codes := units - _SHARED_SIGNS) > 1 or (codes & {"EUR", "GBP"} and units - codes):
        raise LedgerError(f"the row names two currencies, {' and '.join(sorted(units))}")
    general = _named(default) or _unit_in(row.headings.get("spend", ""))
    if units and general in ("EUR", "GBP"):
        general = None  # A `$` cannot be these, so the cell overrides the column.
    return min(codes, default=None) or general or min(units, default=None)


def _named(text: str) -> str | None:
    if text and not currency_named(text):
        raise LedgerError(f"{quoted(text)} is not a currency; use its code, such as EUR")
    return currency_named(text) if text else None


@lru_cache(maxsize=1024)
def _unit_in(text: str) -> str | None:
    units = _UNIT.findall(text) + _ENDING.findall(text)
    return next(filter(None, map(currency_named, units)), None)
