"""Streaming a file's content, whether or not it is compressed. Names are not trusted."""

import bz2
import lzma
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from isal import igzip, isal_zlib

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits

_MAGIC = {
    b"\x1f\x8b": "gzip",
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"\xfd7zXZ\x00": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    **{b"BZh%d" % level: "bzip2" for level in range(1, 10)},
}
# zipfile raises RuntimeError for a password, and ValueError for offsets outside the file.
DAMAGE: tuple[Any, ...] = (
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    RuntimeError,
    ValueError,
)


def compression_of(path: Path, name: object) -> str | None:
    """`gzip`, `zip`, `bzip2`, `xz`, `zstd` or None, from the first bytes."""
    try:
        with path.open("rb") as stream:
            start = stream.read(8)
    except OSError as error:
        raise LedgerError(f"cannot be read: {error.strerror}", file=name) from None
    return next((kind for magic, kind in _MAGIC.items() if start.startswith(magic)), None)


def unpacked(path: Path, name: object, size: int = limits.MEBIBYTE) -> Generator[bytes]:
    """The content in pieces of `size` bytes, refusing a damaged or absurdly large archive."""
    kind, total = compression_of(path, name), 0
    try:
        allowed = _allowed_bytes(path.stat().st_size)
        with _opened(path, name, kind) as stream:
            while piece := stream.read(size):
                total += len(piece)
                if kind and total > allowed:
                    raise LedgerError(
                        f"unpacks to more than {allowed // limits.MEBIBYTE:,} MiB, the limit for "
                        "an archive of its size. If it is sound, unpack it yourself",
                        file=name,
                    )
                yield piece
    except DAMAGE as error:
        cause = f"the {kind} archive is cut short or corrupt" if kind else "cannot be read"
        raise LedgerError(f"{cause} ({error}). Copy or download it again", file=name) from None


def _allowed_bytes(packed: int) -> int:
    return min(max(packed * limits.UNPACKED_RATIO, limits.RATIO_FREE_BYTES), limits.UNPACKED_BYTES)


@contextmanager
def _opened(path: Path, name: object, kind: str | None) -> Iterator[Any]:
    if kind == "zip":
        with zipfile.ZipFile(path) as archive, archive.open(_only_member(archive, name)) as member:
            yield member
    elif kind == "zstd":
        import pyarrow

        with pyarrow.input_stream(path, compression="zstd") as stream:
            yield stream
    else:
        openers: dict[str | None, Any] = {"gzip": igzip.open, "bzip2": bz2.open, "xz": lzma.open}
        with openers.get(kind, open)(path, "rb") as stream:
            yield stream


def is_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except DAMAGE:
        return False


def _only_member(archive: zipfile.ZipFile, name: object) -> zipfile.ZipInfo:
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise LedgerError("is an office document, not text. Save it as CSV", file=name)
    members = [
        member
        for member in archive.infolist()
        # macOS adds hidden companions to the archives that it makes.
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise LedgerError(
            f"the zip archive holds {len(members)} files, not one. Unpack it", file=name
        )
    return members[0]
