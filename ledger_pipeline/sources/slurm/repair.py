"""The slow way through `sacct` text, for the lines that a plain split does not settle.

sacct neither quotes nor escapes, so a job's name may hold delimiters and line breaks.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.body import is_total_label
from ledger_pipeline.sources.schedulers.jobs import EARLIEST, LATEST
from ledger_pipeline.sources.schedulers.set_aside import BadLine
from ledger_pipeline.sources.slurm.columns import FREE_TEXT, TIMES, plain_name
from ledger_pipeline.sources.slurm.layout import Layout, fits, is_header
from ledger_pipeline.sources.slurm.times import respelled

MOST_LINES_PER_RECORD = 200
MOST_FIELDS = 2_000
_TIME = re.compile(r"\s*(?:(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)\S*|(\d{10}))\s*", re.ASCII)
_CHATTER = re.compile(r"sacct: (warning|info|debug|verbose)|#|[- ]+$")


@dataclass
class Repair:
    """Takes the odd lines in order, and sorts them into rows and bad lines."""

    layout: Layout
    wanted: frozenset[str]
    file: str
    rows: dict[int, list[str]] = field(default_factory=dict)
    bad: list[BadLine] = field(default_factory=list)
    continuations: list[int] = field(default_factory=list)
    """Lines taken for the rest of the free text that ends the record above."""
    _pending: list[tuple[int, str]] = field(default_factory=list)
    _last_number: int = 0

    def take(self, number: int, line: str) -> None:
        if number != self._last_number + 1:
            self.finish()
        self._last_number = number
        fields = self.layout.split(line)
        if row := self._aligned(fields):
            self.finish()
            self.rows[number] = row
        elif is_header(fields):
            self.finish()
            self._check_header(fields, number)
        elif self._is_total(fields):
            self.finish()
        elif self._pending:
            self._join(number, line)
        elif not "".join(fields).strip() or (_CHATTER.match(line) and not _times_in(fields)):
            return
        elif self._is_continuation(number, line, fields):
            self.continuations.append(number)
        else:
            self._pending.append((number, line))

    def finish(self) -> None:
        for number, line in self._pending:
            if "".join(fields := self.layout.split(line)).strip():
                self.bad.append(bad_line(self.layout, number, fields, self._cause(fields)))
        self._pending = []

    def _is_total(self, fields: list[str]) -> bool:
        """A spreadsheet's row of sums, which has a label and no time."""
        is_row = len(fields) == len(self.layout.columns)
        return is_row and is_total_label(fields[0].strip()) and not _times_in(fields)

    def _join(self, number: int, line: str) -> None:
        """The shortest run of lines that makes a record is one; what came before it is damage."""
        self._pending.append((number, line))
        if self.layout.spans or self.layout.delimiter in line:
            joined = line
            for index in reversed(range(len(self._pending) - 1)):
                first, text = self._pending[index]
                joined = f"{text}\n{joined}"
                if len(fields := self.layout.split(joined)) > 2 * len(self.layout.columns) + 50:
                    break
                if row := self._aligned(fields):
                    del self._pending[index:]
                    self.finish()
                    self.rows[first] = row
                    return
        if len(self._pending) >= MOST_LINES_PER_RECORD:
            self.finish()

    def _is_continuation(self, number: int, line: str, fields: list[str]) -> bool:
        columns = self.layout.columns
        if columns[-1] not in FREE_TEXT or number == self.layout.skip + 1:
            return False
        at_id = columns.index(self.layout.id_column)
        has_id = len(fields) > at_id and fits(columns[at_id], fields[at_id])
        return not (has_id or _times_in(fields) or line.startswith("sacct:"))

    def _check_header(self, fields: list[str], number: int) -> None:
        if tuple(map(plain_name, fields)) != self.layout.columns:
            raise LedgerError(
                "a second header names other columns; put each export in a file of its own",
                file=self.file,
                line=number,
            )

    def _aligned(self, fields: list[str]) -> list[str] | None:
        """The one reading of these fields that fits the columns, if there is just one."""
        columns = self.layout.columns
        if len(fields) == len(columns):
            return fields if self.layout.fits(fields) and not self._lost_tres(fields) else None
        if not len(columns) < len(fields) <= MOST_FIELDS:
            return None
        if not any(fields[len(columns) :]) and self.layout.fits(fields[: len(columns)]):
            return fields[: len(columns)]
        early = _place(columns, fields)
        late = _place(columns[::-1], fields[::-1])
        if not (early and late):
            return None
        late = [parts[::-1] for parts in reversed(late)]
        for column, one, other in zip(columns, early, late, strict=True):
            # Times within free text are another record, which has lost its line break.
            if (column in self.wanted and one != other) or len(_times_in(one)) > 1:
                return None
        return [self.layout.delimiter.join(parts) for parts in early]

    def _lost_tres(self, fields: list[str]) -> bool:
        """A fixed-width line that is cut short looks like one whose last values are empty."""
        row = {name: value.strip() for name, value in zip(self.layout.columns, fields, strict=True)}
        has_run = bool(_times_in([row["start"]])) and row["start"] != row.get("end")
        return bool(self.layout.spans) and has_run and row.get("alloctres") == ""

    def _cause(self, fields: list[str]) -> str:
        columns = self.layout.columns
        if len(fields) == len(columns):
            misfits = [c for c, value in zip(columns, fields, strict=True) if not fits(c, value)]
            return f"its {misfits[0]} field cannot be read" if misfits else "it is cut short"
        if self.layout.spans:
            return "it does not line up with the header"
        cause = f"it has {len(fields)} fields where {len(columns)} are expected"
        is_unclear = len(fields) > len(columns) and FREE_TEXT.intersection(columns)
        return cause + (", and the free text leaves open which is which" if is_unclear else "")


def _place(columns: tuple[str, ...], fields: list[str]) -> list[list[str]] | None:
    """The fields of each column when every free text takes as few as it can."""
    free = [index for index, column in enumerate(columns) if column in FREE_TEXT]
    if not free or not all(map(fits, columns[: free[0]], fields)):
        return None
    placed, at = [[value] for value in fields[: free[0]]], free[0]
    for index, following in zip(free, [*free[1:], len(columns)], strict=True):
        block = columns[index + 1 : following]
        last = len(fields) - (len(columns) - index - 1)
        starts = [last] if following == len(columns) else range(at + 1, last + 1)
        start = next((s for s in starts if all(map(fits, block, fields[s : s + len(block)]))), None)
        if start is None:
            return None
        placed += [fields[at:start], *([value] for value in fields[start : start + len(block)])]
        at = start + len(block)
    return placed


def bad_line(layout: Layout, number: int, fields: list[str], cause: str) -> BadLine:
    """A job whose End is lost may have run on to the end of the export."""
    times = _times_in(fields)
    is_aligned = len(fields) == len(layout.columns) and "end" in layout.columns
    if is_aligned:
        row = dict(zip(layout.columns, fields, strict=True))
        has_start = bool(_times_in(row.get(name, "") for name in TIMES[:3]))
        has_end = bool(_times_in([row["end"]]))
    else:
        has_start = bool(times)
        has_end = len(times) >= len(set(TIMES).intersection(layout.columns))
    first_at, last_at = min(times) if has_start else None, max(times) if has_end else None
    return BadLine(number, cause, first_at, last_at, has_odd_time=bool(respelled(layout, fields)))


def _times_in(fields: Iterable[str]) -> list[datetime]:
    times = []
    for match in filter(None, map(_TIME.fullmatch, fields)):
        with suppress(ValueError):
            times.append(
                datetime.fromisoformat(match[1])
                if match[1]
                else datetime(1970, 1, 1) + timedelta(seconds=int(match[2]))
            )
    return [time for time in times if EARLIEST <= time <= LATEST]
