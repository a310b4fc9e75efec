"""Going through a source's log files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from ledger_pipeline.core.disk import stamp_of
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.archives import compression_of
from ledger_pipeline.files.text import plain_text_file
from ledger_pipeline.sources.collection import Collection

T = TypeVar("T")

# Options of `read_csv` that take a log's lines as they come.
RAW_CSV = (
    "header = false, auto_detect = false, strict_mode = false, null_padding = true, "
    f"hive_partitioning = false, max_line_size = {limits.LINE_BYTES // 8}"
)


@dataclass(frozen=True)
class LogFile:
    name: str
    path: Path


def log_files(collection: Collection[Any]) -> list[LogFile]:
    return [LogFile(collection.ledger.name_of(path), path) for path in collection.local_files()]


def changed_files(collection: Collection[Any], files: list[LogFile]) -> Iterator[LogFile]:
    """Those that the journal does not yet reflect, each cited and remembered."""
    stamps = {file: stamp_of(file.path) for file in files}
    changed = [f for f in files if not collection.memory.is_unchanged(f.name, stamps[f])]
    if not changed:
        return
    with collection.progress("reading", len(changed)) as advance:
        for file in changed:
            yield file
            collection.cite(file.name, file.path)
            collection.memory.remember(file.name, stamps[file])
            advance()


def scan_plain(file: LogFile, scratch: Path, scan: Callable[[Path], T]) -> T:
    """Call `scan` on the file as plain UTF-8, copying it only if it has to be."""
    # DuckDB would read a cut archive as far as it goes and say nothing.
    is_packed = compression_of(file.path, file.name) is not None
    for force in (is_packed, True):
        plain = plain_text_file(file.path, scratch, file.name, force=force)
        try:
            return scan(plain)
        except (duckdb.InvalidInputException, duckdb.NotImplementedException) as error:
            cause = _cause(error)
        finally:
            if plain != file.path:
                plain.unlink()
    raise LedgerError(f"{cause}. Check that this is the right file, and whole", file=file.name)


def ends_with_line_break(path: Path) -> bool:
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - 1, 0))
        return stream.read(1) in (b"", b"\n", b"\r")


def _cause(error: Exception) -> str:
    """DuckDB's own message quotes the line, which may hold names."""
    if "line size" in str(error).lower() or "maximum_object_size" in str(error):
        return "a record is longer than the limit"
    return "is not well-formed JSON" if "JSON" in str(error) else "cannot be read as lines of text"
