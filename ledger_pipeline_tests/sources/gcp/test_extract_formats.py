"""The same synthetic lines, saved in many ways, read the same or are refused by name and line."""

import gzip
import io
import json
import zipfile

import pytest

from ledger_pipeline.core import duck
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.saved import SavedFile, Spelling
from ledger_pipeline.sources.gcp.reader import recognise
from ledger_pipeline.sources.gcp.scan import Scanner
from ledger_pipeline.sources.gcp.selection import Selection
from ledger_pipeline.sources.gcp.skus import candidate_pattern
from ledger_pipeline_tests.sources.gcp.exports import STORAGE, flattened, jsonl, line, parquet

TEAM = """Zoé's "None", {x} {y}"""
LINES = [
    line(
        "2026-03-13T05:00",
        hours=8,
        cost=1024.5,
        credits=[("DISCOUNT", -2e-06), ("PROMOTION", -5)],
        labels={"team": TEAM},
    ),
    line("2026-03-14T00:00", STORAGE, 0, 0.25),
]
EXPECTED = [
    ("2026-03-13 05:00:00", "202603", 1_024_500_000, -5_000_002, -5_000_000, 28_800_000_000, TEAM),
    ("2026-03-14 00:00:00", "202603", 250_000, 0, None, None, None),
]
JSONL, CSV = jsonl(LINES), flattened(LINES)


def scanned(folder, content, name="export", **settings):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with duck.connect() as db:
        selection = Selection(candidate_pattern(), frozenset({"tag:team"}), tells_lines_apart=True)
        Scanner(db, folder, selection).scan(SavedFile(path, name, Spelling(**settings)), 0)
        return db.execute("""
            select usage_start_at::varchar, invoice_month, cost, credits, promotions, usage_amount,
                attribute_0
            from gcp_lines order by 1
        """).fetchall()


def zipped(text):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("export.csv", text)
    return content.getvalue()


def as_text(lines):
    """As `bq query --format=json` prints: numbers quoted, and times without their zone."""
    text = jsonl(lines).replace(" UTC", "")
    return [json.loads(row, parse_float=str, parse_int=str) for row in text.splitlines()]


def through_a_german_spreadsheet():
    text = flattened(LINES, delimiter=";").replace("1024.5", "1.024,50").replace("0.25;", "0,25;")
    for day in (13, 14):
        text = text.replace(f"2026-03-{day}", f"{day}.03.2026")
    total = ";".join(["Total", *[""] * text.partition("\n")[0].count(";")])
    return f"Billing\n\n{text.replace('+00:00', '')}{total}\n".replace("\n", "\r\n").encode(
        "cp1252"
    )


SPELLINGS = {
    "lines.jsonl": JSONL,
    "lines.json.gz": gzip.compress(JSONL.encode()),
    "packed-without-saying": gzip.compress(JSONL.encode()),
    "marked.jsonl": JSONL.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "powershell.jsonl": JSONL.encode("utf-16"),
    "array.json": json.dumps(as_text(LINES), indent=2),
    "no-empty-fields.jsonl": JSONL.replace('"credits": [], ', "").replace('"labels": [], ', ""),
    "nested [1].parquet": parquet(LINES),
    "python.csv": CSV,
    "numpy.csv": flattened(LINES, lambda items: "[" + "\n ".join(map(repr, items)) + "]"),
    "underscores.csv": flattened(LINES, json.dumps, "_"),
    "tabs.tsv": flattened(LINES, delimiter="\t").encode("utf-16"),
    "marked.csv": CSV.encode("utf-8-sig"),
    "zipped.zip": zipped(CSV),
    "joined.csv": flattened(LINES[:1]) + flattened(LINES[1:]),
    "blank-line.csv": CSV + "  \n",
    "mixed-ends.csv": CSV.replace("\n", "\r\n", 1),
    "german.csv": through_a_german_spreadsheet(),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_lines(tmp_path, name):
    assert scanned(tmp_path, SPELLINGS[name], name) == EXPECTED


def test_a_file_without_a_header_needs_columns(tmp_path):
    header, _, body = CSV.partition("\n")
    with pytest.raises(LedgerError, match="`columns`"):
        scanned(tmp_path, body)
    assert scanned(tmp_path, body, columns=header.split(",")) == EXPECTED


def test_an_ambiguous_date_names_the_setting_that_settles_it(tmp_path):
    text = flattened([line("2026-03-04T00:00")]).replace("2026-03-04", "03/04/2026")
    with pytest.raises(LedgerError, match=r"line 2: .*date_order"):
        scanned(tmp_path, text)
    assert scanned(tmp_path, text, date_order="mdy")[0][0] == "2026-03-04 00:00:00"


FAULTS = {
    "line 2: the JSON is cut short": JSONL[:-30],
    "archive is cut short": gzip.compress(JSONL.encode())[:-9],
    "Parquet file is cut short": parquet(LINES)[:-20],
    "line 3: the line has": CSV[:-30],
    "line 3: cost is 'free'": "\n" + JSONL.replace("0.25,", '"free",'),
    "line 3: cost: 'free' is not a number": CSV.replace("0.25,", "free,"),
    "line 2: cost is missing": JSONL.replace('"cost": 0.25,', ""),
    "line 1: cost is 'NaN'": JSONL.replace("1024.5", '"NaN"'),
    "line 1: usage.amount is 'lots'": JSONL.replace("28800", '"lots"'),
    "line 2: usage_start_time is '2026-02-30": JSONL.replace("2026-03-14 00", "2026-02-30 00"),
    "line 2: credits is": CSV.replace("'amount': -5", "'amount': ?"),
    "row 2: currency is missing": parquet([LINES[0], LINES[1] | {"currency": None}]),
    "line 1: sku.description is missing": jsonl([line("2026-03-02T00:00", None)]),
    "no column sku.description": CSV.replace("sku.description", "item"),
    "credits are spread over columns": CSV.replace(",credits,", ",credits.amount,"),
    "not a Google Cloud billing extract": "Date,Cost\n2026-03-01,3\n",
    "an Avro file": b"Obj\x01",
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_damaged_or_foreign_file_is_refused(tmp_path, message):
    with pytest.raises(LedgerError) as refusal:
        scanned(tmp_path, FAULTS[message])
    assert str(refusal.value).startswith("export") and message in str(refusal.value)


def test_an_extract_is_recognised_by_its_content(tmp_path):
    files = {"a": parquet(LINES), "b": b"\x00\xff" * 99, "c": b"PAR1", "d": b"usage_start_time,x\n"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    found, *foreign = (recognise(tmp_path / name) for name in files)
    assert (found.first_month, found.last_month, found.currency) == ("2026-03", "2026-03", "USD")
    assert foreign == [None] * 3
