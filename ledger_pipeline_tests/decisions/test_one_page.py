"""A decision's page, and its reviewers' sign-offs, from draft to amendment."""

import hashlib

import pytest

from ledger_pipeline.journal.records import Signature
from ledger_pipeline.warehouse import publication
from ledger_pipeline_tests.decisions.records import PAGE, RATIONALE, record, start_lab, write_page
from ledger_pipeline_tests.reports.labs import HOSTILE, Page

pytestmark = pytest.mark.integration

FILE = "decisions/CDR-0001.html"


def said(lab):
    lab.ok("decision show CDR-0001 --page")
    return " ".join(Page(lab, FILE).sections.values())


@pytest.fixture(scope="module")
def story(shared_lab):
    """The lab, and what the page said at each step."""
    lab, seen = start_lab(shared_lab, {"2026-01": 2400, "2026-02": 1500}, "2026-03-10"), {}
    write_page(lab, record(title=HOSTILE, confidence="low"))
    lab.ok("decision sign CDR-0001 --as budget --name finance-lead")
    page = write_page(lab, record(title=HOSTILE))
    seen["hash"] = hashlib.sha256(page.read_bytes()).hexdigest()
    for _ in range(2):
        lab.ok("decision sign CDR-0001 --as workload --name Ana")
    seen["draft"] = said(lab)
    lab.ok("decision accept CDR-0001")
    seen["accepted"] = said(lab)
    lab.ok("decision sign CDR-0001 --as budget --name finance-lead")
    lab.ok("report --format html")
    seen["report"] = Page(lab)
    lab.ok("decision review CDR-0001 --outcome amend")
    seen["amended"] = said(lab)
    return lab, seen


def test_the_page_has_the_reason_the_commitment_and_every_case(story):
    text = story[1]["accepted"]
    assert RATIONALE in text and HOSTILE in text and "`" not in text
    assert "commit to 1,800 GPU-hours a month for $3,960.00 a month, busy or idle" in text
    # 2,100, 2,400 and 3,300 hours at 3.00; and 3,960 with the hours beyond 1,800 at 3.00.
    assert "as-is (status quo) $6,300.00 $7,200.00 $9,900.00" in text
    assert "reserve (chosen) $4,860.00 $5,760.00 $8,460.00" in text
    assert "unavailable. No spare power." in text and "peak 8 to 12 GPU-hours/month" in text
    assert "low clear use is under 1,890 device-hours for 2 months in a row 1,500 2026-02" in text
    # January saved the 1,440 promised, and February 4,500 - 3,960.
    assert "$2,880.00 promised, at most $1,980.00 realised" in text
    # The bills still show every hour at 3.00, as if nothing had been reserved.
    assert "at the record's prices, but $0.00 by what was spent" in text
    assert "committed hours 1,800, committed rate 2.2" in text


def test_a_signature_outlasts_acceptance_but_no_edit_or_amendment(story):
    _, seen = story
    for step in ("draft", "accepted"):
        assert "Not signed by finance-lead (budget)." in seen[step]
        assert "training-lead signed by Ana on 2026-03-10" in seen[step]
        assert "finance-lead has not signed this version" in seen[step]
    card = seen["report"].sections["decisions"]
    assert "Ana signed in place of training-lead (workload)." in card and "Not signed" not in card
    assert "Not signed by training-lead (workload) or finance-lead (budget)" in seen["amended"]


def test_a_signature_is_journalled_once_on_the_pages_hash(story):
    lab, seen = story
    signed = lab.ledger.journal().records(Signature)
    assert [one.page for one in signed if one.name == "Ana"] == [seen["hash"]]
    lab.ok("verify")


def test_signing_needs_two_people_and_a_whole_record(story):
    lab, _ = story
    lab.ok("decision sign CDR-0001 --as workload --name Ana")
    for name in ("ana", "Training Lead"):
        refused = lab.ok("decision", "sign", "CDR-0001", "--as", "budget", "--name", name, status=1)
        assert "needs someone else" in refused.err
    lab.ok("decision sign CDR-0001 --as budget --name ' '", status=2)
    write_page(lab, record(id="CDR-0002", owner=None), PAGE.replace("1", "2"))
    assert (
        "`owner` is missing" in lab.ok("decision sign CDR-0002 --as budget --name B", status=1).err
    )


def test_signing_rebuilds_no_figure(story, monkeypatch):
    lab, _ = story
    monkeypatch.delattr(publication, "rebuild")
    lab.ok("decision sign CDR-0001 --as budget --name Ben")
    signed = lab.ok("decision show CDR-0001 --json").json["signatures"]
    assert signed[1]["signed_by"] == "Ben"


def test_the_card_gives_the_reason_and_links_to_the_page(story):
    report = story[1]["report"]
    assert RATIONALE in report.sections["decisions"]
    assert "as-is $7,200.00; reserve $5,760.00" in report.sections["decisions"]
    assert ("a", {"href": FILE}) in report.tags
