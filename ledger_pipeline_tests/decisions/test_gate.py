"""A purchase needs a fired trigger, a sizing pass and fresh quotes, or an override."""

import pytest

from ledger_pipeline_tests.decisions.records import (
    PAGE,
    PURCHASE,
    QUOTE,
    copy_of,
    option,
    record,
    rent,
    set_up,
    without_demand,
    write_page,
)

TRIGGER = "trigger commit --months 2 --rented-spend 5000"
SIZE = ("size", "--min-throughput", "100")
HOURS = {"2026-02": 2400, "2026-03": 2400}
FRESH = QUOTE | {"date": "2026-03-11"}


def purchase(quote=FRESH, rental_quote=FRESH, **changes):
    options = [
        option("as-is", "on-demand", status_quo=True, quote=rental_quote),
        option("buy", "dedicated", **PURCHASE, quote=quote),
    ]
    return record(options=options, chosen="buy", date="2026-04-10") | changes


def size(lab):
    lab.ok(*SIZE, lab.folder / "benchmark.csv")


def refusals(lab, data):
    write_page(lab, data, f"decisions/{data['id']}-reserve.md")
    error = lab.ok(f"decision accept {data['id']}", status=1).err
    return [line for line in error.splitlines() if line.startswith("  - ")]


@pytest.fixture(scope="module")
def ready(shared_lab):
    """Fired by February and March, and sized."""
    set_up(shared_lab, HOURS).ok(TRIGGER)
    shared_lab.at("2026-04-10")
    shared_lab.run()
    size(shared_lab)
    return shared_lab


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"quote": FRESH | {"date": "2026-03-10"}}, "buy lacks a fresh quote: quote Q-1 is stale"),
        ({"rental_quote": FRESH | {"date": "2026-03-10"}}, "(as-is: quote Q-1 is stale, 31 days"),
        ({"quote": FRESH | {"valid_until": "2026-04-09"}}, "ran out on 2026-04-09"),
        ({"quote": FRESH | {"date": "2026-04-11"}}, "still to come"),
        ({"quote": None}, "the purchase buy lacks a fresh quote: no quote"),
        ({"rental_quote": None}, "the rental alternative lacks a fresh quote"),
        ({"date": "2026-03-31"}, "before the trigger fired on 2026-04-01"),
    ],
)
def test_a_stale_quote_or_an_early_record_is_refused(ready, changes, cause):
    (refusal,) = refusals(ready, purchase(**changes))
    assert cause in refusal
    assert cause in ready.ok("decision check", status=1).out


def test_an_override_does_not_excuse_an_incomplete_record(ready):
    write_page(ready, purchase(quote=None, owner=None))
    assert "`owner` is missing" in ready.ok("decision accept CDR-0001 --override x", status=1).err


def test_a_purchase_answers_the_firing_once(ready, lab):
    write_page(copy_of(ready, lab), purchase())
    assert lab.ok("decision accept CDR-0001 --json").json["answers_trigger"]
    answered, unsized = refusals(lab, purchase(id="CDR-0002"))
    assert "already answered by CDR-0001" in answered
    assert "no sizing pass since" in unsized


@pytest.mark.integration
def test_keeping_on_renting_restarts_the_count_too(ready, lab):
    (copy_of(ready, lab).folder / PAGE).unlink(missing_ok=True)
    unrelated = {"date": "2026-04-10", "answers_trigger": False}
    for number, changes in enumerate([{}, unrelated, {"date": "2026-04-01"}], 1):
        data = record(id=f"CDR-{number}", chosen="as-is", **changes)
        write_page(lab, data, f"decisions/{number}.md")
        assert lab.ok(f"decision accept CDR-{number} --json").json["answers_trigger"] == (
            number == 3
        )
    rent(lab, HOURS | {"2026-04": 2400})
    lab.at("2026-05-10")
    lab.run()
    assert lab.query("select verdict, running_count from trigger_status") == [("not-fired", 1)]


@pytest.mark.integration
def test_an_unfired_trigger_and_a_missing_sizing_pass_are_refused_unless_overridden(lab):
    unfired, unsized = refusals(set_up(lab, day="2026-04-10"), without_demand(purchase()))
    assert "none is committed" in unfired
    assert "there is no sizing pass" in unsized
    lab.ok(TRIGGER)
    lab.ok("size", lab.folder / "benchmark.csv", "--min-throughput", "999")
    unfired, unsized = refusals(lab, without_demand(purchase()))
    assert "has not fired (the verdict is not-fired)" in unfired
    assert "found no configuration" in unsized

    reason = "The grant lapses: use it # now"
    lab.ok("decision", "accept", "CDR-0001", "--override", reason)
    assert lab.query("select override_reason from decisions") == [(reason,)]
    assert reason in (lab.folder / PAGE).read_text()
    for command in ("list", "show CDR-0001", "compare CDR-0001", "review CDR-0001", "check"):
        assert reason in lab.ok(f"decision {command}").text
    lab.ok("verify")


def test_a_backdated_trigger_is_refused(lab):
    size(set_up(lab, HOURS, "2026-04-10"))
    lab.ok(f"{TRIGGER} --committed-on 2026-01-10")
    lab.run()
    (refusal,) = refusals(lab, purchase())
    assert "was backdated" in refusal


@pytest.mark.integration
def test_an_old_firing_seen_through_a_shortened_rollup_is_refused(ready, lab):
    copy_of(ready, lab).at("2026-05-10")
    lab.run("--through 2026-03")
    fresh = FRESH | {"date": "2026-05-01"}
    (refusal,) = refusals(lab, purchase(fresh, fresh))
    assert "without --through" in refusal


def test_a_serving_commitment_opens_the_gate_on_its_day(lab):
    size(set_up(lab, day="2026-04-10"))
    lab.ok("trigger commit --months 3 --device-hours 700")
    lab.ok("trigger", "serving", "--hours-per-month", 728, "--evidence", lab.folder / "rows.csv")
    write_page(lab, without_demand(purchase()))
    assert lab.ok("decision accept CDR-0001 --json").json["answers_trigger"]
    assert lab.query("select is_answered from trigger_status") == [(True,)]


@pytest.mark.integration
def test_a_rollup_cut_short_answers_no_firing(ready, lab):
    copy_of(ready, lab).at("2026-05-10")
    rent(lab, HOURS | {"2026-04": 1})
    lab.run("--through 2026-03")
    write_page(lab, record(date="2026-05-10"))
    accepted = lab.ok("decision accept CDR-0001 --json")
    assert not accepted.json["answers_trigger"]
    assert "--through" in accepted.err
