"""Busy time from the CSV logs of `nvidia-smi --query-gpu`."""

import re
from pathlib import Path

from ledger_pipeline.core.duck import fetch_value
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import this_month
from ledger_pipeline.files.archives import is_packed
from ledger_pipeline.files.limits import HEAD_BYTES
from ledger_pipeline.files.saved import SavedFile, changed_files
from ledger_pipeline.files.text import head_text, plain_text
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.settings.telemetry import NvidiaSmi
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.nvidia_smi.layout import headers_in
from ledger_pipeline.sources.nvidia_smi.lines import LINES, parse_log
from ledger_pipeline.sources.nvidia_smi.problems import PROBLEMS, offer_problems
from ledger_pipeline.sources.nvidia_smi.readings import place_readings
from ledger_pipeline.sources.nvidia_smi.stretches import STRETCHES, offer_stretches
from ledger_pipeline.sources.registry import Recognised
from ledger_pipeline.sources.samples import month_sql
from ledger_pipeline.sources.stores import StoredObject, list_objects, saved_files

MONTHS = FactTable(
    name="nvidia_smi_months",
    # `logged`: the logs reach into this month. `read-after`: they were read once it was over.
    columns={"period": "VARCHAR", "finding": "VARCHAR"},
    key=("period", "finding"),
)
TABLES = (STRETCHES, PROBLEMS, MONTHS)
REVISION = 1

_STAMP = re.compile(r"\b(2\d{3})/(0[1-9]|1[0-2])/\d\d \d\d:\d\d:\d\d")
_HEADERLESS_LINE = re.compile(r"^2\d{3}/\d\d/\d\d \d\d:\d\d:\d\d\.\d{3}, \S", re.MULTILINE)


def collect(collection: Collection[NvidiaSmi]) -> None:
    db = collection.db
    logs = changed_files(list_objects(collection), collection.memory)
    if collection.source.gaps == "powered-off":
        over = [month for month in collection.window.months() if month < this_month()]
        collection.add_rows(MONTHS, [{"period": m, "finding": "read-after"} for m in over])
    if not logs:
        return
    _read(collection, logs)
    offer_problems(collection, [log.name for log in logs])
    offer_stretches(collection)
    ends = f"[{month_sql('min(moment)')}, {month_sql('max(moment)')}]"
    collection.add(
        MONTHS,
        f"select unnest({ends}) as period, 'logged' as finding from readings having count(*) > 0",
    )
    if fetch_value(db, "select bool_or(not is_zoned) from readings"):
        collection.assume_utc()
    if fetch_value(db, "select count(*) > 0 and count(busy) = 0 from readings"):
        collection.warn(
            f"{logs[0].name}: utilization.gpu is [N/A] throughout, as it is in MIG mode, so busy "
            "time is unknown. The DCGM Exporter can measure MIG instances"
        )


def probe(collection: Collection[NvidiaSmi]) -> str:
    logs = list_objects(collection)
    _read(collection, logs[-1:])
    offer_problems(collection, [logs[-1].name])
    [(count, devices)] = collection.db.execute(
        "select count(*), count(distinct device) from readings"
    ).fetchall()
    return f"{len(logs):,} file(s); {logs[-1].name} has {count:,} readings of {devices} GPU(s)"


def recognise(path: Path) -> Recognised | None:
    try:
        head = head_text(SavedFile.at(path))
        tail = "" if is_packed(SavedFile.at(path)) else _tail(path)
    except (LedgerError, OSError):
        return None
    unknown = {"timezone": "nvidia-smi writes the machine's local time, without its zone"}
    if not any(layout.position("percent") for _, _, layout in headers_in(head)):
        if not _HEADERLESS_LINE.match(head):
            return None
        unknown["columns"] = "the log has no header; list the fields given to --query-gpu"
    first, last = (["-".join(found) for found in _STAMP.findall(text)] for text in (head, tail))
    return Recognised(min(first, default=None), max(last, default=None), unknown=unknown)


def _tail(path: Path) -> str:
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - HEAD_BYTES, 0))
        return stream.read(HEAD_BYTES).replace(b"\0", b"").decode("latin-1")


def _read(collection: Collection[NvidiaSmi], logs: list[StoredObject]) -> None:
    """Fill the tables `lines` and `readings`."""
    collection.db.execute(f"create table lines ({LINES})")
    for number, file in enumerate(saved_files(collection, logs, may_grow=True)):
        with plain_text(file, collection.scratch, force=True, is_log=True) as plain:
            parse_log(collection.db, collection.source, plain, file.name, number)
    zone = collection.source.timezone or "UTC"
    place_readings(collection.db, zone, [log.name for log in logs])
