"""Files as people save them, and as downloads break them."""

import gzip
import io
import random
import re

import openpyxl
import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files import relation
from ledger_pipeline.posting.batches import open_collection
from ledger_pipeline.sources.bills import aws_cur, azure_cost
from ledger_pipeline.sources.bills import focus as focus_reader
from ledger_pipeline_tests.sources.bills.synthetic import (
    as_csv,
    as_gzip,
    as_parquet,
    as_zip,
    azure,
    cur,
    focus,
)

LINES = [
    cur("BoxUsage:p5.48xlarge", 12.5, 1234.5, "2026-03-02"),
    cur("BoxUsage:m5.large", 24, "1.25E-6", "2026-03-03"),
    cur("BoxUsage:g5.xlarge", 3, 3.018, "2026-03-04"),
]
CLEAN = as_csv(LINES)
TEXT = CLEAN.decode()


def german():
    text = re.sub(r"(\d)\.(\d+)(;|E)", r"\1,\2\3", as_csv(LINES, ";").decode())
    return re.sub(r"(\d{4})-(\d\d)-(\d\d)T00:00:00Z", r"\3.\2.\1 00:00", text).encode("cp1252")


def workbook():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["March"], list(LINES[0]), *(list(line.values()) for line in LINES)):
        book.active.append(row)
    book.save(content)
    return content.getvalue()


QUICK = {
    "gzip": as_gzip(LINES),
    "zip": as_zip(LINES),
    "byte-order mark": b"\xef\xbb\xbf" + CLEAN,
    "CRLF": CLEAN.replace(b"\n", b"\r\n"),
    "packed CRLF": gzip.compress(b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n")),
    "no last line end": CLEAN[:-1],
    "UTF-16": TEXT.encode("utf-16"),
    "upper-case header": TEXT.split("\n", 1)[0].upper().encode() + CLEAN[CLEAN.index(b"\n") :],
    "US dates": re.sub(rb"(\d{4})-0(\d)-0(\d)T00:00:00Z", rb"\2/\3/\1 0:00", CLEAN),
    "UK dates": re.sub(rb"(\d{4})-(\d\d)-(\d\d)T00:00:00Z", rb"\3/\2/\1", CLEAN),
    "no leading zero": CLEAN.replace(b",012345", b",12345"),
}
MENDED = {
    "semicolons and decimal commas": german(),
    "tabs": as_csv(LINES, "\t"),
    "title and total": b"AWS bill\n\n" + CLEAN + b",,,,,,,,,,,\nTotal,,,,,,,,39.5,,1237.52,\n",
    "money signs": CLEAN.replace(b"1234.5", b'"$1,234.50"'),
    "spaces": CLEAN.replace(b",", b", "),
    "workbook": workbook(),
}


@pytest.mark.parametrize("form", [*QUICK, *MENDED])
def test_every_form_gives_the_clean_files_facts(bills, reader, form, monkeypatch):
    if form in QUICK:
        monkeypatch.delattr(relation, "_scan_copy")
    bills.put({"bill.csv": (QUICK | MENDED)[form]})
    assert reader.collect() == {"2026-03": (15.5, 1237.518)}
    assert [(line["usage_start_at"].day, line["account"]) for line in reader.lines()] == [
        (2, "012345678901"),
        (4, "012345678901"),
    ]


def test_an_ambiguous_date_names_its_setting(bills, reader):
    bills.configure("azure-cost")
    line = azure("NC6", 1, 1, Date="04/03/2026", BillingPeriodStartDate="")
    bills.put({"bill.csv": as_csv([line], ";")})
    with pytest.raises(LedgerError, match=r"line 2: Date.*date_order"):
        reader.collect()
    bills.configure("azure-cost", "date_order: dmy")
    assert reader.collect() == {"2026-03": (1, 1)}


@pytest.mark.parametrize("header", ["", ",".join("abcdefghijkl") + "\n"])
def test_columns_name_a_missing_or_renamed_header(bills, reader, header):
    names, body = TEXT.split("\n", 1)
    bills.configure("aws-cur", f"columns: [{names}]")
    bills.put({"bill.csv": (header + body).encode()})
    assert reader.collect() == {"2026-03": (15.5, 1237.518)}


def with_wrong_checksum(packed):
    return packed[:-8] + bytes(4) + packed[-4:]


BROKEN = {
    "cut in a line": (CLEAN[:-30], "line 4: the line has"),
    "cut at a field": (CLEAN[: CLEAN.rindex(b",")], "line 4: the line has 11 fields"),
    "cut in the header": (CLEAN[:130], "line 1: the header lacks"),
    "cut in quotes": (CLEAN[:-4] + b'"Hr', "line 4: a quote"),
    "cut gzip": (as_gzip(LINES)[:-5], "cut short"),
    "cut long gzip": (gzip.compress(CLEAN + CLEAN[CLEAN.index(b"\n") + 1 :] * 3000)[:-99], "cut"),
    "corrupt gzip": (with_wrong_checksum(as_gzip(LINES * 1000)), "corrupt"),
    "cut zip": (as_zip(LINES)[:-30], "cut short"),
    "cut Parquet": (as_parquet(LINES[:1])[:-9], "cut short"),
    "amount on another line": (CLEAN.replace(b"1.25E-6", b"abc"), "line 3: lineItem/UnblendedCost"),
    "not a number": (CLEAN.replace(b"3.018", b"NaN"), "line 4: lineItem/UnblendedCost"),
    "blank cost": (CLEAN.replace(b"3.018", b""), "line 4: lineItem/UnblendedCost is blank"),
    "amount in Parquet": (as_parquet([LINES[0], cur("x", 1, float("inf"))]), "row 2"),
    "date": (CLEAN.replace(b"2026-03-05T", b"2026-13-45T"), "line 4: lineItem/UsageEndDate"),
    "backwards": (CLEAN.replace(b"2026-03-05T", b"2026-03-01T"), "line 4: the line ends before"),
    "rounded account": (CLEAN.replace(b"012345678901", b"1.23457E+10"), "line 2.*rounded"),
    "FOCUS": (as_csv([focus("AWS", "x", 1, 1)]), "looks like a FOCUS export. Use `kind: focus`"),
    "Azure": (as_csv([azure("NC6", 1, 1)]), "kind: azure-cost"),
    "sacct": (b"JobID|Start|AllocTRES\n", "kind: slurm"),
    "error page": (b"<html>Access denied</html>", "starts with '<html>"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_file_is_refused_with_its_place(bills, reader, fault):
    content, message = BROKEN[fault]
    bills.put({"bill.csv": content})
    with pytest.raises(LedgerError, match=rf"in/bill\.csv.*{message}"):
        reader.collect()


def test_a_fault_early_in_a_long_archive_does_not_hang(bills, reader):
    header, body = CLEAN.split(b"\n", 1)
    bills.put({"bill.csv.gz": gzip.compress(header + b"\na,b\n" + body * 100_000, 1)})
    with pytest.raises(LedgerError, match="line 2"):
        reader.collect()


def damaged(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(content))
        noise = chance.choice(
            [b'"', b",", b"\n", b"\r", b"\0", b"\xff", b"e999", b"-", b"9" * 40, b""]
        )
        content[at : at + chance.choice([0, 1, 9])] = noise
    return bytes(content)


@pytest.mark.integration
@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("aws-cur", CLEAN),
        ("aws-cur", as_parquet(LINES[:1])),
        ("focus", as_csv([focus("Google", "Nvidia L4 GPU", 1, 2, x_Credits=[], Tags={"a": "b"})])),
        ("azure-cost", as_csv([azure("NC6", 1, 1, Tags='"a": "b"')] * 2)),
    ],
    ids=["cur", "parquet", "focus", "azure"],
)
def test_damage_gives_facts_or_a_message_that_names_the_file(bills, reader, kind, content):
    bills.configure(kind, "project_from: 'tag:a'")
    chance, refusals = random.Random(7), []
    for _ in range(10):
        bills.put({"bill.csv": damaged(content, chance)})
        try:
            reader.collect()
        except LedgerError as error:
            refusals.append(error.file)
    assert set(refusals) == {"in/bill.csv"}


def test_files_are_recognised_by_content_and_probed(bills):
    readers = {aws_cur: CLEAN, focus_reader: as_gzip([focus("AWS", "x", 1, 1)])}
    readers[azure_cost] = as_parquet([azure("NC6", 1, 1)])
    for owner, content in [*readers.items(), (None, b"\x00\x01junk"), (None, b"")]:
        path = bills.lab.write("in/file", content)
        found = {reader: reader.recognise(path) for reader in readers}
        assert [reader for reader in readers if found[reader]] == ([owner] if owner else [])
        if owner:
            assert (found[owner].first_month, found[owner].currency) == ("2026-03", "USD")
            bills.configure(owner.LAYOUT.kind)
            ledger = bills.lab.ledger
            with open_collection(ledger, ledger.journal(), "cloud") as collection:
                assert owner.probe(collection) == f"1 current file; in/file is {owner.LAYOUT.title}"
