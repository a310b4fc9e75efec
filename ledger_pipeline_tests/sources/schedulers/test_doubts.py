"""What a log cannot mean, or leaves in doubt, is made right or named."""

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline_tests.sources.schedulers.logs import (
    cluster,
    epoch,
    hours,
    job,
    pbs,
    rollup,
    sacct,
    wall,
)
from ledger_pipeline_tests.sources.schedulers.test_pbs import AT, HOUR, QUEUED, ended
from ledger_pipeline_tests.sources.schedulers.trial import trial


def messages(found):
    return {
        code: (severity, text)
        for code, severity, text in found.rows("notices", "code, severity, message")
    }


def test_resources_are_counted_or_named(lab):
    held = {
        "licence": "gres/gpu=4,license/solver@slurmdb=2",
        "a30": "gres/gpu:2g.12gb=2,gres/gpu=2",
        "either": "gres/gpu:1g.24gb=1,gres/gpu=1",
        "tpu": "gres/gpu=0,gres/tpu=4",
        "card": "gres/h100=2",
        "npu": "gres/npu=1",
        "disk": "gres/scratch=100,gres/gpu_arch=8,gres/cudaversion=12",
        "wafer": "gres/wafer_cs2=3",
        "research": "gres/research_gpu=1",
    }
    lines = [job(n, "2026-01-05", 1, held[name], account=name) for n, name in enumerate(held)]
    old = sacct(
        "20|old|2026-01-05T00:00:00|2026-01-05T10:00:00|gpu:2|cpu=4,node=1",
        header="JobID|Account|Start|End|AllocGRES|AllocTRES",
    )
    floats = sacct(job("30.0", "2026-01-05", 10, account="pandas"))
    cluster(lab, "timezone: UTC, gpus_per_unit: {gres/h100: 1, npu: 0, Wafer-CS2: 2}")
    found = trial(lab, jobs=sacct(*lines), old=old, floats=floats)
    counted = {name: total for name, total in found.hours("project").items() if total}
    assert counted == {"licence": 4, "a30": 1, "card": 2, "wafer": 3 * 2, "old": 20, "pandas": 10}
    named = messages(found)
    assert set(named) == {"unknown-resource", "unsized-mig"}
    assert named["unknown-resource"][1].startswith(
        "jobs 3, 8 held what may be an accelerator (research_gpu, tpu)"
    )
    assert {severity for severity, _ in named.values()} == {"unresolved"}


def test_figures_that_cannot_be_true_are_named_with_their_job(lab):
    def line(number, submit, start, end, elapsed, state="COMPLETED", name="lab"):
        tres = "cpu=1,gres/gpu=1,node=1"
        held = tres if elapsed != 0 else ""
        return f"{name}|{number}|{number}|{state}|{submit}|{start}|{end}|{elapsed}|{held}|{tres}"

    later = AT + 10 * HOUR
    jobs = sacct(
        line(1, AT, AT, epoch("2033-01-05"), HOUR),
        line(2, AT, AT, AT + 240 * HOUR, HOUR),
        line(3, epoch("2024-01-10"), "Unknown", "Unknown", 0, "PENDING"),
        line(4, AT, AT, later, "36.000"),
        line(5, AT, AT, "Unknown", "36.000", "RUNNING"),
        line("6.0", AT, AT, later, 10 * HOUR),
        line(67108900, AT, later, later, 0, "REVOKED", "east"),
        line(67108900, AT, later, later + HOUR, HOUR),
        header="Cluster|JobID|Account|State|Submit|Start|End|ElapsedRaw|AllocTRES|ReqTRES",
    )
    cluster(lab)
    found = trial(lab, jobs=jobs)
    assert found.hours("project") == {"2": 1, "4": 10, "67108900": 1}
    assert found.queued_hours() == 10
    for words in (
        "job 1 has a time in the future",
        "line 6: it has no End",
        "6.0 looks like a step",
    ):
        assert words in found.warnings
    named = messages(found)
    assert named["impossible-end"][0] == named["runaway-wait"][0] == "gap"
    assert "job 2 " in named["impossible-end"][1] and "job 3 " in named["runaway-wait"][1]


@pytest.mark.integration
def test_more_than_the_inventory_has_leaves_the_month_incomplete(lab):
    cluster(lab, more="nodes: [{class: node, source: cluster, devices: 8}]")
    months = [job(1, "2026-01-05", 2, "gres/gpu=8"), job(2, "2026-02-05", 2, "gres/gpu=8")]
    lab.write("logs/a", sacct(*months, job(3, "2026-02-05", 2), job(4, "2026-03-05")))
    lab.run()
    assert [rollup(lab)[month] for month in ("2026-01", "2026-02")] == ["closed", "incomplete"]
    assert "lists 8 (the largest: job 2, job 3)" in rollup(lab, "notes")["2026-02"]


@pytest.mark.parametrize("spelling", ["%d %B %Y %I:%M %p", "%Y%m%dT%H%M%SZ", "%d.%m.%Y %H:%M CET"])
def test_times_may_be_spelled_as_in_a_sheet(lab, spelling):
    def at(hour):
        return wall(AT + hour * HOUR, "CET" if "CET" in spelling else "UTC", spelling)

    lab.at("2026-12-28")
    lab.settings("""
        fleet: test
        start: 2026-01
        sources: {a: {kind: slurm, path: logs/a}, b: {kind: pbs, path: logs/b}}
    """)
    slurm = sacct(f"1|{at(0)}|{at(6)}|gres/gpu=1", header="JobID|Start|End|AllocTRES")
    log = f"{at(0)};S;2.s;{QUEUED} start={AT}\n{at(7)};D;2.s;requestor=root\n"
    assert trial(lab, a=slurm, b=log).hours("source") == {"a": 6, "b": 2 * 7}


def test_pbs_suspensions_failed_starts_types_and_other_resources(lab):
    def started(number, account, hour):
        at = AT + hour * HOUR
        return pbs("S", f"{number}.s", at, f"account={account} {QUEUED} start={at}")

    two = "Resource_List.ngpus=2"
    log = (
        started(1, "paused", 0)
        + pbs("z", "1.s", AT + 2 * HOUR, "resources_used.walltime=02:00:00")
        + pbs("r", "1.s", AT + 12 * HOUR)
        + ended("1.s", f"account=paused {two} resources_used.walltime=04:00:00", end=AT + 14 * HOUR)
        + started(2, "retried", 0)
        + started(2, "retried", 20)
        + ended("2.s", f"account=retried {two}", start=AT + 20 * HOUR, end=AT + 21 * HOUR)
        + ended("3.s", "account=typed Resource_List.select=2:ngpus=4:gpu_type=a100")
        + ended("4.s", "account=other Resource_List.nmi250=4")
        + ended("5.s", f"account=late {two} resources_used.walltime=01:00:00", end=AT + 99 * HOUR)
        + ended("6.s", "account=wafer Resource_List.nwafers=3")
    )
    cluster(lab, "timezone: UTC, gpus_per_unit: {nwafers: 2}", kind="pbs")
    found = trial(lab, log=log)
    assert found.rows(
        "usage", "project, device_model, sum(wall_hours)", "group by all order by 1"
    ) == [
        ("late", None, 2),
        ("paused", None, 2 * 4),
        ("retried", None, 2),
        ("typed", "A100", 8),
        ("wafer", None, 3 * 2),
    ]
    assert set(messages(found)) == {"lost-stop", "unknown-resource", "impossible-end"}


@pytest.mark.integration
def test_a_corrected_pbs_download_counts_once_or_is_refused_naming_both(lab):
    first, second = (
        ended("1.s", f"Resource_List.ngpus={gpus}") + ended("2.s", "Resource_List.ngpus=1")
        for gpus in (4, 2)
    )
    cluster(lab, kind="pbs")
    with pytest.raises(LedgerError, match="logs/a and logs/b disagree on job 1"):
        trial(lab, a=first, b=second)
    (lab.folder / "logs/b").unlink()
    lab.run()
    lab.write("logs/b", second)
    assert "job 1" in lab.run().err
    assert hours(lab) == 2 + 1
