"""A synthetic lab rented 2 A100s for 4 hours a day until May, and 16 around the clock since."""

import shutil
from datetime import date, timedelta

import pytest

from ledger_pipeline.decisions.draft import new_draft
from ledger_pipeline.decisions.measuring import Given, Measured
from ledger_pipeline.decisions.prefill import prefill
from ledger_pipeline.decisions.traces import Trace
from ledger_pipeline.settings.model import Settings
from ledger_pipeline_tests.decisions.records import job_log
from ledger_pipeline_tests.planning.advice.test_advise import fill_in

SETTINGS = """fleet: lab
start: 2026-03
sources: {cloud: {kind: slurm, path: cloud.txt, timezone: UTC, ownership: rented, rate: 3}}
device_ratios: {A100: 1, H100: 2}
"""
YEAR = "{name: year, kind: reservation, devices: 8, term_months: 12, committed_rate: 2}"
RENTS = (
    "{name: now, kind: on-demand, on_demand_rate: 3, status_quo: true}, "
    "{name: other, kind: on-demand, on_demand_rate: 2.8}"
)


@pytest.fixture(scope="module")
def built(shared_lab):
    days = [date(2026, 3, 1) + timedelta(day) for day in range(187)]
    jobs = ((f"{day}T00:00", *((24, 16) if day.month > 5 else (4, 2)), 0) for day in days)
    shared_lab.write("cloud.txt", job_log(*jobs))
    shared_lab.settings(SETTINGS)
    shared_lab.at("2026-09-10")
    shared_lab.run()
    return shared_lab


@pytest.fixture
def stepped(built):
    shutil.rmtree(built.folder / "decisions", ignore_errors=True)
    return built


def drafted(lab, offers, more=""):
    terms = lab.write("terms.yaml", f"offers: [{offers}]\n{more}")
    return lab.ok("advise", "--json", "--draft", "--owner", "ana", "--terms", terms).json


@pytest.mark.parametrize(
    ("offers", "saved_an_hour"),
    [
        (f"{YEAR}, {RENTS}", 8 * 0.8),
        (YEAR.replace("rate: 2", "rate: 3, model: H100").replace("8", "4"), 8 * 3 - 4 * 3),
    ],
)
def test_the_base_case_saves_what_the_advice_does_as_forecast(stepped, offers, saved_an_hour):
    advice = drafted(stepped, offers)
    found = stepped.ok("decision compare CDR-0001 --json").json
    saving = pytest.approx(saved_an_hour * 730, rel=0.005)
    assert advice["saving_per_month_as_forecast"] == saving
    assert found["advice"]["base_case"] == saving
    assert found["advice"]["expected"] == advice["saving_per_month"]
    assert found["gap_reasons"] == []


def test_each_of_several_drafts_states_its_own_saving(stepped):
    cheap = YEAR.replace("rate: 2", "rate: 0.25")
    drafted(stepped, f"{cheap}, {cheap.replace('year', 'dear').replace('0.25', '0.5')}")
    pages = {p.name.split("-")[3]: p.read_text() for p in stepped.folder.glob("decisions/*.md")}
    for name, saved_an_hour in (("year", 8 * 2.75), ("dear", 8 * 2.5)):
        assert f"This record is for {name}, 8 × A100 alone" in pages[name]
        assert f"base case, it is ${saved_an_hour * 730.5:,.0f}." in pages[name].replace("\\$", "$")


def test_what_only_the_advice_knew_is_named(stepped):
    old = "{name: old, devices: 12, committed_rate: 2, to: 2026-10-31, from: 2026-09-01}"
    cheap = YEAR.replace("rate: 2", "rate: 0.5")
    drafted(stepped, cheap, f"commitments: [{old}]")
    told = " ".join(stepped.ok("decision compare CDR-0001").out.split())
    assert "They differ because the advice lets old serve first" in told


def test_a_forecast_is_replayed_on_the_months_since_the_step(stepped):
    with stepped.clock():
        data = new_draft(stepped.ledger).page.data
    assert data["evidence"]["demand"] == {"from": "2026-06", "to": "2026-08"}


def test_a_purchase_is_not_credited_to_whoever_rents_devices_out():
    bills = {"aws": {"kind": "aws-cur", "path": "bills"}}
    settings = Settings.model_validate({"fleet": "lab", "start": "2026-01", "sources": bills})
    measured = Measured(None, Trace(), Trace(), {"source": "aws"})
    for kind, provider in (("reservation", "AWS"), ("dedicated", None)):
        given = Given([{"name": "new", "kind": kind}], "new")
        data = prefill(measured, settings, "ana", [], None, given)
        assert data["capacity"].get("provider") == provider


def test_an_upfront_sum_until_a_month_is_paid_once_from_draft_to_commitment(stepped):
    drafted(stepped, "{name: up, kind: reservation, devices: 8, upfront: 21504, to: 2026-12}")
    fill_in(stepped)
    stepped.ok("decision accept CDR-0001")
    found = stepped.ok("decision compare CDR-0001 --json").json
    savings = [x["saving"] for x in found["costs"] if (x["option"], x["case"]) == ("up", "base")]
    hours = 8 * 113 * 24  # from 10 September
    assert sum(savings) == pytest.approx(3 * hours - 21504, abs=0.02)
    assert found["advice"]["on"] == "2026-09-10"
    [(rate,)] = stepped.query("select committed_rate::double from commitments")
    assert rate == pytest.approx(21504 / hours, abs=1e-4)
