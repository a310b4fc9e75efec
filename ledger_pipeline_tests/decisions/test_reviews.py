"""From a firing to its alert, its review and each of the three outcomes."""

import pytest

from ledger_pipeline.decisions.trigger_states import read_trigger_states
from ledger_pipeline.journal.records import Raised
from ledger_pipeline.warehouse.queries import open_warehouse
from ledger_pipeline_tests.decisions.records import (
    PAGE,
    RATIONALE,
    copy_of,
    record,
    rent,
    start_lab,
    trigger,
    write_page,
)

SAG = {"2026-01": 2400, "2026-02": 1500, "2026-03": 1500}
REVIEW = "decisions/reviews/CDR-0001-review-1.md"
NEW_OPTION = """{name: smaller, kind: reservation, committed_hours: 1400, committed_rate: 2.30,
     on_demand_rate: 3, capacity: c, lead_time: l, workload_fit: w, operational_burden: o,
     failure_exposure: f, reversal_path: r}"""


@pytest.fixture(scope="module")
def sagged(shared_lab):
    lab, data = start_lab(shared_lab), record()
    data["review_triggers"].append(trigger("miss", metric="forecast_error", above=0.3, closes=2))
    write_page(lab, data)
    lab.ok("decision accept CDR-0001")
    rent(lab, SAG)
    lab.at("2026-04-10")
    lab.run()
    return lab


@pytest.fixture
def fired(sagged, lab):
    return copy_of(sagged, lab)


def due(lab):
    return [(r["trigger_name"], r["period"]) for r in lab.ok("status --json").json["reviews_due"]]


def alerts(lab):
    query = "select subject from alerts where kind = 'decision-review' order by raised_at, subject"
    return [subject.partition(": ")[2] for (subject,) in lab.query(query)]


def base_costs(calculation):
    lines = [c for c in calculation["costs"] if (c["case"], c["month"]) == ("base", "2026-01")]
    return {line["option"]: line["cost"] for line in lines}


def test_a_firing_alerts_its_owner_with_the_months_behind_it(sagged):
    alert = next(a for a in sagged.ledger.journal().records(Raised) if "low" in a.subject)
    assert alert.owner == "platform-lead"
    assert "2026-02: 1,500 (clear)\n  2026-03: 1,500 (fired)" in alert.body
    assert "2026-01" not in alert.body
    assert "decision review CDR-0001" in alert.body


@pytest.mark.integration
def test_a_restated_ledger_leaves_the_original_figures_exact(fired):
    accepted = fired.ok("decision compare CDR-0001 --json").json
    rent(fired, SAG | {"2025-11": 1000})
    fired.run()
    fired.ok("observe tasks_per_gpu_hour 60")
    review = fired.ok("decision review CDR-0001 --json").json
    assert review["is_reproduced"]
    assert review["original"]["costs"] == accepted["costs"]
    assert base_costs(review["original"]) == {"as-is": 7200, "reserve": 5760}
    assert base_costs(review["current"]) == {"as-is": 5400, "reserve": 3960}
    assert (review["frozen_hours"]["2025-11"], review["restated_hours"]["2025-11"]) == (2350, 1000)
    assert [(c["name"], c["is_changed"], c["effect"]) for c in review["changes"]] == [
        ("demand", True, -1800),
        ("workload mix", False, 0),
        ("benchmark rate", True, -1200),
        ("price", False, 0),
        ("constraints", False, 0),
    ]
    # The sheet was billed at 3.00 throughout, so by its spend nothing was saved.
    keys = ("promised_saving", "realised_saving", "saving_by_spend")
    savings = [[month[key] for key in keys] for month in review["savings"]]
    assert savings == [[1440, 1440, 0], [1440, 540, 0], [1440, 540, 0]]
    page = (fired.folder / REVIEW).read_text()
    assert "| 2025-11 | 2,350.0 | 1,000.0 |" in page
    assert "| reserve | $5,760.00 | $3,960.00 |" in page
    assert "Actual prices vary" in page


def test_new_prices_options_and_constraints_are_scored(sagged):
    changes = f"options:\n  - {{name: reserve, committed_rate: 2.50}}\n  - {NEW_OPTION}\n"
    changes += "assumptions: [{name: peak, value: 20}]\n"
    path = sagged.write(REVIEW, f"---\n{changes}---\n\n## Notes\n\nAsked the vendor.\n")
    review = sagged.ok("decision review CDR-0001 --json").json
    assert base_costs(review["current"]) == {"as-is": 5400, "reserve": 4500, "smaller": 4420}
    effects = {c["name"]: (c["is_changed"], c["effect"]) for c in review["changes"]}
    assert (effects["price"], effects["constraints"]) == ((True, 540), (True, 0))
    assert effects["benchmark rate"] == (None, None)
    assert changes in path.read_text()
    assert path.read_text().endswith("## Notes\n\nAsked the vendor.\n")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ("chosen: as-is", "line 2: a review cannot change `chosen`"),
        ("options:\n  - name: reserve\n    committed_rate: x", "line 4: `options[2].committed_r"),
        ("options: [{name: fresh, kind: on-demand}]", "on_demand_rate` is missing"),
        ("options: [{name: reserve, remove: true}]", "must stay listed"),
        ("options: [3]", "needs a `name`"),
        ("options: [{name: reserve, unavailable: Sold out.}]", "--outcome supersede"),
        ("review_triggers: [{name: low, remove: true}]", "names no review trigger"),
    ],
)
def test_a_faulty_amendment_is_refused(sagged, changes, cause):
    sagged.write(REVIEW, f"---\n{changes}\n---\n")
    assert cause in sagged.ok("decision review CDR-0001 --outcome amend", status=1).err
    (sagged.folder / REVIEW).unlink()


@pytest.mark.integration
def test_a_retained_firing_is_not_due_again_but_a_new_one_is(fired):
    assert due(fired) == [("low", "2026-03"), ("miss", "2026-03")]
    fired.ok("decision review CDR-0001 --outcome retain --reason 'A deadline moved'")
    fired.ok("verify")
    rent(fired, SAG | {"2026-04": 1500})
    fired.at("2026-05-10")
    fired.run()
    assert due(fired) == []
    rent(fired, SAG | {"2026-04": 1500, "2026-05": 2400, "2026-06": 1500, "2026-07": 1800})
    fired.at("2026-08-10")
    fired.run()
    fired.run()
    assert alerts(fired) == [
        "low fired in 2026-03",
        "miss fired in 2026-03",
        "expires:peak fired on 2026-08-01",
        "low fired in 2026-07",
        "miss fired in 2026-06",
        "review-date fired on 2026-07-15",
    ]


def test_a_restatement_that_moves_a_firing_does_not_alert_again(fired):
    rent(fired, SAG | {"2026-01": 1500})
    fired.run()
    assert due(fired) == [("low", "2026-02"), ("miss", "2026-02")]
    assert len(alerts(fired)) == 2


@pytest.mark.integration
def test_an_amendment_judges_later_periods_and_leaves_history(fired):
    fired.write(REVIEW, "---\nreview_triggers: [{name: low, below: 1200}]\n---\n")
    fired.ok("decision review CDR-0001 --outcome amend --review-date 2026-09-01")
    rent(fired, SAG | {"2026-04": 1500})
    fired.at("2026-05-10")
    fired.run()
    query = "select verdict from review_evaluations where trigger_name = 'low' order by period"
    assert fired.query(query) == [("clear",), ("clear",), ("fired",), ("clear",)]
    query = "select period from review_evaluations where trigger_name = 'review-date'"
    assert fired.query(query) == [("2026-09-01",)]
    assert due(fired) == []
    shown = fired.ok("decision show CDR-0001 --json").json
    assert float(shown["record"]["demand_cases"]["base"]) == 1800
    assert fired.ok("decision review CDR-0001 --json").json["is_reproduced"]
    assert "below: 1890" in (fired.folder / PAGE).read_text()
    fired.ok("verify")


def test_what_follows_from_an_amended_figure_follows_it(fired):
    changes = "review_triggers: [{name: miss, remove: true}]"
    fired.write(REVIEW, f"---\n{changes}\noptions: [{{name: reserve, lead_weeks: 2}}]\n---\n")
    fired.ok("decision review CDR-0001 --outcome amend")
    with fired.clock(), open_warehouse(fired.ledger) as db:
        watching = [one["trigger_name"] for one in read_trigger_states(db, "USD")["CDR-0001"]]
    assert "low" in watching and "miss" not in watching
    options = fired.ok("decision show CDR-0001 --json").json["record"]["options"]
    assert options[1]["lead_time"] == "2 weeks"


@pytest.mark.integration
def test_superseding_records_link_both_ways(fired):
    fired.ok("decision review CDR-0001 --outcome supersede")
    (draft,) = fired.folder.glob("decisions/CDR-0002-*.md")
    text = (
        draft.read_text()
        .replace("chosen:", "chosen: as-is")
        .replace("\nconfidence:", "\nconfidence: low")
    )
    for name in ("benchmark", "commercial"):
        text = text.replace(f"  {name}:", f"  {name}: {{unavailable: Not needed.}}")
    draft.write_text(text)
    fired.ok("decision accept CDR-0002")
    assert fired.query("select status, supersedes, superseded_by from decisions") == [
        ("superseded", None, "CDR-0002"),
        ("accepted", "CDR-0001", None),
    ]
    old = (fired.folder / PAGE).read_text()
    assert "status: superseded\nsuperseded_by: CDR-0002\n" in old
    assert RATIONALE in old
    fired.ok("verify")
    fired.at("2026-08-10")
    assert {r["decision_id"] for r in fired.ok("status --json").json["reviews_due"]} == {"CDR-0002"}
    assert "is superseded" in fired.ok("decision review CDR-0001 --outcome retain", status=1).err


def test_work_that_moved_to_owned_devices_changes_the_mix_and_is_no_saving(fired):
    fired.ok(
        "log --date 2026-03-20 --project serving --node 'owned, workstation GPU' "
        "--purpose inference --hours 600 --clock wall-clock"
    )
    review = fired.ok("decision review CDR-0001 --json").json
    mix = review["changes"][1]
    # A tenth of the last 6,000 hours cost nothing, where all cost 3.00: 2,400 x 0.1 x 3.
    assert (mix["is_changed"], mix["effect"]) == (True, -720)
    assert "serving (inference) from 0% to 10%" in mix["account"]
    assert [month["saving_by_spend"] for month in review["savings"]] == [0, 0, 0]
