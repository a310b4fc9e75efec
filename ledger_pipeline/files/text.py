"""Any saved text as plain UTF-8 with `\\n` line ends."""

import io
import re
import unicodedata
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.archives import compression_of, unpacked
from ledger_pipeline.files.charsets import decoder_for, encoding_of, is_utf8

_BYTE_ORDER_MARK = "\ufeff"
# DuckDB chooses how to unpack a file by these endings.
_PACKED_SUFFIXES = (".gz", ".zst")


def decode(content: bytes, name: object) -> str:
    """A small file's text, with accents composed so that equal labels compare equal."""
    text = "".join(_decoded([content], encoding_of(content, name), name))
    # Ctrl-Z is the end-of-file mark that old Windows tools still append.
    return unicodedata.normalize("NFC", text).removesuffix("\x1a")


def read_text(path: Path, name: object) -> str:
    """As `decode`, from a file that may be compressed."""
    content = bytearray()
    for piece in unpacked(path, name):
        content += piece
        if len(content) > limits.TABLE_BYTES:
            raise LedgerError(
                f"is larger than {limits.TABLE_BYTES // limits.MEBIBYTE} MiB, the limit for this "
                "kind of file. Check that it is the right file, or split it",
                file=name,
            )
    return decode(bytes(content), name)


def head_text(path: Path, name: object = None) -> str:
    """The start of a file that may be compressed; its last line may be cut. Raises `LedgerError`
    for a file that is not text."""
    name = name or path
    head = _head(path, name)
    return "".join(_decoded([head], encoding_of(head, name), name, is_whole=False))


def plain_text_file(path: Path, scratch: Path, name: object, *, force: bool = False) -> Path:
    """A path that DuckDB can scan as UTF-8: this one if it will do, else a copy in `scratch`.

    Only the head is looked at, and a `.gz` of clean text is left for DuckDB to unpack. If the scan
    then fails on a stray byte or line end further down, ask again with `force`.
    """
    head = _head(path, name)
    encoding = encoding_of(head, name)
    if not force and encoding == "utf-8" and _is_clean(head) and _is_named_truly(path, name):
        return path
    target = scratch / f"{uuid.uuid4().hex}.txt"
    pieces = (text.encode() for text in _decoded(unpacked(path, name), encoding, name))
    with target.open("wb") as stream:
        stream.writelines(_in_short_lines(pieces, name))
    return target


def _head(path: Path, name: object) -> bytes:
    with closing(unpacked(path, name, limits.HEAD_BYTES)) as pieces:
        return next(pieces, b"")


def _is_clean(head: bytes) -> bool:
    """Valid UTF-8 with one kind of line end, LF or CRLF."""
    body = head.removesuffix(b"\r")
    feeds, returns = body.count(b"\n"), body.count(b"\r")
    return is_utf8(head) and (not returns or returns == feeds == body.count(b"\r\n"))


def _is_named_truly(path: Path, name: object) -> bool:
    kind = compression_of(path, name)
    if kind is None:
        return path.suffix.lower() not in _PACKED_SUFFIXES
    return kind == "gzip" and path.suffix == ".gz"


def _decoded(
    pieces: Iterable[bytes], encoding: str, name: object, *, is_whole: bool = True
) -> Iterator[str]:
    decoder = io.IncrementalNewlineDecoder(decoder_for(encoding), translate=True)
    try:
        for piece in chain(pieces, [b""]):
            # Files joined with `cat` keep a byte-order mark at each seam.
            yield decoder.decode(piece, is_whole and not piece).replace(_BYTE_ORDER_MARK, "")
    except UnicodeDecodeError:
        raise LedgerError(
            f"is {encoding[:6].upper()} text that is cut short or damaged. Save it again as UTF-8",
            file=name,
        ) from None


def _in_short_lines(pieces: Iterable[bytes], name: object) -> Iterator[bytes]:
    """Pieces are smaller than the limit, so only a line that spans several can be too long."""
    line, length = 1, 0
    for piece in pieces:
        first_end = piece.find(b"\n")
        length += len(piece) if first_end < 0 else first_end
        if length > limits.LINE_BYTES:
            raise LedgerError(
                f"the line is longer than {limits.LINE_BYTES // limits.MEBIBYTE} MiB, the limit. "
                "Check that this is the right file",
                file=name,
                line=line,
            )
        if first_end >= 0:
            line, length = line + piece.count(b"\n"), len(piece) - piece.rfind(b"\n") - 1
        yield piece


_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")


def tidy(text: str) -> str:
    """A cell's text on one line, with single plain spaces and nothing invisible."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", _COLOUR_CODES.sub("", text)))
    return " ".join(text.split())


def folded(text: str) -> str:
    """What is left of a heading or keyword without case, accents, spacing and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
