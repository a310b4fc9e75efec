"""Telling `sacct` output from other files, and which months it is for."""

import re
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from ledger_pipeline.core import duck
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import month_of
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.text import head_text
from ledger_pipeline.sources.registry import Recognised
from ledger_pipeline.sources.schedulers.sightings import Survey
from ledger_pipeline.sources.slurm import json_export
from ledger_pipeline.sources.slurm.export import layout_of, scan_records
from ledger_pipeline.sources.slurm.layout import find_header
from ledger_pipeline.sources.slurm.records import Scanner

_ZONE = {"timezone": "its times name no zone; they are those of the machine that ran sacct"}
_COLUMNS = {"columns": "it has no header; list the fields of sacct's --format, in order"}
_WALL_TIME = re.compile(r"(?<=\|)(?:19|20)\d\d-(?:0[1-9]|1[0-2])(?=-\d\dT\d\d:)")


def recognise_export(path: Path) -> Recognised | None:
    head = head_text(SavedFile.at(path))
    if json_export.is_json(head):
        is_sacct = '"tres"' in head and '"submission"' in head
        return _surveyed(path, head) if is_sacct else None
    header = find_header(head)
    if header and header.id_column in header.columns:
        has_gpus = not {"alloctres", "allocgres"}.isdisjoint(header.columns)
        is_sacct = bool(header.spans) or "|" in header.delimiter or has_gpus
        return _surveyed(path, head) if is_sacct else None
    return _headerless(head) if re.search(r"\|(billing=\d+,)?cpu=\d+,[\w/:.]+=", head) else None


def _surveyed(path: Path, head: str) -> Recognised:
    file = SavedFile(path, path.name)
    with TemporaryDirectory() as folder, duck.connect(spill=Path(folder)) as db:
        try:
            scan_records(Scanner(db, Path(folder)), file, layout_of(head, None, file.name))
        except LedgerError:
            # It is sacct's all the same, and reading it says what is wrong with it.
            return Recognised(None, None)
        survey = Survey.take(db)
    if not survey:
        return Recognised(None, None)
    months = survey.job_months()
    return Recognised(months[0], months[-1], unknown=_ZONE if survey.is_local else {})


def _headerless(head: str) -> Recognised:
    if months := _WALL_TIME.findall(head):
        return Recognised(min(months), max(months), unknown=_COLUMNS | _ZONE)
    epochs = re.findall(r"(?<=\|)1[0-9]{9}(?=\|)", head)
    months = [month_of(datetime(1970, 1, 1) + timedelta(seconds=int(text))) for text in epochs]
    return Recognised(min(months, default=None), max(months, default=None), unknown=_COLUMNS)
