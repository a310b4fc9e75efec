"""Reading each file of a `job-table` source, and offering all that it shows."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from ledger_pipeline.core import duck
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.archives import is_parquet, is_workbook
from ledger_pipeline.files.cells import quoted
from ledger_pipeline.files.relation import has_shape, open_table
from ledger_pipeline.files.saved import SavedFile, changed_files
from ledger_pipeline.files.text import head_text
from ledger_pipeline.settings.schedulers import JobTable
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.job_table.mapped import Mapped
from ledger_pipeline.sources.job_table.pods import Pods, is_pod_list
from ledger_pipeline.sources.job_table.records import Scan
from ledger_pipeline.sources.registry import Recognised
from ledger_pipeline.sources.resources import declared_pattern
from ledger_pipeline.sources.schedulers.conflicts import Exports, settle
from ledger_pipeline.sources.schedulers.jobs import expand_node_lists, offer_jobs
from ledger_pipeline.sources.schedulers.set_aside import Export, SetAside
from ledger_pipeline.sources.schedulers.sightings import Survey, offer_sightings, sighting
from ledger_pipeline.sources.schedulers.tables import JOBS, SET_ASIDE, SIGHTINGS
from ledger_pipeline.sources.stores import list_objects, saved_files

TABLES = (JOBS, SIGHTINGS, SET_ASIDE)

# Nothing, or a list of nothing.
_EMPTY = re.compile(r'\s*(\[\s*\]|\{[^\[]*"\s*:\s*\[\s*\]\s*(,\s*"(kind|metadata)"[^\[]*)?\})?\s*')


def collect(collection: Collection[JobTable]) -> None:
    files, exports = list_objects(collection), Exports(collection)
    set_aside = SetAside(collection, frozenset(file.name for file in files))
    for file in saved_files(collection, changed_files(files, collection.memory), may_grow=True):
        _read(collection, file, set_aside)
        exports.finish(file.name)
    settle(collection, exports.names_of)


def probe(collection: Collection[JobTable]) -> str:
    files = list_objects(collection)
    for file in saved_files(collection, files, may_grow=True):
        scan = _scan(collection)
        if not (_is_empty(file) or has_shape(collection.db, file, scan.shape)):
            open_table(collection.db, file, scan.shape, collection.scratch, scan.run)  # Says why.
    return f"{len(files):,} file{'s' * (len(files) != 1)} of jobs"


def recognise(path: Path) -> Recognised | None:
    """Only a list of pods can be read without a `map`."""
    file = SavedFile.at(path)
    try:
        if not is_pod_list(head_text(file)):
            return None
    except LedgerError:
        return None
    with TemporaryDirectory() as folder, duck.connect(spill=Path(folder)) as db:
        scan = Scan(db, Pods())
        try:
            open_table(db, file, scan.shape, Path(folder), scan.run)
        except LedgerError:
            return Recognised(None, None)  # Reading it says what is wrong with it.
        months = survey.job_months() if (survey := Survey.take(db)) else []
    return Recognised(min(months, default=None), max(months, default=None))


def _scan(collection: Collection[JobTable]) -> Scan:
    source, named = collection.source, collection.attributes
    shape = (
        Mapped(source.map, source.defaults)
        if source.map
        else Pods(named, declared_pattern(source.gpus_per_unit))
    )
    return Scan(collection.db, shape, source.timezone or "UTC", named, {**(source.states or {})})


def _is_empty(file: SavedFile) -> bool:
    return not (is_parquet(file) or is_workbook(file.path)) and bool(
        _EMPTY.fullmatch(head_text(file))
    )


def _read(collection: Collection[JobTable], file: SavedFile, set_aside: SetAside) -> None:
    db, scan, survey, bad = collection.db, _scan(collection), None, []
    if not _is_empty(file):
        bad = open_table(db, file, scan.shape, collection.scratch, scan.run)
        survey = Survey.take(db)
    if survey:
        marks = survey.first_end_at, survey.last_submit_at
        set_aside.record(Export(file.name, survey.whole, *marks), bad)
        _offer(collection, scan, survey)
        _warn(collection, scan, survey, file.name)
    elif bad:
        first = min(bad, key=lambda line: line.number)
        raise LedgerError(f"no job can be read: {first.message}", file=file.name, line=first.line)
    else:
        collection.warn(f"{file.name} has no job, which shows nothing about any month")


def _offer(collection: Collection[JobTable], scan: Scan, survey: Survey) -> None:
    db, last_at = collection.db, f"timestamp '{survey.whole.last_at}'"
    expand_node_lists(db, "records")
    offer_jobs(
        collection,
        f"""
        select job_id, cluster, is_local, submit_at, eligible_at, start_at, end_at,
            suspended_seconds, limit_seconds, has_eligible, state, gres, account, "partition",
            attributes, coalesce(hosts, node_list) as hosts, false as is_clipped,
            case when start_at is null and end_at is null then {last_at} end as pending_until,
            case when end_at is null and elapsed_seconds is null
                then date_diff('second', start_at, {last_at}) else elapsed_seconds
            end as elapsed_seconds,
            {last_at} as exported_at
        from records left join node_lists using (node_list)
        -- A job that was dropped while it waited, at a time that is not known, waited for no time.
        where gres is not null
            and (coalesce(start_at, end_at) is not null or coalesce(state, 'PENDING') = 'PENDING')
        """,
    )
    has_gpus = duck.fetch_value(db, "select count(gres) > 0 from records")
    offer_sightings(collection, survey, survey.asked_for.own_months(), has_gpus=has_gpus)
    months = [month for month in survey.whole.months() if month in collection.window]
    collection.add_rows(SIGHTINGS, [sighting(m, f"map:{scan.shape.digest}") for m in months])


def _warn(collection: Collection[JobTable], scan: Scan, survey: Survey, name: str) -> None:
    if survey.is_local:
        collection.assume_utc()
    if scan.unknown_states:
        collection.warn(
            f"jobs in the state {', '.join(map(quoted, scan.unknown_states[:5]))} count as neither "
            "completed nor failed, until `states` says what that means"
        )
    wanted = collection.source.project_from
    if wanted and wanted not in (*scan.fields, "account", "queue"):
        collection.warn(f"`project_from` names {wanted}, which is no field of these jobs")
    if unended := duck.fetch_value(
        collection.db,
        """select count(start_at) from records
        where gres is not null and end_at is null and state is null and elapsed_seconds is null""",
    ):
        collection.warn(
            f"{name}: jobs with no end and no state ({unended:,}) count as running until "
            f"{survey.whole.last_at}, the last moment that it shows"
        )
