"""Telemetry that watches a synthetic Slurm cluster: both clocks on one row."""

from decimal import Decimal

import pytest

from ledger_pipeline_tests.sources.telemetry.checks import configure, month_notes, rows, states
from ledger_pipeline_tests.sources.telemetry.traces import HEADER, log_lines

JOBS = [
    ("one", "10T00:00", "11T00:00", "a6000"),
    ("two", "10T00:00", "10T12:00", "a6000"),
    ("three", "10T00:00", "10T06:00", "a6000"),
    ("unwatched", "10T00:00", "10T01:00", "h100"),
    ("one", "12T00:00", "12T04:00", "a6000"),
    ("one", "14T00:00", "14T04:00", "a6000"),
]


@pytest.fixture(scope="module")
def lab(shared_lab):
    jobs = [
        f"{number}|{account}|COMPLETED|2026-01-{start}:00|2026-01-{start}:00|2026-01-{end}:00"
        f"|gres/gpu=1,gres/gpu:{model}=1\n"
        for number, (account, start, end, model) in enumerate(JOBS, 1)
    ]
    later = "9|one|COMPLETED|2026-02-02T00:00:00|2026-02-02T00:00:00|2026-02-02T01:00:00|cpu=1\n"
    header = "JobID|Account|State|Submit|Start|End|AllocTRES\n"
    shared_lab.write("sacct.txt", header + "".join(jobs) + later)
    lines = [
        *log_lines("2026-01-10T00:00", 1441, 50, step=60),
        *log_lines("2026-01-10T00:00", 1441, 0, step=60, uuid="GPU-b", index=1),
        *log_lines("2026-01-12T00:00", 61, 100, step=60),
        *log_lines("2026-01-20T00:00", 121, 100, step=60),
    ]
    shared_lab.write("log.csv", HEADER + "".join(lines))
    watcher = {"kind": "nvidia-smi", "path": "log.csv", "observes": "cluster"}
    configure(shared_lab, {"cluster": {"kind": "slurm", "path": "sacct.txt"}, "gpus": watcher})
    shared_lab.at("2026-02-10")
    shared_lab.run()
    return shared_lab


def on(lab, day):
    return rows(
        lab,
        f"""select project, wall_hours, busy_hours, clock, notes from ledger_rows
        where usage_date = '2026-01-{day}' order by wall_hours desc""",
    )


def test_untied_busy_time_is_shared_by_hours_held_among_rows_of_that_model(lab):
    shared = "busy time is shared out by hours held"
    assert on(lab, 10) == [
        ("one", 24, round(12 * 24 / 42, 6), "wall-clock", shared),
        ("two", 12, round(12 * 12 / 42, 6), "wall-clock", shared),
        ("three", 6, round(12 * 6 / 42, 6), "wall-clock", shared),
        ("unwatched", 1, None, "wall-clock", None),
    ]
    total = "select sum(busy_hours) from ledger_rows where usage_date = '2026-01-10'"
    assert lab.query(total) == [(Decimal(12),)]


def test_a_day_seen_in_part_says_so_and_one_not_seen_is_unknown(lab):
    [(_, _, busy, _, notes)] = on(lab, 12)
    assert busy == 1
    assert "lower bound" in notes
    assert on(lab, 14) == [("one", 4, None, "wall-clock", None)]


def test_busy_time_without_a_row_is_named_and_adds_no_hours(lab):
    assert "2.00 device-busy hours are on no row" in month_notes(lab, "2026-01")
    assert rows(lab, "select source, sum(device_hours) from ledger_rows group by all") == [
        ("cluster", 51)
    ]


@pytest.mark.integration
def test_an_observer_owes_its_months_like_any_other_source(lab):
    assert states(lab)["2026-01"] == "incomplete"
    lab.ok("attest 2026-01 --source gpus --reason 'logging began late'")
    lab.run()
    assert states(lab)["2026-01"] == "closed"
