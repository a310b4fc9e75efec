import pytest

from ledger_pipeline_tests.inputs import configure, log_line, sacct, sheet


def months(lab, spends, trigger, today="2026-12-10"):
    """Months from January on, each with 10 hours; None is a month that nobody logged."""
    lab.at("2026-01-01")
    configure(lab, "typed")
    lab.ok(f"trigger commit {trigger}")
    lab.at(today)
    rows = [
        (f"2026-{n:02}-10", 10, spend) for n, spend in enumerate(spends, 1) if spend is not None
    ]
    lab.write("rows.csv", sheet(*rows))
    return lab.run(f"--through 2026-{len(spends):02}")


def verdicts(lab, column="verdict"):
    return [
        value for (value,) in lab.query(f"select {column} from trigger_evaluations order by month")
    ]


@pytest.mark.integration
def test_one_frantic_month_fires_nothing_and_a_cent_short_resets(lab):
    outcome = months(lab, [9000, 299.99, 300, 300, 300, 1], "--months 3 --rented-spend 300")
    assert verdicts(lab, "spend_count") == [1, 0, 1, 2, 3, 0]
    assert verdicts(lab) == ["not-fired"] * 4 + ["fired", "not-fired"]
    assert verdicts(lab, "is_backdated") == [False] * 6
    assert "ALERT: The purchase trigger fired in 2026-05" in outcome.out
    assert "licenses no purchase discussion" in outcome.out


def test_an_unknown_month_makes_it_undecided_only_where_it_could_have_fired(lab):
    months(lab, [400, None, 400, 1, None, 400], "--months 3 --rented-spend 300")
    assert verdicts(lab) == ["not-fired", "not-fired", "undecided", *["not-fired"] * 3]


@pytest.mark.integration
def test_an_open_month_never_counts_and_the_date_alone_closes_it(lab):
    months(lab, [400, 400], "--months 2 --rented-spend 300", today="2026-03-05")
    assert lab.query("select state, running_count from monthly_rollup") == [
        ("closed", 1),
        ("open", 1),
    ]
    assert verdicts(lab) == ["not-fired"]
    lab.at("2026-03-06")
    assert verdicts(lab) == ["not-fired", "fired"]


def test_a_month_is_judged_by_the_trigger_in_force_when_it_began(lab):
    configure(lab, "typed")
    lab.at("2026-02-02")
    lab.ok("trigger commit --months 2 --rented-spend 300")
    lab.at("2026-04-15")
    assert "reason" in lab.ok("trigger commit --months 2 --rented-spend 100", status=1).err
    lab.ok(
        "trigger commit --months 2 --rented-spend 100 --reason r --committed-on 2026-01-01",
        status=1,
    )
    lab.ok("trigger commit --months 2 --rented-spend 100 --reason 'prices fell'")
    lab.at("2026-07-10")
    lab.write("rows.csv", sheet(*[(f"2026-0{n}-10", 10, 400) for n in range(1, 7)]))
    lab.run()
    assert verdicts(lab) == ["no-trigger", "no-trigger", "not-fired", "fired", "not-fired", "fired"]
    assert verdicts(lab, "backtest_count") == [1, 2, 3, 4, None, None]
    history = lab.ok("trigger history").out
    assert "$300" in history
    assert "prices fell" in history


@pytest.mark.integration
@pytest.mark.parametrize(
    ("clock", "expected"),
    [("", "fired"), ("--clock wall-clock", "undecided"), ("--clock device-busy", "undecided")],
)
def test_hours_on_another_clock_are_unknown_not_zero(lab, clock, expected):
    configure(lab)
    lab.at("2026-02-10")
    lab.ok(f"trigger commit --months 1 --device-hours 100 --committed-on 2026-01-01 {clock}")
    lab.ok(log_line("2026-01-05", 60, 1))
    lab.ok(log_line("2026-01-06", 40, 1, "device-busy"))
    assert verdicts(lab) == [expected]
    assert "both clocks" in lab.query("select notes from monthly_rollup")[0][0]
    assert "backdated" in lab.ok("status").out


def test_a_queue_that_nothing_reports_is_unknown(lab):
    months(lab, [1], "--months 1 --queued-hours 5")
    assert lab.query("select queued_hours from monthly_rollup") == [(None,)]
    assert verdicts(lab) == ["undecided"]


def test_rented_hours_leave_owned_hours_out(lab):
    months(lab, [0, 1], "--months 1 --rented-hours 10")
    assert verdicts(lab) == ["not-fired", "fired"]


@pytest.mark.integration
@pytest.mark.parametrize(("flag", "expected"), [("", "not-fired"), ("--before-credits", "fired")])
def test_credits(lab, flag, expected):
    configure(lab, "typed")
    lab.at("2026-02-10")
    lab.write(
        "rows.csv",
        sheet(("2026-01-05", 1, 250)).replace("Notes\n", "Credits\n").replace("250,", "250,50"),
    )
    lab.ok(f"trigger commit --months 1 --rented-spend 300 --committed-on 2026-01-01 {flag}")
    lab.run()
    assert verdicts(lab) == [expected]
    assert ("Only promotional credits keep 2026-01" in lab.ok("status").text) == (not flag)


@pytest.mark.integration
def test_a_serving_commitment_fires_at_the_hours_threshold_and_alerts_once(lab):
    months(lab, [1, 1], "--months 3 --device-hours 720", today="2026-03-10")
    evidence = lab.write("contract.txt", "one GPU around the clock")
    lab.ok(f"trigger serving --hours-per-month 719 --evidence {evidence}")
    assert lab.ok("status --json").json["verdict"] == "not-fired"
    lab.ok(f"trigger serving --hours-per-month 720 --evidence {evidence}")
    lab.run(), lab.run("--through 2026-02")
    assert lab.ok("status --json").json["verdict"] == "fired"
    assert verdicts(lab) == ["not-fired", "fired"]
    assert lab.query("select kind from alerts") == [("purchase-trigger",)]
    assert evidence.read_bytes() in lab.record().values()


@pytest.mark.parametrize(
    "flags",
    [
        "--months 3",
        "--months 0 --rented-spend 1",
        "--months 3 --rented-spend 0",
        "--months 3 --rented-spend 1 --committed-on 2999-01-01",
    ],
)
def test_a_meaningless_trigger_is_wrong_usage(lab, flags):
    configure(lab)
    lab.ok(f"trigger commit {flags}", status=2)
    assert lab.record() == {}


@pytest.mark.integration
def test_attesting_a_month_without_jobs_settles_its_queue_too(lab):
    configure(lab, "cluster")
    lab.at("2026-03-10")
    lab.write("logs/a.txt", sacct((1, "2026-01-05", 2, 1), (2, "2026-03-05", 2, 1)))
    lab.ok("trigger commit --months 1 --queued-hours 10 --committed-on 2026-01-01")
    assert lab.run("--json").json["verdict"] == "undecided"
    lab.ok("attest 2026-02 --source cluster --reason 'powered off'")
    assert lab.run("--json").json["verdict"] == "not-fired"
