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
from ledger_pipeline.sources.pbs.entries import LINE, scan_entries, start_entries
from ledger_pipeline.sources.pbs.jobs import make_records, offer_pbs_jobs
from ledger_pipeline.sources.registry import Recognised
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


def collect(collection: Collection[Pbs]) -> None:
    files = list_objects(collection)
    start_entries(collection.db, collection.attributes)
    read: list[tuple[str, list[BadLine]]] = []
    for file in saved_files(collection, changed_files(files, collection.memory), may_grow=True):
        _check(file)
        scan = partial(
            scan_entries, collection.db, number=len(read), attributes=collection.attributes
        )
        read.append((file.name, scan_text(file, collection.scratch, scan)))
    if read:
        _set_aside(collection, read, frozenset(file.name for file in files))
        _offer(collection)


def probe(collection: Collection[Pbs]) -> str:
    files = list_objects(collection)
    for file in saved_files(collection, files, may_grow=True):
        _check(file)
    return f"{len(files):,} PBS accounting log{'s' * (len(files) != 1)}"


def recognise(path: Path) -> Recognised | None:
    try:
        head = head_text(SavedFile.at(path))
    except LedgerError:
        return None
    stamps = LINE.findall(head)
    months = [f"{year}-{month}" for month, year in stamps if "01" <= month <= "12"]
    is_log = months and len(stamps) * 2 >= head.count("\n")
    return Recognised(min(months), max(months)) if is_log else None


def _check(file: SavedFile) -> None:
    """A day without jobs leaves an empty file, and a file just begun may hold part of a line."""
    head = head_text(file)
    if "\n" in head.lstrip() and not LINE.search(head):
        raise LedgerError(
            "this is not a PBS accounting log, whose lines begin like `03/31/2025 10:59:35;E;`. "
            "Point `path` at the files in server_priv/accounting",
            file=file.name,
            line=1,
        )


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
