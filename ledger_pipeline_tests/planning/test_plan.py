"""Each question that `plan` answers, on synthetic demand small enough to work out by hand."""

import re
import runpy
from pathlib import Path

import pytest
from pytest import approx

from ledger_pipeline_tests.planning.helpers import BUY_16, RESERVE, demand_text

ROOT = Path(__file__).parents[2]
# 4 devices always, 12 for half of the hours and 20 for a quarter.
STEPS = [4, 4, 12, 20] * 6


def test_a_month_of_real_demand(cli, samples):
    file = samples / "demand" / "helios-earth-2020-05.csv"
    found = cli(f"plan --demand {file} {RESERVE} --node-size 8 --json").json
    assert (found["best_devices"], found["best_cost"]) == (192, 327669.6)
    assert found["on_demand_cost"] == 419220
    assert list(found["saturated_months"]) == ["2020-05"]


def test_the_documented_bursty_month(plan):
    text = runpy.run_path(str(ROOT / "benchmarks" / "bursty_month.py"))["bursty_month"]()
    found = plan(text, f"{RESERVE} --devices 2.5 --json").json
    assert (found["basis"]["device_hours"], found["basis"]["peak_devices"]) == (2400, 12)
    # Two devices are always used, and the last half only in the 88 + 40 hours of bursts.
    replayed = (2 * 720 + 0.5 * 128) * 3 - 1800 * 2.20
    assert found["monthly_totals"]["proposed"] == approx(
        {"devices": 2.5, "saving_from_totals": 1440, "saving_replayed": replayed}
    )
    printed = plan(text, f"{RESERVE} --devices 2.5").out
    assert "1 month of hourly data" in printed and "licenses no purchase" in printed
    manual = " ".join((ROOT / "docs" / "planning.md").read_text(encoding="utf-8").split())
    assert f"{replayed:.0f} of the 1,440 survives" in manual


def test_owned_reserved_and_on_demand_layers(plan):
    # Used always, half and a quarter of the time, an hour held costs 0.75, 0.69 and 0.66 owned,
    # 1.15, 0.65 and 0.40 reserved, and 2, 1 and 0.50 on demand. The last burst is too brief.
    demand = [*STEPS[:-1], 28]
    found = plan(demand, f"{BUY_16} --committed-rate 0.15 --usage-rate 1 --json").json
    assert {layer["name"]: layer["devices"] for layer in found["layers"]} == {
        "owned": 4,
        "reserved": 16,
    }
    assert found["best_cost"] == 4 * 24 * 0.75 + 16 * 24 * 0.15 + (8 * 12 + 8 * 6) + 8 * 2


def test_should_we_buy_16(plan):
    cases = plan(STEPS, f"{BUY_16} --json").json["proposal"]["cases"]
    for name, mean_used, best in (("low", 7.5, 9), ("base", 9, 12), ("high", 10.25, 15)):
        net = mean_used * 728 * (2 - 0.125)
        assert cases[name]["saving_per_month"] == approx(net - 7280)
        assert (cases[name]["best_devices"], cases[name]["gap_devices"]) == (best, 16 - best)
        assert cases[name]["cash"]["net_per_month"] == approx(net)
        assert cases[name]["cash"]["payback_months"] == approx(272080 / net)
        assert cases[name]["cash"]["net_over_life"] == approx(net * 36 - 262080)
    assert cases["base"]["gap_cost_per_month"] == approx(4 * 728 * (0.625 - 0.25 * 1.875))


def test_a_purchase_that_never_pays_back(plan):
    outcome = plan([1, 2], f"{BUY_16} --low-demand 0")
    assert "it loses 5,232.50" in outcome.out and "not in its life" in outcome.out


def test_how_far_prices_and_demand_may_move(plan):
    found = plan(STEPS, "--on-demand-rate 3 --committed-rate 1 --node-size 4 --json").json
    assert found["best_devices"] == 12
    edges = {e["name"]: (e["holds_from"], e["holds_to"], e["loses_at"]) for e in found["leeway"]}
    # 12 holds while f/p is between a quarter and a half, and serves a mean of 8.
    assert edges["on-demand rate"] == approx((2, 4, 1.5), abs=1e-5)
    assert edges["reserved rate"] == approx((0.75, 1.5, 2), abs=1e-5)
    # A node pays from a third full: the third at 12s = 8 + 4/3, the fourth at 12s = 12 + 4/3.
    assert edges["demand"] == approx((7 / 9, 10 / 9, 0.4), abs=1e-5)


def test_the_size_chosen_earlier_is_tried_on_later_months(plan):
    test = plan([10] * 744 + [4] * 672, f"{RESERVE} --json").json["back_test"]
    assert (test["chosen_on"], test["devices"], test["hindsight_devices"]) == (["2026-01"], 10, 4)
    assert test["saving"] == approx(672 * (4 * 3 - 10 * 2.2))
    assert plan([10] * 750, f"{RESERVE} --json").json["back_test"] is None


def test_what_is_owned_serves_first(plan):
    found = plan(STEPS, "--on-demand-rate 3 --committed-rate 1 --owned 8 --json").json
    assert (found["best_devices"], found["on_demand_cost"]) == (4, (4 + 12) * 6 * 3)
    assert found["best_cost"] == 4 * 24 + 8 * 6 * 3
    assert "No demand is left" in plan(STEPS, f"{RESERVE} --owned 20").out


def test_a_full_cluster_is_flagged_and_its_queue_gives_a_bound(plan):
    text = demand_text([8] * 744 + [2] * 24, queued_devices=[4] * 744 + [0] * 24)
    found = plan(text, f"{RESERVE} --owned 8 --json").json
    assert found["saturated_months"] == {"2026-01": 1}
    assert (found["best_devices"], found["upper_bound"]["best_devices"]) == (0, 4)


def test_a_ceiling_without_queue_figures_gives_no_bound(plan):
    assert "there is no upper bound" in plan([8] * 24, f"{RESERVE} --owned 8").out
    assert "sits at its peak" in plan([8] * 24, RESERVE).out


def test_models_are_planned_apart_or_added_by_ratio(plan):
    other = demand_text([2] * 4, device_model="H100").partition("\n")[2]
    text = demand_text([6] * 4, device_model="A100") + other
    assert "several device models (A100, H100)" in plan(text, RESERVE, status=1).err
    assert plan(text, f"{RESERVE} --model h100 --json").json["best_devices"] == 2
    ratios = "--ratio A100=0.5 --ratio H100=1"
    assert plan(text, f"{RESERVE} {ratios} --json").json["best_devices"] == 5
    assert "no ratio for H100" in plan(text, f"{RESERVE} --ratio A100=1", status=1).err
    assert "models found are A100, H100" in plan(text, f"{RESERVE} --model L4", status=1).err


@pytest.mark.parametrize("rates", ["--committed-rate 3", "--committed-rate 1 --usage-rate 3.5"])
def test_a_reservation_that_is_no_cheaper_is_never_chosen(plan, rates):
    outcome = plan([5] * 4, f"--on-demand-rate 3 {rates} --json")
    assert (outcome.json["best_devices"], outcome.json["best_cost"]) == (0, 60)
    assert "reserved layer never pays" in outcome.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--on-demand-rate 0 --committed-rate 1", "above 0"),
        ("--on-demand-rate 3 --committed-rate -1", "negative"),
        ("--on-demand-rate 3 --committed-rate 0", "free"),
        ("--on-demand-rate 3", "--committed-rate for a reservation"),
        ("--committed-rate 1", "give --on-demand-rate"),
        ("--on-demand-rate 3 --usage-rate 1", "also give --committed-rate"),
        ("--on-demand-rate 3 --price 9", "also give --life-years"),
        (f"{BUY_16} --on-demand-rate 3", "name one price, but differ"),
        (f"{BUY_16} --devices 2.5", "--devices 2.5 is impossible"),
        (f"{RESERVE} --node-size 0", "--node-size"),
        (f"{RESERVE} --low-demand 2100", "multiples of the demand"),
        (f"{RESERVE} --ratio H100", "MODEL=N"),
        (f"{RESERVE} --timezone Mars", "not a time zone"),
        (f"{RESERVE} --charts d.csv", "name it like d.html"),
    ],
)
def test_impossible_flags_are_named(plan, flags, cause):
    assert cause in plan([1, 2], flags, status=2).err


def test_without_a_file_or_a_ledger_it_declines(cli):
    assert "no hourly demand" in cli(f"plan {RESERVE}", status=1).err


@pytest.mark.integration
def test_the_page_has_three_charts_and_needs_nothing_else(plan, tmp_path):
    text = demand_text(STEPS, device_model="<script>{{ 7 * 7 }}")
    plan(text, f"{BUY_16} --committed-rate 0.15 --usage-rate 1 --owned 1 --charts p.html")
    page = (tmp_path / "p.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 3
    for words in ("Load-duration", "Cost against size", "Cumulative cash", "Actual prices vary"):
        assert words in page
    assert "&lt;script&gt;{{ 7 * 7 }}" in page
    assert not re.search(r'<script|\b(src|href)=(?!"data:)', page)


def test_demand_that_is_all_idle_can_still_be_drawn(plan, tmp_path):
    assert plan([0] * 5, f"{RESERVE} --charts p.html --json").json["best_devices"] == 0
    assert (tmp_path / "p.html").read_text(encoding="utf-8").count("<svg") == 2


def test_recent_months_that_disagree_are_named_beside_the_headline(plan):
    demand = [0] * 24 * 181 + [8] * 24 * 92
    assert plan(demand, f"{RESERVE} --json").json["recent"]["best_devices"] == 8
    text = " ".join(plan(demand, RESERVE).out.split())
    assert "Best size on 2026-01..2026-09: 0 devices" in text
    assert "on 2026-07..2026-09 alone it is to reserve 8 devices" in text


def test_the_headline_gives_the_outlay_of_the_size_that_it_recommends(plan):
    assert "takes 68,020.00 up front" in " ".join(plan([4] * 24, BUY_16).out.split())
