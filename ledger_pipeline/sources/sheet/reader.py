"""Rows under the seven ledger headings, or a vendor's usage download through `map`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from ledger_pipeline.core.duck import fetch_dicts
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import month_of
from ledger_pipeline.files.archives import is_workbook
from ledger_pipeline.files.saved import SavedFile, changed_files
from ledger_pipeline.files.table import Table, raise_all
from ledger_pipeline.files.text import folded, head_text
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.render.display import counted
from ledger_pipeline.settings.sheets import Sheet
from ledger_pipeline.sources.registry import Recognised
from ledger_pipeline.sources.sheet import revisions
from ledger_pipeline.sources.sheet.layout import UNMAPPED_DEVICES, duration_field, read_sheet
from ledger_pipeline.sources.sheet.rows import Fact, facts_of
from ledger_pipeline.sources.stores import StoredObject, list_objects, saved_files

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
    objects, window = list_objects(collection), collection.window
    stored = fetch_dicts(collection.db, f"select * from {collection.stored(ROWS)}")
    before = revisions.by_file([fact for fact in stored if fact["period"] in window])
    changed = changed_files(objects, collection.memory)
    if not changed and before.keys() <= {listed.name for listed in objects}:
        return
    now: dict[str, revisions.Rows] = {}
    for table, facts in _read_all(collection, objects):
        wanted = _wanted(collection, table.name, facts)
        now[table.name] = revisions.by_file(wanted).get(table.name, {})
        if repeats := len(wanted) - len(now[table.name]):
            again = counted(repeats, "row")
            collection.warn(f"{table.name}: left out {again} that another worksheet also has")
        if not collection.is_restating:
            _check_whole(collection, table, before.get(table.name, {}), now[table.name])
    revisions.check_no_rival_versions(now)
    offered = [fact for rows in now.values() for fact in rows.values()]
    if not collection.is_restating:
        offered += revisions.rows_left_behind(before, now, collection.warn)
    collection.add_rows(ROWS, offered)
    collection.replace(ROWS, sorted({f["period"] for f in stored if f["period"] in window}))


def probe(collection: "Collection[Sheet]") -> str:
    sheets = _read_all(collection, list_objects(collection))
    days = sorted(fact["started_at"].date() for _, facts in sheets for fact in facts)
    span = f", from {days[0]} to {days[-1]}" if days else ""
    return f"{counted(len(days), 'row')} in {counted(len(sheets), 'file')}{span}"


def recognise(path: Path) -> Recognised | None:
    """Only the ledger's own headings are recognised; a vendor's need a `map`."""
    sheet = Sheet(kind="sheet", path=[path.name])
    try:
        if not is_workbook(path) and "hours" not in folded(head_text(SavedFile.at(path))):
            return None
        facts, problems = facts_of(read_sheet(path, path.name, sheet), sheet)
    except LedgerError:
        return None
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
    collection: "Collection[Sheet]", objects: list[StoredObject]
) -> list[tuple[Table, list[Fact]]]:
    """Every file with its facts, or one error for all the bad rows of all of them."""
    sheets, problems = [], []
    for file in saved_files(collection, objects):
        try:
            table = read_sheet(file.path, file.name, collection.source, collection.attributes)
        except LedgerError as error:
            problems.append(error)
            continue
        facts, bad_rows = facts_of(table, collection.source)
        problems += bad_rows
        sheets.append((table, facts))
        _warn_of_uncounted_devices(collection, table)
    raise_all(problems)
    return sheets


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


def _wanted(collection: "Collection[Sheet]", name: str, facts: list[Fact]) -> list[Fact]:
    """The facts in the window, each under the first of the source's months that it touches."""
    first = collection.source.window(collection.ledger.settings.start).first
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
    dated = [fact | {"period": max(first, month(fact, fact["started_at"]))} for fact in owed]
    return [fact for fact in dated if fact["period"] in collection.window]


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
    if len(now) < len(before):
        collection.warn(
            f"{table.name} has {counted(len(before) - len(now), 'row')} fewer than before"
        )
