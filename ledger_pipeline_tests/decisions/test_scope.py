"""What a record is about: its workloads, and the capacity of its choice."""

import pytest

from ledger_pipeline.decisions.checks import capacity_faults, check_record
from ledger_pipeline.decisions.pages import find_page, parse_page
from ledger_pipeline.decisions.rule_words import rule_in_words
from ledger_pipeline_tests.decisions.records import (
    PURCHASE,
    QUOTE,
    option,
    page_text,
    record,
    set_up,
    trigger,
    write_page,
)
from ledger_pipeline_tests.lab import SHEET_HEADER

ROWS = [
    *((f"2025-{month}", "Vision", "training", 100) for month in (11, 12)),
    ("2026-01", "Vision", "training", 120),
    ("2026-01", "speech", "eval", 30),
    ("2026-01", "speech", "training", 1000),
    ("2026-02", "speech", "training", 500),
]
SCOPES = {"CDR-0001": ["vision", "eval"], "CDR-0002": ["the lab's work"]}
WATCHED = [
    trigger("low", metric="device_hours", below=50),
    trigger("miss", metric="forecast_error", above="0.6"),
    trigger("rent", metric="rented_spend", above=9000),
]


@pytest.fixture(scope="module")
def scoped(shared_lab):
    lab = set_up(shared_lab, day="2026-04-10")
    rows = [
        f'{month}-15,{project},"rented, single-GPU node",{purpose},{h} (wall-clock),{h * 3},\n'
        for month, project, purpose, h in ROWS
    ]
    lab.write("rows.csv", SHEET_HEADER + "".join(rows))
    lab.run()
    lab.warned = {}
    for name, workloads in SCOPES.items():
        data = record(id=name, chosen="as-is", review_triggers=WATCHED)
        data["scope"]["workloads"] = workloads
        data["demand_cases"] = {"low": 80, "base": 100, "high": 150}
        write_page(lab, data, f"decisions/{name}.md")
        lab.warned[name] = lab.ok(f"decision accept {name}").err
    return lab


def readings(lab, name):
    return lab.query(
        """select trigger_name, list(observed::double order by period) from review_evaluations
        where decision_id = ? and definition is not null group by 1 order by 1""",
        [name],
    )


def test_triggers_watch_the_projects_and_purposes_named(scoped):
    # February has rows, but none of theirs; March has none at all, and is unknown.
    assert readings(scoped, "CDR-0001") == [
        ("low", [150, 0, None]),
        ("miss", [0.5, 1, None]),
        ("rent", [450, 0, None]),
    ]
    assert "Only the hours and rent of vision, eval" in scoped.warned["CDR-0001"]


def test_other_names_leave_the_whole_ledger_watched(scoped):
    assert readings(scoped, "CDR-0002")[0] == ("low", [1150, 500, None])
    assert "so the whole ledger is watched" in scoped.warned["CDR-0002"]


def test_a_review_measures_what_the_triggers_watch(scoped):
    review = scoped.ok("decision review CDR-0001 --json").json
    assert [month["device_hours"] for month in review["savings"]] == [150, 0]
    assert review["current"]["demand_cases"]["base"] == 75


def test_a_draft_for_a_purchase_asks_only_what_the_ledger_cannot_tell(scoped):
    made = scoped.ok("decision new Workstation --owner lead --option dedicated --json").json
    faults = scoped.ok(f"decision check {made['id']} --json", status=1).json[0]["faults"]
    assert {fault["cause"].split("`")[1].rpartition(".")[2] for fault in faults} == {
        *("workload", "budget", "chosen", "confidence", "hardware_family"),
        *("price", "life_years", "power_kw", "electricity_price", "lead_weeks"),
        *("benchmark", "workload_fit"),  # which a sizing pass would have given
    }
    assert "region" not in find_page(scoped.ledger, made["id"]).text


def buying(**capacity):
    bought = option("buy", "dedicated", **PURCHASE, quote=QUOTE, lead_weeks=3, model="L40S")
    del bought["lead_time"]
    data = record(chosen="buy", capacity={"node_shape": "tower"} | capacity)
    data["options"].append(bought)
    del data["evidence"]["commercial"]
    return parse_page(page_text(data), "page").document


def test_the_capacity_of_a_purchase_follows_from_it():
    checked, _ = check_record(buying())
    assert checked.capacity.model_dump() == {
        "gpu_hours_per_month": 4 * 728,
        "simultaneous_accelerators": 4,
        "node_shape": "tower",
        "provider": "self-hosted",
        "region": "on premises",
        "hardware_family": "L40S",
        "service_tier": "owned",
    }
    assert checked.chosen_option.lead_time == "3 weeks"
    assert "Q-1" in checked.evidence["commercial"].unavailable


@pytest.mark.parametrize(("family", "faults"), [("NVIDIA l40s", 0), ("A40", 1)])
def test_the_hardware_is_that_of_the_choice(family, faults):
    document = buying(hardware_family=family)
    assert len(capacity_faults(document, check_record(document)[0])) == faults


@pytest.mark.parametrize(
    ("hours", "at_once", "faults"), [(4 * 730, 12, 0), (4 * 745, 4, 1), (1800, 3, 2)]
)
def test_a_capacity_that_the_choice_belies_is_a_fault_only_in_a_draft(hours, at_once, faults):
    document = buying(gpu_hours_per_month=hours, simultaneous_accelerators=at_once)
    assert len(capacity_faults(document, check_record(document)[0])) == faults


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"metric": "queue_delay_p95_seconds", "above": "86400", "consecutive_days": 7},
            "the slowest 5% of jobs wait over a day for 7 days in a row",
        ),
        (
            {"metric": "forecast_error", "above": "0.15", "closes": 2, "workloads": ["a", "b"]},
            "use for a, b misses the base case by over 15% in any 2 months",
        ),
        (
            {"metric": "rented_spend", "above": "9000", "below": "0", "grain": "month"},
            "rent is over €9,000 or under €0 in a month",
        ),
        (
            {"metric": "tasks_per_hour", "baseline": "50", "moves_by": "0.1"},
            "tasks per hour is 10% or more away from 50",
        ),
    ],
)
def test_a_rule_in_plain_words(keys, words):
    assert rule_in_words({"grain": "observation"} | keys, "EUR") == words
