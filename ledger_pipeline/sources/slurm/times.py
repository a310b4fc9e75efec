"""Giving `sacct` text its own times back, after a spreadsheet has respelled them."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from ledger_pipeline.files.dates import has_time_of_day
from ledger_pipeline.files.spelling import logged_times
from ledger_pipeline.sources.slurm.columns import TIMES
from ledger_pipeline.sources.slurm.layout import Layout

_FIRST_LINES = 100
# sacct's own spelling, whole or damaged, is not for this module to mend.
_OWN = re.compile(r"\d{4}-\d\d-\d\d(T| \d\d:\d\d:\d\d)(?![\d:.]* ?\(?[A-Za-z]{2})")
_DURATION = re.compile(r"(?:(\d{1,4})-)?(\d{1,6}):(\d\d):(\d\d)", re.ASCII)


def begins_respelled(path: Path, layout: Layout) -> bool:
    lines = islice(_lines(path), layout.skip, layout.skip + _FIRST_LINES)
    return any(respelled(layout, layout.split(line)) for line in lines)


def restore_times(path: Path, layout: Layout, order: str | None, name: str, target: Path) -> bool:
    """Copy the file line for line with ISO times. False, and no copy, if none is respelled."""
    texts: dict[str, int] = {}
    for number, line in enumerate(_lines(path), 1):
        for text in respelled(layout, layout.split(line)).values():
            texts.setdefault(text, number)
    if not (moments := logged_times(texts, order, name)):
        return False
    with target.open("w", encoding="utf-8", newline="") as out:
        for line in _lines(path):
            text = line.rstrip("\n")
            fields = layout.split(text)
            if not _restore(layout, fields, moments):
                out.write(text)
            elif layout.is_quoted:
                csv.writer(out, delimiter=layout.delimiter, lineterminator="").writerow(fields)
            else:
                out.write(layout.delimiter.join(fields))
            out.write(line[len(text) :])
    return True


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        yield from lines


def respelled(layout: Layout, fields: list[str]) -> dict[str, str]:
    if layout.spans or len(fields) < len(layout.columns):
        return {}
    cells = {c: text.strip() for c, text in zip(layout.columns, fields, strict=False) if c in TIMES}
    return {c: text for c, text in cells.items() if not _OWN.match(text) and has_time_of_day(text)}


def _restore(layout: Layout, fields: list[str], moments: dict[str, datetime]) -> bool:
    texts = respelled(layout, fields)
    times = {column: moments[text] for column, text in texts.items() if text in moments}
    if {"start", "end"} <= times.keys() and texts["end"].count(":") == 1:
        row = {c: text.strip() for c, text in zip(layout.columns, fields, strict=False)}
        with suppress(TypeError):  # Only one of the two names a zone.
            times["end"] += _lost_seconds(row, times["end"] - times["start"])
    for column, moment in times.items():
        fields[layout.columns.index(column)] = moment.isoformat(timespec="seconds")
    return bool(times)


def _lost_seconds(row: dict[str, str], span: timedelta) -> timedelta:
    """What Elapsed adds to a span in whole minutes. A clock change may lie between the two."""
    raw = row.get("elapsedraw", "")
    elapsed = int(raw) if re.fullmatch("[0-9]{1,10}", raw) else _seconds(row.get("elapsed", ""))
    if elapsed is None:
        return timedelta()
    lost = elapsed + (_seconds(row.get("suspended", "")) or 0) - span.total_seconds()
    near = (lost + shift for shift in (0, -3600, 3600) if abs(lost + shift) < 60)
    return timedelta(seconds=next(near, 0))


def _seconds(text: str) -> int | None:
    if not (match := _DURATION.fullmatch(text)):
        return None
    days, hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
