"""Dates and times in any common spelling."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, Literal

from ledger_pipeline.core.errors import LedgerError, Problem
from ledger_pipeline.files.cells import Cell, is_blank, quoted
from ledger_pipeline.files.text import folded

ORDER_HINT = "set `date_order: dmy` or `date_order: mdy` for this source"

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d(:\d\d(:\d\d(\.\d+)?)?)?(Z|[-+]\d\d:\d\d)?)?", re.ASCII)
_COMPACT = re.compile(r"(19|20)\d{6}(T\d{4,6}Z?)?", re.ASCII)
_CLOCK = re.compile(r"(?:T|,? (?:at |- )?)(\d\d?(?::\d\d| ?[ap]\.?m).*)", re.IGNORECASE)
_TIME_OF_DAY = re.compile(
    r"\d[:：]\d\d|\d ?[AaPp]\.?[Mm]\b|\dT\d\d|^(\d{5}|\d{10})[.,]\d+$|^\d{5}$|^\d{13}$"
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
_NO_DAY = datetime(1904, 1, 1)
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
    except (ValueError, ArithmeticError):
        raise LedgerError(f"{quoted(cell)} is not a date; write it as YYYY-MM-DD") from None
    if not 1970 <= moment.year < 3000:
        raise LedgerError(f"{quoted(cell)} falls in the year {moment.year}; check the date")
    return moment


def has_time_of_day(text: str) -> bool:
    """Whether this may be a moment in some spelling. For a log, a date alone has lost too much."""
    return bool(_TIME_OF_DAY.search(text))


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
    written, *clock = _CLOCK.split(text, maxsplit=1)
    day = _day(written, order, hint)
    since_midnight, zone = _clock(clock[0].upper()) if clock else (timedelta(), None)
    return datetime(day.year, day.month, day.day, tzinfo=zone) + since_midnight


def _from_number(number: Decimal) -> datetime:
    if _SERIALS[0] <= number < _SERIALS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for seconds in (number, number / 1000):
        if _UNIX_SECONDS[0] <= seconds < _UNIX_SECONDS[1]:
            return datetime.fromtimestamp(float(seconds), UTC)
    raise ValueError(number)


@lru_cache(maxsize=100_000)
def _clock(text: str) -> tuple[timedelta, tzinfo | None]:
    from dateutil.parser import parse

    # dateutil takes GMT+1 as POSIX does, for an hour behind. An offset needs no name beside it.
    text = re.sub(r"([AP])\.?M\.?", r"\1M ", re.sub("[()]", " ", text))
    text = re.sub(r"(?![AP]M)(?<![A-Z])[A-Z]+ ?(?=[-+]\d)|(?<=[-+]\d{4}) UTC$", " ", text)
    is_day_end = bool(re.match(r"24:00(:00)?(?![:.,\d])", text))
    moment = parse("00" + text[2:] if is_day_end else text, default=_NO_DAY, tzinfos=_zone)
    since_midnight = moment.replace(tzinfo=None) - _NO_DAY
    if since_midnight.days:  # Some number was taken for a part of the date.
        raise ValueError(text)
    return since_midnight + timedelta(days=is_day_end), moment.tzinfo


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name and name not in _ZONE_HOURS:
        raise LedgerError(
            f"the zone {name} is unknown or has several meanings; write an offset such as -06:00"
        )
    return timezone(timedelta(hours=_ZONE_HOURS[name])) if name else None


@lru_cache(maxsize=4096)
def _day(text: str, order: str | None, hint: str) -> date:
    if (weekday := re.match(r"([^\W\d]+)\.?,? (?=\d+[-/.]\d)", text)) and _is_weekday(weekday[1]):
        text = text[weekday.end() :]
    if match := _YEAR_FIRST.fullmatch(text):
        return date(*map(int, match.groups()))
    if not (match := _YEAR_LAST.fullmatch(text)):
        return _named_day(text)
    first, second = int(match[1]), int(match[3])
    year = int(match[4]) + (2000 if len(match[4]) == 2 else 0)
    if order is None and first != second and 0 < min(first, second) <= max(first, second) <= 12:
        raise LedgerError(
            f"{quoted(text)} could be {date(year, second, first)} or "
            f"{date(year, first, second)}; {hint}",
            code=Problem.OPEN_DATE_ORDER,
        )
    is_day_first = order == "dmy" if order else first > 12
    day, month = (first, second) if is_day_first else (second, first)
    if order and day <= 12 < month:
        raise LedgerError(
            f"{quoted(text)} does not fit the date order {order}", code=Problem.WRONG_DATE_ORDER
        )
    return date(year, month, day)


def _named_day(text: str) -> date:
    """`31 Jan 2026`, `Saturday, January 31st, 2026`, `31-Jan-26` or `31. März 2026`."""
    words = [folded(word) for word in re.findall(r"\d+|[^\W\d]+", text)]
    words = [word for word in words if word not in ("st", "nd", "rd", "th", "of", "de", "er")]
    if len(words) == 4 and _is_weekday(words[0]):
        words = words[1:]
    # dateutil would guess the order of three numbers, and take a day of 32 for a year.
    numbers = list(filter(str.isdigit, words))
    if len(words) == 3 and len(numbers) == 2:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        reader = _day_parser()
        found = reader.parse(" ".join(words), default=_NO_DAY)
        has_month = any(map(reader.info.month, words))
        if has_month and found.day == int(day) and len(year) in (2, 4):
            return found.date()
    raise ValueError(text)


@cache
def _day_parser() -> Any:
    from babel.dates import get_month_names
    from dateutil.parser import parser, parserinfo

    numbers = {"sept": 9, "mrz": 3} | {
        folded(name): number
        for language in reversed(_LANGUAGES)
        for width in _WIDTHS
        for number, name in get_month_names(width, locale=language).items()
    }

    class Names(parserinfo):
        def month(self, name: str) -> int | None:
            return numbers.get(name)

        def convertyear(self, year: int, century_specified: bool = False) -> int:
            return year + (2000 if year < 100 and not century_specified else 0)

    return parser(Names())


@cache
def _is_weekday(word: str) -> bool:
    from babel.dates import get_day_names

    return any(
        folded(name) == folded(word)
        for language in _LANGUAGES
        for width in _WIDTHS
        for name in get_day_names(width, locale=language).values()
    )
