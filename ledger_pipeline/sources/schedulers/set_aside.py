"""Lines of a log that could not be read, and the months that they leave in doubt."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from ledger_pipeline.core import clock
from ledger_pipeline.core.duck import fetch_dicts
from ledger_pipeline.core.errors import located
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.schedulers.jobs import EARLIEST, LATEST
from ledger_pipeline.sources.schedulers.sightings import Stretch, months_between
from ledger_pipeline.sources.schedulers.tables import SET_ASIDE

_MOST_NAMED = 10


@dataclass(frozen=True)
class BadLine:
    number: int
    cause: str
    """Without the line's own text, which may hold names."""
    first_at: datetime | None = None
    last_at: datetime | None = None
    """As far as the line still shows them; the export's own ends stand in for the rest."""
    is_position: bool = False
    """`number` counts the jobs of a JSON document, not lines."""
    has_odd_time: bool = False
    """A time in it is not spelled as the scheduler spells them, and may be mended."""

    @property
    def line(self) -> int | None:
        return None if self.is_position else self.number

    @property
    def message(self) -> str:
        return f"job {self.number} in the list: {self.cause}" if self.is_position else self.cause


@dataclass(frozen=True)
class Export:
    name: str
    whole: Stretch | None = None
    """From its first job to the last moment that it shows; None if no line could be read."""
    first_at: datetime | None = None
    last_at: datetime | None = None
    """Two moments that a mended copy would also reach, and the next export would not."""


class SetAside:
    """Keeps the stored list of unreadable lines in step with the exports that are read."""

    def __init__(self, collection: Collection[Any], present: frozenset[str] = frozenset()) -> None:
        self.collection, self.present = collection, present
        self.earlier = fetch_dicts(
            collection.db,
            f"select distinct file, first_at, last_at, export from {collection.stored(SET_ASIDE)}",
        )

    def record(self, export: Export, lines: list[BadLine]) -> None:
        """Note one export's bad lines, and withdraw those of any export that it mends."""
        if mended := [old["export"] for old in self.earlier if self._mends(export, old)]:
            self.collection.replace(SET_ASIDE, mended, "export")
        lines = sorted(lines, key=lambda line: line.number)
        self._warn(export.name, lines)
        by_month = defaultdict(list)
        for line in lines:
            for month in self._months(line, export.whole):
                by_month[month].append(line)
        shared: dict[str, Any] = {
            "file": export.name,
            "first_at": export.first_at and export.first_at.isoformat(),
            "last_at": export.last_at and export.last_at.isoformat(),
            "export": f"{export.name} {export.first_at} {export.last_at}",
        }
        rows = (
            {"period": month, "first_line": bad[0].line, "cause": bad[0].message}
            | {"line_count": len(bad), **shared}
            for month, bad in by_month.items()
        )
        self.collection.add_rows(SET_ASIDE, rows)

    def _mends(self, new: Export, old: dict[str, Any]) -> bool:
        """Rotation reuses a name for another stretch of time, and that mends nothing."""
        starts_as_early = not old["first_at"] or (new.first_at or LATEST) <= old["first_at"]
        ends_as_late = not old["last_at"] or (new.last_at or EARLIEST) >= old["last_at"]
        has_taken_over = bool(old["first_at"]) and old["file"] not in self.present
        return starts_as_early and ends_as_late and (old["file"] == new.name or has_taken_over)

    def _warn(self, name: str, lines: list[BadLine]) -> None:
        for line in lines[:_MOST_NAMED]:
            self.collection.warn(located(f"{line.message}; set aside", name, line.line))
        if len(lines) > _MOST_NAMED:
            self.collection.warn(f"{name}: {len(lines) - _MOST_NAMED:,} more lines set aside")

    def _months(self, line: BadLine, whole: Stretch | None) -> list[str]:
        limit = clock.horizon(is_local=False)
        if line.first_at and line.first_at > limit:
            line = replace(line, first_at=None)
        if line.last_at and line.last_at > limit:
            line = replace(line, last_at=None)
        if whole is None:
            if not line.first_at:
                return self.collection.window.months()
            return months_between(
                line.first_at, line.last_at or max(line.first_at, clock.now().replace(tzinfo=None))
            )
        first_at = line.first_at or whole.first_at
        ends = [first_at, max(first_at, line.last_at or whole.last_at)]
        if whole.is_local:
            zone = ZoneInfo(self.collection.source.timezone or "UTC")
            ends = [end.replace(tzinfo=zone).astimezone(UTC) for end in ends]
        return months_between(*ends)
