import duckdb
import pytest

from ledger_pipeline.trigger.licence import read_licence
from ledger_pipeline_tests.planning.helpers import demand_text
from ledger_pipeline_tests.trigger.test_trigger import months


def licence(verdict="fired", backdated=False, answered=False, serving=False, through=None, day=10):
    with duckdb.connect() as db:
        db.execute(
            """create table trigger_status as select ? as verdict, ? as is_backdated,
            ? as is_answered, ? as is_fired_by_serving, 'CDR-1' as answered_by, 1 as trigger_seq""",
            [verdict, backdated, answered, serving],
        )
        db.execute(
            "create table journal_head as select ? as through_month, make_date(2026, 5, ?) as as_of",
            [through, day],
        )
        db.execute("""create table ledger_settings as select 5 as settle_days;
            create table trigger_history as select 1 as trigger_seq, null as committed_on""")
        return read_licence(db)


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"verdict": "no-trigger", "through": "2026-03"}, "No purchase trigger is committed"),
        ({"verdict": "not-fired"}, "has not fired"),
        ({"verdict": "undecided"}, "undecided"),
        ({"backdated": True}, "backdated"),
        ({"answered": True}, "already answered"),
        ({"through": "2026-03", "day": 6}, "ends at 2026-03"),
        ({"verdict": "not-fired", "through": "2026-03"}, "ends at 2026-03"),
    ],
)
def test_only_a_fresh_firing_licenses_a_purchase(state, words):
    found = licence(**state)
    assert not found.is_licensed
    assert words in found.message and "the ledger licenses no purchase" in found.message


@pytest.mark.parametrize(
    "state",
    [
        {},
        {"through": "2026-04"},
        {"through": "2026-03", "day": 5},
        {"through": "2026-01", "serving": True},
    ],
)
def test_a_firing_that_no_hidden_month_could_undo_licenses_one(state):
    assert licence(**state).is_licensed and "never an order" in licence(**state).message


@pytest.mark.integration
def test_a_firing_that_april_reset_licenses_nothing_through_march(lab):
    months(lab, [400, 400, 400, 1], "--months 3 --rented-spend 300", today="2026-05-10")
    status = lab.run("--through 2026-03").out
    assert "Verdict: fired" in status and "no purchase can rest on this one" in status
    path = lab.write("d.csv", demand_text([5, 5]))
    found = lab.ok(f"plan --demand {path} --on-demand-rate 3 --committed-rate 2 --json").json
    assert found["trigger"] == {
        "verdict": "fired",
        "is_licensed": False,
        "message": "The rollup ends at 2026-03 (--through) and cannot give today's verdict, so the "
        "ledger licenses no purchase.",
    }
