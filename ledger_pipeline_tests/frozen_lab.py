"""The frozen ledger that has a source of every kind, set up as it was when last written."""

import json
import shutil
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from ledger_pipeline_tests.sources.telemetry.fake_prometheus import FakePrometheus

FROZEN = Path(__file__).with_name("frozen")
EVERY_SOURCE = FROZEN / "format-1-every-source"


def _samples():
    """Each line is a series, with a `[from, until, value]` for each span of equal samples."""
    for line in (EVERY_SOURCE / "exports" / "prometheus.jsonl").read_text().splitlines():
        one = json.loads(line)
        points = [(at, value) for *span, value in one["spans"] for at in range(*span, one["step"])]
        yield one["labels"], points


@contextmanager
def every_source(lab):
    """Copy the ledger into this lab, and yield the Prometheus that its sources read."""
    shutil.copytree(EVERY_SOURCE, lab.folder, dirs_exist_ok=True)
    # Any later, and Prometheus would have new hours to give.
    lab.at("2026-04-11")
    with closing(FakePrometheus()) as server, pytest.MonkeyPatch.context() as monkeypatch:
        server.load(_samples())
        server.retention = "90d"
        monkeypatch.setenv("FROZEN_PROMETHEUS", server.url)
        yield server
