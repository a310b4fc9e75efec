"""The source kind `pbs`: accounting logs of PBS Pro, OpenPBS and Torque."""

from datetime import datetime
from functools import partial
from pathlib import Path

from ledger_pipeline.core.duck import fetch_value
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import month_of
from ledger_pipeline.files.saved import SavedFile, changed_files
from ledger_pipeline.files.text import head_text, scan_text
from ledger_pipeline.settings.schedulers import Pbs
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.pbs.entries import scan_entries, start_entries
from ledger_pipeline.sources.pbs.jobs import files_showing, make_records, offer_pbs_jobs
from ledger_pipeline.sources.pbs.stamps import is_respelled, own_months, restore_stamps, stamps_in
from ledger_pipeline.sources.registry import Recognised
from ledger_pipeline.sources.resources import declared_pattern
from ledger_pipeline.sources.schedulers.conflicts import settle
from ledger_pipeline.sources.schedulers.set_aside import BadLine, Export, SetAside
from ledger_pipeline.sources.schedulers.sightings import (
    Stretch,
    Survey,
    offer_sightings,
    sighting,
)
from ledger_pipeline.sources.schedulers.tables import JOBS, SET_ASIDE, SIGHTINGS, STOPS
from ledger_pipeline.sources.stores import list_objects, saved_files

TABLES = (JOBS, SIGHTINGS, SET_ASIDE, STOPS)
REVISION = 1


def collect(collection: Collection[Pbs]) -> None:
    files = list_objects(collection)
    declared = declared_pattern(collection.source.gpus_per_unit)
    start_entries(collection.db, collection.attributes, declared)
    read: list[tuple[str, list[BadLine]]] = []
    for file in saved_files(collection, changed_files(files, collection.memory), may_grow=True):
        read.append((file.name, _scan(collection, file, len(read))))
    if read:
        _set_aside(collection, read, frozenset(file.name for file in files))
        _offer(collection)
        settle(collection, partial(files_showing, collection.db, [name for name, _ in read]))


def probe(collection: Collection[Pbs]) -> str:
    files = list_objects(collection)
    for file in saved_files(collection, files, may_grow=True):
        _checked_head(file)
    return f"{len(files):,} PBS accounting log{'s' * (len(files) != 1)}"


def recognise(path: Path) -> Recognised | None:
    try:
        head = head_text(SavedFile.at(path))
    except LedgerError:
        return None
    stamps = stamps_in(head)
    if not stamps or len(stamps) * 2 < len([line for line in head.splitlines() if line.strip()]):
        return None
    months = [] if is_respelled(head, None) else own_months(stamps)
    return Recognised(min(months, default=None), max(months, default=None))


def _scan(collection: Collection[Pbs], file: SavedFile, number: int) -> list[BadLine]:
    needs_copy = is_respelled(_checked_head(file), collection.source.date_order)

    def scan(path: Path) -> list[BadLine]:
        if needs_copy:
            copy = collection.scratch / "restored-stamps.txt"
            path = restore_stamps(path, collection.source, file.name, copy)
        return scan_entries(collection.db, path, number, collection.attributes)

    return scan_text(file, collection.scratch, scan)


def _checked_head(file: SavedFile) -> str:
    """A day without jobs leaves an empty file, and a file just begun may hold part of a line."""
    head = head_text(file)
    if "\n" in head.lstrip() and not stamps_in(head):
        raise LedgerError(
            "this is not a PBS accounting log, whose lines begin like `03/31/2025 10:59:35;E;`. "
            "Point `path` at the files in server_priv/accounting",
            file=file.name,
            line=1,
        )
    return head


def _set_aside(
    collection: Collection[Pbs], read: list[tuple[str, list[BadLine]]], present: frozenset[str]
) -> None:
    ends = collection.db.execute(
        "select file_number, min(logged_at), max(logged_at) from entries group by all"
    )
    stretches = {number: Stretch(first, last) for number, first, last in ends.fetchall()}
    set_aside = SetAside(collection, present)
    for number, (name, bad) in enumerate(read):
        logged = stretches.get(number)
        marks = (logged.first_at, logged.last_at) if logged else ()
        set_aside.record(Export(name, logged, *marks), bad)


def _offer(collection: Collection[Pbs]) -> None:
    db = collection.db
    make_records(collection)
    if not collection.source.timezone and fetch_value(
        db, "select exists (from stops) and not exists (from shifts)"
    ):
        collection.assume_utc()
    if survey := Survey.take(db):
        logged = db.execute("select distinct date_trunc('month', logged_at) from entries")
        offer_sightings(
            collection,
            survey,
            sorted(month_of(day) for (day,) in logged.fetchall()),
            has_gpus=fetch_value(db, "select coalesce(bool_or(names_gpus), false) from entries"),
        )
    if latest_at := _latest_moment(collection, survey):
        now = Stretch(latest_at, latest_at)
        collection.add_rows(SIGHTINGS, [sighting(month_of(latest_at), "latest", latest_at, now)])
        offer_pbs_jobs(collection, latest_at)


def _latest_moment(collection: Collection[Pbs], survey: Survey | None) -> datetime | None:
    moments = [
        survey and survey.whole.last_at,
        fetch_value(collection.db, "select max(stop_at) from stamped"),
        fetch_value(
            collection.db,
            f"select max(last_at) from {collection.stored(SIGHTINGS)} where sign = 'latest'",
        ),
    ]
    return max((moment for moment in moments if isinstance(moment, datetime)), default=None)
