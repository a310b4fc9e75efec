"""Synthetic clusters with figures worked out by hand, for the stand-in and the real Prometheus."""

from ledger_pipeline_tests.sources.telemetry.checks import (
    busy_seconds,
    configure,
    month_notes,
    rows,
)
from ledger_pipeline_tests.sources.telemetry.traces import (
    ENGINE,
    REQUESTS,
    UTIL,
    epoch,
    gpu,
    node,
    pod,
    series,
)

DAY = "2026-01-10T"


def _awkward_gpus():
    start = f"{DAY}23:30"
    a30 = {"modelName": "NVIDIA A30", "GPU_I_ID": "1", "GPU_I_PROFILE": "2g.12gb"}
    mig = {"GPU_I_ID": "2", "GPU_I_PROFILE": "3g.40gb"}
    exporter = {"namespace": "gpu-operator", "pod": "nvidia-dcgm-exporter-x"}
    return {
        # A change of pod starts a new series on the same device.
        "relabelled": [
            gpu("a", start, 60, 50),
            gpu("b", start, 10, 100, namespace="vision", pod="a"),
            gpu("b", f"{DAY}23:40", 10, 100, namespace="nlp", pod="b"),
        ],
        "shared": [
            gpu("c", start, 30, 90, namespace=namespace, pod=name)
            for namespace, name in [("vision", "a"), ("vision", "b"), ("nlp", "c")]
        ],
        "mig": [
            gpu("d", start, 70, 0),
            gpu("d", start, 70, 0, **mig),
            gpu("d", start, 70, 0.5, ENGINE, **mig),
            gpu("e", start, 10, 1.02, ENGINE, **a30),
        ],
        "mig-unknown": [gpu("f", start, 60, 0, **mig)],
        "sentinels": [
            gpu(
                "g",
                start,
                30,
                lambda m: 9223372036854775794 if m < 10 else "NaN" if m < 20 else 100,
            ),
        ],
        "exported": [
            gpu("h", start, 10, 100, **exporter),
            gpu("i", start, 10, 50, exported_namespace="nlp", exported_pod="a", **exporter),
            gpu(
                "i", start, 10, 0.2, ENGINE, exported_namespace="nlp", exported_pod="a", **exporter
            ),
        ],
        "two-scrapers": [
            gpu("j", start, 10, 100, replica="1"),
            gpu("j", start, 10, 100, replica="2"),
            gpu("j", f"{DAY}23:30:11", 9, 100, replica="3"),
        ],
        "sparse": [gpu("k", start, 300, 10, step=1800)],
    }


def check_awkward_gpus(lab, server):
    cases = _awkward_gpus()
    server.load(
        [(labels | {"case": case}, points) for case in cases for labels, points in cases[case]]
    )
    configure(
        lab, {c: {"kind": "dcgm", "url": server.url, "selector": f'case="{c}"'} for c in cases}
    )
    lab.at("2026-02-10")
    lab.run()

    assert busy_seconds(lab) == {
        "relabelled": 1800 + 1200,
        "shared": 1800 * 0.9,
        "mig": 4200 * 0.5 * 3 / 7 + 600 * 2 / 4,
        "sentinels": 600,
        "exported": 600 + 300,
        "two-scrapers": 600,
        "sparse": 1800,
    }
    assert rows(
        lab,
        """select source, usage_date, project, busy_hours, wall_hours, clock from ledger_rows
        where source in ('relabelled', 'shared', 'exported') order by all""",
    ) == [
        ("exported", "2026-01-10", "nlp", 0.083333, None, "device-busy"),
        ("exported", "2026-01-10", "unassigned", 0.166667, None, "device-busy"),
        ("relabelled", "2026-01-10", "nlp", 0.166667, None, "device-busy"),
        ("relabelled", "2026-01-10", "unassigned", 0.25, None, "device-busy"),
        ("relabelled", "2026-01-10", "vision", 0.166667, None, "device-busy"),
        ("relabelled", "2026-01-11", "unassigned", 0.25, None, "device-busy"),
        ("shared", "2026-01-10", "nlp", 0.15, None, "device-busy"),
        ("shared", "2026-01-10", "vision", 0.3, None, "device-busy"),
    ]
    assert "no usable reading" in month_notes(lab, "2026-01")
    assert lab.query("select count(*) from hourly_demand") == [(0,)]


def _through_exporter(labels):
    """As from a second replica, whose labels Prometheus does not honour."""
    moved = {f"exported_{name}": labels[name] for name in ("namespace", "pod")}
    return labels | moved | {"namespace": "monitoring", "pod": "kube-state-metrics-1"}


def _cluster():
    a100 = {"label_nvidia_com_gpu_product": "NVIDIA-A100-SXM4-80GB"}
    sliced = {
        "label_nvidia_com_gpu_product": "Tesla-T4-SHARED",
        "label_nvidia_com_gpu_replicas": "4",
    }
    slice_pod = {"namespace": "nlp", "pod": "slice", "uid": f"slice-{DAY}13:00"}
    train = pod("train.1", f"{DAY}10:00", 30, 60, [1, 1])
    return [
        *node("gpu01", f"{DAY}09:00", 360, 8, **a100),
        *node("t4", f"{DAY}09:00", 360, 4, **sliced),
        *train,
        *[(_through_exporter(labels), points) for labels, points in train],
        # The same name again, from the scrape that sees the first one finished.
        *pod("train.1", f"{DAY}11:30", 0, 30, [1], init=3, ends="Failed"),
        *pod(
            "slice", f"{DAY}13:00", 0, 60, [7], resource="nvidia_com_mig_1g_10gb", namespace="nlp"
        ),
        *pod("share", f"{DAY}13:00", 0, 60, [2], node="t4", namespace="web"),
        *pod("cpu-only", f"{DAY}13:00", 0, 60, [16], resource="cpu"),
        series("kube_pod_labels", f"{DAY}13:00", 60, 1, label_team="speech", **slice_pod),
        gpu("a", f"{DAY}10:30", 60, 50, namespace="vision", pod="train.1"),
        gpu("b", f"{DAY}13:00", 60, 25, namespace="nlp", pod="slice"),
    ]


def check_cluster(lab, server):
    server.load(_cluster())
    configure(
        lab,
        {
            "k8s": {"kind": "kubernetes", "url": server.url},
            "gpus": {"kind": "dcgm", "url": server.url, "observes": "k8s"},
        },
        nodes=[{"class": "big node", "source": "k8s", "hosts": "gpu[01-02]", "model": "A100"}],
        rules=[
            {"when": {"tag:team": "speech"}, "purpose": "evaluation"},
            {"when": {"namespace": "vision"}, "project": "seeing"},
        ],
    )
    lab.at("2026-02-10")
    lab.run()

    assert rows(
        lab,
        """select source, project, purpose, node_class, device_model, wall_hours, busy_hours
        from ledger_rows order by all""",
    ) == [
        ("k8s", "nlp", "evaluation", "big node", "A100", 1, 0.25),
        ("k8s", "seeing", "unclassified", "big node", "A100", 2 * 1 + 3 * 0.5, 0.5),
        ("k8s", "web", "unclassified", "multi-GPU node", "Tesla-T4", 0.5, None),
    ]
    assert rows(
        lab,
        """select hour(hour_at), sum(mean_devices), sum(peak_devices), sum(queued_devices)
        from hourly_demand group by all order by all""",
    ) == [(10, 1, 2, 1), (11, 2.5, 3, 0), (13, 1.5, 1.5, 0)]
    assert rows(
        lab,
        """select usage_date, jobs_started, jobs_failed, queue_delay_p50_seconds,
        queue_delay_p95_seconds >= 1500 from daily_operations""",
    ) == [("2026-01-10", 4, 1, 0, True)]
    assert rows(lab, "select queued_hours, state from monthly_rollup where month = '2026-01'") == [
        (1, "incomplete")
    ]
    assert "train.1" not in lab.facts()


AT = f"{DAY}10:00"
MEMORY = "DCGM_FI_DEV_FB_USED"


def _hour(name, count=1, **labels):
    return pod(name, AT, 0, 60, [count], lingers=0, **labels)


def _with_hami(name, **amounts):
    own = {"namespace": "vision", "pod": name, "uid": f"{name}-{AT}", "container": "c0"}
    return _hour(name) + [
        series(REQUESTS, AT, 60, amount, resource=f"nvidia_com_{resource}", node="gpu01", **own)
        for resource, amount in amounts.items()
    ]


def _under_a_target_label(found):
    """Prometheus gives every series the exporter's node, and renames one that has its own."""
    return [
        (labels | {"node": "infra", "exported_node": labels.get("node", "")}, points)
        for labels, points in found
    ]


def _odd_pods():
    gke = {"label_cloud_google_com_gke_gpu_partition_size": "1g.5gb"}
    waits = pod("waits", AT, 60, 0, [8], lingers=0)
    created = epoch("2024-01-10T00:00")
    return {
        "gke": node("gpu01", AT, 60, 7, **gke) + _hour("a", 7),
        "hami": node("gpu01", AT, 60, 10, label_nvidia_com_GPU_memory="24000")
        + _with_hami("a", gpucores=25, gpumem=12000)
        + _with_hami("b", gpumem_percentage=50)
        + _with_hami("c", gpumem=3000)
        + _hour("d"),
        "hami-unsized": _with_hami("a", gpumem=3000),
        "target": _hour("runs") + _under_a_target_label(waits),
        "target-of-requests": [
            _under_a_target_label([one])[0] if one[0]["__name__"] == REQUESTS else one
            for one in _hour("runs") + waits
        ],
        "gaudi": _hour("a", 8, resource="habana_ai_gaudi") + _hour("b", resource="nvidia_com_rdma"),
        "declared": _hour("a", 8, resource="example_com_card") + _hour("b", resource="a_io_tpu"),
        "listed": _hour("a", 2, resource="nvidia_com_mig_1g_24gb"),
        "unlisted": _hour("a", 2, resource="nvidia_com_mig_1g_24gb"),
        "stale": [
            (labels, [(at, created) for at, _ in points])
            if labels["__name__"] == "kube_pod_created"
            else (labels, points)
            for labels, points in waits
        ],
    }


def _odd_gpus():
    mig = {"GPU_I_ID": "1", "GPU_I_PROFILE": "1g.24gb", "modelName": ""}
    return {
        "per-pod": [
            gpu("a", AT, 60, 90),
            gpu("a", AT, 60, 60, namespace="works", pod="a"),
            gpu("a", AT, 60, 0, namespace="idles", pod="b"),
            gpu("b", AT, 60, 30, namespace="works", pod="c"),
            gpu("b", AT, 60, 10, namespace="helps", pod="d"),
        ],
        "cased": [
            series(
                ENGINE, AT, 60, 1, Uuid="a", gpu_i_id="1", gpu_i_profile="2g.12gb", Namespace="x"
            )
        ],
        "inventoried": [gpu("a", AT, 60, 1, ENGINE, **mig)],
        "unseen": [
            gpu("a", AT, 60, 0),
            gpu("a", AT, 60, 0, MEMORY),
            gpu("b", AT, 60, 9, MEMORY, **mig),
        ],
        "seen": [gpu("a", AT, 60, 50, UTIL), gpu("a", AT, 60, 9, MEMORY)],
    }


def check_odd_clusters(lab, server):
    kinds = dict.fromkeys(_odd_pods(), "kubernetes") | dict.fromkeys(_odd_gpus(), "dcgm")
    cases = _odd_pods() | _odd_gpus()
    server.load([(labels | {"case": c}, points) for c in cases for labels, points in cases[c]])
    sources = {c: {"kind": kinds[c], "url": server.url, "selector": f'case="{c}"'} for c in cases}
    sources["declared"]["gpus_per_unit"] = {"example.com/card": 0.5, "a.io/tpu": 0}
    nodes = [
        {"class": "big node", "source": "listed", "model": "RTX PRO 6000"},
        {"class": "big node", "source": "inventoried", "model": "H100"},
    ]
    configure(lab, sources, nodes=nodes)
    lab.at("2026-02-10")
    lab.run()

    assert rows(
        lab, "select source, project, sum(device_hours) from ledger_rows group by all order by all"
    ) == [
        ("cased", "x", 2 / 4),
        ("declared", "vision", 8 * 0.5),
        ("gke", "vision", 7 / 7),
        ("hami", "vision", 0.25 + 0.5 + 3000 / 24000 + 1),
        ("inventoried", "unassigned", round(1 / 7, 6)),
        ("listed", "vision", 2 / 4),
        ("per-pod", "helps", 0.1),
        ("per-pod", "works", 0.9 + 0.3),
        ("seen", "unassigned", 0.5),
        ("target", "vision", 1),
        ("target-of-requests", "vision", 1),
    ]
    queued = "select source, sum(queued_devices) as n from hourly_demand group by 1 having n > 0"
    assert dict(rows(lab, queued)) == {"target": 8, "target-of-requests": 8}
    notes = month_notes(lab, "2026-01")
    for words in (
        "(habana_ai_gaudi)",
        "`shares_per_gpu`",
        "(nvidia_com_mig_1g_24gb)",
        "in vision has waited since 2024-01-10",
        "no usable reading",
    ):
        assert notes.count(words) == 1, words
    assert "rdma" not in notes and "tpu" not in notes
