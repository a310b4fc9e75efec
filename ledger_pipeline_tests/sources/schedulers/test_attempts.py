"""One record is one attempt, however many exports show it."""

import pytest

from ledger_pipeline_tests.sources.schedulers.logs import cluster, epoch, job, sacct
from ledger_pipeline_tests.sources.schedulers.trial import trial

QUEUE = "JobID|State|Submit|Eligible|Start|End|Elapsed|AllocTRES|ReqTRES"


def day(text):
    """Fill in `@08` as that hour of 5 January."""
    for hour in range(24):
        text = text.replace(f"@{hour:02}", f"2026-01-05T{hour:02}:00:00")
    return text


def test_one_job_under_every_spelling_counts_once(lab):
    cluster(lab, "timezone: America/Chicago")
    at = epoch("2026-01-05T14:00")
    found = trial(
        lab,
        local=day("JobID|Submit|Start|End|AllocTRES\n15_0|@07|@08|@10|gres/gpu=2\n"),
        raw=day("JobIDRaw|Start|End|AllocTRES\n18|@08|@10|gres/gpu=2\n"),
        epochs="Cluster|JobID|JobIDRaw|Start|End|AllocTRES\n"
        f"lab|15_0|18|{at}|{at + 7200}|gres/gpu=2\n",
        running=sacct(job("15_0", "2026-01-05T08:00", 1, "gres/gpu=2", "RUNNING")).replace(
            "RUNNING|2026-01-05T08", "RUNNING|2026-01-05T07"
        ),
    )
    assert found.hours() == 4
    assert found.rows("operations", "jobs_started") == [(1,)]
    assert found.notices("unresolved") == {}


def test_a_wrong_zone_does_not_double_a_job_and_is_named(lab):
    cluster(lab)
    at = epoch("2026-01-05T07:00")
    epochs = sacct(f"1|vision|COMPLETED|{at}|{at}|{at + 3600}|01:00:00|gres/gpu=1")
    found = trial(lab, local=sacct(job(1, "2026-01-05T08:00")), epochs=epochs)
    assert found.hours() == 1
    assert "set `timezone`" in found.notices("unresolved")["2026-01"]


def test_reused_ids_other_clusters_and_requeues_are_distinct(lab):
    cluster(lab, "timezone: UTC")
    lines = (
        "a|1|COMPLETED|@01|@01|@02|gres/gpu=1",
        "b|1|COMPLETED|@01|@01|@02|gres/gpu=2",
        "a|1|COMPLETED|@20|@20|@21|gres/gpu=4",
        "a|2|REQUEUED|@01|@02|@03|gres/gpu=8",
        "a|2|COMPLETED|@01|@03|@04|gres/gpu=16",
    )
    found = trial(
        lab, jobs=day(sacct(*lines, header="Cluster|JobID|State|Submit|Start|End|AllocTRES"))
    )
    assert found.hours() == 31
    assert found.rows("operations", "jobs_started") == [(5,)]
    assert found.queued_hours() == 8


def test_the_second_part_of_a_resized_job_is_no_new_start(lab):
    cluster(lab, "timezone: UTC")
    lines = (
        "1|RESIZING|@01|@01|@03|@04|01:00:00|gres/gpu=4|",
        "1|FAILED|@04|@04|@04|@06|02:00:00|gres/gpu=1|",
    )
    found = trial(lab, jobs=day(sacct(*lines, header=QUEUE)))
    assert found.hours() == 6
    assert found.rows("operations", "jobs_started, jobs_failed, queue_delay_p50_seconds") == [
        (1, 1, 7200)
    ]


def test_truncated_pieces_add_up_to_the_job_and_no_more(lab):
    cluster(lab, "timezone: UTC")
    pieces = {
        "first": "1|RUNNING|@01|@01|@02|@06|04:00:00|gres/gpu=1|",
        "overlapping": "1|RUNNING|@01|@01|@04|@08|04:00:00|gres/gpu=1|",
        "last": "1|FAILED|@01|@01|@08|@12|04:00:00|gres/gpu=1|",
    }
    found = trial(lab, **{name: day(sacct(line, header=QUEUE)) for name, line in pieces.items()})
    assert found.hours() == 10
    assert found.rows("operations", "jobs_started, jobs_failed") == [(0, 1)]
    assert "--truncate" in found.notices("note")["2026-01"]
    found = trial(
        lab, whole=day(sacct("1|FAILED|@01|@01|@02|@12|10:00:00|gres/gpu=1|", header=QUEUE))
    )
    assert (found.hours(), found.queued_hours()) == (10, 1)
    assert found.rows("operations", "jobs_started, jobs_failed") == [(1, 1)]


def test_only_eligible_jobs_are_demand_and_only_while_the_log_shows_them(lab):
    cluster(lab, "timezone: UTC")
    lines = (
        "1|COMPLETED|@01|@03|@04|@10|06:00:00|gres/gpu=8|gres/gpu=1",
        "2|PENDING|@01|Unknown|Unknown|Unknown|00:00:00||gres/gpu=1000",
        "3|PENDING|@08|@08|Unknown|Unknown|00:00:00||gres/gpu=100",
        "4|CANCELLED by 5|@01|@01|None|@02|00:00:00||gres/gpu=10",
        "5|CANCELLED by 5|@01|@20|None|@02|00:00:00||gres/gpu=1000",
        "6|CANCELLED|@01|@01|@02|@02|00:00:00||gres/gpu=20",
    )
    found = trial(lab, jobs=day(sacct(*lines, header=QUEUE)))
    assert found.hours() == 48
    assert found.queued_hours() == 8 + 2 * 100 + 10 + 20
    assert found.rows("operations", "jobs_started, queue_delay_p95_seconds") == [(1, 3600)]


def test_a_pending_array_counts_its_tasks_within_the_throttle_until_they_start(lab):
    cluster(lab, "timezone: UTC")
    pending = (
        "7_[1-20%4]|PENDING|@01|@01|Unknown|Unknown|00:00:00||gres/gpu=1",
        "7_0|RUNNING|@01|@01|@01|Unknown|02:00:00|gres/gpu=1|",
        "8_[1-5:2,9]|PENDING|@02|@02|Unknown|Unknown|00:00:00||gres/gpu=10",
    )
    assert trial(lab, early=day(sacct(*pending, header=QUEUE))).queued_hours() == 3 * 2 + 4 * 10
    started = [f"8_{n}|COMPLETED|@02|@02|@05|@06|01:00:00|gres/gpu=10|" for n in (1, 3, 5, 9)]
    assert trial(lab, late=day(sacct(*started, header=QUEUE))).queued_hours() == 3 * 2 + 4 * 30


@pytest.mark.parametrize(
    ("times", "first_hour", "expected"),
    [
        ("2026-11-01T01:30:00|2026-11-01T01:10:00|00:40:00", 5, 2 / 3),
        ("2026-11-01T01:30:00|2026-11-01T03:30:00|02:00:00", 6, 2),
        ("2026-11-01T01:30:00|2026-11-01T03:30:00|03:00:00", 5, 3),
        ("2026-11-01T00:30:00|2026-11-01T01:30:00|01:00:00", 4, 1),
        ("2026-03-08T01:30:00|2026-03-08T02:30:00|01:00:00", 6, 1),
    ],
)
def test_elapsed_settles_a_repeated_or_skipped_hour(lab, times, first_hour, expected):
    cluster(lab, "timezone: America/New_York")
    found = trial(lab, jobs=f"JobID|Start|End|Elapsed|AllocTRES\n1|{times}|gres/gpu=1\n")
    assert found.rows("demand", "min(hour(hour_at)), sum(mean_devices)::double") == [
        (first_hour, pytest.approx(expected))
    ]


def test_a_runaway_is_left_out_and_named_until_its_repair_arrives(lab):
    cluster(lab, "timezone: UTC")
    header = "JobID|State|Start|End|Elapsed|Timelimit|AllocTRES"
    lines = (
        "1|RUNNING|@01|Unknown|90-00:00:00|1-00:00:00|gres/gpu=8",
        "2|RUNNING|@01|Unknown|25:00:00|1-00:00:00|gres/gpu=1",
    )
    found = trial(lab, early=day(sacct(*lines, header=header)))
    assert found.hours() == 25
    assert "runaway job 1," in found.notices("gap")["2026-01"]
    assert found.covered() == ["2026-01"]
    found = trial(
        lab, late=day(sacct("1|COMPLETED|@01|@02|01:00:00|1-00:00:00|gres/gpu=8", header=header))
    )
    assert (found.hours(), found.notices("gap")) == (33, {})


def test_a_running_job_that_later_exports_never_mention_is_named(lab):
    cluster(lab, "timezone: UTC")
    running = job(1, "2026-01-20", 5, state="RUNNING")
    found = trial(lab, early=sacct(running), late=sacct(job(2, "2026-02-05", state="RUNNING")))
    assert found.hours() == 6
    assert list(found.notices("note")) == ["2026-01"]
    assert "the end of job 1," in found.notices("note")["2026-01"]


def two_sources(lab, one, other):
    lab.settings(f"""
        fleet: test
        start: 2026-01
        sources:
          one: {{kind: slurm, timezone: UTC, {one}}}
          other: {{kind: slurm, timezone: UTC, {other}}}
    """)


def test_a_job_under_two_sources_counts_once_but_two_clusters_count_twice(lab):
    two_sources(lab, "path: logs/a", "path: [logs/a, logs/b]")
    found = trial(
        lab,
        a=sacct(job(1, "2026-01-05", 2)),
        b=sacct(job(2, "2026-01-05", 2, "gres/gpu=4")),
    )
    assert found.hours("source") == {"one": 2, "other": 8}
    assert found.rows("notices", "source, month, severity") == [("other", "2026-01", "repeat")]
    two_sources(lab, "path: logs/a", "path: logs/c")
    found = trial(lab, c=sacct(job(1, "2026-01-05", 2, "gres/gpu=4")))
    assert found.hours("source") == {"one": 2, "other": 8}


@pytest.mark.integration
def test_a_source_that_takes_over_from_another_keeps_its_part_of_a_job(lab):
    two_sources(lab, "path: logs, until: 2026-01", "path: logs, since: 2026-02")
    lab.write("logs/a", sacct(job(1, "2026-01-31T22:00", 5)))
    lab.run()
    assert lab.query("select source, device_hours from ledger_rows order by 1") == [
        ("one", 2),
        ("other", 3),
    ]


@pytest.mark.integration
def test_a_finished_job_exported_again_with_a_shorter_run_is_named(lab):
    cluster(lab, "timezone: UTC")
    lab.write("logs/a", sacct(job(1, "2026-01-05", 9)))
    lab.run()
    (lab.ledger.folder / "logs/a").unlink()
    found = trial(lab, b=sacct(job(1, "2026-01-05", 2)))
    assert "the end of job 1 (1 such in all, begun in 2026-01)" in found.warnings
    assert "`restate`" in found.warnings
