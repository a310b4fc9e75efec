"""Any saved text as plain UTF-8 with `\\n` line ends."""

import codecs
import io
import math
import re
import unicodedata
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import TypeVar

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.archives import is_packed, unpacked
from ledger_pipeline.files.saved import SavedFile

T = TypeVar("T")

# Options of `read_csv` that take a log's lines as they come.
RAW_CSV = (
    "header = false, auto_detect = false, strict_mode = false, null_padding = true, "
    f"hive_partitioning = false, max_line_size = {limits.LINE_BYTES // 8}"
)
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_NARROW = ["utf_8", "cp1252", "cp1250", "cp1251", "cp1253", "cp932", "gb18030", "cp949", "cp950"]
# Below this much of the library's `chaos` these win, or a short file's `£` would be read as `Ł`.
_USUAL = {"utf_8": math.inf, "cp1252": 1.0}
_ENCODING_HINT = "Save it as UTF-8, or set the source's `encoding`"
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"%PDF-": "a PDF",
    b"PAR1": "a Parquet file",
    b"Obj\x01": "an Avro file",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}


def decode(content: bytes, name: object, encoding: str | None = None) -> str:
    """A small file's text, with accents composed so that equal labels compare equal."""
    text = "".join(_decoded([content], name, encoding))
    # Ctrl-Z is the end-of-file mark that old Windows tools still append.
    return unicodedata.normalize("NFC", text).removesuffix("\x1a")


def read_text(file: SavedFile) -> str:
    """As `decode`, from a file that may be packed."""
    content = bytearray()
    for piece in unpacked(file):
        content += piece
        if len(content) > limits.TABLE_BYTES:
            raise LedgerError(
                f"is larger than {limits.TABLE_BYTES // limits.MEBIBYTE} MiB, the limit for this "
                "kind of file. Check that it is the right file, or split it",
                file=file.name,
            )
    return decode(bytes(content), file.name, file.spelling.encoding)


def head_text(file: SavedFile) -> str:
    """The start of a file, whose last line may be cut. Raises `LedgerError` if it is not text."""
    return next(_decoded([_head(file)], file.name, file.spelling.encoding))


def is_plain_utf8(file: SavedFile) -> bool:
    """Whether the content starts as UTF-8 with one kind of line end, LF or CRLF."""
    head = _head(file)
    encoding = file.spelling.encoding or _encoding_of(head, file.name) or "utf-8"
    body = head.removesuffix(b"\r")
    feeds, returns = body.count(b"\n"), body.count(b"\r")
    is_even = not returns or returns == feeds == body.count(b"\r\n")
    return is_even and codecs.lookup(encoding).name == "utf-8"


@contextmanager
def plain_text(file: SavedFile, scratch: Path, *, force: bool = False) -> Iterator[Path]:
    """A path that DuckDB can scan: the file's own if its head will do, else a copy in `scratch`.

    DuckDB is never left to unpack, as it goes by the name and misses a cut or a wrong checksum.
    """
    must_copy = force or file.path.suffix.lower() in (".gz", ".zst") or is_packed(file)
    if not must_copy and is_plain_utf8(file):
        yield file.path
        return
    copy = scratch / f"{uuid.uuid4().hex}.txt"
    try:
        texts = _decoded(unpacked(file), file.name, file.spelling.encoding)
        with copy.open("wb") as stream:
            stream.writelines(_in_short_lines(map(str.encode, texts), file.name))
        yield copy
    finally:
        copy.unlink(missing_ok=True)


def scan_text(file: SavedFile, scratch: Path, scan: Callable[[Path], T]) -> T:
    """Call `scan` on a log in place, and again on a copy if DuckDB meets a stray byte or line end
    further down."""
    import duckdb

    for force in (False, True):
        with plain_text(file, scratch, force=force) as path:
            try:
                return scan(path)
            except (duckdb.InvalidInputException, duckdb.NotImplementedException) as error:
                cause = scan_failure(error)
    raise LedgerError(f"{cause}. Check that this is the right file, and whole", file=file.name)


def scan_failure(error: Exception) -> str:
    """DuckDB's errors have no codes, and its own message quotes the line, which may hold names."""
    said = str(error)
    if "line size" in said.lower() or "maximum_object_size" in said:
        return "a record is longer than the limit"
    return "is not well-formed JSON" if "JSON" in said else "cannot be read as lines of text"


def ends_with_line_break(path: Path) -> bool:
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - 1, 0))
        return stream.read(1) in (b"", b"\n", b"\r")


def _head(file: SavedFile) -> bytes:
    with closing(unpacked(file, limits.HEAD_BYTES)) as pieces:
        return next(pieces, b"")


def _encoding_of(piece: bytes, name: object) -> str | None:
    """None for plain ASCII, which shows nothing about the rest of the file."""
    sample = piece.replace(bytes(4), b"")  # A power cut leaves runs of zeros in a log.
    candidates, limit = _NARROW + _WIDE, 3
    if b"\0" not in sample:  # UTF-16 and UTF-32 always have zeros.
        if sample.isascii():
            return None
        # The library looks at a few places only, and a long piece may end inside a character.
        whole = sample.rstrip(bytes(range(128, 256))) if len(piece) >= limits.HEAD_BYTES else sample
        cells = dict.fromkeys(re.split(rb'[,;\t"\r\n]', whole))
        sample = b" ".join(cell for cell in cells if not cell.isascii())
        candidates, limit = _NARROW, 100
    from charset_normalizer import from_bytes

    found = from_bytes(sample, cp_isolation=candidates, threshold=limit, preemptive_behaviour=False)
    usual = (
        encoding
        for encoding, most_chaos in _USUAL.items()
        for match in found
        if encoding in match.could_be_from_charset and match.chaos < most_chaos
    )
    if encoding := next(chain(usual, (match.encoding for match in found)), None):
        return encoding
    raise LedgerError(f"is not text, or is cut short or damaged. {_ENCODING_HINT}", file=name)


def _decoded(pieces: Iterable[bytes], name: object, declared: str | None) -> Iterator[str]:
    """The first piece that is not plain ASCII settles the encoding."""
    line_ends, decoder = io.IncrementalNewlineDecoder(None, translate=True), None
    for number, piece in enumerate(chain(pieces, [b""])):
        for magic, kind in _NOT_TEXT.items():
            if number == 0 and piece.startswith(magic):
                raise LedgerError(f"is {kind}, not text. Save or export it as CSV", file=name)
        if not decoder and (encoding := declared or _encoding_of(piece, name)):
            decoder = codecs.getincrementaldecoder(encoding)("strict" if declared else "replace")
        try:
            text = decoder.decode(piece, not piece) if decoder else piece.decode()
        except UnicodeError:
            raise LedgerError(
                f"is not {declared} text, or is cut short. Correct the source's `encoding`",
                file=name,
            ) from None
        # Files joined with `cat` keep a byte-order mark at each seam.
        yield line_ends.decode(text, not piece).replace("\ufeff", "")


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
