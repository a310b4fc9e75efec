"""A synthetic lab rents 8 A100s around the clock at 3.00, and owns 16 T4s, of which one works.

September to November have 2,184 hours, so a mean month has 728 and costs 17,472.
"""

from datetime import date, timedelta
from decimal import Decimal

import pytest

from ledger_pipeline.decisions.comparison import compare
from ledger_pipeline.decisions.demand_bounds import with_bounds_moved
from ledger_pipeline.decisions.draft import new_draft
from ledger_pipeline.decisions.measuring import Given
from ledger_pipeline.decisions.pages import find_page
from ledger_pipeline.decisions.traces import Trace
from ledger_pipeline_tests.decisions import records
from ledger_pipeline_tests.decisions.records import job_log, model, option, trigger

SETTINGS = """fleet: lab
start: 2026-09
sources:
  cloud: {kind: slurm, path: cloud.txt, timezone: UTC, ownership: rented, rate: 3}
  old: {kind: slurm, path: old.txt, timezone: UTC}
nodes: [{class: old node, source: old, model: T4, devices: 16}]
"""
RATIOS = "device_ratios: {A100: 1, T4: 0.2}\n"
SIGNED = "commitments: [{name: spring, devices: 4, committed_rate: 2, to: 2027-01-31}]\n"
PLAN = "plan --on-demand-rate 3 --committed-rate 2"
AS_IS = option("as-is", "on-demand", status_quo=True)
RESERVE = option("reserve", "reservation", devices=8, committed_rate=2)


@pytest.fixture(scope="module")
def built(shared_lab):
    days = [date(2026, 9, 1) + timedelta(day) for day in range(93)]
    shared_lab.write("cloud.txt", job_log(*((f"{day}T00:00", 24, 8, 0) for day in days)))
    owned = job_log(*((f"{day}T00:00", 24, 1, 0) for day in days)).replace("a100", "t4")
    shared_lab.write("old.txt", owned.replace("vision", "speech").replace("\n", "\n9")[:-1])
    shared_lab.settings(SETTINGS)
    shared_lab.at("2026-12-10")
    shared_lab.run()
    return shared_lab


@pytest.fixture
def mixed(built):
    built.settings(SETTINGS)
    return built


def compared(lab, *options, hours=9 * 728, **more):
    scope = {"workloads": "a", "from": "2026-12", "to": "2027-03"}
    cases = dict.fromkeys(("low", "base", "high"), hours)
    data = records.record(
        id="X", scope=scope, demand_cases=cases, options=[AS_IS, RESERVE, *options]
    )
    data["evidence"]["demand"] = {"from": "2026-09", "to": "2026-11"}
    records.write_page(lab, data | more, "decisions/X.md")
    found = lab.ok("decision compare X --json").json
    base = [line for line in found["costs"] if line["case"] == "base"]
    names = {line["option"] for line in base}
    return found, {name: [x["cost"] for x in base if x["option"] == name] for name in names}


def test_carrying_on_costs_what_was_paid_and_only_a_ratio_moves_work(mixed):
    found, costs = compared(mixed, option("move", "move"), option("timed", "move", ratio="0.4"))
    assert (found["paid_per_month"], found["gap_reasons"]) == (17472, [])
    assert {name: months[0] for name, months in costs.items()} == {
        "as-is": 17472,
        "reserve": 8 * 728 * 2,
        "move": 17472,
        "timed": (8 - 15 * 0.4) * 728 * 3,
    }
    assert "move moves nothing" in " ".join(found["notes"])
    mixed.settings(SETTINGS + RATIOS)
    assert compared(mixed, option("move", "move"))[1]["move"][0] == (8 - 3) * 728 * 3


@pytest.mark.integration
def test_only_the_work_in_scope_grows_with_a_case(lab):
    """Of 4 owned devices vision holds 1 and speech 2, and vision rents 1 more."""
    days = [f"{date(2026, 9, 1) + timedelta(day)}T00:00" for day in range(93)]
    one, two = (job_log(*((day, 24, devices, 0) for day in days)) for devices in (1, 2))
    lab.write("cloud.txt", one.replace("\n", "\n8")[:-1])
    lab.write("old/vision.txt", one)
    lab.write("old/speech.txt", two.replace("vision", "speech").replace("\n", "\n9")[:-1])
    lab.settings(SETTINGS.replace("old.txt", "old").replace("T4, devices: 16", "A100, devices: 4"))
    lab.at("2026-12-10")
    lab.run()
    scope = {"workloads": "vision", "from": "2026-12", "to": "2027-03"}
    # Doubled, its owned work just fits. Tripled, one device's worth of it is rented too.
    for times, rented in ((1, 1), (2, 2), (3, 4)):
        costs = compared(lab, hours=times * 2 * 728, scope=scope)[1]
        assert costs["as-is"][0] == pytest.approx(rented * 728 * 3)


def test_a_drafts_price_names_the_months_in_which_it_was_paid(mixed):
    made = mixed.ok("decision new More --owner lead --months 2026-10..2026-10 --json").json
    page = find_page(mixed.ledger, made["id"])
    windows = {one["name"]: one.get("window") for one in page.data["assumptions"]}
    (mixed.folder / page.name).unlink()
    assert (windows["base-demand"], windows["price-paid"]) == ("2026-10", "2026-09..2026-11")


def test_a_status_quo_far_from_the_bills_says_why(mixed):
    found, costs = compared(mixed, owned_devices=16)
    assert costs["as-is"][0] == 0
    assert "`owned_devices`" in found["gap_reasons"][0]
    assert "$17,472.00 of rent a month" in mixed.ok("decision check X", status=1).err


@pytest.mark.parametrize(
    ("term", "is_named"),
    [
        ("to: 2027-03-30", True),
        ("to: 2027-03-31", False),
        ("from: 2027-03-31, to: 2028-03-30", True),
    ],
)
def test_a_commitment_explains_a_gap_up_to_the_last_day_of_the_period(mixed, term, is_named):
    mixed.settings(SETTINGS + SIGNED.replace("to: 2027-01-31", term))
    reasons = " ".join(compared(mixed, hours=18 * 728)[0]["gap_reasons"])
    assert "the base case is" in reasons
    assert ("a commitment begins or ends" in reasons) == is_named


def test_a_commitment_serves_first_until_it_ends(mixed):
    mixed.settings(SETTINGS + SIGNED)
    _, costs = compared(mixed)
    assert costs["as-is"] == [728 * (4 * 2 + 4 * 3)] * 2 + [17472] * 2
    assert costs["reserve"] == [728 * 12 * 2] * 2 + [728 * 8 * 2] * 2


@pytest.mark.integration
def test_a_commitment_signed_since_is_a_constraint_and_no_change_of_workloads(mixed, lab):
    lab = records.copy_of(mixed, lab)
    data = records.record(date="2026-12-10", review_date="2027-03-01", options=[AS_IS, RESERVE])
    data["scope"] = {"workloads": "all", "from": "2026-12", "to": "2027-03"}
    data["evidence"] |= {"demand": {"from": "2026-09", "to": "2026-11"}}
    data["evidence"] |= {"benchmark": {"unavailable": "None was run."}}
    data["assumptions"][1]["expires"] = "2027-08-01"
    records.write_page(lab, data)
    lab.ok("decision accept CDR-0001")
    lab.settings(SETTINGS + SIGNED)
    found = {one["name"]: one for one in lab.ok("decision review CDR-0001 --json").json["changes"]}
    assert (found["workload mix"]["is_changed"], found["workload mix"]["effect"]) == (False, 0)
    assert (found["constraints"]["is_changed"], found["constraints"]["effect"]) == (True, None)
    assert "also count spring" in found["constraints"]["account"]


def test_a_commitment_for_no_rented_model_is_named_and_not_counted(mixed):
    mixed.settings(SETTINGS + SIGNED.replace("devices", "model: H100, devices"))
    found, costs = compared(mixed)
    assert costs["as-is"] == [17472] * 4
    assert "matches no model that is rented" in " ".join(found["notes"])


def test_an_advised_draft_names_its_model(mixed):
    mixed.settings(
        SETTINGS + "offers: [{name: year, kind: reservation, committed_rate: 2, term_months: 12}]"
    )
    mixed.ok("advise --draft")
    [page] = mixed.folder.glob("decisions/*sign-year*.md")
    assert "  model: a100" in page.read_text().lower()
    page.unlink()


def test_a_draft_has_the_rate_and_a_move_but_no_owned_devices(mixed):
    mixed.settings(SETTINGS + RATIOS)
    with mixed.clock():
        data = new_draft(mixed.ledger).page.data
    assert "owned_devices" not in data
    base = data["demand_cases"]["base"]
    assert [float(base[month]) for month in ("2026-12", "2027-02")] == [9 * 744, 9 * 672]
    assert data["assumptions"][1]["source"] == "forecast"
    assert [(o["kind"], o["on_demand_rate"]) for o in data["options"]] == [
        (kind, "3") for kind in ("on-demand", "reservation", "move")
    ]


def test_a_draft_takes_what_it_is_given(mixed):
    offer = {"name": "year", "kind": "reservation", "devices": 8, "committed_rate": Decimal(2)}
    cases = {"low": 3276, "base": {"2026-12": 6552, "2027-02": 3276}, "high": 7000}
    with mixed.clock():
        draft = new_draft(mixed.ledger, given=Given([offer], "year", cases, last_month="2027-02"))
    assert draft.page.data["review_triggers"][0]["below"] == "2948.4"
    lines = mixed.ok(f"decision compare {draft.id} --json").json["costs"]
    savings = [x["saving"] for x in lines if (x["option"], x["case"]) == ("year", "base")]
    assert savings == [17472 - 8 * 744 * 2] * 2 + [17472 / 2 - 8 * 672 * 2]


def test_a_plan_states_what_was_paid_and_what_the_move_saves(mixed):
    mixed.settings(SETTINGS + RATIOS)
    found = mixed.ok(f"{PLAN} --json").json
    assert (found["paid_cost"], found["status_quo_cost"]) == (52416, 52416)
    assert (found["best_devices"], found["move_saving"]) == (5, 3 * 2184 * 3)
    dearer = mixed.ok("plan --on-demand-rate 4 --committed-rate 2").out
    assert "the ledger's on-demand rate is 3" in " ".join(dearer.split())


def test_a_plan_comes_on_top_of_what_is_signed(mixed):
    mixed.settings(SETTINGS + SIGNED)
    found = mixed.ok(f"{PLAN} --model A100 --json")
    assert (found.json["committed_devices"], found.json["best_devices"]) == (4, 4)
    assert "already committed to 4 A100" in found.err


def test_breakeven_shows_the_rented_hours(mixed):
    flags = "--price 2000 --life-years 3 --rental-rate 3 --power-kw 1 --electricity-price 0.1"
    months = mixed.ok(f"breakeven {flags} --json").json["recent_months"]
    assert [month["rented_hours"] for month in months] == [8 * 720, 8 * 744, 8 * 720]


def test_lead_time_term_and_upfront_change_the_cost():
    timed = option(
        "reserve", "reservation", committed_hours=1800, committed_rate=2, upfront=800,
        lead_weeks=2, term_months=8,
    )  # fmt: skip
    figures = model(date="2026-04-02", options=[AS_IS, timed])
    lines = compare(figures, Trace()).lines
    costs = {x.month: x.cost for x in lines if (x.option, x.case) == ("reserve", "base")}
    # It holds from 16 April to 15 December, at 3,600 + 100 + 600 x 3 a month.
    assert [costs[f"2026-{m}"] for m in ("03", "04", "05", "11")] == [7200, 6350, 5500, 5500]
    assert float(costs["2026-12"]) == pytest.approx((15 * 5500 + 16 * 7200) / 31, abs=0.01)


def test_an_amendment_moves_only_the_bounds_that_the_cases_gave():
    bounds = [
        trigger("low", metric="device_hours", below=1890),
        trigger("full", metric="device_hours", above=5000),
    ]
    lower = {"low": 1000, "base": 1200, "high": 1500}
    moved, said = with_bounds_moved(
        model(review_triggers=bounds), model(review_triggers=bounds, demand_cases=lower)
    )
    assert [(one.below, one.above) for one in moved.review_triggers] == [(900, None), (None, 5000)]
    assert "full did not move" in said[1]


@pytest.mark.integration
def test_a_forecast_error_is_against_the_case_of_its_month(lab):
    records.start_lab(lab, {"2026-01": 2400, "2026-02": 3000, "2026-03": 2400}, "2026-04-10")
    cases = {"low": 2100, "base": {"2026-01": 2400, "2026-02": 3000}, "high": 3300}
    data = records.record(demand_cases=cases)
    data["review_triggers"].append(trigger("miss", metric="forecast_error", above="0.15"))
    records.write_page(lab, data)
    lab.ok("decision accept CDR-0001")
    errors = "select observed::double from review_evaluations where trigger_name = 'miss'"
    assert lab.query(f"{errors} order by period") == [(0,), (0,), (0.2,)]
    assert lab.ok("decision review CDR-0001 --json").json["is_reproduced"]
