import re
from datetime import date

import numpy as np
import pandas as pd
import pytest

from ledger_pipeline.planning.standing import read_standing
from ledger_pipeline.warehouse.queries import open_warehouse
from ledger_pipeline_tests.lab import SHEET_HEADER

RENT = "{name: as-is, kind: on-demand, on_demand_rate: 3}"
YEAR = "{name: year, kind: reservation, committed_rate: 2, term_months: 12, node_size: 8}"
QUARTER = "{name: quarter, kind: reservation, committed_rate: 2.4, term_months: 3, node_size: 8}"
SERVER = (
    "{name: server, kind: dedicated, devices: 8, price: 200000, life_years: 4, power_kw: 7, "
    "electricity_price: 0.15, lead_weeks: 10}"
)
HOURS = pd.date_range("2025-01-01", "2026-01-01", freq="h", inclusive="left")


def advise(lab, devices, more="", offers=(RENT, YEAR), status=0, **models):
    frames = [
        pd.DataFrame({"time": HOURS, "devices": own, "model": name})
        for name, own in (models or {"A100": devices}).items()
    ]
    demand = lab.write("demand.csv", pd.concat(frames).to_csv(index=False))
    terms = lab.write("terms.yaml", f"offers: [{', '.join(offers)}]\n{more}")
    outcome = lab.ok("advise", "--demand", demand, "--terms", terms, "--json", status=status)
    return outcome.err if status else outcome.json


def signed(answer):
    return {line["offer"]: line["devices"] for line in answer["sign_now"]}


def test_steady_demand_is_reserved_and_the_answer_never_varies(lab):
    answer = advise(lab, 16)
    assert signed(answer) == {"year": 16}
    assert answer["saving_high"] == 16 * 8760
    assert answer["expected_saving"] == pytest.approx(16 * 8760, rel=0.05)
    assert (answer["review_on"], answer["loss_probability"]) == ("2026-04-01", 0)
    assert answer["track_record"]["hindsight"] == 16 * 275 * 24
    assert 8 * 275 * 24 < answer["track_record"]["advice"] <= 16 * 275 * 24
    assert advise(lab, 16) == answer


def test_bursts_earn_nothing_until_the_price_is_below_their_share(lab):
    answer = advise(lab, np.where(HOURS.hour < 8, 48, 0))
    assert signed(answer) == {}
    assert re.search(r"year at 0\.9\d or less", answer["message"])


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("outlook: [{from: 2026-04-01, add_devices: 16}]", {"year": 16}),
        ("outlook: [{from: 2026-04-01, scale: 0.5}]", {"year": 8, "quarter": 8}),
        ("outlook: [{from: 2025-06-01, add_devices: 16}]", {"year": 16}),
        ("commitments: [{name: old, devices: 16, committed_rate: 2, to: 2026-03-31}]", {}),
        (
            "commitments: [{name: old, devices: 16, committed_rate: 2, to: 2025-12-31}]",
            {"year": 16},
        ),
    ],
)
def test_growth_waits_and_decline_signs_shorter(lab, more, expected):
    assert signed(advise(lab, 16, more, (RENT, YEAR, QUARTER))) == expected


def test_a_commitment_without_an_end_stands_and_its_date_is_asked_for(lab):
    answer = advise(lab, 16, "commitments: [{name: old, devices: 8, committed_rate: 2}]")
    assert signed(answer) == {"year": 8}
    assert any("Give its `to`" in note for note in answer["notes"])


def test_a_renewal_that_can_wait_is_not_said_to_lack_work(lab):
    told = advise(lab, 16, offers=(RENT, YEAR.replace("}", ", from: 2026-06}")))["message"]
    assert "better signed at a later review" in told
    assert "would change" not in told


def test_a_purchase_is_shown_but_not_licensed(lab):
    answer = advise(lab, 16, offers=(RENT, SERVER))
    assert signed(answer) == {}
    [purchase] = answer["alternatives"]
    assert (purchase["is_licensed"], purchase["sign"][0]["from"]) == (False, "2026-03-12")


@pytest.mark.integration
def test_models_are_added_only_through_ratios(lab):
    use = {"A100": 16, "T4": 32}
    assert "`offers[2]` (year) needs a `model`" in advise(lab, 0, status=1, **use)
    named = [offer.replace("}", ", model: A100}") for offer in (RENT, YEAR)]
    assert signed(advise(lab, 0, offers=named, **use)) == {"year": 16}
    assert signed(advise(lab, 0, "device_ratios: {A100: 1, T4: 0.25}", **use)) == {"year": 24}


def test_what_is_missing_is_named(lab):
    assert "`on_demand_rate`" in advise(lab, 16, offers=[YEAR], status=1)
    assert "`offers`" in advise(lab, 16, offers=[RENT], status=1)
    assert signed(advise(lab, 0)) == {}


def type_rows(lab, devices, more):
    """So many devices' hours every day at 3.00."""
    days = pd.date_range("2026-01-01", "2026-08-31")
    row = f',vision,"rented, multi-GPU node",training,{devices * 24} (wall-clock),{devices * 72},\n'
    lab.write("rows.csv", SHEET_HEADER + "".join(f"{day:%F}{row}" for day in days))
    lab.settings(
        "fleet: lab\nstart: 2026-01\nsources: {typed: {kind: sheet, path: rows.csv}}\n"
        f"offers: [{YEAR}, {SERVER}]\n{more}"
    )


@pytest.fixture
def typed(lab):
    type_rows(lab, 8, "outlook: [{from: 2027-03-01, add_devices: 4}]")
    lab.at("2026-09-10")
    lab.run()
    return lab


def test_typed_rows_give_a_saving_between_steadiest_and_burstiest(typed):
    answer = typed.ok("advise --json").json
    assert signed(answer) == {"year": 8}
    assert answer["paid_per_month"] == answer["modelled_per_month"] == 576 * 92 / 3
    assert answer["saving_if_steadiest"] == pytest.approx(8 * 8760, rel=0.05)
    assert answer["saving_low"] < 0 > answer["saving_if_burstiest"]


def fill_in(lab):
    [page] = lab.folder.glob("decisions/*.md")
    text = page.read_text()
    filled = {"workload": "ana", "budget": "ben", "simultaneous_accelerators": 8}
    filled |= {"confidence": "medium", "benchmark": "{unavailable: none was run}"}
    filled |= dict.fromkeys(("provider", "region", "hardware_family", "service_tier"), "some")
    for key, value in filled.items():
        text = re.sub(rf"(?m)^( *{key}):( +#.*)?$", rf"\1: {value}", text)
    page.write_text(text)


def test_the_draft_passes_once_a_person_adds_what_cannot_be_known(typed):
    memo = typed.folder / "memo.html"
    typed.ok("advise", "--draft", "--owner", "ana", "--page", memo)
    assert "Sign year for 8 devices from 2026-09-10 to 2027-09-09" in memo.read_text()
    assert "`" not in memo.read_text() and "<small>10</small>" in memo.read_text()
    fill_in(typed)
    typed.ok("decision check CDR-0001")
    typed.ok("decision accept CDR-0001")
    assert signed(typed.ok("advise --json").json) == {}
    typed.ok("verify")


@pytest.mark.integration
def test_a_fired_trigger_licenses_a_purchase_and_idle_devices_are_a_move(lab):
    nodes = "nodes: [{class: old node, model: T4, devices: 8}]"
    type_rows(lab, 16, nodes + "\ndevice_ratios: {unknown: 1, T4: 0.25}")
    lab.at("2026-01-01")
    lab.ok("trigger commit --months 3 --rented-spend 1000")
    lab.at("2026-09-10")
    lab.run()
    answer = lab.ok("advise --json --draft").json
    assert signed(answer) == {"server": 16}
    assert answer["sign_now"][0]["due_on_signing"] == 400_000
    assert answer["sign_now"][0]["cost_if_idle"] == 400_000
    [move] = [one for one in answer["alternatives"] if one["kind"] == "move"]
    assert move["saving_per_month"] == 2 * 730 * 3
    assert "price: 400000" in next(lab.folder.glob("decisions/*.md")).read_text()
    lab.ok("decision compare CDR-0001")
    lab.ok("verify")
    assert "server" not in signed(lab.ok("advise --json --on 2026-02-20").json)


@pytest.mark.integration
def test_an_accepted_purchase_counts_once_from_its_order_to_its_work(lab):
    type_rows(lab, 16, "")
    lab.at("2026-01-01")
    lab.ok("trigger commit --months 3 --rented-spend 1000")
    lab.at("2026-09-10")
    lab.run()
    lab.ok("advise --draft --owner ana")
    fill_in(lab)
    lab.ok("decision accept CDR-0001 --override unquoted")
    answer = lab.ok("advise --json").json
    assert signed(answer) == {}
    assert any("serve rented work from 2026-11-19" in note for note in answer["notes"])
    spend = [month["spend_as_signed"] for month in lab.ok("forecast --json").json["months"]]
    assert spend[1:4] == [31 * 1152, 18 * 1152, 0]
    plan = lab.write(
        "hours.csv", pd.DataFrame({"time": HOURS[:744], "devices": 16}).to_csv(index=False)
    )
    plan = lab.ok(f"plan --on-demand-rate 3 --committed-rate 2 --json --demand {plan}").json
    assert (plan["committed_devices"], plan["best_devices"]) == (16, 0)

    # The rent goes on through November, halves in December and is one device from January.
    row = ',vision,"rented, multi-GPU node",training,{} (wall-clock),{},\n'
    hours = dict.fromkeys(pd.date_range("2026-01-01", "2026-11-30"), 384)
    hours |= dict.fromkeys(pd.date_range("2026-12-01", "2026-12-31"), 192)
    hours |= dict.fromkeys(pd.date_range("2027-01-01", "2027-02-28"), 24)
    rows = "".join(f"{day:%F}{row.format(used, used * 3)}" for day, used in hours.items())
    lab.write("rows.csv", SHEET_HEADER + rows)
    lab.at("2027-03-10")
    lab.run()
    settings = (lab.folder / "ledger.yaml").read_text()

    def serving_and_idle(node, day):
        lab.settings(f"{settings}nodes: [{{class: server, {node}}}]")
        with lab.clock(), open_warehouse(lab.ledger) as db:
            standing = read_standing(db, lab.ledger, date.fromisoformat(day))
        idle = sum(line.idle_devices for line in standing.owned)
        return sum(one.devices for one in standing.commitments), idle

    for node in ("devices: 16, since: 2026-11", "devices: 16"):
        days = ("2026-11-25", "2026-12-10", "2027-01-10", "2027-02-10")
        assert [serving_and_idle(node, day) for day in days] == [(16, 0), (16, 0), (8, 0), (1, 0)]
        assert serving_and_idle(node, "2027-03-10")[0] == 0
    assert serving_and_idle("devices: 8, since: 2026-11", "2027-03-10")[0] == 8
    assert serving_and_idle("devices: 16, since: 2025-01", "2027-01-10") == (16, 16)


def test_a_commitment_for_another_model_is_named_and_serves_only_by_ratio(lab):
    held = "commitments: [{name: new, model: H100, devices: 4, committed_rate: 4}]\n"
    answer = advise(lab, 16, held)
    assert signed(answer) == {"year": 16}
    assert any("(new) matches no model that is rented (A100)" in note for note in answer["notes"])
    assert signed(advise(lab, 16, held + "device_ratios: {A100: 1, H100: 2}")) == {"year": 8}


@pytest.mark.integration
def test_a_commitment_serves_only_the_memory_size_that_it_names(lab):
    use = {"A100 40GB": 16, "A100 80GB": 16}
    offers = [offer.replace("}", ", model: A100 40 GB}") for offer in (RENT, YEAR)]
    held = "commitments: [{{name: old, model: {}, devices: 8, committed_rate: 2}}]".format
    assert signed(advise(lab, 0, held("a100-80gb"), offers, **use)) == {"year": 16}
    assert signed(advise(lab, 0, held("NVIDIA A100 40 GB"), offers, **use)) == {"year": 8}
    assert "old needs a `model`" in advise(lab, 0, held("A100"), offers, status=1, **use)
