"""When a job log shows that a month is whole."""

from ledger_pipeline_tests.sources.schedulers.logs import cluster, epoch, job, sacct
from ledger_pipeline_tests.sources.schedulers.trial import trial


def test_a_month_needs_a_job_of_any_kind_and_a_later_record(lab):
    cluster(lab, "timezone: UTC")
    jobs = job(1, "2026-01-05"), job(2, "2026-02-05", tres=""), job(3, "2026-04-05", tres="")
    assert trial(lab, jobs=sacct(*jobs)).covered() == ["2026-01", "2026-02"]


def test_months_are_those_of_utc(lab):
    cluster(lab, "timezone: America/Los_Angeles")
    found = trial(lab, jobs=sacct(job(1, "2026-01-31T20:00"), job(2, "2026-02-28T20:00")))
    assert found.covered() == ["2026-02"]


def test_a_missing_export_is_not_covered_by_its_neighbours(lab):
    cluster(lab, "timezone: America/New_York")
    waited = job(3, "2026-02-02").replace("COMPLETED|2026-02-02", "COMPLETED|2026-01-30")
    found = trial(
        lab,
        january=sacct(
            job(1, "2026-01-05"), job(2, "2026-01-31", 48), waited, job(4, "2026-01-31T21:00")
        ),
        march=sacct(job(5, "2026-02-27", 96), job(6, "2026-03-05"), job(7, "2026-04-01")),
    )
    assert found.covered() == ["2026-01", "2026-03"]
    assert (
        "seems to be missing" in found.rows("coverage", "reason", "where month = '2026-02'")[0][0]
    )
    assert trial(lab, february=sacct(job(8, "2026-02-10"))).covered() == [
        "2026-01",
        "2026-02",
        "2026-03",
    ]


def test_unix_times_cut_at_a_local_midnight_do_not_vouch_for_the_next_month(lab):
    cluster(lab)

    def dump(*starts):
        lines = [f"{epoch(at)}|{epoch(at)}|{epoch(at) + 60}|gres/gpu=1" for at in starts]
        return sacct(*lines, header="JobID|Start|End|AllocTRES")

    found = trial(lab, a=dump("2026-01-05", "2026-02-01T03:00"), b=dump("2026-03-05", "2026-04-05"))
    assert found.covered() == ["2026-01", "2026-03"]


def test_a_busy_export_does_not_vouch_for_the_month_before_it(lab):
    cluster(lab, "timezone: UTC")
    jobs = [job(n, "2026-02-10") for n in range(2, 60)]
    found = trial(lab, jobs=sacct(job(1, "2026-01-30", 96), *jobs, job(99, "2026-03-02")))
    assert found.covered() == ["2026-02"]


def test_one_long_job_is_a_job_in_each_of_its_months(lab):
    cluster(lab, "timezone: UTC")
    found = trial(lab, jobs=sacct(job(1, "2026-01-30", 24 * 35), job(2, "2026-04-02")))
    assert found.covered() == ["2026-01", "2026-02", "2026-03"]


def test_an_empty_export_shows_nothing(lab):
    cluster(lab)
    found = trial(lab, header_only=sacct(), empty="")
    assert found.rows("coverage") == []
    assert "logs/empty is empty" in found.warnings
