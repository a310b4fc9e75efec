"""Entries and reversals, the records that make up ledger rows."""

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, TypeVar

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.jsontext import spell
from ledger_pipeline.journal.records import Entry, Row, parse_record
from ledger_pipeline.journal.store import Journal

LABELS = ("source", "usage_date", "project", "ownership", "node_class", "device_model", "purpose")
AMOUNTS = ("wall_hours", "busy_hours", "idle_hours", "spend", "credits")
ROW_FIELDS = (*LABELS, *AMOUNTS, "notes")
ENTRY_ID_PATTERN = r"E(\d{1,9})\.(\d{1,9})"

R = TypeVar("R", bound=Row)


def entry_for(row: Mapping[str, Any]) -> Entry:
    """An entry for a row whose dates and amounts are not yet text."""
    spelled: dict[str, Any] = {k: spell(v) for k, v in row.items() if v is not None}
    return Entry(**spelled)


def values_of(row: Row) -> dict[str, Any]:
    """Its fields, with amounts as numbers."""
    return {k: Decimal(v) if k in AMOUNTS else v for k, v in row.as_json().items()}


def rows_holding(journal: Journal, kind: type[R], text: str) -> Iterator[R]:
    """Rows whose line holds this text, newest first. Searching the bytes spares parsing a large
    journal."""
    wanted = text.encode()
    for commit in reversed(journal.commits):
        content = commit.path.read_bytes() if commit.has_rows else b""
        end = len(content)
        while (at := content.rfind(wanted, 0, end)) >= 0:
            end = content.rfind(b"\n", 0, at) + 1
            line = json.loads(content[end : content.index(b"\n", at)])
            if isinstance(record := parse_record(line, commit.seq, commit.recorded_at), kind):
                yield record


def find_row(journal: Journal, entry_id: str) -> Row:
    """The entry or reversal with this id."""
    if match := re.fullmatch(ENTRY_ID_PATTERN, entry_id):
        own_commit = Journal(journal.folder, journal.commits[: int(match[1])][-1:])
        for row in rows_holding(own_commit, Row, f'"id":"{entry_id}"'):
            return row
    raise LedgerError(f"there is no entry {entry_id}; ids look like E12.1, as in `ledger_rows`")
