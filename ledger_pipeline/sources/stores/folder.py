"""The local disk as a store."""

from collections.abc import Iterator
from pathlib import Path

from ledger_pipeline.core.disk import stamp_of
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.sources.local import find_files
from ledger_pipeline.sources.stores.base import CHUNK_BYTES, ObjectReplaced, Store, StoredObject


class LocalStore(Store):
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def under(self, patterns: list[str]) -> list[StoredObject]:
        try:
            found = [self.find(path.as_posix()) for path in find_files(self.ledger, patterns)]
        except OSError as error:
            raise _unreadable(error, error.filename) from None
        return [listed for listed in found if listed]

    def find(self, key: str) -> StoredObject | None:
        path = Path(key)
        try:
            size, stamp = path.stat().st_size, stamp_of(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        return StoredObject(self.ledger.name_of(path), key, size, stamp, self)

    def local_path(self, listed: StoredObject) -> Path:
        if self.find(listed.key) != listed:
            raise ObjectReplaced(listed.name)
        path = Path(listed.key)
        try:
            path.open("rb").close()
        except OSError as error:
            raise _unreadable(error, listed.name) from None
        return path

    def chunks(self, listed: StoredObject) -> Iterator[bytes]:
        with self.local_path(listed).open("rb") as stream:
            while chunk := stream.read(CHUNK_BYTES):
                yield chunk


def _unreadable(error: OSError, name: str) -> LedgerError:
    return LedgerError(f"it cannot be read ({error.strerror}). Check its permissions", file=name)
