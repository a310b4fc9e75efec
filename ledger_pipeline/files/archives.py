"""Streaming a file's content, whether or not it is packed. Names are not trusted."""

import io
import tarfile
import zipfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.saved import SavedFile

M = TypeVar("M")


def first_bytes(file: SavedFile) -> bytes:
    try:
        with file.path.open("rb") as stream:
            return stream.read(4)
    except OSError as error:
        raise LedgerError(f"cannot be read: {error.strerror}", file=file.name) from None


def is_parquet(file: SavedFile) -> bool:
    return first_bytes(file) == b"PAR1"


def is_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (OSError, zipfile.BadZipFile, ValueError, RuntimeError):
        return False


def is_packed(file: SavedFile) -> bool:
    with _content(file) as (_, packed):
        return packed


def unpacked(file: SavedFile, size: int = limits.MEBIBYTE) -> Generator[bytes]:
    """The content in pieces of about `size` bytes, refusing a damaged or absurdly large archive."""
    with _content(file) as (stream, packed):
        by_ratio = max(file.path.stat().st_size * limits.UNPACKED_RATIO, limits.RATIO_FREE_BYTES)
        allowed, total = min(by_ratio, limits.UNPACKED_BYTES), 0
        while piece := _whole_characters(stream, size):
            total += len(piece)
            if packed and total > allowed:
                raise LedgerError(
                    f"unpacks to more than {allowed // limits.MEBIBYTE:,} MiB, the limit for "
                    "an archive of its size. If it is sound, unpack it yourself",
                    file=file.name,
                )
            yield piece


def _whole_characters(stream: IO[bytes], size: int) -> bytes:
    """Cut inside a character, a piece of UTF-8 would pass for another encoding."""
    parts = [stream.read(size)]
    while not parts[-1][-4:].isascii() and len(parts) < size:
        parts.append(stream.read(4))
    return b"".join(parts)


@contextmanager
def _content(file: SavedFile) -> Iterator[tuple[IO[bytes], bool]]:
    """The stream, and whether it comes out of an archive."""
    from xopen import xopen

    is_zip = first_bytes(file) in (b"PK\x03\x04", b"PK\x05\x06")
    try:
        with ExitStack() as stack:
            # xopen goes by the content only when it cannot see the name.
            descriptor = stack.enter_context(file.path.open("rb")).fileno()
            raw = stack.enter_context(io.BufferedReader(io.FileIO(descriptor, closefd=False)))
            opened = _zip_member(raw, file) if is_zip else xopen(raw, "rb", threads=0)
            stream: Any = stack.enter_context(opened)
            if stream.peek(512)[257:263] in (b"ustar\0", b"ustar "):
                stream = stack.enter_context(_tar_member(stream, file))
            yield stream, stream is not raw
    except LedgerError:
        raise
    except Exception as error:  # Each codec has errors of its own.
        raise LedgerError(
            f"the archive is cut short or corrupt ({error}). Copy or download it again",
            file=file.name,
        ) from None


def _zip_member(stream: IO[bytes], file: SavedFile) -> IO[bytes]:
    archive = zipfile.ZipFile(stream)
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise LedgerError("is an office document, not text. Save it as CSV", file=file.name)
    return archive.open(
        _only([(m.filename, m) for m in archive.infolist() if not m.is_dir()], file)
    )


def _tar_member(stream: IO[bytes], file: SavedFile) -> Any:
    """Nebius delivers its bill so."""
    archive = tarfile.TarFile(fileobj=stream)
    members = [(m.name, m) for m in archive if m.isreg() and not m.issparse()]
    stream.read(limits.MEBIBYTE)  # A checksum is compared only at the very end.
    return archive.extractfile(_only(members, file))


def _only(members: Sequence[tuple[str, M]], file: SavedFile) -> M:
    # macOS adds hidden companions to the archives that it makes.
    shown = [member for name, member in members if not PurePosixPath(name).name.startswith(".")]
    if len(shown) != 1:
        raise LedgerError(
            f"the archive holds {len(shown)} files, not one. Unpack it", file=file.name
        )
    return shown[0]
