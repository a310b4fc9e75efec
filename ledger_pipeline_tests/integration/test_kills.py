"""Whole runs that are killed, or that meet each other."""

import random
import subprocess
import sys
import time

import pytest

from ledger_pipeline_tests.inputs import configure, cur, log_line, sacct, sheet
from ledger_pipeline_tests.installed import RealLab

pytestmark = pytest.mark.integration

TOTALS = "select sum(device_hours), sum(spend), count(*) from ledger_rows"
ANALYST = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); input()"
# The daemon's runs do not queue behind each other as the command line's do.
DAGSTER_RUN = """
from ledger_pipeline.definitions import defs
defs.resolve_job_def("whole_run").execute_in_process(partition_key="2026-01")
"""


def deliver(lab, size):
    """Each size adds a job of 2 hours, and restates a bill line and a typed row."""
    lab.write("logs/all.txt", sacct(*[(n, f"2026-01-{n:02}", 2, 1) for n in range(1, size + 1)]))
    lab.write("bills/jan.csv", cur(("2026-01-05", size, 10 * size)))
    lab.write("rows.csv", sheet(("2026-01-07", 1, size)))
    return (3 * size + 1, 11 * size, size + 2)


@pytest.fixture
def lab(tmp_path):
    lab = RealLab(tmp_path)
    configure(lab, "aws", "cluster", "typed")
    return lab


def test_a_run_may_be_killed_at_any_moment(lab):
    chance, killed = random.Random(8), 0
    deliver(lab, 1)
    lab.run()
    deliver(lab, 2)
    began = time.monotonic()
    lab.run()
    whole = time.monotonic() - began
    for size, tenth in enumerate(range(3, 10), 3):
        expected = deliver(lab, size)
        with lab.start("run") as run:
            time.sleep(whole * (tenth + chance.random()) / 10)
            killed += run.poll() is None
            run.kill()
        lab.ok("verify")
        lab.run()
        assert lab.query(TOTALS) == [expected]
    assert killed


def test_runs_and_a_log_at_once_with_the_warehouse_held_open(lab, monkeypatch):
    deliver(lab, 1)
    lab.run()
    hours, spend, rows = deliver(lab, 5)
    monkeypatch.setenv("COMPUTE_LEDGER_DIR", str(lab.folder))
    holding = [sys.executable, "-c", ANALYST, lab.folder / ".cache/ledger.duckdb"]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as analyst:
        analyst.stdout.readline()
        in_dagster = [sys.executable, "-c", DAGSTER_RUN]
        processes = [
            *(lab.start("run") for _ in range(3)),
            *(subprocess.Popen(in_dagster, stderr=subprocess.PIPE, text=True) for _ in range(2)),
        ]
        logged = 0
        while processes[0].poll() is None and logged < 20:
            lab.ok(log_line("2026-01-20", 1, 1))
            logged += 1
        errors = [process.communicate()[1] for process in processes]
        analyst.kill()
    assert [process.returncode for process in processes] == [0] * 5, errors
    assert lab.query(TOTALS) == [(hours + logged, spend + logged, rows + logged)]
    assert lab.query("select count(reverses) from ledger_entries") == [(2,)]
    lab.ok("verify")
