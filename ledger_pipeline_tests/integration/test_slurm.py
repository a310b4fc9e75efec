"""Jobs submitted to Debian's Slurm arrive in the ledger."""

import json
import os
import subprocess
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path

import pytest

from ledger_pipeline.core.months import add_months, this_month
from ledger_pipeline_tests.integration.slurm_cluster import running_cluster, wait_until

pytestmark = pytest.mark.integration

# The GPUs that each job name holds, whatever it asked for.
HELD = {
    "plain": {("vision", "A100"): 2},
    "a|b": {("speech", "V100"): 1},
    "array": {("speech", "A100"): 1},
    "exclusive": {("vision", "V100"): 4},
    "both": {("vision", "A100"): 1, ("vision", "V100"): 1},
    "cpu": {},
}


@pytest.fixture(scope="module")
def slurm():
    if os.geteuid() or subprocess.run(["unshare", "--net", "true"], check=False).returncode:
        pytest.skip("a private network namespace needs root")
    # The paths of Unix sockets must be short.
    with tempfile.TemporaryDirectory() as folder, running_cluster(Path(folder)) as cluster:
        yield cluster


def run_jobs(slurm):
    slurm.submit(3, "-J", "plain", "-A", "vision", "--gres=gpu:a100:2")
    slurm.submit("2; exit 3", "-J", "a|b", "-A", "speech", "--gres=gpu:v100:1")
    slurm.submit(2, "-J", "array", "-A", "speech", "--gres=gpu:a100:1", "--array=0-2%2")
    slurm.submit(2, "-J", "exclusive", "-A", "vision", "--gres=gpu:v100:1", "--exclusive")
    slurm.submit(2, "-J", "both", "-A", "vision", "--nodes=2", "--gres=gpu:1")
    slurm.submit(1, "-J", "cpu", "-A", "vision")
    wait_until(lambda: not slurm.call("squeue", "-h"), "the jobs to end")
    ended = ("sacct", "-nX", "-S", "now-1hour", "-E", "now", "-s", "CD,F", "-o", "JobID")
    wait_until(lambda: len(slurm.call(*ended).split()) == 8, "the jobs to be accounted")
    slurm.submit(1, "-J", "held", "-A", "vision", "--gres=gpu:a100:8", "--hold")


def controllers_count(slurm):
    """GPU-seconds by the controller's own memory of the jobs, which sacct has no part in."""
    seconds = Counter()
    for line in slurm.call("squeue", "-hr", "--states=CD,F", "-o", "%j %S %e").splitlines():
        name, start, end = line.split()
        length = datetime.fromisoformat(end) - datetime.fromisoformat(start)
        seconds.update({key: gpus * length.total_seconds() for key, gpus in HELD[name].items()})
    return dict(seconds)


def test_submitted_jobs_are_found_live_and_count_once_beside_their_exports(lab, slurm):
    run_jobs(slurm)
    expected = controllers_count(slurm)
    assert len(expected) == 4

    def check(options):
        lab.settings(f"""
            fleet: real-slurm
            start: {add_months(this_month(), -1)}
            sources:
              cluster: {{kind: slurm, timezone: Asia/Tokyo, {options}}}
            rules: [{{when: {{job_name: "a|b"}}, purpose: piped}}]
        """)
        assert "set aside" not in lab.run().text
        rows = lab.query("""
            select project, device_model, sum(device_hours)::double * 3600
            from ledger_rows group by all
        """)
        assert {row[:2]: row[2] for row in rows} == pytest.approx(expected, abs=1e-3)
        totals = "select sum(jobs_started), sum(jobs_failed) from daily_operations"
        assert lab.query(totals) == [(7, 1)]

    check(f"command: {json.dumps([*slurm.prefix, 'sacct'])}")
    assert lab.query("select distinct project from ledger_rows where purpose = 'piped'") == [
        ("speech",)
    ]
    assert lab.query("select sum(queued_devices) > 0 from hourly_demand") == [(True,)]

    export = ("TZ=Asia/Tokyo", "sacct", "-aD", "-S", "now-1hour", "-E", "now")
    fields = "--format=JobID,JobName,Account,State,Submit,Start,End,Elapsed,AllocTRES"
    lab.write("logs/with-steps.txt", slurm.call(*export, "-P", fields) + "\n")
    lab.write("logs/jobs.json", slurm.call(*export, "--json"))
    check("path: logs")
