import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pyarrow
import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.text import decode, head_text, plain_text

TEXT = "project,spend\ncafé Müller,5 €\n"


def zipped(content, names=("bill.csv", "__MACOSX/._bill.csv")):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(content):
    buffer, member = io.BytesIO(), tarfile.TarInfo("bill.csv")
    member.size = len(content)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zstd(content):
    return pyarrow.compress(content, "zstd", asbytes=True)


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zipped, zstd, tarred]


@pytest.fixture
def convert(tmp_path):
    def plain(content, name="bill.csv", **options):
        (tmp_path / name).write_bytes(content)
        with plain_text(SavedFile(tmp_path / name, name), tmp_path, **options) as path:
            return "in place" if path == tmp_path / name else path.read_bytes()

    return plain


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings_and_line_ends(encoding, line_end):
    assert decode(TEXT.replace("\n", line_end).encode(encoding), "f") == TEXT


@pytest.mark.parametrize("text", ["a,\u200b\n", "a,\x1b[1mé\x1b[0m,★\n", "★é\n", "\0" * 99 + "é\n"])
def test_utf8_is_read_however_odd_it_looks(text):
    assert decode(text.encode(), "f") == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_its_mark_asks_for_the_setting(encoding):
    with pytest.raises(LedgerError, match=f"`encoding` to {encoding}"):
        decode(TEXT.encode(encoding), "f")
    assert decode(TEXT.encode(encoding), "f", encoding) == TEXT


def test_only_a_log_may_have_a_byte_replaced(convert):
    content = "é\n".encode() + b"a\n" * limits.MEBIBYTE + b"\xe9\n"
    with pytest.raises(LedgerError, match=r"bill\.csv: is not utf-8 text.*`encoding`"):
        convert(content, force=True)
    assert convert(content, force=True, is_log=True).endswith("a\n\ufffd\n".encode())


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("text", ["£18", "São João", "año", "crème à côté", "it’s", "|;,{{}}é£"])
def test_short_western_text_is_not_taken_for_another_script(text, encoding):
    assert decode(f"a,b\n1,{text}\n".encode(encoding), "f") == f"a,b\n1,{text}\n"


def test_accents_are_composed():
    assert decode("cafe\u0301\n".encode(), "f") == "café\n"


def test_a_character_may_straddle_the_end_of_the_head(convert):
    assert convert("é\n".encode() + b"a" * (limits.HEAD_BYTES - 4) + "é".encode()) == "in place"


def test_a_declared_encoding_is_used_or_refused():
    assert decode(b"\xa3\xf3d\x9f", "f", "cp1250") == "Łódź"
    with pytest.raises(LedgerError, match=r"f: is not utf-8 text.*`encoding`"):
        decode(b"\xa3\xf3d\x9f", "f", "utf-8")


def test_a_file_that_duckdb_can_scan_is_not_copied(convert):
    assert convert(TEXT.replace("\n", "\r\n").encode("utf-8-sig")) == "in place"
    assert convert(TEXT.encode(), "unpacked.gz") == TEXT.encode()


@pytest.mark.parametrize("pack", PACKERS)
def test_archives_are_told_by_content(convert, tmp_path, pack):
    assert convert(pack(TEXT.encode("utf-16"))) == TEXT.encode()
    assert head_text(SavedFile.at(tmp_path / "bill.csv")) == TEXT


@pytest.mark.parametrize("pack", PACKERS)
def test_a_cut_archive_is_refused(convert, pack):
    with pytest.raises(LedgerError, match=r"bill\.csv: .* cut short or corrupt"):
        convert(pack(TEXT.encode() * 100)[:-9])


def test_a_stray_byte_below_the_head_is_mended_on_request(convert):
    content = b"a,b\n" * limits.MEBIBYTE + "café,1\r".encode("cp1252")
    assert convert(content, force=True).endswith("a,b\ncafé,1\n".encode())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped(b"x", ["a.csv", "b.csv"]), "holds 2 files"),
        (TEXT.encode("utf-16")[:-1], "cut short"),
        (b"\xd0\xcf\x11\xe0", "Excel file"),
    ],
    ids=["two members", "half a character", "xls"],
)
def test_what_is_not_one_text_is_refused(convert, content, cause):
    with pytest.raises(LedgerError, match=cause):
        convert(content)


def test_limits(convert, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 2 * limits.MEBIBYTE)
    monkeypatch.setattr(limits, "RATIO_FREE_BYTES", 4 * limits.MEBIBYTE)
    with pytest.raises(LedgerError, match="line 2: the line is longer than 2 MiB"):
        convert(b"a\r" + b"x" * 3 * limits.MEBIBYTE)
    with pytest.raises(LedgerError, match="unpacks to more than 4 MiB"):
        convert(zstd(b"a\n" * 3 * limits.MEBIBYTE))
