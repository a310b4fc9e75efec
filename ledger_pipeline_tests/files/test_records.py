"""Small tables saved as JSON. All data is synthetic."""

import json
from decimal import Decimal

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.table import read_table

RECORDS = [{"amount": 1.234, "pod": {"id": "a"}}, {"pod": {"id": "b"}, "amount": None, "n": 1}]


@pytest.fixture
def read(tmp_path):
    def rows(text, encoding="utf-8"):
        (path := tmp_path / "usage").write_text(text, encoding)
        table = read_table(SavedFile(path, "usage"), {"id": ["pod.id"], "amount": []})
        return [(row.line, row["id"], row["amount"]) for row in table.rows]

    return rows


@pytest.mark.parametrize(
    ("text", "encoding", "lines"),
    [
        (json.dumps(RECORDS), "utf-8-sig", (1, 2)),
        (json.dumps(RECORDS, indent=1), "utf-16", (2, 8)),
        (json.dumps({"meta": {"data": []}, "data": RECORDS}), "utf-8", (1, 2)),
        ("\r\n\r\n".join(map(json.dumps, RECORDS)), "utf-8", (1, 3)),
    ],
)
def test_every_form_of_json_gives_the_same_rows(read, text, encoding, lines):
    assert read(text, encoding) == [(lines[0], "a", Decimal("1.234")), (lines[1], "b", "")]


def test_an_empty_list_has_no_rows(read):
    assert read("[ ]\n") == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(RECORDS, indent=1)[:-2], "line 14: the JSON is cut short"),
        (json.dumps(RECORDS[0]) + "\n7\n", "line 2: this is not a JSON object"),
        ('[{"amount": 1}]', "lacks 'pod.id'"),
        ('{"a":' * 100_000, "malformed"),
    ],
    ids=["cut", "no object", "no key", "deep"],
)
def test_bad_json_is_refused_with_its_place(read, text, message):
    with pytest.raises(LedgerError, match=message):
        read(text)
