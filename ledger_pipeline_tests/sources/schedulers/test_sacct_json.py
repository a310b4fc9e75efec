import json

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline_tests.sources.schedulers.logs import (
    Run,
    as_json,
    cluster,
    epoch,
    json_job,
    sacct,
)
from ledger_pipeline_tests.sources.schedulers.trial import trial

AT = epoch("2026-01-05T08:00")
RUN = Run(18, AT, AT, AT, AT + 3600, 2)


def test_a_banner_flags_in_the_state_and_array_index_zero(lab):
    cluster(lab, "timezone: UTC")
    task = {"job_id": 15, "task_id": {"set": True, "infinite": False, "number": 0}, "task": ""}
    jobs = [json_job(RUN, array=task, state={"current": ["COMPLETING", "FAILED"]})]
    text = sacct(f"15_0|{AT}|{AT + 3600}|gres/gpu=2", header="JobID|Start|End|AllocTRES")
    found = trial(lab, a=f"Last login: {{today}}\n{as_json(jobs)}\nlogout\n", b=text)
    assert found.hours() == 2
    assert found.rows("operations", "jobs_started, jobs_failed") == [(1, 1)]


def test_a_job_that_cannot_be_read_is_named_by_position(lab):
    cluster(lab)
    found = trial(lab, jobs=as_json([json_job(RUN), {"job_id": 3}]))
    assert found.hours() == 2
    assert "job 2 in the list" in found.notices("gap")["2026-01"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (as_json([json_job(RUN)] * 2)[:-300], "cut short"),
        (as_json([json_job(RUN)] * 2).replace('"tres":', '"tres"', 1), "not well-formed"),
        (json.dumps({"errors": [{"error": "no database"}], "jobs": []}), "reported errors"),
        ('{"meta": {}}', "no list of `jobs`"),
        ('{"jobs": [' + "[" * 100_000 + "]}", "well-formed|damaged"),
    ],
    ids=["cut", "damaged", "errors", "no-jobs", "nested"],
)
def test_refusals(lab, content, cause):
    cluster(lab)
    with pytest.raises(LedgerError, match=cause):
        trial(lab, jobs=content)
