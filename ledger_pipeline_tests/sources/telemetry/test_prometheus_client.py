"""The Prometheus readers alone: limits, faults, credentials and real servers' replies."""

import base64
import json
import random
import re

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.posting.batches import open_collection
from ledger_pipeline.sources.prometheus import client, dcgm, kubernetes
from ledger_pipeline_tests.sources.telemetry.checks import configure, read
from ledger_pipeline_tests.sources.telemetry.fake_prometheus import CUT_REPLY
from ledger_pipeline_tests.sources.telemetry.traces import UTIL, epoch, gpu, pod, series

BUSY = """
    select device, sum(workload.busy_seconds)::double
    from (select device, unnest(workloads) as workload from offered_dcgm_device_hours)
    group by all order by all
"""
ROUNDS = 15


@pytest.fixture
def collect(lab, server):
    server.load([gpu("a", "2026-01-01T00:00", 120, 50)])
    lab.at("2026-01-01T02:00")

    def run(sql=BUSY, **settings):
        configure(lab, {"gpus": {"kind": "dcgm", "url": server.url} | settings})
        return read(lab, sql)[0]

    return run


def test_a_real_servers_samples_give_their_known_busy_time(collect, server, samples):
    reply = samples / "schedulers/prometheus-real/instant-range-selector.json"
    server.canned = [(200, reply.read_bytes())]
    assert collect() == [("GPU-00000000", 1800), ("GPU-00000001", 1200)]


def test_a_real_servers_other_replies_are_understood(collect, server, samples):
    folder = samples / "schedulers/prometheus-real"
    server.canned = [(200, (folder / name).read_bytes()) for name in ("nan.json", "empty.json")]
    assert collect("select count(*) from offered_dcgm_device_hours") == [(0,)]
    server.canned = [(400, (folder / "error-too-many-points.json").read_bytes())]
    assert collect() == [("a", 3600)]
    server.canned = [(400, (folder / "error-syntax.json").read_bytes())]
    with pytest.raises(LedgerError, match="unclosed left parenthesis"):
        collect()


def test_production_labels_name_workloads_but_not_the_exporter(collect, server, samples):
    folder = samples / "schedulers/aicr"
    scrape = re.findall(rf"^{UTIL}{{(.*)}}", (folder / "dcgm-scrape.prom").read_text(), re.M)
    instant = json.loads((folder / "prometheus-instant-gpu-util.json").read_text())
    attributes = """select workloads[1].attributes, count(*) from offered_dcgm_device_hours
        group by all order by all"""

    def found(label_sets):
        server.load([series(UTIL, "2026-01-01T00:00", 1, 1, **labels) for labels in label_sets])
        return collect(attributes)

    assert found(dict(re.findall(r'(\w+)="(.*?)"', text)) for text in scrape) == [
        ('{"namespace":"dynamo-workload"}', 1),
        ("{}", len(scrape) - 1),
    ]
    assert found(item["metric"] for item in instant["data"]["result"]) == [
        ('{"namespace":"dynamo-workload"}', 1),
        ("{}", 15),
    ]


@pytest.mark.parametrize("version", [2, 3])
def test_halved_ranges_count_no_sample_twice_and_lose_none(collect, server, version):
    server.load([gpu("a", "2026-01-01T00:00", 120, lambda minute: int(minute * 2) % 7)])
    server.version, server.most_samples = version, 70
    assert collect() == [("a", pytest.approx(sum(n % 7 for n in range(240)) * 0.3))]


def test_an_oversized_reply_is_asked_for_in_parts(collect, monkeypatch):
    monkeypatch.setattr(client, "LARGEST_REPLY_BYTES", 3000)
    assert collect() == [("a", 3600)]


def test_metric_and_scale_can_be_set(collect, server):
    server.load([gpu("a", "2026-01-01T00:00", 60, 0.25, "gpu_ratio")])
    assert collect(metric="gpu_ratio", scale=1) == [("a", 900)]


def test_a_gateway_time_out_halves_the_range_at_once(collect, server):
    server.canned = [(504, b"<html>")]
    assert collect() == [("a", 3600)]
    asked = [ask["query"] for endpoint, ask in server.requests if endpoint == "query"]
    first, second = (int(re.search(r"(\d+)s]", query)[1]) for query in asked[:2])
    assert second <= first / 2


def test_passing_faults_are_tried_again(collect, server):
    server.canned = [(502, b"<html>"), (429, {}), (200, CUT_REPLY)]
    assert collect() == [("a", 3600)]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((500, {"error": "storage is down"}), "HTTP 500 .storage is down"),
        ((422, {"error": "too many samples"}), "Narrow `selector`"),
        ((302, b""), "redirect"),
        ((200, CUT_REPLY), "broke off"),
        ((200, b"<html>Sign in</html>"), "not a Prometheus query result"),
        ((200, b""), "not a Prometheus query result"),
        ((200, b"[" * 100_000), "not a Prometheus query result"),
        ((200, {"status": "success"}), "not a Prometheus query result"),
    ],
    ids=["down", "limit", "redirect", "cut", "page", "nothing", "nested", "no-result"],
)
def test_a_lasting_fault_fails_the_source_with_its_cause(collect, server, reply, words):
    server.canned = [reply] * 20
    with pytest.raises(LedgerError, match=words):
        collect()


def test_a_stalled_server_times_out(collect, server):
    server.stall()
    with pytest.raises(LedgerError, match="timeout_seconds"):
        collect(timeout_seconds=0.05)


def test_credentials_come_from_the_environment_and_stay_out_of_messages(
    collect, server, monkeypatch
):
    monkeypatch.setenv("SECRET", "hunter2-synthetic")
    server.authorization = "Bearer hunter2-synthetic"
    assert collect(token="${SECRET}") == [("a", 3600)]
    basic = base64.b64encode(b"ledger:hunter2-synthetic").decode()
    with pytest.raises(LedgerError, match="401") as refusal:
        collect(username="ledger", password="${SECRET}")
    assert basic not in str(refusal.value)

    server.authorization = f"Basic {basic}"
    assert collect(username="ledger", password="${SECRET}") == [("a", 3600)]
    with pytest.raises(LedgerError, match="401") as refusal:
        collect(token="${SECRET}")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"selector": 'a="b"} or up{'}, "label tests"),
        ({"metric": "up{job='x'}"}, "selector"),
        ({"url": "prometheus:9090"}, "http://"),
        ({"username": "ledger"}, "password"),
        ({"path": "scrape.prom"}, "does not apply"),
    ],
)
def test_mistaken_settings_are_refused(collect, settings, words):
    with pytest.raises(LedgerError, match=words):
        collect(**settings)


def test_doctor_says_whether_the_exporter_is_scraped(lab, server):
    server.load([gpu("a", "2026-01-01T00:00", 120, 50)])
    configure(lab, {kind: {"kind": kind, "url": server.url} for kind in ("dcgm", "kubernetes")})
    lab.at("2026-01-01T02:00")
    with lab.clock(), open_collection(lab.ledger, lab.ledger.journal(), "dcgm") as collection:
        assert dcgm.probe(collection).startswith("1 GPU")
    with (
        lab.clock(),
        open_collection(lab.ledger, lab.ledger.journal(), "kubernetes") as collection,
        pytest.raises(LedgerError, match="kube-state-metrics"),
    ):
        kubernetes.probe(collection)


def test_many_pods_are_asked_for_in_batches(collect, server):
    names = [f"{'long' * 1500}.{number}" for number in range(3)]
    server.load([one for name in names for one in pod(name, "2026-01-01T00:10", 0, 10, [1])])
    held = "select sum(held_seconds) from offered_kubernetes_pod_hours"
    assert collect(held, kind="kubernetes") == [(1800,)]


def test_damaged_replies_give_rows_or_a_clear_error(collect, server):
    chance, at = random.Random(4), epoch("2026-01-01T00:00")
    odd = [None, {}, [], [[]], "", "x", "NaN", "-Inf", "1e999", -1, 1e300, at, "\ud800", True]
    outcomes = set()

    def damaged(value):
        if chance.random() < 0.04:
            return chance.choice(odd)
        if isinstance(value, dict):
            return {key: damaged(item) for key, item in value.items()}
        return [damaged(item) for item in value] if isinstance(value, list) else value

    for _ in range(ROUNDS):
        one = {
            "metric": {"UUID": "a", "pod": "p"},
            "values": [[at + 30 * n, "5"] for n in range(6)],
        }
        server.canned = [(200, damaged({"status": "success", "data": {"result": [one]}}))]
        try:
            assert all(0 < seconds <= 7200 for _, seconds in collect())
            outcomes.add("rows")
        except LedgerError:
            outcomes.add("error")
    assert outcomes == {"rows", "error"}
