"""Entries and reversals, the records that make up ledger rows."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.commit import ROW_TYPES, Record
from ledger_pipeline.journal.store import Journal

LABELS = ("source", "usage_date", "project", "ownership", "node_class", "device_model", "purpose")
AMOUNTS = ("wall_hours", "busy_hours", "idle_hours", "spend", "credits")
ROW_FIELDS = (*LABELS, *AMOUNTS, "notes")
ENTRY_ID_PATTERN = r"E(\d{1,9})\.(\d{1,9})"


def entry(row: Mapping[str, Any]) -> Record:
    """An entry for a row. Unknown values are left out."""
    return {"type": "entry", "id": None} | {k: v for k, v in row.items() if v is not None}


def reversal(entry_id: str, reason: str) -> Record:
    return {"type": "reversal", "id": None, "reverses": entry_id, "reason": reason}


def numbered(journal: Journal, records: Iterable[Record]) -> list[Record]:
    """Give records the ids that they will have in the journal's next commit."""
    rows = list(records)
    for position, record in enumerate(rows, 1):
        record["id"] = f"E{journal.seq + 1}.{position}"
    return rows


def rows_holding(journal: Journal, text: str) -> Iterator[Record]:
    """Entries and reversals whose line holds this text, newest first, each with its commit's
    `recorded_at`. Searching the bytes spares parsing a large journal."""
    wanted = text.encode()
    for commit in reversed(journal.commits):
        content = commit.path.read_bytes() if commit.has_rows else b""
        end = len(content)
        while (at := content.rfind(wanted, 0, end)) >= 0:
            end = content.rfind(b"\n", 0, at) + 1
            record = json.loads(content[end : content.index(b"\n", at)])
            if record["type"] in ROW_TYPES:
                yield record | {"recorded_at": commit.recorded_at}


def find_entry(journal: Journal, entry_id: str) -> Record:
    """The entry or reversal with this id."""
    if match := re.fullmatch(ENTRY_ID_PATTERN, entry_id):
        own_commit = Journal(journal.folder, journal.commits[: int(match[1])][-1:])
        for record in rows_holding(own_commit, f'"id":"{entry_id}"'):
            return record
    raise LedgerError(f"there is no entry {entry_id}; ids look like E12.1, as in `ledger_rows`")
