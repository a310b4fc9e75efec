"""A JSON document that wraps a long list, such as `{"items": [...]}`."""

import json
import mmap
import re
from pathlib import Path
from typing import Any

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.limits import MEBIBYTE

_CLOSING = re.compile(rb'\]\s*(?=,\s*"|\})')


def copy_list(path: Path, key: str, target: Path, name: str, opening: str = r"\{") -> Any:
    """Write out the list alone, which DuckDB streams; it would hold a document whole.

    Returns the rest of the document, or None if it has no such list. Whatever comes before the
    pattern `opening` is passed over.
    """
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        first = re.search(opening.encode(), content[:MEBIBYTE].replace(b"\xef\xbb\xbf", b"   "))
        named = re.compile(rf'"{re.escape(key)}"\s*:\s*\['.encode())
        if not (first and (found := named.search(content, first.start()))):
            return None
        before = content[first.start() : found.end()].removeprefix(b"\xef\xbb\xbf")
        stop, envelope = _find_end(content, before, found.end(), name)
        file.seek(found.end() - 1)
        with target.open("wb") as copy:
            while piece := file.read(min(MEBIBYTE, stop - file.tell())):
                copy.write(piece)
    return envelope


def _find_end(content: mmap.mmap, before: bytes, start: int, name: str) -> tuple[int, Any]:
    """The list ends at the first bracket after which the rest completes the document."""
    opening = before.decode(errors="replace")
    for bracket in _CLOSING.finditer(content, max(start, len(content) - MEBIBYTE // 4)):
        text = opening + content[bracket.start() :].decode(errors="replace")
        try:
            envelope, length = json.JSONDecoder().raw_decode(text)
        except (ValueError, RecursionError):
            continue
        if not re.search(r"[{}\]]", text[length:]):
            return bracket.start() + 1, envelope
    raise LedgerError("this JSON document is cut short or damaged; export it again", file=name)
