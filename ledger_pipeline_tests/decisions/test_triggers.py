"""Each kind of review trigger just under, at and over its bound, and without data."""

from decimal import Decimal

import pytest

from ledger_pipeline.decisions import metrics
from ledger_pipeline_tests.decisions.records import (
    job_log,
    record,
    start_lab,
    trigger,
    write_page,
)
from ledger_pipeline_tests.inputs import configure

# April has no row, so it is incomplete. The errors against 2,400 are 0.15, 0.25, 0.25, -, 0.25, 0.
HOURS = {"2026-01": 2040, "2026-02": 1800, "2026-03": 1800, "2026-05": 3000, "2026-06": 2400}
TRIGGERS = [
    *(
        trigger(f"below-{bound}", metric="device_hours", below=bound, consecutive_months=2)
        for bound in ("1799.99", "1800", "1800.01")
    ),
    *(
        trigger(f"above-{b}", metric="rented_spend", above=b)
        for b in ("8999.99", "9000", "9000.01")
    ),
    *(
        trigger(f"error-{bound}", metric="forecast_error", above=bound, closes=2)
        for bound in ("0.1499", "0.15", "0.1501")
    ),
    trigger("thrice", metric="forecast_error", above="0.15", closes=3),
    trigger("across-a-gap", metric="device_hours", above=1, consecutive_months=4),
    trigger("queue", metric="queued_hours", below=1),
    trigger("moves", metric="rate", baseline=50, moves_by="10%"),
    trigger("observed-monthly", metric="rate", above=50, consecutive_months=1),
    trigger("unobserved", metric="other", baseline=50, moves_by="0.1"),
    trigger("event", event="Provider change"),
    trigger("no-event", event="outage"),
]
RATES = {
    "2026-01-04": 99,
    "2026-02-01": "45.01",
    "2026-02-02": 45,
    "2026-02-03": "44.99",
    "2026-03-01": "54.99",
    "2026-03-02": 55,
    "2026-03-03": "55.01",
}


def watching(triggers, **changes):
    assumptions = record()["assumptions"][1:]
    defined = {"rate": "Tasks an hour.", "other": "Something else."}
    return record(review_triggers=triggers, assumptions=assumptions, metrics=defined, **changes)


@pytest.fixture(scope="module")
def watched(shared_lab):
    lab = start_lab(shared_lab, HOURS, "2026-07-14")
    write_page(lab, watching(TRIGGERS))
    lab.ok("decision accept CDR-0001")
    lab.ok("observe rate 1 --date 2026-02-01")
    for day, value in RATES.items():
        lab.ok(f"observe rate {value} --date {day}")
    for day in ("2026-01-04", "2026-01-05"):
        lab.ok(f"observe --event provider-change --date {day}")
    return lab


def verdicts(lab, name):
    query = "select verdict from review_evaluations where trigger_name = ? order by period"
    return " ".join(verdict for (verdict,) in lab.query(query, [name]))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("below-1799.99", "clear clear clear no-data clear clear"),
        ("below-1800", "clear clear clear no-data clear clear"),
        ("below-1800.01", "clear clear fired no-data clear clear"),
        ("above-8999.99", "clear clear clear no-data fired clear"),
        ("above-9000", "clear clear clear no-data clear clear"),
        ("above-9000.01", "clear clear clear no-data clear clear"),
        ("error-0.1499", "clear fired fired no-data fired clear"),
        ("error-0.15", "clear clear fired no-data fired clear"),
        ("error-0.1501", "clear clear fired no-data fired clear"),
        ("thrice", "clear clear clear no-data fired clear"),
        ("across-a-gap", "clear clear clear no-data clear clear"),
        ("queue", "no-data no-data no-data no-data no-data no-data"),
        ("moves", "clear fired fired clear fired fired"),
        ("observed-monthly", "fired clear fired no-data no-data no-data"),
        ("unobserved", "no-data"),
        ("event", "fired"),
        ("no-event", "no-data"),
    ],
)
def test_verdicts(watched, name, expected):
    assert verdicts(watched, name) == expected


def test_a_later_observation_of_the_same_day_corrects_the_first(watched):
    query = "select observed from review_evaluations where trigger_name = 'moves' order by period"
    assert watched.query(query)[0] == (Decimal("45.01"),)


def test_every_numeric_column_is_a_built_in_metric_with_a_definition(watched):
    query = """select column_name from duckdb_columns()
        where table_name = ? and numeric_precision is not null"""
    columns = {
        t: {c for (c,) in watched.query(query, [t])} for t in ("monthly_rollup", "daily_operations")
    }
    assert columns["monthly_rollup"] | {"device_hours", "forecast_error"} == set(metrics.MONTHLY)
    assert columns["daily_operations"] == set(metrics.DAILY)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("observe device_hours 5", "measures device_hours itself"),
        ("observe rate 5 --date 2030-01-01", "in the future"),
        ("observe rate", "either METRIC VALUE or --event"),
        ("observe rate 5 --event outage", "either METRIC VALUE or --event"),
        ("observe rate nan", "not a usable number"),
        ("observe 'a;b' 5", "is not a name"),
    ],
)
def test_a_wrong_observation_is_refused(watched, line, cause):
    assert cause in watched.ok(line, status=2).err


def test_an_observation_that_nothing_watches_says_so_and_is_recorded_once(watched):
    assert "Did you mean `rate`" in watched.ok("observe rates -5").err
    before = watched.record()
    watched.ok("observe rates -5.0")
    assert watched.record() == before


@pytest.mark.parametrize(
    ("day", "expected"),
    [
        ("2026-07-14", ["clear", "clear"]),
        ("2026-07-15", ["fired", "clear"]),
        ("2026-08-01", ["fired", "fired"]),
    ],
)
def test_time_triggers_are_always_on(watched, day, expected):
    watched.at(day)
    found = [verdicts(watched, name) for name in ("review-date", "expires:peak")]
    watched.at("2026-07-14")
    assert found == expected


@pytest.mark.integration
def test_daily_triggers_count_days_in_a_row(lab):
    configure(lab, "cluster", start="2025-11")
    waits = {4: 1800, 5: 1800, 6: 1800, 7: 1800, 9: 1800, 10: 1800, 11: 5, 12: 1800}
    jobs = [(f"2026-01-{day:02}T06:00", 1, 1, wait) for day, wait in waits.items()]
    lab.write("logs/jobs.txt", job_log(("2025-12-01T06:00", 1, 1, 0), *jobs))
    lab.write("benchmark.csv", "synthetic")
    lab.at("2026-01-12")
    lab.run()
    triggers = [
        trigger(str(bound), metric="queue_delay_p95_seconds", above=bound, consecutive_days=3)
        for bound in (1799, 1800, 1801)
    ]
    every = [trigger(name, metric=name, below=-1) for name in metrics.BUILT_IN]
    write_page(lab, watching(triggers + every, date="2025-12-31"))
    lab.ok("decision accept CDR-0001")
    # From 31 December to yesterday: the day that is not over is not judged.
    quiet = "no-data " * 4
    assert verdicts(lab, "1799") == f"{quiet}clear clear fired fired no-data clear clear clear"
    for name in ("1800", "1801"):
        assert verdicts(lab, name) == f"{quiet}clear clear clear clear no-data clear clear clear"
    read = lab.query("select distinct trigger_name from review_evaluations where verdict = 'clear'")
    assert set(metrics.BUILT_IN) <= {name for (name,) in read}


@pytest.mark.integration
def test_a_firing_that_a_correction_undid_does_not_silence_the_next(lab):
    start_lab(lab)
    write_page(lab, watching([trigger("moves", metric="rate", baseline=50, moves_by="10%")]))
    lab.ok("decision accept CDR-0001")
    raised = []
    for value, day in [(5, "2026-01-08"), (50, "2026-01-08"), (60, "2026-01-09")]:
        lab.ok(f"observe rate {value} --date {day}")
        raised.append(len(lab.run("--json").json["alerts"]))
    assert raised == [1, 0, 1]
