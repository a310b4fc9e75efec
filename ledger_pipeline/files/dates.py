"""Dates and times in any common spelling."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from functools import cache
from typing import Literal

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.cells import Cell, is_blank, quoted
from ledger_pipeline.files.text import folded

DateOrder = Literal["dmy", "mdy"]

ORDER_HINT = "set `date_order: dmy` or `date_order: mdy` for this source"

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d(:\d\d(:\d\d(\.\d+)?)?)?(Z|[-+]\d\d:\d\d)?)?", re.ASCII)
_COMPACT = re.compile(r"(19|20)\d{6}(T\d{4,6}Z?)?", re.ASCII)
_TIME = re.compile(
    r"(?:T|,? (?:at |- )?)(?P<hour>\d\d?)(?=:| ?[ap]\.?m)(?::(?P<minute>\d\d))?"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)? ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?\(?(?P<zone>[a-z]{1,4})? ?(?P<offset>[-+]\d\d?(?::?\d\d)?)?\)?(?: UTC)?$",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)[.日일]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
# CST, IST and BST each name several zones, so they are not here.
_ZONE_HOURS = {
    "Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9,
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "pl", "ru")
_WIDTHS: tuple[Literal["wide", "abbreviated"], ...] = ("wide", "abbreviated")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
# Spreadsheet serials and Unix seconds of the years 2000 to 2099. Other numbers are not dates.
_SERIALS = (36_526, 73_051)
_UNIX_SECONDS = (946_684_800, 4_102_444_800)


def parse_time(cell: Cell, order: str | None = None, hint: str = ORDER_HINT) -> datetime | None:
    """The moment in a cell, or None if it is blank. It is in UTC if the cell names a zone, and
    otherwise naive; a date alone is its midnight. `order` settles `03/04/2026`; without it that
    is refused, and `hint` says what to do."""
    if is_blank(cell):
        return None
    try:
        moment = cell if isinstance(cell, datetime) else _moment(str(cell), order, hint)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise LedgerError(f"{quoted(cell)} is not a date; write it as YYYY-MM-DD") from None
    if not 1970 <= moment.year < 3000:
        raise LedgerError(f"{quoted(cell)} falls in the year {moment.year}; check the date")
    return moment


def date_order_of(cells: Iterable[Cell]) -> str | None:
    """Whether a column's dates put the day or the month first, or None if it leaves that open."""
    found = [m for cell in cells if isinstance(cell, str) and (m := _YEAR_LAST.search(cell[:30]))]
    found = [m for m in found if not m.string[: m.start()][-1:].isdigit()]
    orders = {"dmy" for m in found if int(m[1]) > 12} | {"mdy" for m in found if int(m[3]) > 12}
    if not orders and found and all(m[2] == "." for m in found):
        return "dmy"  # No country puts the month first and writes dots.
    return orders.pop() if len(orders) == 1 else None


def _moment(text: str, order: str | None, hint: str) -> datetime:
    if _ISO.fullmatch(text) or _COMPACT.fullmatch(text):
        return datetime.fromisoformat(text)
    if len(text) > 80:
        raise ValueError(text)
    text = " ".join(unicodedata.normalize("NFKC", text).split()).removeprefix("'")
    text = re.sub("[‐‑‒–−]", "-", text)
    if re.fullmatch(r"\d+([.,]\d+)?", text):
        return _from_number(Decimal(text.replace(",", ".")))
    time = _TIME.search(text)
    day = _day(text[: time.start()] if time else text, order, hint)
    midnight = datetime(day.year, day.month, day.day)
    return _at_time(midnight, time) if time else midnight


def _from_number(number: Decimal) -> datetime:
    if _SERIALS[0] <= number < _SERIALS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for seconds in (number, number / 1000):
        if _UNIX_SECONDS[0] <= seconds < _UNIX_SECONDS[1]:
            return datetime.fromtimestamp(float(seconds), UTC)
    raise ValueError(number)


def _at_time(midnight: datetime, time: re.Match[str]) -> datetime:
    hour, minute, second = (int(part or 0) for part in time.group("hour", "minute", "second"))
    if time["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + (12 if time["half"].lower() == "p" else 0)
    if (hour, minute, second) == (24, 0, 0):
        midnight, hour = midnight + timedelta(days=1), 0
    microsecond = int((time["fraction"] or "").ljust(6, "0")[:6])
    return midnight.replace(
        hour=hour, minute=minute, second=second, microsecond=microsecond, tzinfo=_zone(time)
    )


def _zone(time: re.Match[str]) -> timezone | None:
    if offset := re.fullmatch(r"([-+])(\d\d?):?(\d\d)?", time["offset"] or ""):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-shift if offset[1] == "-" else shift)
    if not time["zone"]:
        return None
    if time["zone"].upper() not in _ZONE_HOURS:
        raise LedgerError(
            f"the zone in {quoted(time.string)} is unknown or has several meanings; write an "
            "offset such as -06:00"
        )
    return timezone(timedelta(hours=_ZONE_HOURS[time["zone"].upper()]))


def _day(text: str, order: str | None, hint: str) -> date:
    if (weekday := re.match(r"([^\W\d]+)\.?,? (?=\d+[-/.]\d)", text)) and _is_weekday(weekday[1]):
        text = text[weekday.end() :]
    if match := _YEAR_FIRST.fullmatch(text):
        return date(*map(int, match.groups()))
    if not (match := _YEAR_LAST.fullmatch(text)):
        return _named_day(text)
    first, second, year = int(match[1]), int(match[3]), _year(match[4])
    if order is None and first != second and 0 < min(first, second) <= max(first, second) <= 12:
        raise LedgerError(
            f"{quoted(text)} could be {date(year, second, first)} or "
            f"{date(year, first, second)}; {hint}"
        )
    is_day_first = order == "dmy" if order else first > 12
    day, month = (first, second) if is_day_first else (second, first)
    if order and day <= 12 < month:
        raise LedgerError(f"{quoted(text)} does not fit the date order {order}")
    return date(year, month, day)


def _named_day(text: str) -> date:
    """`31 Jan 2026`, `Saturday, January 31st, 2026`, `31-Jan-26` or `31. März 2026`."""
    numbers = re.findall(r"\d+", text)
    words = [folded(word) for word in re.findall(r"[^\W\d]+", text)]
    words = [word for word in words if word not in ("st", "nd", "rd", "th", "of", "de", "er")]
    if len(words) == 2 and _is_weekday(words[0]):
        words = words[1:]
    if len(numbers) != 2 or len(words) != 1 or words[0] not in _months():
        raise ValueError(text)
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return date(_year(year), _months()[words[0]], int(day))


def _year(digits: str) -> int:
    if len(digits) not in (2, 4):
        raise ValueError(digits)
    return int(digits) + (2000 if len(digits) == 2 else 0)


@cache
def _months() -> dict[str, int]:
    from babel.dates import get_month_names

    return {"sept": 9, "mrz": 3} | {
        folded(name): number
        for language in reversed(_LANGUAGES)
        for width in _WIDTHS
        for number, name in get_month_names(width, locale=language).items()
    }


@cache
def _is_weekday(word: str) -> bool:
    from babel.dates import get_day_names

    return any(
        folded(name) == folded(word)
        for language in _LANGUAGES
        for width in _WIDTHS
        for name in get_day_names(width, locale=language).values()
    )
