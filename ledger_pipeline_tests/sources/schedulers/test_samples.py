"""Real logs against the totals that were worked out for them apart from this code."""

import shutil

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.sources.pbs import reader as pbs
from ledger_pipeline.sources.slurm import reader as slurm
from ledger_pipeline_tests.sources.schedulers.logs import cluster, hours, rollup
from ledger_pipeline_tests.sources.schedulers.trial import trial

SONAR_COLUMNS = (
    "JobID,JobIDRaw,User,Account,State,Start,End,AveCPU,AveDiskRead,AveDiskWrite,AveRSS,AveVMSize,"
    "ElapsedRaw,ExitCode,Layout,MaxRSS,MaxVMSize,MinCPU,ReqCPUS,ReqMem,ReqNodes,Reservation,Submit,"
    "Suspended,SystemCPU,TimelimitRaw,UserCPU,NodeList,Partition,AllocTRES,Priority,JobName"
)
# The reference counts 276 GPU-seconds for ended jobs, with 64 slice-seconds as whole GPUs and
# without shards or MPS. Here a slice is 1/7, two of 8 shards 1/4 and 50 MPS 1/2, each for 3 s.
ENDED = 276 - 64 + 64 / 7 + 3 / 4 + 3 / 2
REAL = "timezone: America/New_York, shards_per_gpu: 8"


def copy(lab, samples, *names):
    (lab.folder / "logs").mkdir(exist_ok=True)
    for name in names:
        for path in (samples / "schedulers").glob(name):
            shutil.copy(path, lab.folder / "logs")


def seconds(lab, by="0"):
    rows = lab.query(f"select {by}, sum(device_hours)::double * 3600 from ledger_rows group by 1")
    return dict(rows)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        # Job 28 still runs on 8 GPUs, for as long as each file shows.
        ("recommended-epoch.psv", ENDED + 8 * (69 + 3)),
        ("later-export.psv", ENDED + 8 * (81 + 3)),
        ("sacct-22.05.json", ENDED + 8 * (72 + 3)),
        ("allocations-localtime.psv", ENDED + 8 * (70 + 3)),
        ("allocations-no-duplicates.psv", ENDED - (276 - 266) + 8 * (70 + 3)),
        ("with-steps-name-in-middle.psv", ENDED + 8 * (70 + 3)),
        ("trailing-delimiter.psv", ENDED + 8 * 70),
        ("format-all.psv", ENDED + 8 * (71 + 3)),
        ("fixed-width-wide.txt", ENDED + 8 * (71 + 3)),
        ("window-not-truncated.psv", 5 + 2 * 5 + 2 * 20 + 2 * 5 + 61 / 7 + 13),
        ("window-truncated.psv", 2 + 2 * 2 + 2 * 10 + 2 * 2 + 10 / 7 + 8),
        ("window-truncated-pending.psv", 8 * 20),
        ("never-eligible-by-id.psv", 0),
    ],
)
def test_each_export_of_one_real_cluster(lab, samples, name, expected):
    cluster(lab, REAL, start="2026-12")
    copy(lab, samples, f"slurm-real/{name}")
    found = trial(lab)
    assert found.hours() * 3600 == pytest.approx(expected, abs=0.01)
    assert "set aside" not in found.warnings


@pytest.mark.integration
def test_all_exports_of_one_cluster_together_count_each_job_once(lab, samples):
    cluster(lab, REAL, start="2026-12")
    copy(lab, samples, "slurm-real/*.psv", "slurm-real/*.json", "slurm-real/fixed-width-wide.txt")
    outcome = lab.run()
    assert "set aside" not in outcome.text
    assert "window-truncated-pending.psv was exported with --truncate" in outcome.err
    assert "window-truncated.psv may have been exported with --truncate" in outcome.err
    assert seconds(lab)[0] == pytest.approx(ENDED + 8 * 84, abs=1e-4)
    assert seconds(lab, "device_model") == pytest.approx(
        {"A100": 117 + 8 * 84, "V100": 91, None: 4 + 64 / 7 + 3 / 4 + 3 / 2}, abs=1e-4
    )
    # 24 ended and one running record with gres/gpu, a shard and an MPS job, less one resize.
    assert lab.query("select jobs_started, jobs_failed from daily_operations") == [(26, 2)]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("default.txt", "no start times"),
        ("fixed-width-cut.txt", "AllocTRES are cut off"),
        ("jobcomp-filetxt.txt", "jobs asked for, not those they held"),
    ],
)
def test_output_that_cannot_give_hours_is_refused_with_the_right_line(lab, samples, name, cause):
    cluster(lab, start="2026-12")
    copy(lab, samples, f"slurm-real/{name}")
    with pytest.raises(LedgerError) as refusal:
        trial(lab)
    text = str(refusal.value)
    assert cause in text
    assert f"logs/{name}" in text
    assert "sacct --allusers --allocations --duplicates --parsable2" in text


@pytest.mark.integration
def test_production_dump_without_a_header(lab, samples):
    cluster(lab, f"timezone: Europe/Oslo, columns: [{SONAR_COLUMNS}]", start="2025-09")
    copy(lab, samples, "sonar/*.psv")
    lab.run()
    assert hours(lab) == pytest.approx(30.6564 + 902.6861, abs=1e-3)
    assert len(set(hours(lab, "device_model")) - {None}) == 5
    assert lab.query("select sum(jobs_started) from daily_operations") == [(65,)]


@pytest.mark.integration
def test_json_of_three_releases_with_a_requeue_and_a_runaway(lab, samples):
    cluster(lab, start="2021-02")
    copy(lab, samples, "sarc/*.json")
    lab.run()
    assert hours(lab) == pytest.approx(26.2119, abs=1e-4)
    notes = rollup(lab, "notes")
    assert "differs from Elapsed for job 55978384" in notes["2023-01"]
    assert "runaway job 4," in notes["2021-02"]
    assert rollup(lab)["2021-02"] == rollup(lab)["2022-06"] == "incomplete"


@pytest.mark.integration
def test_a_cluster_that_records_no_gpus_is_never_idle(lab, samples):
    cluster(lab, start="2024-01")
    copy(lab, samples, "slurm-web/*.json")
    lab.run()
    assert lab.query("select count(*) from ledger_rows") == [(0,)]
    assert "closed" not in rollup(lab).values()
    assert "AccountingStorageTRES" in rollup(lab, "notes")["2025-11"]


@pytest.mark.integration
def test_pbs_and_torque_logs(lab, samples):
    cluster(lab, kind="pbs", start="2014-11")
    copy(lab, samples, "xdmod-lgpl/pbs.log", "qhist/pbs-*")
    assert "set aside" not in lab.run().text
    assert hours(lab, "strftime(usage_date, '%Y-%m')") == pytest.approx(
        {"2017-01": 2.3353, "2020-04": 166.6667, "2020-12": 40.08}, abs=1e-4
    )


@pytest.mark.integration
def test_files_are_recognised_by_their_content(samples):
    files = [path for path in samples.rglob("*") if path.is_file() and path.suffix != ".md"]
    as_slurm = {path.name: found for path in files if (found := slurm.recognise(path))}
    folders = ("slurm-real", "sonar", "sarc", "slurm-web")
    logs = {path.name for path in files if path.parent.name in folders}
    assert set(as_slurm) == logs - {"LICENSE", "jobcomp-filetxt.txt"}
    assert {path.name for path in files if pbs.recognise(path)} == {"pbs.log", "pbs-20250331"}
    assert as_slurm["recommended-epoch.psv"].unknown == {}
    assert as_slurm["later-export.psv"].first_month == "2026-12"
    assert set(as_slurm["later-export.psv"].unknown) == {"timezone"}
    assert set(as_slurm["sacct-2025-09.psv"].unknown) == {"timezone", "columns"}
