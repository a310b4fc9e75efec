"""Freezing a record, finding it again, and noticing when its page changes."""

import hashlib
import json

import pytest

from ledger_pipeline.journal.records import Accepted
from ledger_pipeline.journal.store import Journal
from ledger_pipeline_tests.decisions.records import (
    PAGE,
    RATIONALE,
    record,
    set_up,
    start_lab,
    without_demand,
    write_page,
)


@pytest.fixture(scope="module")
def log(shared_lab):
    lab = start_lab(shared_lab)
    other = record(id="CDR-0002", review_date="2026-03-01", title="Serve from Köln")
    other["capacity"] |= {"provider": "other", "region": "eu-west", "hardware_family": "H100"}
    other["scope"]["workloads"] = ["serving", "evaluation"]
    write_page(lab, other, "decisions/CDR-0002-serve.md")
    lab.write("decisions/README.md", "# Our decisions\n")
    write_page(lab, record())
    lab.ok("decision accept CDR-0001")
    return lab


@pytest.fixture
def page(log):
    path = log.folder / PAGE
    accepted = path.read_bytes()
    yield path
    path.write_bytes(accepted)


def test_the_page_and_its_files_are_frozen_under_their_hashes(log):
    frozen = log.ledger.journal().last(Accepted)
    assert "\nstatus: accepted\n" in (log.folder / PAGE).read_text()
    for name, sha256 in ((PAGE, frozen.page), ("benchmark.csv", frozen.files["benchmark"])):
        assert hashlib.sha256((log.folder / name).read_bytes()).hexdigest() == sha256
        assert sha256 in frozen.evidence
    columns = "status, chosen, chosen_kind, workloads, provider, rationale"
    assert log.query(f"select {columns} from decisions") == [
        ("accepted", "reserve", "reservation", "fine-tuning", "example-cloud", RATIONALE)
    ]
    assert "already accepted" in log.ok("decision accept CDR-0001", status=1).err


def test_a_reviewer_can_recompute_the_demand_trace(log):
    sha256 = log.ok("decision show CDR-0001 --json").json["traces"]["demand"]
    trace = json.loads((log.folder / "evidence" / sha256).read_text())
    assert trace["window"] == {"from": "2025-11", "to": "2025-12"}
    log.ok("verify", "--checkpoint", trace["journal_head"])
    table, seq = trace["tables"]["months"], trace["journal_head"].partition(":")[0]
    again = log.ok("query", table["query"], "--as-of", seq, "--format", "json").json
    assert [row["device_hours"] for row in again] == [2350, 2450]
    assert [row[:2] for row in table["rows"]] == [["2025-11", "2350"], ["2025-12", "2450"]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("stays under", "was always safe under"),
        ("status: accepted", "status: proposed"),
        ("id: CDR-0001", "id: CDR-0007"),
        ("below: 1890", "below: ["),
        ("low case.\n", "low case.\nAn afterthought.\n"),
    ],
)
def test_verify_reports_an_edit(log, page, old, new):
    page.write_text(page.read_text().replace(old, new))
    assert "CDR-0001 was edited" in log.ok("verify", status=1).text
    assert "was edited" in log.ok("decision check CDR-0001", status=1).out
    assert RATIONALE in log.ok("decision show CDR-0001").out


def test_verify_reports_a_page_that_is_gone(log, page):
    page.unlink()
    assert "decision CDR-0001 is gone" in log.ok("verify", status=1).text


def test_other_line_ends_and_another_name_are_no_edit(log, page):
    moved = log.write(
        "decisions/moved.md", b"\xef\xbb\xbf" + page.read_bytes().replace(b"\n", b"\r\n")
    )
    page.unlink()
    status = log.cli("verify").status
    moved.unlink()
    assert status == 0


@pytest.mark.parametrize(
    ("flags", "numbers"),
    [
        ("", [1, 2]),
        ("--status accepted", [1]),
        ("--status proposed", [2]),
        ("--workload Serving", [2]),
        ("--provider example-cloud", [1]),
        ("--region eu-west", [2]),
        ("--hardware-family a100", [1]),
        ("--review-by 2026-03-01", [2]),
        ("--review-by 2026-02-28", []),
        ("--search 'COMMITMENT stays'", [1, 2]),
        ("--search eu-west --status accepted", []),
        ("--search köln", [2]),
    ],
)
def test_list_filters(log, flags, numbers):
    found = log.ok(f"decision list --json {flags}").json
    assert [row["id"] for row in found] == [f"CDR-{number:04}" for number in numbers]


def test_compare_gives_the_figures_and_says_what_they_are(log):
    out = log.ok("decision compare CDR-0001").out
    for text in ("$7,200", "$5,760", "$1,440", "upper bound", "hypothetical", "No spare power"):
        assert text in out
    assert "Actual prices vary" in out
    assert "43,200" not in out


def test_a_commit_that_fails_leaves_a_draft_that_can_be_accepted(lab, monkeypatch):
    write_page(set_up(lab), without_demand(record()))

    def fail(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", fail)
        lab.ok("decision accept CDR-0001", status=1)
    assert lab.ok("decision list --json").json[0]["status"] == "proposed"
    lab.ok("verify")
    lab.ok("decision accept CDR-0001")
    lab.ok("verify")
