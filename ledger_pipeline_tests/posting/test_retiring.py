"""Any source can be retired with `until` and `attest`. The inputs are synthetic."""

import shutil

import pytest

from ledger_pipeline.sources.prometheus import client
from ledger_pipeline_tests.posting.exports import KINDS, Use
from ledger_pipeline_tests.sources.schedulers.test_live import SACCT, live
from ledger_pipeline_tests.sources.telemetry import traces
from ledger_pipeline_tests.sources.telemetry.checks import configure
from ledger_pipeline_tests.sources.telemetry.fake_prometheus import FakePrometheus


def retire(lab, source):
    """Do as the errors advise, and give the hours and states of January and February."""
    configure(lab, {"old": source | {"until": "2026-02"}})
    owed = lab.run(status=1).err.partition("without covering ")[2].partition(";")[0]
    for month in owed.split(", "):
        lab.ok(f"attest {month} --source old --reason retired")
    lab.run()
    lab.ok("doctor")
    return lab.query("select owned_hours, state from monthly_rollup order by month limit 2")


@pytest.mark.integration
@pytest.mark.parametrize("kind", ["pbs", pytest.param("smi", marks=pytest.mark.integration)])
def test_logs_that_are_gone(lab, kind):
    source = KINDS[kind].keys | {"path": "logs"}
    configure(lab, {"old": source})
    lab.at("2026-03-10")
    lab.write(f"logs/a{KINDS[kind].suffix}", KINDS[kind].spell([Use(1, "2026-01-05", 3)]))
    lab.run()
    shutil.rmtree(lab.folder / "logs")
    assert retire(lab, source) == [(3, "closed"), (0, "closed")]


@pytest.mark.integration
@pytest.mark.parametrize("kind", ["dcgm", "kubernetes"])
def test_a_server_that_is_switched_off(lab, kind, monkeypatch):
    monkeypatch.setattr(client, "BACKOFF_SECONDS", 0)
    server, start = FakePrometheus(), "2026-01-05T00:00"
    server.load([traces.gpu("a", start, 180, 100), *traces.pod("p", start, 0, 180, [1])])
    configure(lab, {"old": (source := {"kind": kind, "url": server.url})})
    lab.at("2026-01-06")
    try:
        lab.run()
    finally:
        server.close()
    lab.at("2026-03-10")
    assert retire(lab, source) == [(3, "closed"), (0, "closed")]


@pytest.mark.integration
def test_a_live_command_that_no_longer_answers(lab):
    live(lab, "[bin/sacct]", sacct=SACCT)
    configure(lab, {"old": (source := {"kind": "slurm", "command": ["bin/sacct"]})})
    lab.at("2026-02-02")
    lab.run()
    (lab.folder / "bin/sacct").unlink()
    lab.at("2026-03-10")
    assert retire(lab, source) == [(2, "closed"), (2, "closed")]
