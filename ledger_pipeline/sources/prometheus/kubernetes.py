"""GPUs held and awaited by pods, from kube-state-metrics in Prometheus."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from ledger_pipeline.core.errors import SourceMissing
from ledger_pipeline.settings.telemetry import Kubernetes
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.prometheus import pods, resources
from ledger_pipeline.sources.prometheus.hours import (
    HOURS,
    SLOT,
    Block,
    collect_hours,
    recent_series,
)
from ledger_pipeline.sources.prometheus.series import Series, label_sql

TABLES = (pods.POD_HOURS, pods.POD_EVENTS, HOURS)
REVISION = 1

_REQUESTS = "kube_pod_container_resource_requests"
_INIT_REQUESTS = "kube_pod_init_container_resource_requests"
_PHASE = "kube_pod_status_phase"
_ALLOCATABLE = "kube_node_status_allocatable"
_CAPACITY = "kube_node_status_capacity"
_POD_CONSTANTS = {
    "created": "kube_pod_created",
    "scheduled": "kube_pod_status_scheduled_time",
    "started": "kube_pod_start_time",
    "completed": "kube_pod_completion_time",
    "phase": _PHASE,
}
_NOT_ON_NODES = ("namespace", "exported_namespace", "pod", "uid", "container", "resource")
_NOT_ON_PODS = ("node", "container", "resource")
# VictoriaMetrics refuses a query of over 16 KiB.
_LONGEST_TEST_BYTES = 8000


def collect(collection: Collection[Kubernetes]) -> None:
    collect_hours(collection, _Exporter(collection))


def probe(collection: Collection[Kubernetes]) -> str:
    if count := recent_series(collection, _Exporter(collection).selectors):
        return f"kube-state-metrics is scraped ({count:,} series tried in the last 15 minutes)"
    raise SourceMissing(
        "Prometheus has no sample from kube-state-metrics in the last 15 minutes. Check "
        "`selector`, and that it scrapes kube-state-metrics 2.0 or later"
    )


def recognise(path: Path) -> None:
    """This source reads a server, never a file."""


class _Exporter:
    def __init__(self, collection: Collection[Kubernetes]) -> None:
        self.collection = collection
        self.is_gpu = f"resource=~{json.dumps(resources.wanted_resources(collection.source))}"

    def selectors(self, series: Series) -> list[str]:
        """Any of these shows that the exporter was up, even while no pod wanted a GPU."""
        nodes = ("kube_node_info", _ALLOCATABLE, _CAPACITY)
        return [
            series.selector(_REQUESTS),
            *(series.selector(metric, without=_NOT_ON_NODES) for metric in nodes),
            series.selector(_PHASE, 'phase="Running"', without=_NOT_ON_PODS),
        ]

    def load(self, series: Series, start: int, end: int) -> None:
        series.load_raw("request", series.selector(_REQUESTS, self.is_gpu), start, end)
        series.load_raw("init", series.selector(_INIT_REQUESTS, self.is_gpu), start, end)
        resources.drop_other_resources(series.db, self.collection.source)
        constants = dict(_POD_CONSTANTS)
        if any(name.startswith("tag:") for name in self.collection.attributes):
            constants["labels"] = "kube_pod_labels"
        for named in _pod_tests(series):
            live = series.selector(_PHASE, named, 'phase=~"Pending|Running"', without=_NOT_ON_PODS)
            series.load_raw("live", live, start, end)
            for role, metric in constants.items():
                selector = series.selector(metric, named, without=_NOT_ON_PODS)
                series.load_highest(role, selector, start, end)
        labels = series.selector("kube_node_labels", without=_NOT_ON_NODES)
        series.load_highest("node", labels, start, end)
        for metric in (_ALLOCATABLE, _CAPACITY):
            offered = series.selector(metric, self.is_gpu, without=_NOT_ON_NODES)
            series.load_highest("offer", offered, start, end)
        resources.drop_other_resources(series.db, self.collection.source)

    def reduce(self, series: Series, block: Block) -> str:
        is_up = " or ".join(f"count({selector})" for selector in self.selectors(series))
        series.load_steps("up", is_up, block.start, block.end, SLOT)
        return pods.reduce(self.collection, block)


def _pod_tests(series: Series) -> list[str]:
    """Label tests for the pods that want GPUs, which are few among a cluster's pods."""
    tests = []
    for label, others in (
        ("exported_pod", "true"),
        ("pod", f"{label_sql('exported_pod')} is null"),
    ):
        rows = series.db.execute(f"select distinct {label_sql(label)} from series where {others}")
        names = sorted(re.sub(r"[^\w-]", r"\\\g<0>", name) for (name,) in rows.fetchall() if name)
        tests += [f"{label}=~{json.dumps('|'.join(batch))}" for batch in _batches(names)]
    return tests


def _batches(names: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for name in names:
        if (size := size + len(json.dumps(name))) > _LONGEST_TEST_BYTES and batch:
            yield batch
            batch, size = [], len(json.dumps(name))
        batch.append(name)
    if batch:
        yield batch
