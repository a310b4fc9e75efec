import re

import pandas as pd
import pytest

from ledger_pipeline_tests.lab import SHEET_HEADER

SETTINGS = "fleet: lab\nstart: 2026-01\nsources: {typed: {kind: sheet, path: rows.csv}}\n"
OFFER = "offers: [{name: year, kind: reservation, model: T4, committed_rate: 0.1, term_months: 12}]"


@pytest.fixture
def two(lab):
    """8 A100 at 3.00 and 4 T4 at 0.50, around the clock."""
    rows = [
        f'{day:%F},vision,"rented, node",training,{hours} (wall-clock),{spend},,{model}\n'
        for day in pd.date_range("2026-01-01", "2026-08-31")
        for model, hours, spend in (("A100 40GB", 192, 576), ("T4", 96, 48))
    ]
    lab.write("rows.csv", f"{SHEET_HEADER.strip()},Device model\n{''.join(rows)}")
    lab.settings(SETTINGS)
    lab.at("2026-09-10")
    lab.run()
    return lab


def months(lab, keys=("device_hours", "spend")):
    answer = lab.ok("forecast --ahead 3 --json").json
    return [tuple(month[key] for key in keys) for month in answer["months"]]


def test_the_answer_the_mart_and_a_draft_follow_the_outlook(two):
    two.settings(
        SETTINGS + "outlook:\n- {from: 2026-10-01, scale: 0, model: A100}\n"
        "- {from: 2026-11-16, add_devices: 2, model: T4}\n- {from: 2026-02-01, scale: 2}"
    )
    expected = [(12 * 720, 26 * 720), (4 * 744, 2 * 744), (5 * 720, 2.5 * 720)]
    assert months(two) == expected
    assert two.query("select device_hours, spend from demand_forecast limit 3") == expected
    answer = two.ok("forecast --ahead 3 --by model --json").json
    assert [g["months"][2]["device_hours"] for g in answer["groups"]] == [0, 5 * 720]
    assert "counted as certain" in answer["notes"][0]
    assert "taken to be in the history" in answer["notes"][2]
    two.ok("decision new --owner ana")
    page = next(two.folder.glob("decisions/*.md")).read_text()
    assert "base: {2026-09: 8640, 2026-10: 2976, 2026-11: 3600," in page


def test_a_commitment_changes_the_spend_only_while_it_holds(two):
    two.settings(
        SETTINGS + "commitments: [{name: autumn, model: A100, devices: 8, committed_rate: 2, "
        "from: 2026-10-01, to: 2026-10-31}]"
    )
    assert months(two, ["spend_as_signed"]) == [(26 * 720,), (18 * 744,), (26 * 720,)]


@pytest.mark.integration
def test_a_draft_for_one_of_two_models_is_costed_and_watched_on_that_model(two):
    two.settings(SETTINGS + OFFER)
    two.ok("advise --draft --owner ana")
    [page] = two.folder.glob("decisions/*.md")
    text = re.sub(r"(?m)^( +benchmark:).*", r"\1 {unavailable: none}", page.read_text())
    text = re.sub(r"(?m)^(confidence:).*", r"\1 low", text)
    text = re.sub(r"(?m)^( +simultaneous_accelerators:).*", r"\1 4", text)
    blanks = "workload|budget|provider|region|service_tier"
    page.write_text(re.sub(rf"(?m)^( +({blanks}):).*", r"\1 some-\2", text))
    shown = two.ok("decision compare CDR-0001").out
    assert "shows $1,472.00 of rent a month" in shown  # 48 a day, over 92 days.
    assert "They differ" not in shown
    two.ok("decision accept CDR-0001")
    with (two.folder / "rows.csv").open("a") as rows:
        for model, hours in (("A100 40GB", 5760), ("T4", 1440)):
            rows.write(f'2026-09-15,vision,"rented, node",eval,{hours} (wall-clock),9,,{model}\n')
    two.at("2026-10-10")
    two.run()
    seen = dict(two.query("select trigger_name, observed from review_evaluations"))
    assert (seen["low-demand"], seen["forecast-miss"]) == (1440, 0.5)
    review = two.ok("decision review CDR-0001").out
    assert "1,440" in review
    assert "7,200" not in review


def test_the_days_that_a_file_has_of_the_first_month_count_as_they_were(lab):
    hours = pd.date_range("2026-01-01", "2026-08-21", freq="h", inclusive="left")
    use = pd.DataFrame({"time": hours, "devices": 10 + 90 * (hours.date == hours[-200].date())})
    demand = lab.write("demand.csv", use.to_csv(index=False))
    terms = "outlook: [{from: 2026-08-21, scale: 0}, {from: 2026-08-30, add_devices: 2}]"
    flags = ("--demand", demand, "--terms", lab.write("terms.yaml", terms), "--json")
    august, september = lab.ok("forecast", "--ahead", "2", *flags).json["months"]
    used = 19 * 240 + 2400
    assert {august[key] for key in ("low", "device_hours", "high")} == {used + 2 * 48}
    assert september["device_hours"] == 2 * 720
