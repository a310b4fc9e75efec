"""A new table-shaped source needs only a `Shape`; every saved form then reads alike."""

import gzip
import io
from datetime import datetime

import pyarrow
import pyarrow.parquet
import pytest
from openpyxl import Workbook

from ledger_pipeline.core.duck import connect
from ledger_pipeline.core.errors import LedgerError, Problem
from ledger_pipeline.files.relation import open_table
from ledger_pipeline.files.saved import SavedFile, Spelling
from ledger_pipeline.files.shape import Roles, Shape
from ledger_pipeline.files.spelling import respell


class Jobs(Shape):
    def is_header(self, cells):
        return "start" in cells

    def roles(self, headings):
        if "hours" not in headings:
            raise LedgerError("the header lacks hours")
        return Roles([headings.index("start")], [headings.index("hours")])

    def mismatch(self, rows):
        return "it is not a table of jobs"

    def json_columns(self, head):
        return {"start": "VARCHAR", "hours": "VARCHAR"}


@pytest.fixture
def read(tmp_path):
    def rows(content, **settings):
        (tmp_path / "t").write_bytes(content)
        file = SavedFile(tmp_path / "t", "t", Spelling(**settings))

        def scan(table):
            roles = table.heading.roles
            plain = respell(db, table, times=roles.times, numbers=roles.numbers)
            return db.execute(f"select start::timestamp, hours::double from {plain.sql}").fetchall()

        with connect() as db:
            return open_table(db, file, Jobs(), tmp_path, scan)

    return rows


def parquet():
    content = io.BytesIO()
    columns = {"start": [datetime(2026, 3, 4), datetime(2026, 3, 14)], "hours": [1234.5, 2]}
    pyarrow.parquet.write_table(pyarrow.table(columns), content)
    return content.getvalue()


def workbook():
    book, content = Workbook(), io.BytesIO()
    for row in (["start", "hours"], [datetime(2026, 3, 4), 1234.5], ["14.03.2026", 2]):
        book.active.append(row)
    book.save(content)
    return content.getvalue()


CSV = b"start,hours\n2026-03-04,1234.5\n2026-03-14,2\n"
JSONL = b'{"start": "2026-03-04", "hours": 1234.5}\n{"start": "2026-03-14", "hours": "2"}\n'
FORMS = {
    "csv": CSV,
    "packed UTF-16": gzip.compress(CSV.decode().encode("utf-16")),
    "spreadsheet": b"Jobs\n\nstart;hours\n04/03/2026;1.234,5\n14/03/2026;2\n",
    "total": CSV + b",\nTotal,1236.5\n",
    "joined": CSV.replace(b".5\n", b".5\nstart,hours\n"),
    "mixed line ends": CSV.replace(b".5\n", b".5\r\n  \n"),
    "JSON Lines": JSONL,
    "JSON": b"[" + JSONL.replace(b"}\n{", b"},{") + b"]",
    "Parquet": parquet(),
    "workbook": workbook(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(read, form):
    assert read(FORMS[form]) == [(datetime(2026, 3, 4), 1234.5), (datetime(2026, 3, 14), 2)]


@pytest.mark.parametrize(
    ("content", "line", "code"),
    [
        (b"start,hours\n\n03/04/2026,1\n", 3, Problem.OPEN_DATE_ORDER),
        (b"start\thours\n2026-03-04\t1,234\n", 2, Problem.OPEN_DECIMAL_MARK),
        (b"Jobs\nstart,cost\n", 2, None),
        (CSV + b"2026-03-15\n", 4, None),
        (CSV + b"soon,1\n", 4, None),
        (JSONL[:-9], 2, None),
    ],
)
def test_a_fault_has_its_place_and_code(read, content, line, code):
    with pytest.raises(LedgerError) as refusal:
        read(content)
    assert (refusal.value.file, refusal.value.line, refusal.value.code) == ("t", line, code)


def test_settings_settle_what_the_file_leaves_open(read):
    settings = {"columns": ["start", "hours"], "date_order": "mdy", "decimal_mark": ","}
    assert read(b"03/04/2026\t1,234\n", **settings) == [(datetime(2026, 3, 4), 1.234)]


def test_a_line_may_be_megabytes_long(read):
    content = b"start,hours,labels\n2026-03-04,2," + b"x" * 3_000_000 + b"\n"
    assert read(content) == [(datetime(2026, 3, 4), 2)]
