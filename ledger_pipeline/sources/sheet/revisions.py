"""What becomes of rows that were posted before, now that the files have changed.

A file replaces its own earlier rows, as far as it still speaks of their time. One that has vanished
keeps them, unless it was only renamed.
"""

import re
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from itertools import combinations

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import Window
from ledger_pipeline.render.display import counted
from ledger_pipeline.sources.sheet.fields import Fact

Key = tuple[str, int]
Rows = dict[Key, Fact]
"""One file's facts. Identical rows are told apart by their occurrence."""

RESTATE = "`compute-ledger restate MONTH --source NAME --reason R --force`"
SAVED_OVER = " (since saved over)"
"""Follows the name of a file for the rows that it has forgotten. They then stand like those of a
vanished file, however often the present one is read."""
_COPY_NUMBER = re.compile(r" ?\(\d+\)| (- )?copy( \d+)?(?=\.)", re.IGNORECASE)


def by_file(facts: list[Fact]) -> dict[str, Rows]:
    files: dict[str, Rows] = {}
    for fact in facts:
        files.setdefault(fact["file"], {})[fact["row_key"], fact["occurrence"]] = fact
    # A run of other months leaves a saved-over row under its file's own name too.
    return {
        name: {key: f for key, f in rows.items() if key not in files.get(name + SAVED_OVER, ())}
        for name, rows in files.items()
    }


def moved_into(window: Window, stored: list[Fact], standing: list[Fact]) -> set[str]:
    """The keys of rows outside these months whose date has been corrected to one inside."""
    had, has = ({fact["row_key"] for fact in facts} for facts in (stored, standing))
    gained = {_undated(f) for f in standing if f["period"] in window and f["row_key"] not in had}
    return {f["row_key"] for f in stored if f["row_key"] not in has and _undated(f) in gained}


def check_not_cut(name: str, before: Rows, now: Rows, open_line: int | None) -> None:
    """Refuse a file that stops in the middle of a line and has lost just the rows from there on."""
    lost = [fact["line"] for key, fact in before.items() if key not in now]
    if open_line and lost and min(lost) >= open_line and max(lost) > open_line:
        raise LedgerError(
            "the file stops without a line end, and the rows that followed are gone, so it looks "
            "cut short. What was posted stands. Put the whole file back, or end its last line if "
            "the rows were removed on purpose",
            file=name,
            line=open_line,
        )


def check_no_rival_versions(files: dict[str, Rows]) -> None:
    """A row that was edited in only one of two copies would count once for each, unless an id
    says that they are one."""
    files = {
        name: {key: fact for key, fact in rows.items() if not fact["rental"]}
        for name, rows in files.items()
    }
    for (name, first), (other, second) in combinations(files.items(), 2):
        shared = first.keys() & second.keys()
        is_named_alike = _COPY_NUMBER.sub("", name) == _COPY_NUMBER.sub("", other)
        has_same_times = is_named_alike and _times(first) == _times(second)
        if not (has_same_times or (shared and len(shared) * 2 >= min(len(first), len(second)))):
            continue
        own = [fact for key, fact in first.items() if key not in second]
        by_time = {fact["started_at"]: fact for fact in own}
        # Downloads that merely overlap have their common rows on different lines.
        is_aligned = any(first[key]["line"] == second[key]["line"] for key in shared)
        by_line = {fact["line"]: fact for fact in own if is_aligned}
        by_rest = {_undated(fact): fact for fact in own if is_aligned}
        for fact in (fact for key, fact in second.items() if key not in first):
            rival = by_time.get(fact["started_at"]) or by_line.get(fact["line"])
            if rival := rival or by_rest.get(_undated(fact)):
                raise LedgerError(
                    f"this looks like another version of {rival['file']}, whose line "
                    f"{rival['line']} differs from this row. Keep only one of them under `path`",
                    file=fact["file"],
                    line=fact["line"],
                )


def forgotten_rows(before: Rows, now: Rows, *, is_download: bool) -> Rows:
    """The rows that a file has lost by being saved over with one for another time. A vendor's
    download speaks only of its own span. A typed sheet is the whole record, unless it has turned
    to other months: it has left all of its rows behind, or most of them for a month that is new."""
    outside = _outside(before, now)
    if is_download and before.keys().isdisjoint(now):
        # Its rows may well be alike from month to month, so here that shows no corrected date.
        return outside
    if len(outside) == len(before):
        has_turned = _months(before) != _months(now)
    else:
        has_turned = len(outside) * 2 > len(before) and bool(_months(now) - _months(before))
    return _not_redated(outside, before, now) if is_download or has_turned else {}


def rows_left_behind(
    before: dict[str, Rows], now: dict[str, Rows], warn: Callable[[str], None], *, is_download: bool
) -> list[Fact]:
    """The rows of vanished files that still stand.

    A row that a present file holds, or held until now, is that file's to keep or change.
    """
    claimed = {key for name, rows in now.items() for key in (*rows, *before.get(name, ()))}
    kept: list[Fact] = []
    for name in sorted(before.keys() - now.keys()):
        left = {key: fact for key, fact in before[name].items() if key not in claimed}
        kept += not_taken_over(name, left, before, now, warn, is_download=is_download).values()
    if gone := sorted({fact["file"] for fact in kept if not fact["file"].endswith(SAVED_OVER)}):
        named = ", ".join(gone[:3]) + (f" and {len(gone) - 3} more" if len(gone) > 3 else "")
        warn(
            f"no longer there: {named}. What was posted stands ({counted(len(kept), 'row')}); to "
            f"drop a month's rows, use {RESTATE}"
        )
    return kept


def not_taken_over(
    name: str,
    left: Rows,
    before: dict[str, Rows],
    now: dict[str, Rows],
    warn: Callable[[str], None],
    *,
    is_download: bool,
) -> Rows:
    """Of the rows that a file has left, those that no other file now holds in edited form."""
    old = before[name]
    for new, rows in now.items():
        if not left:
            break
        is_back = name == new + SAVED_OVER and (is_download or old.keys() & rows.keys())
        gained = {key: fact for key, fact in rows.items() if key not in before.get(new, ())}
        if is_back or (new != name and _succeeds(gained, old)):
            standing = _outside(left, rows if is_back else gained)
            standing = standing if is_back else _not_redated(standing, old, gained)
            if len(standing) < len(left):
                warn(f"{new} is taken to hold the rows of {name}, edited, and replaces them")
            left = standing
    return left


def _succeeds(new: Rows, old: Rows) -> bool:
    """It has one of the old rows as it was, and at least half of those of its own span, if only
    with other figures."""
    if new.keys().isdisjoint(old):
        return False
    uses = set(map(_use, new.values()))
    shared = sum(key in new or _use(fact) in uses for key, fact in old.items())
    return shared * 2 >= len(old) - len(_outside(old, new))


def _use(fact: Fact) -> tuple[object, ...]:
    return tuple(fact[name] for name in ("started_at", "project", "node_class", "purpose"))


def _outside(old: Rows, new: Rows) -> Rows:
    """The old rows from before the first of the new ones, or from after the last. A long rental
    is in a later download too, which says nothing of those that ended before any of its own."""
    if not (times := _times(new)):
        return old
    starts, first_end = set(times), min(map(_end, new.values()))
    return {
        key: fact
        for key, fact in old.items()
        if not times[0] <= fact["started_at"] <= times[-1]
        or (_end(fact) < first_end and fact["started_at"] not in starts)
    }


def _end(fact: Fact) -> datetime:
    end: datetime = fact["ended_at"] or fact["started_at"]
    return end


def _not_redated(rows: Rows, old: Rows, new: Rows) -> Rows:
    """Without those whose line now holds the same row under another date. Rows that were
    alike, as a standing rental's are from day to day, show a corrected date only in a file that
    has at least half of the old rows on their old lines."""
    unmoved = sum(old[key]["line"] == new[key]["line"] for key in old.keys() & new.keys())
    alike = Counter(map(_undated, old.values() if unmoved * 2 < len(old) else ()))
    gained = {(fact["line"], _undated(fact)) for key, fact in new.items() if key not in old}
    return {
        key: fact
        for key, fact in rows.items()
        if alike[_undated(fact)] > 1 or (fact["line"], _undated(fact)) not in gained
    }


def _undated(fact: Fact) -> tuple[object, ...]:
    return tuple(fact[name] for name in ("project", "node_class", "wall_hours", "spend", "notes"))


def _times(rows: Rows) -> list[datetime]:
    return sorted(fact["started_at"] for fact in rows.values())


def _months(rows: Rows) -> set[str]:
    return {fact["period"] for fact in rows.values()}
