"""The demo, and the two pages that quote it: the README and docs/buying.md."""

import re
import shutil
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

import pytest
import yaml

from ledger_pipeline.decisions.pages import find_page
from ledger_pipeline.onboarding.demo.lab import RESERVED, REVIEWED, Calendar
from ledger_pipeline_tests.decisions.records import write_page
from ledger_pipeline_tests.inputs import configure
from ledger_pipeline_tests.lab import Lab

ROOT = Path(__file__).parents[2]
README = " ".join((ROOT / "README.md").read_text("utf-8").replace("\n> ", "\n").split())


@pytest.fixture(scope="module")
def demo(shared_lab):
    """Built on the day that the README names."""
    [day] = re.findall(r"Built on (\d+ \w+ \d{4})", README)
    shared_lab.at(str(datetime.strptime(f"{day} +0000", "%d %B %Y %z").date()))
    shared_lab.shown = shared_lab.ok("demo", shared_lab.folder).out
    return shared_lab


def check_story(lab, last_counts):
    months = lab.query("select state, is_idle, running_count from monthly_rollup order by month")
    assert [number for number, month in enumerate(months) if month[0] == "incomplete"] == [1]
    assert [number for number, month in enumerate(months) if month[1]] == [4]
    assert [month[2] for month in months] == [0] * 6 + [1] + [0] * 6 + [1, 2, 3, *last_counts]
    assert lab.query("select decision_id, status from decisions order by 1") == [
        ("CDR-0001", "superseded"),
        ("CDR-0002", "accepted"),
    ]
    assert lab.query("select distinct is_reconstructed from ledger_entries") == [(False,)]
    lab.ok("verify")


@pytest.mark.integration
def test_the_demo_tells_its_story(demo):
    assert "Verdict: fired." in demo.shown and "synthetic" in demo.shown
    check_story(demo, last_counts=[4, 4])
    rents = demo.query("select rented_spend from monthly_rollup order by month limit 4 offset 13")
    assert all(31_000 < rent < 33_500 for (rent,) in rents)
    restated = """select distinct recorded_at::date from ledger_entries where reverses is not null
        and source = 'aws' and strftime(usage_date, '%Y-%m') = '2026-02'"""
    assert demo.query(restated) == [(date(2026, 5, 22),)]
    assert demo.query("select distinct device_model from hourly_demand") == [("A100 40GB",)]
    demo.ok("plan --on-demand-rate 2.75 --committed-rate 1.8")


@pytest.mark.integration
def test_the_accepted_reservation_is_the_one_in_the_bill(demo):
    assert demo.query(
        "select decision_id, source, devices, committed_rate, starts_on, ends_on from commitments"
    ) == [("CDR-0001", "aws", 8, Decimal("1.65"), date(2026, 4, 7), date(2026, 8, 6))]
    [(hours, spend)] = demo.query(
        """select sum(device_hours) + sum(idle_hours), sum(spend) from ledger_rows
        where source = 'aws' and strftime(usage_date, '%Y-%m') = '2026-06'"""
    )
    assert (hours, spend) == (8 * 720, 8 * 720 * Decimal("1.65"))


@pytest.mark.integration
def test_the_demo_ends_with_the_advice_that_the_readme_quotes(demo):
    headline = demo.ok("advise").out.splitlines()[0]
    assert headline.startswith("Sign server for 16 ")
    assert headline in demo.shown.splitlines()[-4:]
    assert headline in README


def fill_blanks(written, typed):
    for key, value in typed.items():
        if key == "options":
            for item in value:
                named = next(option for option in written[key] if option["name"] == item["name"])
                fill_blanks(named, {k: v for k, v in item.items() if k != "name"})
        elif isinstance(value, dict):
            fill_blanks(written.setdefault(key, {}), value)
        else:
            assert key not in written, f"the guide types {key}, which is not a blank"
            written[key] = value


def run_console(lab, block):
    for step in block.split("$ compute-ledger ")[1:]:
        command, *shown = step.splitlines()
        printed = lab.ok(command).out
        for line in shown:
            pattern = ".*".join(map(re.escape, line.split("…")))
            assert re.search(f"^{pattern}$", printed, re.M), printed


def follow_the_guide(lab):
    guide = (ROOT / "docs" / "buying.md").read_text("utf-8")
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", guide, re.S | re.M):
        if kind == "csv":
            lab.write("results.csv", block)
        elif kind == "yaml":
            page = find_page(lab.ledger, "CDR-0003")
            fill_blanks(page.data, yaml.safe_load(block))
            write_page(lab, page.data, page.name)
        else:
            run_console(lab, block)
    accepted = "select chosen_kind, override_reason from decisions where status = 'accepted'"
    assert lab.query(accepted) == [("dedicated", None)]
    assert lab.query("select answered_by from trigger_status") == [("CDR-0003",)]


@pytest.mark.integration
def test_the_guide_ends_in_an_accepted_purchase(demo, tmp_path, monkeypatch):
    lab = Lab(shutil.copytree(demo.folder, tmp_path / "lab"))
    lab.moment = demo.moment
    monkeypatch.chdir(lab.folder)
    follow_the_guide(lab)


@pytest.mark.integration
@pytest.mark.parametrize(
    ("moment", "last_counts"),
    [("2027-03-01T00:30", [3, 3]), ("2027-08-31T23:30", [4, 4]), ("2028-05-07T00:00", [4, 4])],
)
def test_the_story_and_the_guide_hold_on_other_days(lab, monkeypatch, moment, last_counts):
    lab.at(moment)
    shown = lab.ok("demo", lab.folder, "--json").json
    assert [(one["offer"], one["devices"]) for one in shown["advice"]["sign_now"]] == [
        ("server", 16)
    ]
    check_story(lab, last_counts)
    monkeypatch.chdir(lab.folder)
    follow_the_guide(lab)


def test_on_any_day_the_lab_has_recorded_every_45_days_and_before_each_decision():
    for hours in range(0, 4 * 366 * 24, 23):
        now = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(hours=hours)
        calendar = Calendar(f"{now:%Y-%m}")
        moments = [calendar.moment(0), *calendar.recordings(until=now), now]
        assert all(a < b and (b.date() - a.date()).days <= 45 for a, b in pairwise(moments))
        assert {calendar.moment(RESERVED, 7), calendar.moment(REVIEWED, 7)} <= set(moments)


def test_the_demo_never_replaces_a_real_ledger(lab):
    configure(lab)
    assert "not empty" in lab.ok("demo", lab.folder, "--replace", status=1).err
    assert lab.ledger.settings.fleet == "lab"
