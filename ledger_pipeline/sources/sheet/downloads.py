"""What only all of a vendor's files together can say about a row.

None of it enters `row_key`, so a row keeps its key when a column or an `id` is added.
"""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from zoneinfo import ZoneInfo

from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import Window, month_of
from ledger_pipeline.files.cells import Cell, is_blank
from ledger_pipeline.files.dates import parse_time
from ledger_pipeline.files.numbers import parse_number
from ledger_pipeline.files.text import folded
from ledger_pipeline.sources.sheet.fields import Fact

# A date of the years 2009 to 2064, as a spreadsheet counts it.
_SERIAL = re.compile(r"[45][0-9]{4}([.,][0-9]{1,20})?")

Files = dict[str, list[Fact]]
Mark = tuple[str, str, str]


def distinction(rental: str, rest: dict[str, Cell], order: str | None, mark: str | None) -> Fact:
    """What tells a row from another with the same fields: its id, or else its unread cells. Two
    rows can be compared only where they have the same `rest_columns`."""
    cells = {folded(heading): cell for heading, cell in rest.items()}
    names = [] if rental else sorted(cells)
    values = [rental] if rental else [_unspelled(cells[name], order, mark) for name in names]
    return {
        "rental": rental or None,
        "rest_columns": "id" if rental else digest_of(names)[:8],
        "rest_cells": digest_of(values)[:16],
    }


@lru_cache(maxsize=100_000)
def _unspelled(cell: Cell, order: str | None, mark: str | None) -> str:
    """The same for a cell and for what a spreadsheet makes of it."""
    if is_blank(cell):
        return ""
    if _SERIAL.fullmatch(str(cell)):
        return f"{parse_time(cell):%F %R}"
    if isinstance(cell, Decimal) or any(map(str.isdigit, str(cell)[:5])):
        with suppress(LedgerError):
            return f"{float(parse_number(cell, mark or '.') or 0):.15g}"
        with suppress(LedgerError):
            return f"{parse_time(cell, order or 'mdy'):%F %R}"
    return str(cell).casefold()


def number_twins(files: Files, stored: list[Fact]) -> None:
    """Give rows that differ only in their distinction an `occurrence` each, the same in every
    file. Rows that were posted keep theirs, since some stand without their file."""
    numbers: dict[Mark, list[int]] = defaultdict(list)
    taken: dict[tuple[str, str], set[int]] = defaultdict(set)
    present = {_mark(fact) for facts in files.values() for fact in facts}
    for fact in sorted(stored, key=lambda fact: (fact["occurrence"], fact["file"])):
        mark, is_standing = _mark(fact), fact["file"] not in files
        if (is_standing or mark in present) and fact["occurrence"] not in taken[mark[:2]]:
            numbers[mark].append(fact["occurrence"])
            taken[mark[:2]].add(fact["occurrence"])
    free: Counter[tuple[str, str]] = Counter()
    for fact in (fact for facts in files.values() for fact in facts):
        mark = _mark(fact)
        while len(numbers[mark]) < fact["occurrence"]:
            free[mark[:2]] += 1
            numbers[mark] += {free[mark[:2]]} - taken[mark[:2]]
        fact["occurrence"] = numbers[mark][fact["occurrence"] - 1]


def _mark(fact: Fact) -> Mark:
    return fact["row_key"], fact["rest_columns"], fact["rest_cells"]


def end_running(files: Files, stored: list[Fact], saved: dict[str, datetime], zone: str) -> None:
    """End the rentals that are still running when their file was saved, and no earlier than its
    last time. Copying a file changes its date, so a row keeps the end that it was first given,
    unless it has no amount that could have grown and its file has other rows that are new."""
    known = {fact["row_key"]: fact["ended_at"] for fact in stored}
    ends: dict[str, datetime] = {}
    for name, facts in files.items():
        has_news = any(fact["row_key"] not in known for fact in facts)
        times = [fact["ended_at"] or fact["started_at"] for fact in facts]
        latest = max(times, default=datetime.min)
        for fact in (fact for fact in facts if fact["is_running"]):
            key, local = fact["row_key"], ZoneInfo(zone) if fact["is_local"] else UTC
            end = max(latest, saved[name].astimezone(local).replace(tzinfo=None))
            if key in known and not (has_news and fact["spend"] is None):
                end = known[key]
            ends[key] = max(end, ends.get(key, end))
    for fact in (fact for facts in files.values() for fact in facts if fact["is_running"]):
        fact["ended_at"] = ends[fact["row_key"]]


def note_quiet_months(facts: list[Fact]) -> None:
    """The months that one file skips go with the rows on both sides, which outlast the file."""
    quiet: dict[str, list[str]] = defaultdict(list)
    for first, last in pairwise(sorted({month_of(fact["started_at"]) for fact in facts})):
        for month in (first, last):
            quiet[month] += list(Window(first, last).months())[1:-1]
    for fact in facts:
        fact["quiet_months"] = ",".join(quiet[month_of(fact["started_at"])]) or None
