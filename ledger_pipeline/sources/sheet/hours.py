"""A cell of hours: `6.0 (device-busy)`, `14.0 (wall-clock), 6.0 (device-busy)` or `2h 30m`."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.cells import Cell, is_blank, quoted
from ledger_pipeline.files.numbers import parse_number
from ledger_pipeline.sources.sheet.fields import parse_clock

SECONDS_IN: dict[str, int | Decimal] = {
    "device_hours": 3600,
    "hours": 3600,
    "minutes": 60,
    "seconds": 1,
    "milliseconds": Decimal("0.001"),
    "days": 86_400,
}

_UNITS = {
    **dict.fromkeys(("d", "day", "days"), "days"),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), "hours"),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), "minutes"),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "seconds"),
    "ms": "milliseconds",
}
_CLOCK = re.compile(
    r"[(\[]? ?((?:wall|device|gpu)[\W_]?(?:clock|time|busy)|wall|busy|held|allocated)\.? ?[)\]]?",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"([0-9][0-9.,]*) ?(?:gpu[- ]|device[- ])?([a-z]+)\.?,? ?", re.IGNORECASE)
_STOPWATCH = re.compile(
    r"(?:(\d{1,5})(?:-| days?,? ))?(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?"
)
_FIGURE = re.compile(r"[0-9](?:[0-9.,]*[0-9])?")
_LONGEST = 120


def parse_hours(cell: Cell, unit: str, mark: str | None) -> dict[str | None, Decimal]:
    """Hours by the clock that the cell names, or under None. A bare number is in `unit`."""
    if isinstance(cell, timedelta):
        return {None: Decimal(str(cell.total_seconds())) / 3600}
    if not isinstance(cell, str) or len(cell) > _LONGEST:
        return {None: (parse_number(cell, mark) or Decimal(0)) * SECONDS_IN[unit] / 3600}
    found: dict[str | None, Decimal] = {}
    parts = [(amount, clock) for amount, clock in _parts(cell) if not is_blank(amount)]
    for amount, clock in parts:
        if clock in found or (clock is None and len(parts) > 1):
            raise LedgerError(f"{quoted(cell)} is not hours; write them like 6.5 (wall-clock)")
        found[clock] = _seconds(amount, unit, mark) / 3600
    return found


def figures_in(cell: Cell) -> list[str]:
    """The numbers in a cell as written, which show the column's decimal mark."""
    return _FIGURE.findall(cell[:_LONGEST]) if isinstance(cell, str) else []


def clock_in(heading: str) -> str | None:
    """The clock of a column headed like `Device-hours (wall-clock)`."""
    named = {parse_clock(clock) for clock in _CLOCK.findall(heading)}
    return named.pop() if len(named) == 1 else None


def _parts(cell: str) -> Iterator[tuple[str, str | None]]:
    *pairs, rest = _CLOCK.split(unicodedata.normalize("NFKC", cell) if cell[-1:] > "~" else cell)
    for position, (amount, clock) in enumerate(zip(pairs[::2], pairs[1::2], strict=True)):
        yield (amount.lstrip(" ,;/+") if position else amount).strip(), parse_clock(clock)
    if not pairs or rest.strip(" .").lower() not in ("", "h", "hours"):
        yield rest.strip(), None


def _seconds(amount: str, unit: str, mark: str | None) -> Decimal:
    if watch := _STOPWATCH.fullmatch(amount):
        if watch[4] is None and SECONDS_IN[unit] != 3600:
            raise LedgerError(f"{quoted(amount)} could be hours or minutes; write it as H:MM:SS")
        days, hours, minutes, seconds = (Decimal(part or 0) for part in watch.groups())
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    terms = _WITH_UNIT.findall(amount)
    if terms and not _WITH_UNIT.sub("", amount) and all(u.lower() in _UNITS for _, u in terms):
        spans = (_count(number, mark) * SECONDS_IN[_UNITS[u.lower()]] for number, u in terms)
        return sum(spans, Decimal(0))
    return _count(amount, mark) * SECONDS_IN[unit]


def _count(text: str, mark: str | None) -> Decimal:
    """Money among the hours means that the row's cells have shifted."""
    if not re.fullmatch(r"[-+−(]?[\d.,'’ ]+([eE][-+]?\d+)?\)?", text):
        raise LedgerError(f"{quoted(text)} is not hours; write them like 6.5 (wall-clock)")
    return parse_number(text, mark) or Decimal(0)
