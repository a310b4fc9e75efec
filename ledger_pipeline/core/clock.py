"""The one place that asks for the time, so that the demo can play out a history."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta

_pinned: list[datetime] = []


def now() -> datetime:
    """The present moment in UTC, to the second."""
    return _pinned[-1] if _pinned else datetime.now(UTC).replace(microsecond=0)


def today() -> date:
    return now().date()


@contextmanager
def pinned(moment: datetime) -> Iterator[None]:
    """Make `now` return this moment, in this process only."""
    _pinned.append(moment)
    try:
        yield
    finally:
        _pinned.pop()


def horizon(*, is_local: bool) -> datetime:
    """Any later time lies in the future, even on a clock that runs fast or in the furthest zone."""
    return now().replace(tzinfo=None) + timedelta(hours=15 if is_local else 1)
