"""What becomes of rows that were posted before, now that the files have changed.

A file replaces its own earlier rows. One that has vanished keeps them, unless it was only renamed.
"""

from collections.abc import Callable
from itertools import combinations

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.render.display import counted
from ledger_pipeline.sources.sheet.rows import Fact

Key = tuple[str, int]
Rows = dict[Key, Fact]
"""One file's facts. Identical rows are told apart by their occurrence."""

RESTATE = "`compute-ledger restate MONTH --source NAME --reason R`"


def by_file(facts: list[Fact]) -> dict[str, Rows]:
    files: dict[str, Rows] = {}
    for fact in facts:
        files.setdefault(fact["file"], {})[fact["row_key"], fact["occurrence"]] = fact
    return files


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
    """A row that was edited in only one of two copies would count once for each."""
    for first, second in combinations(files.values(), 2):
        shared = len(first.keys() & second.keys())
        if not shared or shared * 2 < min(len(first), len(second)):
            continue
        own = {fact["started_at"]: fact for key, fact in first.items() if key not in second}
        for key, fact in second.items():
            if key not in first and (rival := own.get(fact["started_at"])):
                raise LedgerError(
                    f"this looks like another version of {rival['file']}, whose line "
                    f"{rival['line']} differs from this row. Keep only one of them under `path`",
                    file=fact["file"],
                    line=fact["line"],
                )


def rows_left_behind(
    before: dict[str, Rows], now: dict[str, Rows], warn: Callable[[str], None]
) -> list[Fact]:
    """The rows of vanished files that still stand.

    A row that a present file holds, or held until now, is that file's to keep or change.
    """
    claimed = {key for name, rows in now.items() for key in (*rows, *before.get(name, ()))}
    arrivals = {name: rows for name, rows in now.items() if name not in before}
    kept: list[Fact] = []
    for name in sorted(before.keys() - now.keys()):
        if not (left := [fact for key, fact in before[name].items() if key not in claimed]):
            continue
        if heirs := [new for new, rows in arrivals.items() if _succeeds(rows, before[name])]:
            warn(f"{heirs[0]} is taken as {name}, renamed and edited, and replaces its rows")
        else:
            kept += left
    if gone := sorted({fact["file"] for fact in kept}):
        named = ", ".join(gone[:3]) + (f" and {len(gone) - 3} more" if len(gone) > 3 else "")
        warn(
            f"no longer there: {named}. What was posted stands ({counted(len(kept), 'row')}); to "
            f"drop a month's rows, use {RESTATE}"
        )
    return kept


def _succeeds(new: Rows, old: Rows) -> bool:
    """It has at least half of the old rows and spans all their dates, which the next of a series
    of overlapping downloads does not."""
    if len(new.keys() & old.keys()) * 2 < len(old):
        return False
    starts = [fact["started_at"] for fact in new.values()]
    first, last = min(starts), max(starts)
    return all(first <= fact["started_at"] <= last for fact in old.values())
