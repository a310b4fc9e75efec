"""Any saved text as plain UTF-8 with `\\n` line ends."""

import codecs
import io
import re
import unicodedata
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from charset_normalizer import from_bytes

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.archives import is_packed, unpacked
from ledger_pipeline.files.saved import SavedFile

T = TypeVar("T")
Warn = Callable[[str], None]

# Options of `read_csv` that take a log's lines as they come.
RAW_CSV = (
    "header = false, auto_detect = false, strict_mode = false, null_padding = true, "
    f"hive_partitioning = false, max_line_size = {limits.LINE_BYTES // 8}"
)
# Further candidates would win ties: a short file's `£` would be read as `Ł`, or as Japanese.
_CANDIDATES = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
# No judging of how likely a text looks, which takes `Ã©` for likelier than `★`. What counts is a
# byte-order mark, and then which candidate decodes all the bytes.
_NO_JUDGING: dict[str, Any] = {"steps": 1, "chunk_size": 1, "threshold": 9, "language_threshold": 1}
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_SETTLE = "Save it as UTF-8 or, if it is a source's file, set the source's `encoding`"
_NOT_TEXT = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    rb"%PDF-": "a PDF",
    rb"PAR1": "a Parquet file",
    rb"Obj\x01": "an Avro file",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
}


def decode(
    content: bytes, name: object, encoding: str | None = None, warn: Warn | None = None
) -> str:
    """A small file's text, with accents composed so that equal labels compare equal."""
    text = "".join(_decoded([content], name, encoding, warn=warn))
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
    return decode(bytes(content), file.name, file.spelling.encoding, file.warn)


def head_text(file: SavedFile) -> str:
    """The start of a file, to tell its layout by: its last line may be cut, and a stray byte is
    left for the full reading to judge. Raises `LedgerError` if it is not text."""
    return next(_decoded([_head(file)], file.name, file.spelling.encoding, "replace"))


def is_plain_utf8(file: SavedFile) -> bool:
    """Whether the content starts as UTF-8 with one kind of line end, LF or CRLF."""
    head = _head(file)
    encoding = file.spelling.encoding or _encoding_of(head, file.name)
    body = head.removesuffix(b"\r")
    feeds, returns = body.count(b"\n"), body.count(b"\r")
    is_even = not returns or returns == feeds == body.count(b"\r\n")
    return is_even and codecs.lookup(encoding).name in ("ascii", "utf-8")


@contextmanager
def plain_text(
    file: SavedFile, scratch: Path, *, force: bool = False, is_log: bool = False
) -> Iterator[Path]:
    """A path that DuckDB can scan: the file's own if its head will do, else a copy in `scratch`.

    DuckDB is never left to unpack, as it goes by the name and misses a cut or a wrong checksum.
    A crash leaves stray bytes in a log. They become U+FFFD, and spoil no more than their line.
    """
    must_copy = force or file.path.suffix.lower() in (".gz", ".zst") or is_packed(file)
    if not must_copy and is_plain_utf8(file):
        yield file.path
        return
    copy = scratch / f"{uuid.uuid4().hex}.txt"
    try:
        errors = "replace" if is_log else "strict"
        texts = _decoded(unpacked(file), file.name, file.spelling.encoding, errors, file.warn)
        with copy.open("wb") as stream:
            stream.writelines(_in_short_lines(map(str.encode, texts), file.name))
        yield copy
    finally:
        copy.unlink(missing_ok=True)


def scan_text(file: SavedFile, scratch: Path, scan: Callable[[Path], T]) -> T:
    """Call `scan` on a log in place, and again on a copy if DuckDB meets a stray byte or line end
    further down."""
    with _scanned(file, scratch, scan) as (_, result):
        return result


def scan_texts(
    files: Sequence[SavedFile],
    scratch: Path,
    scan: Callable[[list[Path]], T],
    read: Callable[[Path], object],
) -> T:
    """As `scan_text`, for many logs at once. If that fails, `read`, which need only go through one
    log's lines, finds those that must be copied or refused."""
    import duckdb

    with ExitStack() as stack:
        paths = [stack.enter_context(plain_text(file, scratch, is_log=True)) for file in files]
        with suppress(duckdb.InvalidInputException, duckdb.NotImplementedException):
            return scan(paths)
    with ExitStack() as stack:
        return scan([stack.enter_context(_scanned(file, scratch, read))[0] for file in files])


@contextmanager
def _scanned(file: SavedFile, scratch: Path, scan: Callable[[Path], T]) -> Iterator[tuple[Path, T]]:
    import duckdb

    for force in (False, True):
        with plain_text(file, scratch, force=force, is_log=True) as path:
            try:
                result = scan(path)
            except (duckdb.InvalidInputException, duckdb.NotImplementedException) as error:
                cause = scan_failure(error)
            else:
                yield path, result
                return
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


def _encoding_of(piece: bytes, name: object) -> str:
    found = from_bytes(piece, cp_isolation=_CANDIDATES, preemptive_behaviour=False, **_NO_JUDGING)
    if (match := found.best()) is None or (piece.startswith(_MARKS) and not match.bom):
        raise _undecodable(name, "UTF-8, UTF-16 or Windows-1252")
    return match.encoding


def _decoded(
    pieces: Iterable[bytes],
    name: object,
    declared: str | None,
    errors: str = "strict",
    warn: Warn | None = None,
) -> Iterator[str]:
    """ASCII shows nothing about what follows, so the first other piece settles the encoding."""
    line_ends, encoding = io.IncrementalNewlineDecoder(None, translate=True), "ascii"
    for number, piece in enumerate(chain(pieces, [b""])):
        if number == 0 and not declared:
            _check_start(piece, name)
        if number == 0 or (encoding == "ascii" and not piece.isascii()):
            encoding = declared or _encoding_of(piece, name)
            decoder = codecs.getincrementaldecoder(encoding)(errors)
            if warn and not declared and encoding == "cp1252":
                warn(_assumed(name, piece))
        try:
            text = decoder.decode(piece, not piece)
        except UnicodeError:
            raise _undecodable(name, encoding.replace("_", "-")) from None
        # Files joined with `cat` keep a byte-order mark at each seam.
        yield line_ends.decode(text, not piece).replace("\ufeff", "")


def _check_start(piece: bytes, name: object) -> None:
    for start, kind in _NOT_TEXT.items():
        if re.match(start, piece):
            raise LedgerError(f"is {kind}, not text. Save or export it as CSV", file=name)
    if re.match(rb"\0?([ -~]\0){3}", piece):
        raise LedgerError(
            f"is UTF-16 without a byte-order mark. {_SETTLE} "
            f"to {'utf-16-le' if piece[0] else 'utf-16-be'}",
            file=name,
        )


def _assumed(name: object, piece: bytes) -> str:
    """Any code page's bytes pass for Windows-1252, and only the file's owner can tell."""
    first = next(index for index, byte in enumerate(piece) if byte > 127)
    sample = tidy(piece[max(first - 8, 0) : first + 12].decode("cp1252", "replace"))
    return (
        f"{name} is not UTF-8 and is read as Windows-1252, as in '{sample}', which may be garbled. "
        f"{_SETTLE}, to windows-1252 if that looks right"
    )


def _undecodable(name: object, encodings: str) -> LedgerError:
    return LedgerError(f"is not {encodings} text, or is cut short or damaged. {_SETTLE}", file=name)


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
