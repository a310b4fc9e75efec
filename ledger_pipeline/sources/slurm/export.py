"""Reading one export of `sacct`, whatever its form, and offering all that it shows."""

from dataclasses import dataclass
from typing import Any

from ledger_pipeline.core.duck import fetch_value
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.text import head_text, scan_text
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.schedulers.set_aside import BadLine, Export, SetAside
from ledger_pipeline.sources.schedulers.sightings import Survey, offer_sightings
from ledger_pipeline.sources.slurm import json_export
from ledger_pipeline.sources.slurm.columns import ADVICE, ATTRIBUTES, check_columns
from ledger_pipeline.sources.slurm.layout import Layout, find_layout
from ledger_pipeline.sources.slurm.records import Scanner, define_macros, offer_records
from ledger_pipeline.sources.slurm.text import TextScan

# Up to this many lines with no good one among them is a damaged file; more is another format.
_FEW_LINES = 3


@dataclass(frozen=True)
class Reading:
    survey: Survey | None = None
    """None if it has no job."""
    is_clean: bool = True
    is_settled: bool = True
    """Whether every GPU job in it has ended."""


def layout_of(head: str, declared: list[str] | None, name: str) -> Layout | None:
    """The layout of text output, or None for JSON. Raises if GPU-hours cannot be told from it."""
    if json_export.is_json(head):
        return None
    layout = find_layout(head, declared, name)
    check_columns(layout.columns, name, layout.skip - bool(layout.spans) or None)
    return layout


def read_export(
    collection: Collection[Any], file: SavedFile, set_aside: SetAside, asked: str | None = None
) -> Reading:
    """`asked` is the month that the export was made for, where that is known."""
    if not (head := head_text(file)).strip():
        collection.warn(f"{file.name} is empty, which shows nothing about any month")
        return Reading()
    layout = layout_of(head, collection.source.columns, file.name)
    bad = scan_records(Scanner.of(collection), file, layout)
    if not (survey := Survey.take(collection.db)):
        refuse_other_format(bad, file.name)
        set_aside.record(Export(file.name), bad)
        return Reading(is_clean=not bad)
    # A query for a month is the same export each time, whatever it returns.
    marks = () if asked else (survey.first_end_at, survey.last_submit_at)
    set_aside.record(Export(file.name, survey.whole, *marks), bad)
    columns = layout.columns if layout else json_export.COLUMNS
    _warn_of_missing(collection, columns, file.name)
    _offer(collection, survey, columns, file.name, asked)
    unended = fetch_value(
        collection.db,
        """select count(*) from records join resources using (tres)
        where end_at is null and gres is not null""",
    )
    return Reading(survey, not bad, not unended)


def refuse_other_format(bad: list[BadLine], name: str) -> None:
    """For a file in which no job could be read."""
    if len(bad) > _FEW_LINES:
        first = min(bad, key=lambda line: line.number)
        cause = f"no job can be read: {first.message}. {ADVICE}"
        raise LedgerError(cause, file=name, line=first.line)


def scan_records(scanner: Scanner, file: SavedFile, layout: Layout | None) -> list[BadLine]:
    define_macros(scanner.db)
    return scan_text(
        file,
        scanner.scratch,
        lambda path: (
            TextScan(scanner, layout, path, file.name).run()
            if layout
            else json_export.scan_json(scanner, path, file.name)
        ),
    )


def _offer(
    collection: Collection[Any],
    survey: Survey,
    columns: tuple[str, ...],
    name: str,
    asked: str | None,
) -> None:
    if survey.is_local:
        collection.assume_utc()
    offer_records(collection, survey, "eligible" in columns, _is_truncated(collection, name))
    offer_sightings(
        collection,
        survey,
        [asked] if asked else survey.asked_for.own_months(),
        has_gpus=fetch_value(collection.db, "select count(*) > 0 from resources where names_gpus"),
        has_requests="reqtres" in columns,
    )


def _is_truncated(collection: Collection[Any], name: str) -> bool:
    """An End on a running job proves it. Several jobs at both edges only suggest it."""
    is_sure, at_start, at_end, within = collection.db.execute("""
        with edges as (select min(start_at) as first_at, max(end_at) as last_at from records)
        select bool_or(has_invented_end),
            count_if(start_at = first_at and submit_at < start_at),
            count_if(end_at = last_at),
            count_if(start_at > first_at or end_at < last_at)
        from records, edges
    """).fetchall()[0]
    if is_sure or (min(at_start or 0, at_end or 0) >= 3 and within):
        collection.warn(
            f"{name} {'was' if is_sure else 'may have been'} exported with --truncate. Time "
            "outside its window counts only if another export shows it; leave that option out"
        )
    return bool(is_sure)


def _warn_of_missing(collection: Collection[Any], columns: tuple[str, ...], name: str) -> None:
    offered = ATTRIBUTES | {"account": "Account", "partition": "Partition", "cluster": "Cluster"}
    for attribute in sorted(collection.attributes & set(offered)):
        if offered[attribute].lower() not in columns:
            collection.warn(
                f"{name} has no {offered[attribute]} column, so settings that name `{attribute}` "
                "do not match its jobs"
            )
