"""Collecting from extracted files, which may overlap, be split into shards, or be rotated away."""

from datetime import date

from ledger_pipeline.core.duck import fetch_value
from ledger_pipeline.core.errors import SourceMissing
from ledger_pipeline.files.saved import changed_files
from ledger_pipeline.render.display import counted
from ledger_pipeline.settings.gcp import GcpBilling
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.gcp import facts
from ledger_pipeline.sources.gcp.overlaps import merge_lines
from ledger_pipeline.sources.gcp.scan import Scanner
from ledger_pipeline.sources.gcp.selection import Selection
from ledger_pipeline.sources.gcp.shards import join_shards
from ledger_pipeline.sources.gcp.skus import candidates_for
from ledger_pipeline.sources.stores import StoredObject, list_objects, saved_files, try_reading

PROBE_BYTES = 64 << 20


def collect_extracts(collection: Collection[GcpBilling]) -> None:
    objects, memory = list_objects(collection), collection.memory
    if not (changed := changed_files(objects, memory)):
        return
    scanner = _scanner(collection, tells_lines_apart=len(objects) > 1)
    _scan(collection, scanner, objects, changed)
    _check_delivered(collection, objects, changed)
    days = {day for _, day in _days_by_file(collection)}
    # A batch may be spread over several files, so each day is summed from all that have it.
    neighbours = [
        one
        for one in objects
        if memory.is_unchanged(one.name, one.stamp)
        and any(memory.is_unchanged(f"{one.name} {day}", one.stamp) for day in days)
    ]
    _scan(collection, scanner, objects, neighbours)
    for number, day in _days_by_file(collection):
        memory.remember(f"{objects[number].name} {day}", objects[number].stamp)
    _offer(collection, objects, days)


def probe_extracts(collection: Collection[GcpBilling]) -> str:
    objects = list_objects(collection)
    try_reading(objects[-1])
    sample = min((one for one in objects if one.size), key=lambda one: one.size, default=objects[0])
    if sample.size > PROBE_BYTES:
        return f"{counted(len(objects), 'file')}, which can be opened but are too large to check"
    _scan(collection, _scanner(collection, tells_lines_apart=False), objects, [sample])
    lines = fetch_value(collection.db, "select count(*) from gcp_lines")
    return f"{counted(len(objects), 'file')}; {sample.name} has {counted(lines, 'line')}"


def _scanner(collection: Collection[GcpBilling], *, tells_lines_apart: bool) -> Scanner:
    selection = Selection(candidates_for(collection), collection.attributes, tells_lines_apart)
    return Scanner(collection.db, collection.scratch, selection)


def _scan(
    collection: Collection[GcpBilling],
    scanner: Scanner,
    objects: list[StoredObject],
    wanted: list[StoredObject],
) -> None:
    numbers = {one.name: number for number, one in enumerate(objects)}
    for file in saved_files(collection, wanted):
        scanner.scan(file, numbers[file.name])


def _check_delivered(
    collection: Collection[GcpBilling], objects: list[StoredObject], read: list[StoredObject]
) -> None:
    numbers = collection.db.execute("select distinct file from gcp_lines").fetchall()
    filled = {objects[number] for (number,) in numbers}
    if not filled and len(read) == len(objects):
        raise SourceMissing(
            "it has no lines, which counts as not delivered. What was posted stands. Extract it "
            "again, or set `until` if the source has ended",
            file=read[0].name,
        )
    if empty := [one.name for one in read if one not in filled and "_SUCCESS" not in one.name]:
        others = f" and {counted(len(empty) - 1, 'other file')}" if empty[1:] else ""
        collection.warn(f"there are no lines in {empty[0]}{others}")


def _days_by_file(collection: Collection[GcpBilling]) -> list[tuple[int, date]]:
    wanted = facts.is_wanted_sql(collection)
    sql = f"select distinct file, usage_start_at::date from gcp_lines where {wanted}"
    return collection.db.execute(sql).fetchall()


def _offer(
    collection: Collection[GcpBilling], objects: list[StoredObject], days: set[date]
) -> None:
    merge_lines(collection.db, [one.name for one in objects], days)
    # Extracts with different columns cannot be compared line by line, but their sums can.
    for (layout,) in collection.db.execute("select distinct layout from gcp_sums").fetchall():
        facts.offer(collection, f"(select * from gcp_sums where layout = '{layout}')")
    join_shards(collection, [one.name for one in objects])
