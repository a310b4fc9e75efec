"""A sheet's rows as facts. Times stay as written; dbt cuts them at UTC midnight."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import TypeVar

from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.jsontext import plain_decimal, to_json
from ledger_pipeline.core.months import MONTH_PATTERN
from ledger_pipeline.files.cells import Cell, is_blank
from ledger_pipeline.files.dates import date_order_of, parse_time
from ledger_pipeline.files.numbers import decimal_mark_of, parse_number
from ledger_pipeline.files.table import Row, Table
from ledger_pipeline.settings.sheets import Sheet
from ledger_pipeline.sources.resources import ACCELERATOR
from ledger_pipeline.sources.sheet.downloads import distinction
from ledger_pipeline.sources.sheet.fields import (
    DEVICE_BUSY,
    WALL_CLOCK,
    Fact,
    parse_clock,
    parse_node,
    typed_row,
)
from ledger_pipeline.sources.sheet.hours import clock_in, figures_in, parse_hours
from ledger_pipeline.sources.sheet.layout import ATTRIBUTE, ONLY, UNMAPPED_DEVICES, duration_field
from ledger_pipeline.sources.sheet.money import AMOUNTS, currency_in

T = TypeVar("T")

_PLACES = Decimal("1e-9")
_LONGEST_USE = timedelta(days=3660)
_MOST_HOURS = 10**12
# How vendors write a count: `8x`, `8x A100` or `gpu_8x_a100`.
DEVICE_COUNT = re.compile(r"(?:^|^gpu[_ ])(\d{1,6}) ?[x×](?:[_ ]|$)", re.IGNORECASE)
_NOT_ENDED = re.compile(r"(still )?running|active|ongoing|in progress|present", re.IGNORECASE)
_OPTIONAL = ("project", "node_class", "wall_hours", "is_other", "is_running", "rental")


@dataclass(frozen=True)
class _Habits:
    """What a file's columns settle for all of their rows."""

    sheet: Sheet
    date_order: str | None
    marks: dict[str, str | None]
    has_times: bool
    delimiter: str | None


def facts_of(table: Table, sheet: Sheet) -> tuple[list[Fact], list[LedgerError]]:
    """One fact for each good row, and a problem for each bad one, in the order of their lines."""
    habits, facts, problems = _habits(table, sheet), [], list(table.problems)
    # Occurrences are counted per worksheet, so that a copied one adds nothing.
    seen: Counter[tuple[str, str, str | None]] = Counter()
    for row in table.rows:
        try:
            fact, beside = _Reading(row, habits).read()
        except LedgerError as error:
            problems.append(error.at(row.place, row.line))
            continue
        # `$18` and `18` are the same row, saved by different programs.
        key = digest_of(to_json(fact | ({"currency": None} if fact["currency"] == "$" else {})))
        seen[alike := (row.place, key, beside.get("rest_cells"))] += 1
        place = {"file": table.name, "line": row.line, "row_key": key, "occurrence": seen[alike]}
        facts.append(dict.fromkeys(_OPTIONAL) | fact | beside | place)
    return facts, sorted(problems, key=lambda problem: (str(problem.file), problem.line or 0))


def _habits(table: Table, sheet: Sheet) -> _Habits:
    duration = duration_field(sheet)
    columns: dict[str, list[Cell]] = {key: table.column(key) for key in (*AMOUNTS, "devices")}
    columns[duration] = [figure for cell in table.column(duration) for figure in figures_in(cell)]
    everything = [cell for cells in columns.values() for cell in cells]
    marks = {
        key: sheet.decimal_mark or decimal_mark_of(cells, table.delimiter, everything)
        for key, cells in columns.items()
    }
    moments = [cell for key in ("date", "start", "end") for cell in table.column(key)]
    # A workbook's cell does not say whether midnight was meant or only the day.
    has_times = "start" in sheet.map or any(
        cell.time() != time() for cell in moments if isinstance(cell, datetime)
    )
    order = sheet.date_order or date_order_of(moments)
    return _Habits(sheet, order, marks, has_times, table.delimiter)


class _Reading:
    """One row, with the source's defaults in its blank cells."""

    def __init__(self, row: Row, habits: _Habits) -> None:
        self.row, self.habits, self.sheet = row, habits, habits.sheet

    def read(self) -> tuple[Fact, Fact]:
        """The fields that make its key, which must stay as the first release had them, and those
        that go beside it."""
        self._check_unquoted_comma()
        fact, beside = self._usage() if self._is_selected() else (self._other_spend(), {})
        if not self.sheet.map:
            return fact, {}
        rest = self.row.rest | {
            self.row.headings[key]: cell
            for key, cell in self.row.cells.items()
            if key == UNMAPPED_DEVICES
        }
        rental = "" if is_blank(self.row["id"]) else self.row.text("id")
        spelling = self.habits.date_order, self.habits.marks["spend"]
        return fact, beside | distinction(rental, rest, *spelling)

    def _is_selected(self) -> bool:
        return all(
            any(fnmatchcase(self.row.text(ONLY + heading).lower(), one.lower()) for one in patterns)
            for heading, patterns in (self.sheet.only or {}).items()
        )

    def _other_spend(self) -> Fact:
        """Its quantity is in some other unit, so only its times and its money are read."""
        labels = " ".join(self.row.text(ONLY + heading) for heading in self.sheet.only or {})
        return {
            **self._times({}, "hours", is_usage=False),
            "is_other": True,
            "spend": self._number("spend"),
            "currency": currency_in(self.row, self.sheet.defaults.get("currency", "")),
            "notes": labels if re.search(ACCELERATOR, labels.lower()) else None,
        }

    def _usage(self) -> tuple[Fact, Fact]:
        duration, devices = duration_field(self.sheet), self._devices()
        hours = self._parsed(
            duration, lambda cell: parse_hours(cell, duration, self._mark(duration))
        )
        times = self._times(hours, duration)
        is_running = not hours and "end" in self.sheet.map and times["ended_at"] is None
        is_hourly = is_running or (not hours and times["ended_at"] is not None)
        clocked = self._clocked({WALL_CLOCK: Decimal(1)} if is_hourly else hours, duration)
        count = 1 if devices is None else devices
        clocked = {clock: _exact(amount * count) for clock, amount in clocked.items()}
        clock = WALL_CLOCK if WALL_CLOCK in clocked else next(iter(clocked), None)
        typed = typed_row(
            usage_date=(times["ended_at"] or times["started_at"]).date(),
            project=self._text("project"),
            node=self._node(devices),
            purpose=self._text("purpose"),
            hours=clocked.get(clock),
            clock=clock,
            busy_hours=clocked.get(DEVICE_BUSY) if clock == WALL_CLOCK else None,
            spend=self._number("spend"),
            credits=self._number("credits"),
            device_model=self._text("model"),
            notes=self._text("notes"),
            has_rate=self.sheet.rate is not None,
        )
        del typed["usage_date"]
        fact = {
            **typed,
            **times,
            "is_hourly": is_hourly,
            "currency": currency_in(self.row, self.sheet.defaults.get("currency", "")),
            "attributes": self._attributes(),
        }
        return fact, {"is_running": is_running or None, "devices": self._held(fact, devices)}

    def _held(self, fact: Fact, devices: Decimal | None) -> Decimal | None:
        """The devices that a row with hours held from its start to its end. None where the hours
        do not fill that time, but for a vendor's rounding, since they then have no known shape."""
        start, end, hours = fact["started_at"], fact["ended_at"], fact["wall_hours"]
        if fact["is_hourly"] or not (hours and end and end > start):
            return None
        if not self._has_time("start" if "start" in self.sheet.map else "date", start):
            return None
        span = Decimal((end - start).total_seconds()) / 3600
        if devices is None:
            is_total = duration_field(self.sheet) == "device_hours"
            devices = Decimal(max(round(hours / span), 1) if is_total else 1)
        if max(span - 1, span * Decimal("0.9")) <= hours / devices <= span + 1:
            return devices
        return _as_stored(hours / span) if span <= 1 else None

    def _cell(self, key: str) -> Cell:
        return self.sheet.defaults.get(key, "") if self.row[key] == "" else self.row[key]

    def _text(self, key: str) -> str:
        return str(self._cell(key))

    def _mark(self, key: str) -> str | None:
        return self.habits.marks[key] if self.row[key] != "" else "."

    def _parsed(self, key: str, parse: Callable[[Cell], T]) -> T:
        try:
            return parse(self._cell(key))
        except LedgerError as error:
            origin = self.row.headings[key] if self.row[key] != "" else f"defaults.{key}"
            raise error.about(origin) from None

    def _number(self, key: str) -> Decimal | None:
        number = self._parsed(key, lambda cell: parse_number(cell, self._mark(key)))
        return None if number is None else _as_stored(number)

    def _devices(self) -> Decimal | None:
        if "devices" not in self.sheet.map | self.sheet.defaults:
            return None
        counted = DEVICE_COUNT.match(self._text("devices"))
        devices = Decimal(counted[1]) if counted else self._number("devices")
        if devices is None or devices < 0:
            raise LedgerError("the number of devices is blank or negative")
        return devices

    def _clocked(
        self, hours: dict[str | None, Decimal], duration: str
    ) -> dict[str | None, Decimal]:
        """A clock in the cell counts first, then one in the row, the heading or the defaults."""
        in_row = self._parsed("clock", _clock) if self.row["clock"] != "" else None
        if None not in hours:
            if in_row and hours and in_row not in hours:
                raise LedgerError(f"the hours are {next(iter(hours))}, but the clock is {in_row}")
            return hours
        in_heading = clock_in(self.row.headings.get(duration, ""))
        clock = in_row or in_heading or self._parsed("clock", _clock)
        if hours[None] and not clock and self.sheet.map:
            raise LedgerError("the hours name no clock; add `clock: wall-clock` to `defaults`")
        return {clock: hours[None]}

    def _node(self, devices: Decimal | None) -> str:
        """Without a node, a vendor's row gets a generic class from its number of devices."""
        node = self._text("node")
        if not node and self.sheet.map:
            size = "" if not devices else "multi-" if devices > 1 else "single-"
            node = f"{size}GPU node"
        stated = self._text("ownership").lower() or self.sheet.stated_ownership
        return ", ".join(parse_node(node, stated))

    def _times(
        self, hours: dict[str | None, Decimal], duration: str, *, is_usage: bool = True
    ) -> Fact:
        key = "start" if "start" in self.sheet.map else "date"
        start, end = (self._parsed(name, self._moment) for name in (key, "end"))
        if start is None:
            raise LedgerError("the date is blank")
        has_time = self._has_time(key, start)
        if end is None and hours and key == "start" and has_time and duration != "device_hours":
            elapsed = min(max(*hours.values(), Decimal(0)), Decimal(_LONGEST_USE.days * 48))
            end = start + timedelta(seconds=round(elapsed * 3600))
        if end is not None:
            _check_span(start, end)
            has_time = has_time or self._has_time("end", end)
        if is_usage and not hours and "end" in self.sheet.map and not has_time:
            raise LedgerError("the row has no hours, nor times of day to work them out from")
        return {
            "started_at": start.replace(tzinfo=None),
            "ended_at": end and end.replace(tzinfo=None),
            "is_local": has_time and start.tzinfo is None,
        }

    def _moment(self, cell: Cell) -> datetime | None:
        if _NOT_ENDED.fullmatch(str(cell)):
            return None
        # The portable ledger dates the sum of a month's collected rows by its month.
        is_month = isinstance(cell, str) and re.fullmatch(MONTH_PATTERN, cell)
        return parse_time(f"{cell}-01" if is_month else cell, self.habits.date_order)

    def _has_time(self, key: str, moment: datetime) -> bool:
        if isinstance(cell := self._cell(key), datetime):
            return self.habits.has_times
        # A date column that a spreadsheet has padded with 00:00:00 still holds days.
        return moment.time() != time() or (key != "date" and ":" in str(cell))

    def _attributes(self) -> str | None:
        named = {
            key.removeprefix(ATTRIBUTE): str(cell)
            for key, cell in sorted(self.row.cells.items())
            if key.startswith(ATTRIBUTE) and cell != ""
        }
        return to_json(named) if named else None

    def _check_unquoted_comma(self) -> None:
        """`$1,234` without quotes would pass for a spend of 1 and the note `234`."""
        spend, notes = self.row.text("spend"), self.row.text("notes")
        if self.habits.delimiter != "," or not re.fullmatch(r"\D{0,4}[1-9]\d{0,2}", spend):
            return
        if re.fullmatch(r"\d{3}(\.\d\d)?|\d\d( ?€)?", notes):
            raise LedgerError(
                f"the spend {spend!r} and the note {notes!r} look like one amount split at its "
                "comma; put quotes around the amount, or add a word to the note"
            )


def _clock(cell: Cell) -> str | None:
    return None if is_blank(cell) else parse_clock(str(cell))


def _exact(hours: Decimal) -> Decimal:
    if abs(hours) >= _MOST_HOURS:
        raise LedgerError("the hours are too many to be a real figure")
    return _as_stored(hours)


def _as_stored(amount: Decimal) -> Decimal:
    return Decimal(plain_decimal(amount.quantize(_PLACES)))


def _check_span(start: datetime, end: datetime) -> None:
    if (start.tzinfo is None) != (end.tzinfo is None):
        raise LedgerError("only one of the start and the end names a zone; write both alike")
    if end < start:
        raise LedgerError(f"the end ({end}) is before the start ({start})")
    if end - start > _LONGEST_USE:
        raise LedgerError("the row lasts more than ten years; check its start, end and hours")
