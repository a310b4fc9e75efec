import bz2
import gzip
import io
import lzma
import zipfile

import pyarrow
import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import limits
from ledger_pipeline.files.text import decode, head_text, plain_text_file

TEXT = "project,spend\ncafé Müller,5 €\n"


def zipped(content, names=("bill.csv", "__MACOSX/._bill.csv")):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


def zstd(content):
    return pyarrow.compress(content, "zstd", asbytes=True)


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zipped, zstd]


@pytest.fixture
def convert(tmp_path):
    def plain(content, name="bill.csv", **options):
        (tmp_path / name).write_bytes(content)
        return plain_text_file(tmp_path / name, tmp_path, name, **options)

    return plain


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_line_ends(encoding, line_end):
    assert decode(TEXT.replace("\n", line_end).encode(encoding), "f") == TEXT


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("project\nОбучение модели перевода\nПроверка качества\n", "cp1251"),
        ("project\n翻訳モデルの学習\n品質を確認するための評価\n", "cp932"),
    ],
)
def test_other_code_pages(text, encoding):
    assert decode(text.encode(encoding), "f") == text


def test_accents_are_composed_and_lines_may_differ_in_encoding():
    assert decode("cafe\u0301\n".encode() + "café\n".encode("cp1252"), "f") == "café\ncafé\n"


def test_a_file_that_duckdb_can_scan_is_not_copied(convert, tmp_path):
    assert convert(TEXT.replace("\n", "\r\n").encode("utf-8-sig")) == tmp_path / "bill.csv"
    assert convert(gzip.compress(TEXT.encode()), "bill.gz") == tmp_path / "bill.gz"
    assert convert(TEXT.encode(), "unpacked.gz").suffix == ".txt"


@pytest.mark.parametrize("pack", PACKERS)
def test_archives_are_told_by_content(convert, tmp_path, pack):
    assert convert(pack(TEXT.encode("utf-16"))).read_bytes() == TEXT.encode()
    assert head_text(tmp_path / "bill.csv") == TEXT


@pytest.mark.parametrize("pack", PACKERS)
def test_a_cut_archive_is_refused(convert, pack):
    with pytest.raises(LedgerError, match=r"bill\.csv: .* cut short or corrupt"):
        convert(pack(TEXT.encode() * 100)[:-9])


def test_a_stray_byte_below_the_head_is_mended_on_request(convert):
    content = b"a,b\n" * limits.HEAD_BYTES + "café,1\r".encode("cp1252")
    assert convert(content, force=True).read_bytes().endswith("a,b\ncafé,1\n".encode())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped(b"x", ["a.csv", "b.csv"]), "holds 2 files"),
        (TEXT.encode("utf-16")[:-1], "UTF-16 text that is cut short"),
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
