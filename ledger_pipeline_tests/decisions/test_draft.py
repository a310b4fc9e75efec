"""`decision new` and `decision compare` on a synthetic job log, which has hourly demand."""

import pytest

from ledger_pipeline.decisions.demand_bounds import bounds_of
from ledger_pipeline.decisions.pages import find_page
from ledger_pipeline.decisions.record import DemandCases
from ledger_pipeline_tests.decisions.records import job_log, record, rent, write_page
from ledger_pipeline_tests.inputs import configure


@pytest.fixture(scope="module")
def bursty(shared_lab):
    """November has 12 GPUs for 200 hours, at 3.00; December has 6 for 100."""
    lab = shared_lab
    source = "cloud: {kind: slurm, path: jobs.txt, timezone: UTC, ownership: rented, rate: 3}"
    configure(lab, source, start="2025-11")
    jobs = [("2025-11-03T00:00", 200, 12, 600), ("2025-12-03T00:00", 100, 6, 0)]
    lab.write("jobs.txt", job_log(*jobs, ("2026-01-08T00:00", 1, 1, 0)))
    lab.write("benchmark.csv", "synthetic")
    lab.at("2026-01-10")
    lab.run()
    return lab


def test_a_new_page_holds_what_the_ledger_knows(bursty):
    title = 'Ça: "{{ 7 }}" <b> #1'
    made = bursty.ok(
        "decision", "new", title, "--owner", "null", "--months", "2025-11..2025-12", "--json"
    ).json
    data = find_page(bursty.ledger, made["id"]).data
    assert (data["title"], data["owner"]) == (title, "null")
    assert made["file"].endswith("-ca-7-b-1.md")
    assert data["demand_cases"] == {"low": "600", "base": "1500", "high": "2400"}
    assert data["scope"]["workloads"] == ["all"]
    assert data["capacity"]["simultaneous_accelerators"] == "12"
    assert data["capacity"]["hardware_family"].upper() == "A100"
    assert data["options"][0]["on_demand_rate"] == "3"
    assert data["evidence"]["operations"] == {"from": "2025-11", "to": "2025-12"}
    bounds = {t["name"]: t.get("below") or t.get("above") for t in data["review_triggers"]}
    assert (bounds["low-demand"], bounds["slow-queue"]) == ("540", "600")


def test_a_new_page_lacks_only_its_blanks(bursty):
    kinds = ("on-demand", "reservation", "dedicated", "software-reduction", "queueing")
    made = bursty.ok("decision new --json " + " ".join(f"--option {k}" for k in kinds)).json
    path = bursty.folder / made["file"]
    path.write_text(path.read_text().replace("owner: &owner ", "owner: &owner lead "))
    lines = path.read_text().split("\n")
    for fault in bursty.ok(f"decision check {made['id']} --json", status=1).json[0]["faults"]:
        assert " is missing" in fault["cause"]
        assert lines[fault["line"] - 1].partition("#")[0].rstrip().endswith(":")


def test_the_replayed_cost_leads_and_is_reproduced(bursty):
    data = record(id="CDR-0100")
    data["evidence"] |= {
        name: {"from": "2025-11", "to": "2025-11"} for name in ("demand", "operations")
    }
    write_page(bursty, data, "decisions/CDR-0100.md")
    out = bursty.ok("decision compare CDR-0100").out
    # 1,800 hours are 2.5 devices, which serve 500 of the 2,400: 3,960 + 1,900 x 3.
    assert out.index("$9,660") < out.index("$5,760")
    assert "Inventory held   Busy while held   Completed   Failed   Worst p95 wait" in out
    assert "loses money" in bursty.ok("decision accept CDR-0100").err
    review = bursty.ok("decision review CDR-0100 --json").json
    assert review["is_reproduced"]
    assert review["current"]["costs"] == review["original"]["costs"]


def test_a_demand_file_is_replayed_too(bursty):
    hours = [f"2026-04-{1 + n // 24:02}T{n % 24:02}:00,{12 * (n < 200)}" for n in range(720)]
    bursty.write("demand.csv", "\n".join(["time,devices", *hours]))
    # The reservation of an earlier record would otherwise stand.
    data = record(id="CDR-0200", supersedes="CDR-0100")
    data["evidence"]["demand"] = {"file": "demand.csv"}
    write_page(bursty, data, "decisions/CDR-0200.md")
    assert "$9,660" in bursty.ok("decision compare CDR-0200").out
    bursty.write("demand.csv", "a memo")
    assert "frozen but not replayed" in bursty.ok("decision compare CDR-0200").out


def test_a_ledger_without_a_closed_month_gives_blanks_not_zeros(lab):
    configure(lab, "typed", start="2025-11")
    rent(lab, {})
    lab.at("2026-01-10")
    lab.ok("decision new")
    data = find_page(lab.ledger, "CDR-0001").data
    assert data["demand_cases"] == {}
    assert "on_demand_rate" not in data["options"][0]


def test_the_far_end_of_a_widening_range_does_not_loosen_the_demand_bounds():
    cases = DemandCases(
        low={"2026-01": 900, "2026-06": 800, "2026-07": 700, "2028-01": 10},
        base={"2026-01": 1000, "2027-01": 2000},
        high={"2026-01": 1200, "2027-01": 9000},
    )
    assert bounds_of(cases) == {"below": 720, "above": 2200}
    wide = DemandCases(low={"2026-01": 10}, base=1000, high={"2026-01": 5000})
    assert bounds_of(wide) == {"below": 720, "above": 1320}
