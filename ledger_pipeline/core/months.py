"""Months, spelled `YYYY-MM` so that they sort and compare as text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from ledger_pipeline.core import clock
from ledger_pipeline.core.errors import UsageError

MONTH_PATTERN = r"(19[7-9]\d|2\d{3})-(0[1-9]|1[0-2])"
HOURS_PER_MONTH = 168 * 52 // 12


def parse_month(text: str) -> str:
    if not re.fullmatch(MONTH_PATTERN, text.strip()):
        raise UsageError(f"{text!r} is not a month; write it as YYYY-MM, such as 2026-01")
    return text.strip()


def month_of(day: date) -> str:
    return f"{day.year:04}-{day.month:02}"


def this_month() -> str:
    return month_of(clock.today())


def first_day(month: str) -> date:
    return date(int(month[:4]), int(month[5:]), 1)


def last_settled_month(day: date, settle_days: int) -> str:
    return add_months(month_of(day - timedelta(days=settle_days)), -1)


def add_months(month: str, count: int) -> str:
    year, index = divmod(int(month[:4]) * 12 + int(month[5:]) - 1 + count, 12)
    return f"{year:04}-{index + 1:02}"


def days_in(months: Iterable[str]) -> int:
    return sum(Window(month, month).days for month in months)


@dataclass(frozen=True)
class Window:
    """A range of months with both ends included. Without `last` it has no end."""

    first: str
    last: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Window":
        """Read `2026-01..2026-03`, or one month."""
        first, dots, last = text.partition("..")
        window = cls(parse_month(first), parse_month(last if dots else first))
        if window.is_empty:
            raise UsageError(f"the range {text!r} ends before it starts")
        return window

    @property
    def is_empty(self) -> bool:
        return self.last is not None and self.last < self.first

    @property
    def start_day(self) -> date:
        return first_day(self.first)

    @property
    def end_day(self) -> date:
        """The day after the window; far in the future when it has no end."""
        return first_day(add_months(self.last, 1)) if self.last else date(3000, 1, 1)

    @property
    def last_day(self) -> date:
        return self.end_day - timedelta(days=1)

    @property
    def days(self) -> int:
        return (self.end_day - self.start_day).days

    def months(self) -> list[str]:
        """Its months; a window without an end stops at the present one."""
        found, month, last = [], self.first, self.last or this_month()
        while month <= last:
            found.append(month)
            month = add_months(month, 1)
        return found

    def __contains__(self, month: str) -> bool:
        return self.first <= month and (self.last is None or month <= self.last)

    def __and__(self, other: "Window") -> "Window":
        ends = [end for end in (self.last, other.last) if end]
        return Window(max(self.first, other.first), min(ends, default=None))
