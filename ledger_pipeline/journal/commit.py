"""One commit file: a header line, a line per record, and a last line with their hash."""

import hashlib
import json
import re
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from ledger_pipeline import __version__
from ledger_pipeline.core.disk import settled_stamp_of
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.jsontext import to_json
from ledger_pipeline.journal.records import Joined, Record, parse_record

FORMAT_VERSION = 1
NO_PREVIOUS = "0" * 64
FILE_NAME = re.compile(r"(\d{8,})-([0-9a-f]{12})\.jsonl")
RESTORE = "Restore the journal from version control or a backup"

_RESTORE_LINE_ENDS = (
    "Its line ends were converted to CRLF. If git did that, commit the lines `journal/** -text` "
    "and `evidence/** -text` in .gitattributes and clone again; else restore it from a backup"
)
_FIRST_ROW = re.compile(rb'\n\{"type":"(?:entry|reversal)"')
_SEAL_LENGTH = len(b'{"type":"seal","sha256":""}\n') + 64


@dataclass(frozen=True)
class Commit:
    path: Path
    seq: int
    sha256: str
    previous: str
    recorded_at: datetime
    reason: str | None
    records: list[Record]
    """Everything but entries and reversals."""
    has_rows: bool

    @property
    def name(self) -> str:
        """The name of its file in a journal."""
        return _file_name(self.seq, self.sha256)

    @property
    def checkpoint(self) -> str:
        return f"{self.seq}:{self.sha256}"


def _file_name(seq: int, sha256: str) -> str:
    return f"{seq:08}-{sha256[:12]}.jsonl"


def _seal(sha256: str) -> bytes:
    return to_json({"type": "seal", "sha256": sha256}).encode() + b"\n"


def encode_commit(
    seq: int, previous: str, recorded_at: datetime, reason: str | None, lines: bytes
) -> tuple[str, list[bytes]]:
    """The file's name and the parts of its content."""
    header = {
        "type": "commit",
        "format": FORMAT_VERSION,
        "seq": seq,
        "previous": previous,
        "recorded_at": recorded_at,
        "version": __version__,
        "reason": reason,
    }
    first = to_json(header).encode() + b"\n"
    digest = hashlib.sha256(first)
    digest.update(lines)
    sha256 = digest.hexdigest()
    return _file_name(seq, sha256), [first, lines, _seal(sha256)]


def read_commit(path: Path, *, is_evidence: bool = False) -> Commit:
    """Read a file, refusing one whose content, seal and name disagree."""
    return _read_commit(path, settled_stamp_of(path), is_evidence)


@lru_cache(maxsize=100_000)
def _read_commit(path: Path, stamp: object, is_evidence: bool) -> Commit:
    """Each step of a run opens the journal; the stamp spares hashing it every time."""
    name = f"{path.parent.name}/{path.name}"
    content = path.read_bytes()
    try:
        header = json.loads(content[: content.find(b"\n")])
        version = int(header["format"])
    except (ValueError, KeyError, TypeError):
        raise LedgerError(f"the header is damaged. {RESTORE}", file=name, line=1) from None
    if version > FORMAT_VERSION:
        raise LedgerError(
            f"this commit has format {version}, newer than the format {FORMAT_VERSION} that "
            "this version reads. Upgrade compute-ledger",
            file=name,
        )
    sha256 = hashlib.sha256(memoryview(content)[:-_SEAL_LENGTH]).hexdigest()
    if content[-_SEAL_LENGTH:] != _seal(sha256):
        remedy = _RESTORE_LINE_ENDS if content.endswith(b"\r\n") else RESTORE
        raise LedgerError(f"edited or cut: it does not match its hash. {remedy}", file=name)
    if not is_evidence and path.name != _file_name(header["seq"], sha256):
        raise LedgerError(f"renamed or rewritten: its name is not its own. {RESTORE}", file=name)
    first_row = _FIRST_ROW.search(content)
    lines = content[: first_row.start() if first_row else -_SEAL_LENGTH - 1].split(b"\n")
    recorded_at, records = datetime.fromisoformat(header["recorded_at"]), []
    records_at = recorded_at
    for number, line in enumerate(lines[1:], 2):
        try:
            records.append(parse_record(json.loads(line), header["seq"], records_at))
        except (KeyError, TypeError):
            cause = f"version {header['version']} wrote a record that this one cannot read"
            raise LedgerError(f"{cause}. Upgrade compute-ledger", file=name, line=number) from None
        if isinstance(joined := records[-1], Joined):
            records_at = joined.written_at
    return Commit(
        path=path,
        seq=header["seq"],
        sha256=sha256,
        previous=header["previous"],
        recorded_at=recorded_at,
        reason=header["reason"],
        records=records,
        has_rows=first_row is not None,
    )
