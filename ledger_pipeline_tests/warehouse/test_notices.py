"""A bill's own names give away device models, so LEDGER.md has another wording."""

import json

import pytest

from ledger_pipeline.journal.records import Coverage
from ledger_pipeline.posting import source
from ledger_pipeline_tests.inputs import configure, cur

PORTABLE = (
    "unknown accelerator (named in ledger.html): its hours are not counted until "
    "`accelerators` declares it"
)


@pytest.fixture
def lab(lab):
    configure(lab, "aws")
    lab.write("bills/1.csv", cur(("2026-01-05", 2, 80)).replace("g5.xlarge", "p9.48xlarge"))
    lab.write("bills/2.csv", cur(("2026-02-05", 2, 80)))
    lab.at("2026-03-10")
    return lab


def portable_notes(lab):
    lines = b"".join(text for name, text in lab.record().items() if name.startswith("journal/"))
    records = [json.loads(line) for line in lines.splitlines()]
    return {r["month"]: r["portable_notes"] for r in records if "portable_notes" in r}


@pytest.mark.integration
def test_the_portable_wording_is_journalled_only_where_it_differs(lab):
    lab.run()
    assert portable_notes(lab) == {"2026-01": PORTABLE}


@pytest.mark.integration
def test_a_record_of_the_first_release_gives_no_name_away(lab, monkeypatch):
    def as_released(portable_notes=None, **fields):
        return Coverage(**fields)

    monkeypatch.setattr(source, "Coverage", as_released)
    lab.run()
    assert portable_notes(lab) == {}
    [(notes, portable)] = lab.query("select notes, portable_notes from monthly_rollup limit 1")
    assert "p9.48xlarge (80.00 USD)" in notes
    assert portable == f"1 row has unknown hours; aws: {PORTABLE}"
    assert "48xlarge" not in (lab.folder / "reports" / "LEDGER.md").read_text()
