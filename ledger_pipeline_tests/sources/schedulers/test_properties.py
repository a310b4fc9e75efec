"""Seeded traces against a brute-force count, and seeded damage against the parsers."""

import random
from collections import Counter
from contextlib import suppress
from statistics import median

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.posting.batches import open_collection
from ledger_pipeline.sources.registry import reader_for
from ledger_pipeline_tests.sources.schedulers.logs import (
    Run,
    as_json,
    as_pbs,
    as_text,
    cluster,
    epoch,
    json_job,
    wall,
)
from ledger_pipeline_tests.sources.schedulers.trial import trial

STEP = 600


def make_trace(seed, around, count=60):
    """Jobs on a ten-minute grid, so that many start just as others end. None lies wholly in a
    repeated hour, which no log in local time could place."""
    dice, trace = random.Random(seed), []
    for number in range(1, count + 1):
        submit = epoch(around) + STEP * dice.randint(-400, 250)
        eligible = submit + STEP * dice.choice([0, 0, 5])
        start = eligible + STEP * dice.choice([0, 1, 30])
        end = start + STEP * dice.choice([13, 14, 50, 150, 600])
        trace.append(
            Run(number, submit, eligible, start, end, dice.choice([1, 2, 8]), number % 7 == 0)
        )
    return trace


def by_step(intervals):
    held = Counter()
    for start, end, gpus in intervals:
        held.update(dict.fromkeys(range(start, end, STEP), gpus))
    return held


def summed(held, spelling):
    totals = Counter()
    for second, gpus in held.items():
        totals[wall(second, spelling=spelling)] += gpus * STEP / 3600
    return pytest.approx(dict(totals), abs=1e-5)


@pytest.mark.parametrize(
    ("seed", "zone", "around"),
    [
        (1, "America/New_York", "2026-11-01T06:00"),
        (2, "Europe/Oslo", "2026-03-29T01:00"),
        (3, "Australia/Lord_Howe", "2026-04-04T15:00"),
        (4, "America/Santiago", "2026-04-05T03:00"),
        (5, "Asia/Kathmandu", "2026-06-01T00:00"),
    ],
)
def test_hours_are_conserved_from_jobs_to_hours_to_days_to_months(lab, seed, zone, around):
    cluster(lab, f"timezone: {zone}")
    trace = make_trace(seed, around, 200)
    held = by_step((run.start, run.end, run.gpus) for run in trace)
    found = trial(lab, jobs=as_text(trace, zone))
    hourly = found.rows(
        "demand", "strftime(hour_at, '%Y-%m-%d %H'), mean_devices::double", "where mean_devices > 0"
    )
    assert dict(hourly) == summed(held, "%Y-%m-%d %H")
    assert found.hours("usage_date::varchar") == summed(held, "%Y-%m-%d")
    assert found.hours("strftime(usage_date, '%Y-%m')") == summed(held, "%Y-%m")
    assert found.hours() == pytest.approx(sum((r.end - r.start) * r.gpus for r in trace) / 3600)


@pytest.mark.parametrize("form", ["epoch", "local", "json", "pbs", "all of slurm's"])
def test_one_trace_gives_the_same_figures_in_every_form(lab, form):
    trace, zone = make_trace(6, "2026-02-01"), "Asia/Tokyo"
    forms = {
        "epoch": as_text(trace),
        "local": as_text(trace, zone),
        "json": as_json(map(json_job, trace)),
    }
    cluster(lab, f"timezone: {zone}", "pbs" if form == "pbs" else "slurm")
    logs = {"log": as_pbs(trace, zone)} if form == "pbs" else forms
    found = trial(lab, **({form: forms[form]} if form in forms else logs))

    held, peaks = by_step((run.start, run.end, run.gpus) for run in trace), Counter()
    for second, gpus in held.items():
        peaks[second // 3600] = max(peaks[second // 3600], gpus)
    queued = by_step((run.eligible, run.start, run.gpus) for run in trace)
    delays = {
        day: median(run.start - run.eligible for run in trace if run.start // 86400 == day)
        for day in {run.start // 86400 for run in trace}
    }
    assert found.hours("usage_date::varchar") == summed(held, "%Y-%m-%d")
    assert (
        dict(found.rows("demand", "epoch(hour_at) / 3600, peak_devices", "where peak_devices > 0"))
        == peaks
    )
    waiting = found.rows(
        "demand",
        "strftime(hour_at, '%Y-%m-%d %H'), queued_devices::double",
        "where queued_devices > 0",
    )
    assert dict(waiting) == summed(queued, "%Y-%m-%d %H")
    daily = "epoch(usage_date) / 86400, queue_delay_p50_seconds"
    assert dict(found.rows("operations", daily, "where jobs_started > 0")) == delays
    assert found.rows("operations", "sum(jobs_started), sum(jobs_failed)") == [(60, 8)]


def damage(dice, content):
    pieces = [
        b"|",
        b"\n",
        b"\r",
        b"\0",
        b"\x01",
        b"\xff",
        b'"',
        b";",
        b"=",
        b" ",
        b"-",
        b"[",
        b"9" * 25,
        b"e9",
    ]
    for _ in range(dice.randint(1, 6)):
        at = dice.randrange(len(content))
        content = (
            content[:at] + dice.choice([*pieces, b""]) + content[at + dice.choice([0, 1, 9]) :]
        )
    return content[: dice.choice([None, None, dice.randrange(len(content))])]


@pytest.mark.integration
@pytest.mark.parametrize("form", ["text", "json", "pbs"])
def test_damaged_logs_give_rows_or_a_clear_error(lab, form, rounds=12):
    trace, dice = make_trace(7, "2026-02-01", 4), random.Random(form)
    named = as_text(trace, "UTC").replace("Account", "JobName")
    clean = {"text": named, "json": as_json(map(json_job, trace)), "pbs": as_pbs(trace)}[form]
    cluster(lab, kind=(kind := "pbs" if form == "pbs" else "slurm"))
    ledger, read = lab.ledger, 0
    for _ in range(rounds):
        lab.write("logs/log", damage(dice, clean.encode()))
        with (
            open_collection(ledger, ledger.journal(), "cluster") as collection,
            suppress(LedgerError),
        ):
            reader_for(kind).collect(collection)
            read += 1
    assert read or form == "json"
