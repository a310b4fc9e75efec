"""The readers against a real Prometheus, loaded with synthetic samples through promtool."""

import json
import socket
import subprocess
import time

import pytest
import requests

from ledger_pipeline_tests.sources.telemetry import scenarios
from ledger_pipeline_tests.sources.telemetry.checks import busy_seconds, configure, states
from ledger_pipeline_tests.sources.telemetry.traces import gpu, node, series

pytestmark = pytest.mark.integration


class RealPrometheus:
    def __init__(self, folder):
        self.folder, self.process = folder, None

    def load(self, samples, *flags):
        history, data, settings = (self.folder / name for name in ("history", "data", "p.yml"))
        history.write_text("".join(_open_metrics(samples)) + "# EOF\n")
        settings.write_text("{}")
        backfill = ["tsdb", "create-blocks-from", "--max-block-duration=500h", "openmetrics"]
        subprocess.run(["promtool", *backfill, history, data], check=True, capture_output=True)
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{free.getsockname()[1]}"
        self.url = f"http://{address}"
        self.process = subprocess.Popen(
            [
                "prometheus",
                f"--config.file={settings}",
                f"--storage.tsdb.path={data}",
                "--storage.tsdb.retention.time=50y",
                f"--web.listen-address={address}",
                *flags,
            ],
            stderr=subprocess.DEVNULL,
        )
        self._wait_until_ready()

    def _wait_until_ready(self):
        for _ in range(600):
            assert self.process.poll() is None, "Prometheus stopped"
            try:
                if requests.get(f"{self.url}/-/ready", timeout=5).ok:
                    return
            except requests.ConnectionError:
                pass
            time.sleep(0.1)
        pytest.fail("Prometheus did not become ready")


def _open_metrics(samples):
    for labels, points in sorted(samples, key=lambda one: one[0]["__name__"]):
        pairs = ",".join(f"{k}={json.dumps(v)}" for k, v in labels.items() if k != "__name__")
        yield from (f"{labels['__name__']}{{{pairs}}} {value} {at}\n" for at, value in points)


@pytest.fixture
def server(tmp_path):
    real = RealPrometheus(tmp_path)
    yield real
    if real.process:
        real.process.terminate()
        real.process.wait()


def _check_another_run_writes_nothing(lab):
    before = lab.record()
    lab.run()
    assert lab.record() == before


def test_each_gpu_counts_once_whatever_its_labels(lab, server):
    scenarios.check_awkward_gpus(lab, server)
    _check_another_run_writes_nothing(lab)


def test_slices_shares_and_unknown_resources_are_sized_or_named(lab, server):
    scenarios.check_odd_clusters(lab, server)


def test_pods_and_their_busy_time_share_a_row(lab, server):
    scenarios.check_cluster(lab, server)
    _check_another_run_writes_nothing(lab)


def test_a_month_is_read_within_the_servers_limit_on_samples(lab, server):
    start, minutes = "2026-01-01T00:00", 31 * 1440
    samples = [gpu("a", start, minutes, 25, step=60), *node("gpu01", start, minutes, 1)]
    server.load(samples, "--query.max-samples=2000")
    sources = {name: {"kind": name, "url": server.url} for name in ("dcgm", "kubernetes")}
    configure(lab, sources, start="2022-01")
    lab.at("2026-02-10")
    lab.run()

    assert busy_seconds(lab) == {"dcgm": minutes * 15, "kubernetes": 0}
    assert [month for month, state in states(lab).items() if state == "closed"] == ["2026-01"]


def test_silence_within_the_servers_retention_can_be_explained(lab, server):
    server.load([gpu("a", "2026-01-20T09:00", 60, 100)])
    configure(lab, {"gpus": {"kind": "dcgm", "url": server.url, "gaps": "powered-off"}})
    lab.at("2026-03-10")
    lab.run()

    assert states(lab) == {"2026-01": "closed", "2026-02": "incomplete", "2026-03": "open"}


def test_the_servers_own_error_is_passed_on(lab, server):
    server.load([gpu("a", "2026-01-20T09:00", 60, 100)])
    configure(lab, {"gpus": {"kind": "dcgm", "url": server.url, "selector": 'job=~"("'}})
    lab.at("2026-02-10")

    assert "error parsing regexp" in lab.run(status=1).err


def test_only_a_month_that_was_seen_can_be_idle(lab, server):
    start, minutes = "2026-01-01T00:00", 31 * 1440
    server.load(
        [
            gpu("a", start, minutes, 0, step=300, case="idle"),
            gpu("a", "2026-01-16T00:00", 16 * 1440, 0, step=300, case="expired"),
            *node("gpu01", start, minutes, 8, step=300, case="idle")[:1],
            series(
                "kube_node_status_allocatable",
                start,
                minutes,
                8,
                300,
                resource="nvidia_com_gpu",
                case="idle",
            ),
            series("kube_node_info", start, minutes, 1, 300, case="no-gpus"),
        ]
    )
    kinds = {
        "idle": ["dcgm", "kubernetes"],
        "expired": ["dcgm"],
        "no-gpus": ["kubernetes"],
        "none": ["dcgm"],
    }
    configure(
        lab,
        {
            f"{kind}-{case}": {"kind": kind, "url": server.url, "selector": f'case="{case}"'}
            for case in kinds
            for kind in kinds[case]
        },
    )
    lab.at("2026-02-10")

    assert "has no samples of" in lab.run().err
    assert lab.query("select source, purpose from ledger_rows order by all") == [
        ("dcgm-idle", "NOT-RUN"),
        ("kubernetes-idle", "NOT-RUN"),
    ]
    assert states(lab)["2026-01"] == "incomplete"
