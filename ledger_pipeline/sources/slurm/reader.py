"""The source kind `slurm`: `sacct` output from files, or from a live command."""

from datetime import timedelta
from pathlib import Path

from ledger_pipeline.core import clock
from ledger_pipeline.core.duck import fetch_value
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.saved import changed_files
from ledger_pipeline.files.text import head_text
from ledger_pipeline.settings.schedulers import Slurm
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.registry import Recognised
from ledger_pipeline.sources.schedulers.conflicts import Exports, settle
from ledger_pipeline.sources.schedulers.set_aside import SetAside
from ledger_pipeline.sources.schedulers.tables import JOBS, SET_ASIDE, SIGHTINGS
from ledger_pipeline.sources.slurm.command import Sacct
from ledger_pipeline.sources.slurm.export import layout_of, read_export, scan_records
from ledger_pipeline.sources.slurm.live import collect_live
from ledger_pipeline.sources.slurm.recognition import recognise_export
from ledger_pipeline.sources.slurm.records import Scanner
from ledger_pipeline.sources.stores import list_objects, saved_files

TABLES = (JOBS, SIGHTINGS, SET_ASIDE)
REVISION = 1
SIGNS = {"AllocTRES": "Slurm's accounting output. Use `kind: slurm`"}


def collect(collection: Collection[Slurm]) -> None:
    exports = Exports(collection)
    if collection.source.path:
        files = list_objects(collection)
        set_aside = SetAside(collection, frozenset(file.name for file in files))
        changed = changed_files(files, collection.memory)
        for file in saved_files(collection, changed, may_grow=True):
            read_export(collection, file, set_aside)
            exports.finish(file.name)
    if collection.source.command:
        collect_live(collection)
        exports.finish("sacct's own reply")
    settle(collection, exports.names_of)


def probe(collection: Collection[Slurm]) -> str:
    found = []
    if collection.source.path:
        files = list_objects(collection)
        for file in saved_files(collection, files, may_grow=True):
            if (head := head_text(file)).strip():
                layout_of(head, collection.source.columns, file.name)
        found.append(f"{len(files):,} file{'s' * (len(files) != 1)} of sacct output")
    if collection.source.command:
        found.append(_probe_command(collection))
    return "; ".join(found)


def _probe_command(collection: Collection[Slurm]) -> str:
    now = clock.now().replace(tzinfo=None)
    path = Sacct(collection).ask(now - timedelta(days=1), now + timedelta(days=1))
    reply = collection.saved("sacct", path)
    if not (head := head_text(reply)).strip():
        raise LedgerError("the command printed nothing, not even a header. Check `command`")
    scan_records(Scanner.of(collection), reply, layout_of(head, None, reply.name))
    jobs = fetch_value(collection.db, "select count(*) from records")
    found = f"sacct shows {jobs:,} jobs in the last day"
    if jobs and not fetch_value(collection.db, "select bool_or(names_gpus) from resources"):
        found += ", none with GPUs; check that AccountingStorageTRES lists gres/gpu"
    return found


def recognise(path: Path) -> Recognised | None:
    try:
        return recognise_export(path)
    except LedgerError:
        return None
