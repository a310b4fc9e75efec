"""Telling which encoding a file was saved in."""

import codecs
import re

from ledger_pipeline.core.errors import LedgerError

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"%PDF-": "a PDF",
    b"PAR1": "a Parquet file",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}
_ZEROS_OF: dict[tuple[bool, ...], str] = {
    (False, True, True, True): "utf-32-le",
    (True, True, True, False): "utf-32-be",
    (False, True, False, True): "utf-16-le",
    (True, False, True, False): "utf-16-be",
}
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp932", "gb18030", "cp949", "cp950"]
_WESTERN_SIGNS = "€£¥©®°±µ·×–—‘’‚“”„…•«»§ªº¿¡™²³½¼\xa0"
_WESTERN_FALLBACK = "ledger-western"


def _as_western(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_WESTERN_FALLBACK, _as_western)


def encoding_of(head: bytes, name: object) -> str:
    """The encoding of a file that starts with these bytes; they may end inside a character."""
    for magic, kind in _NOT_TEXT.items():
        if head.startswith(magic):
            raise LedgerError(f"is {kind}, not text. Save or export it as CSV", file=name)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    lanes = [head[offset:4096:4] for offset in range(4)]
    zeros = tuple(lane.count(0) * 2 > len(lane) for lane in lanes)
    if zeros in _ZEROS_OF:
        return _ZEROS_OF[zeros]
    return "utf-8" if _is_mostly_utf8(head) else _code_page(head)


def is_utf8(head: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
    return True


def decoder_for(encoding: str) -> codecs.IncrementalDecoder:
    """Stray bytes read as Windows-1252, as when two editors have each added lines to a file."""
    is_wide = encoding.startswith(("utf-16", "utf-32"))
    return codecs.getincrementaldecoder(encoding)("strict" if is_wide else _WESTERN_FALLBACK)


def _is_mostly_utf8(head: bytes) -> bool:
    if is_utf8(head):
        return True
    lines = [line for line in head.splitlines() if not line.isascii()]
    return sum(map(is_utf8, (line + b"\n" for line in lines))) * 2 >= len(lines)


def _code_page(head: bytes) -> str:
    """Digits and headings read alike in all of these, so a wrong guess can only garble labels."""
    words = re.findall(rb"[A-Za-z\x80-\xff]+", head)
    foreign = list(dict.fromkeys(word for word in words if not word.isascii()))[:500]
    if all(_looks_western(word.decode("cp1252", "replace")) for word in foreign):
        return "cp1252"
    from charset_normalizer import from_bytes

    cells = dict.fromkeys(cell for cell in re.split(rb'[,;\t"\r\n]', head) if not cell.isascii())
    best = from_bytes(b" ".join(cells), cp_isolation=_CODE_PAGES).best()
    return best.encoding if best else "cp1252"


def _looks_western(word: str) -> bool:
    """Western words have a few accents among plain letters; other scripts have none plain."""
    unusual = [letter for letter in word if not letter.isascii() and letter not in _WESTERN_SIGNS]
    return all(map(str.isalpha, unusual)) and len(unusual) <= max(2, len(word) // 2)
