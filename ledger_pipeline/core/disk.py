"""Writing files so that a crash leaves the old content or the new, and hashing them."""

import errno
import hashlib
import json
import os
import time
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

PARTIAL_PREFIX = ".partial-"
_TICK_SECONDS = 2
_NO_ROOM = (
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)),
    *("database or disk is full", "disk I/O error"),
)


def lack_of_room(error: BaseException | None) -> str | None:
    """The system's words for a full disk, if one lies behind this error. DuckDB, SQLite, dbt and
    Dagster each wrap it in an error of their own, and keep only the words."""
    seen = set()
    while error and id(error) not in seen:
        if found := next((words for words in _NO_ROOM if words in str(error)), None):
            return found
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return None


def write_atomically(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Write beside the target, sync, rename into place and sync the folder."""
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
        _sync_folder(path.parent.parent)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex}")
    try:
        with partial.open("wb") as stream:
            for chunk in [content] if isinstance(content, bytes) else content:
                stream.write(chunk)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    if os.name != "posix":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest_of(value: Any) -> str:
    """A short, stable name for a JSON-like value."""
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def stamp_of(path: Path) -> str:
    """Changes whenever the file does; the change time catches copies that keep `mtime`."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def settled_stamp_of(path: Path) -> object:
    """As `stamp_of`, but equal to nothing while the file is so new that a second change could
    still fall in the same tick of the file system's clock."""
    return stamp_of(path) if time.time() - path.stat().st_ctime > _TICK_SECONDS else object()


def cache_home() -> Path:
    """For what is worked out from the product's own code, and so serves every ledger."""
    import atexit
    import shutil
    import tempfile

    from platformdirs import user_cache_path

    home = user_cache_path("compute-ledger")
    try:
        home.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home).close()
    except OSError:
        home = Path(tempfile.mkdtemp(prefix="compute-ledger-"))
        atexit.register(shutil.rmtree, home, ignore_errors=True)
    return home


def read_cached(path: Path) -> dict[str, Any]:
    """A JSON file under `.cache/`, where missing or damaged just means not cached."""
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def write_cached(path: Path, value: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(value).encode())
