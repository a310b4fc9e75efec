import hashlib

import pytest

from ledger_pipeline_tests.lab import SHEET_HEADER
from ledger_pipeline_tests.sources.schedulers.logs import job, sacct

ROWS = (
    '2026-01-14,pilot,"rented, single-GPU node",training,6 (device-busy),$18,\n'
    '2026-01-14,pilot,"rented, single-GPU node",training,2 (device-busy),${},\n'
)
LOG = sacct(*(job(n, f"2026-01-{n:02}T08:00", n % 10 + 1) for n in range(1, 26)))


@pytest.fixture(scope="module")
def lab(shared_lab):
    lab = shared_lab
    lab.settings("""
        fleet: lab
        start: 2026-01
        sources:
          cluster: {kind: slurm, path: jobs.txt, timezone: UTC}
          typed: {kind: sheet, path: rows.csv}
    """)
    lab.write("jobs.txt", LOG)
    lab.write("rows.csv", SHEET_HEADER + ROWS.format(7))
    lab.at("2026-01-01")
    lab.ok("trigger commit --months 3 --rented-spend 30")
    lab.at("2026-02-10")
    lab.ok(
        *("log", "--date", "2026-01-20", "--project", "demo\x1b[2J", "--node", "rented, GPU node"),
        *("--purpose", "eval", "--hours", 1, "--clock", "wall-clock", "--spend", 3),
    )
    lab.run()
    lab.at("2026-03-10")
    lab.ok("correct E2.1 --date 2026-01-21 --spend 4 --reason 'misread the invoice'")
    lab.ok("attest 2026-01 --source cluster --reason 'cluster was retired'")
    lab.write("rows.csv", SHEET_HEADER + ROWS.format(9))
    lab.run()
    return lab


def entry_with(lab, spend):
    return lab.query("select entry_id from ledger_entries where spend = ?", [spend])[0][0]


def test_a_month_adds_up_from_its_sources_and_its_entries(lab):
    found = lab.ok("explain 2026-01 --json").json
    assert (found["rollup"]["rented_spend"], found["rollup"]["owned_hours"]) == (31, 130)
    sources = [(s["source"], s["is_covered"], s["entries"], s["spend"]) for s in found["sources"]]
    assert sources == [("cluster", True, 25, 0), ("log", None, 1, 4), ("typed", None, 2, 27)]
    assert sum(entry["spend"] for entry in found["entries"]) == 31
    assert [(c["observed"], c["is_met"], c["running_count"]) for c in found["counts"]] == [
        (31, True, 1)
    ]
    assert [(c["source"], c["spend_change"]) for c in found["corrections"]] == [
        ("log", 1),
        ("typed", 2),
    ]


def test_a_month_names_its_reasons_evidence_and_files(lab):
    text = lab.ok("explain 2026-01").out
    assert "misread the invoice" in text and "cluster was retired" in text
    assert "jobs.txt" in text and hashlib.sha256(LOG.encode()).hexdigest() in text
    assert "rows.csv, line 3" in text and lab.ledger.journal().head in text
    evidence = lab.ok("explain 2026-01 --json").json["evidence"]
    assert {one["source"] for one in evidence} == {"cluster", "typed"}
    assert all((lab.folder / one["file"]).is_file() and one["file"] in text for one in evidence)
    assert "\x1b" not in text


def test_long_lists_are_cut_unless_all_is_asked_for(lab):
    assert "and 8 more" in lab.ok("explain 2026-01").out
    whole = lab.ok("explain 2026-01 --all").out
    assert all(f"{name} " in whole for (name,) in lab.query("select entry_id from ledger_rows"))


def test_a_month_without_rows_is_unknown(lab):
    text = lab.ok("explain 2026-02").out
    assert "2026-02 is incomplete" in text and "rented spend unknown" in text
    assert "not covered" in text and "rows.csv" not in text
    assert "open month never counts" in lab.ok("explain 2026-03").out


def test_an_entry_from_a_sheet_gives_its_line_and_the_file_as_it_then_was(lab):
    found = lab.ok("explain", entry_with(lab, 7), "--json").json
    assert not found["is_standing"] and found["entry"]["lines"] == [{"file": "rows.csv", "line": 3}]
    then = hashlib.sha256((SHEET_HEADER + ROWS.format(7)).encode()).hexdigest()
    assert [file["sha256"] for file in found["source_files"]] == [then]
    assert [row["spend"] for row in found["history"]] == [7, -7, 9]
    untouched = lab.ok("explain", entry_with(lab, 18), "--json").json
    assert untouched["is_standing"] and untouched["entry"]["lines"][0]["line"] == 2
    assert len(untouched["history"]) == 1


@pytest.mark.parametrize(
    ("spend", "state"), [(3, "was reversed by"), (-3, "reverses"), (4, "stands")]
)
def test_a_correction_is_found_from_any_of_its_entries(lab, spend, state):
    text = lab.ok("explain", entry_with(lab, spend).lower()).out
    assert state in text.splitlines()[0] and "misread the invoice" in text and "journal/" in text
    assert all(entry_with(lab, other) in text for other in (3, -3, 4))


def test_as_of_explains_the_figure_that_was(lab):
    found = lab.ok("explain 2026-01 --as-of 2026-02-28 --json").json
    assert (found["rollup"]["rented_spend"], found["corrections"], found["attestations"]) == (
        28,
        [],
        [],
    )


def test_what_cannot_be_explained_is_refused(lab):
    assert "2026-01 to 2026-03" in lab.ok("explain 2025-12", status=1).err
    assert "no entry E99.1" in lab.ok("explain E99.1", status=1).err
    assert "neither a month" in lab.ok("explain March", status=2).err
