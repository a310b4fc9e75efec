"""What the page opens with."""

import shutil

import pytest

from ledger_pipeline.reports import kept
from ledger_pipeline_tests.lab import SHEET_HEADER
from ledger_pipeline_tests.reports.labs import Page, read

SETTINGS = """
fleet: lab
start: 2026-01
sources: {typed: {kind: sheet, path: rows.csv}}
nodes: [{class: workstation GPU, devices: 1, cost_per_month: 100}]
commitments: [{name: spring, devices: 1, committed_rate: 2, from: 2026-01-01, to: 2026-06-19}]
offers:
  - {name: as-is, kind: on-demand, on_demand_rate: 3}
  - {name: year, kind: reservation, committed_rate: 2.99, term_months: 12, node_size: 8}
"""
ROWS = SHEET_HEADER + "".join(
    f'2026-0{month}-05,p,"{node}",eval,{hours} (wall-clock),{spend},\n'
    for month, rented in enumerate((100, 200, 250, 200), 1)
    for node, hours, spend in (
        ("rented, single-GPU node", rented, 3 * rented),
        ("owned, workstation GPU", 50, 0),
    )
)


@pytest.fixture(scope="module")
def mended(shared_lab):
    """Its source failed on 19 May, and was read on the 20th."""
    lab = shared_lab
    lab.settings(SETTINGS)
    lab.write("rows.csv", SHEET_HEADER + "someday,p,node,eval,1,1,\n")
    lab.at("2026-05-19")
    lab.run(status=1)
    lab.ok("report --format html")
    lab.failing = Page(lab).sections
    lab.write("rows.csv", ROWS)
    lab.at("2026-05-20")
    lab.run()
    return lab


def opening(lab, flags=""):
    lab.ok(f"report --format html {flags}")
    return Page(lab).sections


def test_the_totals_and_their_change_come_from_closed_months(mended):
    totals = opening(mended)["totals"]
    assert "2026-01 to 2026-05 ≥ $2,250 $600 in 2026-04, down 20% on 2026-03" in totals
    assert "≥ $500 $100 in 2026-04, the same as in 2026-03" in totals
    assert "≥ 950.0 250.0 in 2026-04, down 17% on 2026-03" in totals
    narrowed = opening(mended, "--months 2026-03..2026-04")
    assert "2026-04 $1,350 up 50% on 2026-01..2026-02" in narrowed["totals"]
    assert "Advice" not in narrowed["briefing"] and "Forecast" not in narrowed["briefing"]


def test_a_lab_that_only_rents_has_no_cost_of_owned_devices(lab):
    lab.settings(
        "fleet: lab\nstart: 2026-04\nnodes: [{class: GPU node, source: typed, devices: 8}]\n"
        "sources: {typed: {kind: sheet, path: rows.csv, ownership: rented}}"
    )
    lab.write("rows.csv", SHEET_HEADER + "2026-04-05,p,GPU node,eval,10 (wall-clock),30,\n")
    lab.at("2026-05-20")
    lab.run()
    assert lab.query("select month, total from chargeback") == [("2026-04", 30), ("2026-05", None)]
    totals = opening(lab)["totals"]
    assert "$30 in 2026-04" in totals and "owned" not in totals


def test_a_month_whose_owned_use_is_unknown_is_named_and_the_latest_overruns_lead(lab):
    lab.settings(SETTINGS + "budgets: [{per_month: 100}, {project: p, per_month: 100}]")
    lab.write("rows.csv", ROWS.rpartition("2026-04-05")[0])
    lab.at("2026-05-20")
    lab.run()
    briefing = opening(lab)["briefing"]
    assert "1 closed month, the latest 2026-04: what owned devices cost" in briefing
    assert "its budget for 2026-04" in briefing and "its budget for 2026-01" not in briefing


def test_the_briefing_has_the_advice_what_ends_and_what_is_to_come(mended):
    briefing = opening(mended)["briefing"]
    assert mended.ok("advise").out.splitlines()[0] in briefing
    assert "spring, for 1 device, ends on 2026-06-19, in 30 days." in briefing
    assert "That rent is at recent prices, though something signed begins or ends" in briefing
    assert "2026-05 to 2027-04:" in briefing and "2026-05: still open" in briefing
    assert "`" not in "".join(v for k, v in Page(mended).sections.items() if k != "searching")


def test_the_forecast_names_what_ends_in_its_very_last_days(lab):
    lab.settings(SETTINGS.replace("2026-06-19", "2027-04-29"))
    lab.write("rows.csv", ROWS)
    lab.at("2026-05-20")
    lab.run()
    briefing = opening(lab)["briefing"]
    assert "2026-05 to 2027-04:" in briefing and "something signed begins or ends" in briefing


def test_a_failing_source_is_shown_and_then_its_recovery(mended):
    assert "The source typed failed, since 2026-05-19: rows.csv" in mended.failing["briefing"]
    assert "2026-01 to 2026-05 unknown" in mended.failing["totals"]
    sections, status = opening(mended), mended.ok("status").out
    assert "typed failed on 2026-05-19, and recovered on 2026-05-20" in sections["briefing"]
    assert "Failing" not in sections["briefing"] and "failed" not in sections["record"]
    assert "failed" not in status and "Resolved, and only to be acknowledged" in status


def test_the_advice_is_kept_until_the_figures_or_the_offers_change(mended, monkeypatch):
    opening(mended)
    before = read(mended, "ledger.html")
    shutil.rmtree(mended.folder / "reports")
    monkeypatch.setattr(kept, "_advise", lambda ledger: ["Worked out again."])
    opening(mended)
    assert read(mended, "ledger.html") == before
    mended.ok("alerts ack --all")
    assert "Sign nothing" in opening(mended)["briefing"]
    mended.settings(SETTINGS.replace("2.99", "2.98"))
    assert "Worked out again." in opening(mended)["briefing"]
