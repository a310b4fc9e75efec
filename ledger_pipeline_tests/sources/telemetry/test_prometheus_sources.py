"""DCGM and Kubernetes from collection to the rollup, on synthetic samples."""

import pytest

from ledger_pipeline.sources.prometheus import dcgm
from ledger_pipeline_tests.sources.telemetry import scenarios
from ledger_pipeline_tests.sources.telemetry.checks import (
    busy_seconds,
    configure,
    month_notes,
    rows,
    states,
)
from ledger_pipeline_tests.sources.telemetry.traces import epoch, gpu, pod

JANUARY = 31 * 1440


@pytest.mark.integration
def test_each_gpu_counts_once_whatever_its_labels(lab, server):
    scenarios.check_awkward_gpus(lab, server)


@pytest.mark.integration
def test_pods_hold_gpus_only_while_scheduled_and_unfinished(lab, server):
    server.version = 3
    scenarios.check_cluster(lab, server)


@pytest.mark.integration
def test_slices_shares_and_unknown_resources_are_sized_or_named(lab, server):
    scenarios.check_odd_clusters(lab, server)


@pytest.mark.integration
def test_daily_runs_and_expiry_neither_lose_nor_double_an_hour(lab, server):
    server.load([gpu("a", "2026-01-10T00:00", 3 * 1440, 50, step=60)])
    configure(lab, {"gpus": {"kind": "dcgm", "url": server.url}}, start="2021-01")
    lab.at("2026-01-11T06:20:30")
    lab.run()
    assert busy_seconds(lab) == {"gpus": (30 * 3600 + 20 * 60 + 30) / 2}
    assert len(server.requests) < 70

    # The hour from 05:00 is asked for again, as it was recent, but half of it has expired.
    server.kept_since, server.requests = epoch("2026-01-11T05:30"), []
    lab.at("2026-01-14")
    lab.run()
    assert busy_seconds(lab) == {"gpus": 72 * 1800}
    asked = [float(ask["time"]) for endpoint, ask in server.requests if endpoint == "query"]
    assert min(asked) > epoch("2026-01-11T05:00")

    server.load([])
    assert "expired" in lab.ok("restate 2026-01 --source gpus --reason again", status=1).err
    assert busy_seconds(lab) == {"gpus": 72 * 1800}


@pytest.mark.integration
def test_a_revised_reader_asks_again_and_its_difference_is_held(lab, server, monkeypatch):
    configure(lab, {"gpus": {"kind": "dcgm", "url": server.url}})
    lab.at("2026-02-10")
    server.load([gpu("a", "2026-01-10T00:00", 120, 50)])
    lab.ok("attest 2026-01 --source gpus --reason off")
    lab.run()
    server.load([gpu("a", "2026-01-10T00:00", 120, 25)])
    monkeypatch.setattr(dcgm, "REVISION", dcgm.REVISION + 1)
    assert "--repost" in lab.run(status=1).text
    assert busy_seconds(lab) == {"gpus": 3600}
    lab.run("--repost --reason upgraded")
    assert busy_seconds(lab) == {"gpus": 1800}


@pytest.mark.integration
def test_powered_off_explains_silence_but_not_expiry(lab, server):
    days = ["2025-12-05", "2026-03-05"]
    server.load([gpu("a", f"{day}T09:00", 60, 100, day=day) for day in days])
    configure(lab, {"gpus": {"kind": "dcgm", "url": server.url, "gaps": "powered-off"}}, "2025-12")
    server.retention = "40d"
    lab.at("2025-12-06")
    lab.run()
    server.kept_since = epoch("2026-01-29T12:00")
    lab.at("2026-03-10")
    lab.run()

    assert states(lab) == {
        "2025-12": "incomplete",
        "2026-01": "incomplete",
        "2026-02": "closed",
        "2026-03": "open",
    }
    assert rows(lab, "select usage_date from ledger_rows where purpose = 'NOT-RUN'") == [
        ("2026-02-01",)
    ]


@pytest.mark.integration
def test_a_warning_leaves_the_month_incomplete_until_a_clean_answer(lab, server):
    server.load([gpu("a", "2026-01-01T00:00", JANUARY, 10, step=300)])
    server.warnings = ["one store did not answer"]
    configure(lab, {"gpus": {"kind": "dcgm", "url": server.url}})
    lab.at("2026-02-10")

    assert "one store did not answer" in lab.run().err
    assert states(lab)["2026-01"] == "incomplete"
    assert "may be incomplete" in month_notes(lab, "2026-01")

    server.warnings = []
    lab.run()
    assert states(lab)["2026-01"] == "closed"
    assert busy_seconds(lab) == {"gpus": JANUARY * 6}


@pytest.mark.integration
def test_shares_of_unknown_size_and_pods_without_a_phase_are_not_guessed(lab, server):
    start = "2026-01-10T10:00"
    no_phase = [s for s in pod("b", start, 0, 60, [8]) if "phase" not in s[0]]
    server.load([*pod("a", start, 0, 60, [2], resource="nvidia_com_gpu_shared"), *no_phase])
    source = {"kind": "kubernetes", "url": server.url}
    configure(lab, {"k8s": source})
    lab.at("2026-02-10")
    lab.run()
    assert lab.query("from ledger_rows") == []
    assert "shares_per_gpu" in month_notes(lab, "2026-01")
    assert "kube_pod_status_phase" in month_notes(lab, "2026-01")

    configure(lab, {"k8s": source | {"shares_per_gpu": 10}})
    lab.run("--repost --reason declared")
    assert rows(lab, "select wall_hours from ledger_rows") == [(0.2,)]
