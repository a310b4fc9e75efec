"""Rows under the seven ledger headings, or a vendor's usage download through `map`."""

from collections.abc import Container
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from ledger_pipeline.core import clock
from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.core.duck import fetch_dicts
from ledger_pipeline.core.errors import LedgerError, Problem
from ledger_pipeline.core.months import month_of
from ledger_pipeline.files.archives import is_workbook
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.table import Table, raise_all
from ledger_pipeline.files.text import folded, head_text
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.journal.records import Facts
from ledger_pipeline.render.display import counted
from ledger_pipeline.settings.sheets import Sheet
from ledger_pipeline.sources.registry import Recognised
from ledger_pipeline.sources.sheet import downloads, revisions
from ledger_pipeline.sources.sheet.fields import Fact
from ledger_pipeline.sources.sheet.layout import UNMAPPED_DEVICES, duration_field, read_sheet
from ledger_pipeline.sources.sheet.rows import facts_of
from ledger_pipeline.sources.stores import StoredObject, is_note, list_objects, saved_files

if TYPE_CHECKING:
    from ledger_pipeline.sources.collection import Collection

AMOUNT = "DECIMAL(38,9)"
ROWS = FactTable(
    "sheet_rows",
    {
        "period": "VARCHAR",
        "file": "VARCHAR",
        "line": "INTEGER",
        "row_key": "VARCHAR",
        "occurrence": "INTEGER",
        "started_at": "TIMESTAMP",
        "ended_at": "TIMESTAMP",
        "is_local": "BOOLEAN",
        "project": "VARCHAR",
        "ownership": "VARCHAR",
        "node_class": "VARCHAR",
        "device_model": "VARCHAR",
        "purpose": "VARCHAR",
        "attributes": "VARCHAR",
        "is_hourly": "BOOLEAN",
        "wall_hours": AMOUNT,
        "busy_hours": AMOUNT,
        "idle_hours": AMOUNT,
        "spend": AMOUNT,
        "credits": AMOUNT,
        "currency": "VARCHAR",
        "notes": "VARCHAR",
        "rental": "VARCHAR",
        "rest_columns": "VARCHAR",
        "rest_cells": "VARCHAR",
        "devices": AMOUNT,
        "is_running": "BOOLEAN",
        "is_other": "BOOLEAN",
        "quiet_months": "VARCHAR",
    },
    key=("file", "row_key", "occurrence"),
    incidental=("line",),
    span=(
        "started_at::date - is_local::integer",
        "coalesce(ended_at, started_at)::date + is_local::integer",
    ),
)
TABLES = (ROWS,)
SIGNS = {"Device-hours": "a sheet of ledger rows. Use `kind: sheet`"}


def collect(collection: "Collection[Sheet]") -> None:
    """Files are judged whole, whichever months are wanted, so that those do not sway it."""
    objects, window = list_objects(collection), collection.window
    stamp = digest_of([(listed.name, listed.stamp) for listed in objects])
    if collection.memory.is_unchanged("files", stamp):
        return
    collection.memory.remember("files", stamp)
    stored = fetch_dicts(collection.db, f"select * from {collection.stored(ROWS)}")
    before = revisions.by_file(stored)
    now: dict[str, revisions.Rows] = {}
    sheets, saved = _read_all(collection, objects, before.keys())
    if collection.source.map:
        files = {table.name: facts for table, facts in sheets}
        downloads.number_twins(files, stored)
        downloads.end_running(files, stored, saved, collection.source.timezone or "UTC")
        for facts in files.values():
            downloads.note_quiet_months(facts)
    for table, facts in sheets:
        owed = _owed(collection, table.name, facts)
        now[table.name] = revisions.by_file(owed).get(table.name, {})
        if repeats := len(owed) - len(now[table.name]):
            again = counted(repeats, "row")
            collection.warn(f"{table.name}: left out {again} that another worksheet also has")
        if not collection.is_restating:
            _check_whole(collection, table, before.get(table.name, {}), now[table.name])
    revisions.check_no_rival_versions(now)
    offered = [fact for rows in now.values() for fact in rows.values()]
    forgotten = []
    if not collection.is_restating:
        forgotten, is_download = _forgotten(collection, before, now), bool(collection.source.map)
        offered += revisions.rows_left_behind(before, now, collection.warn, is_download=is_download)
        moved = revisions.moved_into(window, stored, [*offered, *forgotten])
        collection.replace(ROWS, sorted(moved), "row_key")
    collection.add_rows(ROWS, [*(fact for fact in offered if fact["period"] in window), *forgotten])
    collection.replace(ROWS, sorted({f["period"] for f in stored if f["period"] in window}))


def _forgotten(
    collection: "Collection[Sheet]",
    before: dict[str, revisions.Rows],
    now: dict[str, revisions.Rows],
) -> list[Fact]:
    """The rows that stand though their file was saved over, each under a name that says so."""
    read = {origin["name"]: origin for origin in collection.origins}
    cited = {
        origin["name"]: origin
        for record in collection.journal.records(Facts)
        if record.source == collection.name
        for origin in record.origins or []
    }
    kept: list[Fact] = []
    for name in sorted(before.keys() & now.keys()):
        # The same file, read under other settings, has forgotten nothing.
        if cited.get(name) == read[name] and before[name].keys().isdisjoint(now[name]):
            continue
        is_download = bool(collection.source.map)
        rows = revisions.forgotten_rows(before[name], now[name], is_download=is_download)
        held = {key for other in now.values() for key in other}
        rows = {key: fact for key, fact in rows.items() if key not in held}
        rows = revisions.not_taken_over(
            name, rows, before, now, collection.warn, is_download=is_download
        )
        if facts := list(rows.values()):
            kept += [fact | {"file": name + revisions.SAVED_OVER} for fact in facts]
            collection.warn(
                f"{name} is now for other days. What was posted from it stands "
                f"({counted(len(facts), 'row')}); to drop a month's, use {revisions.RESTATE}"
            )
    return kept


def probe(collection: "Collection[Sheet]") -> str:
    sheets, _ = _read_all(collection, list_objects(collection))
    days = sorted(fact["started_at"].date() for _, facts in sheets for fact in facts)
    span = f", from {days[0]} to {days[-1]}" if days else ""
    return f"{counted(len(days), 'row')} in {counted(len(sheets), 'file')}{span}"


def recognise(path: Path) -> Recognised | None:
    """Only the ledger's own headings are recognised; a vendor's need a `map`."""
    sheet = Sheet(kind="sheet", path=[path.name])
    try:
        if not is_workbook(path) and "hours" not in folded(head_text(SavedFile.at(path))):
            return None
        return describe(path, sheet)
    except LedgerError:
        return None


def describe(path: Path, sheet: Sheet) -> Recognised:
    """What a file shows when it is read with these settings."""
    facts, problems = facts_of(read_sheet(SavedFile(path, path.name), sheet), sheet)
    months = [month_of(fact["started_at"]) for fact in facts]
    currencies = {fact["currency"] for fact in facts if fact["spend"]} - {None, "¥", "kr"}
    unknown = {
        key: reason
        for key, reason in (
            ("date_order", "its dates could put the day (dmy) or the month (mdy) first"),
            ("decimal_mark", "its numbers could have a decimal point or a decimal comma"),
        )
        if any(key in problem.open_settings for problem in problems)
    }
    if any(fact["is_local"] for fact in facts):
        unknown["timezone"] = "its times name no zone, and days are cut at UTC midnight"
    return Recognised(
        min(months, default=None),
        max(months, default=None),
        unknown=unknown,
        currency=currencies.pop().replace("$", "USD") if len(currencies) == 1 else None,
    )


def _read_all(
    collection: "Collection[Sheet]", objects: list[StoredObject], posted: Container[str] = ()
) -> tuple[list[tuple[Table, list[Fact]]], dict[str, datetime]]:
    """Every file with its facts, and when each was saved; or one error for all their bad rows."""
    sheets, saved, problems = [], {}, []
    for file in saved_files(collection, objects):
        try:
            table = read_sheet(file, collection.source, collection.attributes)
        except LedgerError as error:
            is_aside = is_note(file.name) and file.name not in posted and len(objects) > 1
            if not (is_aside and (error.code is Problem.NO_TABLE or not _speaks_of_rows(file))):
                problems.append(error)
            continue
        facts, bad_rows = facts_of(table, collection.source)
        problems += bad_rows
        sheets.append((table, facts))
        saved[table.name] = min(
            datetime.fromtimestamp(int(file.path.stat().st_mtime), UTC), clock.now()
        )
        _warn_of_uncounted_devices(collection, table)
    raise_all(problems)
    return sheets, saved


def _speaks_of_rows(file: SavedFile) -> bool:
    """Whether a note has a table of some kind, so that a fault in it may hide rows."""
    return any(line.count("|") > 2 for line in head_text(file).splitlines())


def _warn_of_uncounted_devices(collection: "Collection[Sheet]", table: Table) -> None:
    sheet = collection.source
    heading = folded(table.headings.get(duration_field(sheet), ""))
    is_settled = "device_hours" in sheet.map or "devices" in sheet.defaults
    if UNMAPPED_DEVICES in table.headings and not (
        is_settled or "gpu" in heading or "device" in heading
    ):
        collection.warn(
            f"{table.name}: the column {table.headings[UNMAPPED_DEVICES]!r} is not used, so each "
            "row counts as one device. To multiply by it, give `hours` and `devices` in `map`"
        )


def _owed(collection: "Collection[Sheet]", name: str, facts: list[Fact]) -> list[Fact]:
    """The facts from the start on, each under the first of the source's months that it touches."""
    first = collection.ledger.settings.window_of(collection.name).first
    zone = ZoneInfo(collection.source.timezone or "UTC")

    def month(fact: Fact, moment: datetime) -> str:
        is_local = fact["is_local"]
        return month_of(moment.replace(tzinfo=zone).astimezone(UTC) if is_local else moment)

    owed = [fact for fact in facts if month(fact, fact["ended_at"] or fact["started_at"]) >= first]
    if len(owed) < len(facts) and first == collection.ledger.settings.start:
        collection.warn(
            f"{name}: left out {counted(len(facts) - len(owed), 'row')} dated before the ledger's "
            f"start ({first}); move `start` back to include them"
        )
    if any(fact["is_local"] for fact in owed):
        collection.assume_utc()
    return [fact | {"period": max(first, month(fact, fact["started_at"]))} for fact in owed]


def _check_whole(
    collection: "Collection[Sheet]", table: Table, before: revisions.Rows, now: revisions.Rows
) -> None:
    if before and not table.rows:
        raise LedgerError(
            "the file has been emptied. What was posted from it stands. Put the rows back, "
            f"remove the file, or drop a month's with {revisions.RESTATE}",
            file=table.name,
        )
    revisions.check_not_cut(table.name, before, now, table.open_line)
    kept = revisions.forgotten_rows(before, now, is_download=bool(collection.source.map))
    if (lost := len(before) - len(kept) - len(now)) > 0:
        collection.warn(f"{table.name} has {counted(lost, 'row')} fewer than before")
