"""Whole runs, as exports come and go."""

import pytest

from ledger_pipeline_tests.sources.schedulers.logs import cluster, hours, job, rollup, sacct

FINAL = sacct(job(1, "2026-01-31T20:00", 10), job(2, "2026-02-10", 3), job(3, "2026-03-02"))
EARLY = sacct(
    job(1, "2026-01-31T20:00", 2, state="RUNNING"),
    "2|vision|PENDING|2026-02-10T00:00:00|Unknown|Unknown|00:00:00|",
)


@pytest.mark.integration
@pytest.mark.parametrize("exports", [(EARLY, FINAL), (FINAL, EARLY)], ids=["forward", "backward"])
def test_rotation_and_overlap_neither_lose_nor_double(lab, exports):
    cluster(lab, "timezone: UTC")
    for export in exports:
        lab.write("logs/sacct.txt", export)
        lab.run()
    assert hours(lab, "month(usage_date)") == {1: 4, 2: 9, 3: 1}
    before = lab.record()
    lab.write("logs/copy.txt", FINAL)
    lab.run()
    assert lab.record() == before


@pytest.mark.integration
def test_a_corrected_zone_moves_hours_even_after_the_file_is_gone(lab):
    cluster(lab)
    path = lab.write("logs/a", sacct(job(1, "2026-01-31T20:00", 10)))
    lab.run()
    path.write_text(sacct())
    cluster(lab, "timezone: America/Chicago")
    lab.run("--repost --reason 'the zone was missing'")
    assert hours(lab, "month(usage_date)") == {2: 10}


@pytest.mark.integration
def test_a_gap_outlasts_rotation_and_ends_with_the_mended_file(lab):
    cluster(lab, "timezone: UTC")
    january = sacct(job(1, "2026-01-05"), job(2, "2026-01-06", 2))
    lab.write("logs/sacct.txt", january.replace("|0-02:00:00|", "|"))
    assert "logs/sacct.txt, line 3" in lab.run().err
    lab.write("logs/sacct.txt", sacct(job(3, "2026-02-05")))
    lab.run()
    assert rollup(lab)["2026-01"] == "incomplete"
    assert "line 3" in rollup(lab, "notes")["2026-01"]
    lab.write("logs/sacct.txt", january)
    lab.run()
    assert (rollup(lab)["2026-01"], hours(lab)) == ("closed", 4)


@pytest.mark.integration
def test_months_collect_apart_and_restate_drops_a_job(lab):
    cluster(lab, "timezone: UTC")
    lab.write("logs/a", FINAL)
    lab.run("--months 2026-02")
    assert [rollup(lab)[month] for month in ("2026-01", "2026-02")] == ["incomplete", "closed"]
    lab.write("logs/a", FINAL.replace("2|vision|", "7|speech|"))
    lab.ok("restate 2026-02 --source cluster --reason 'wrong export'")
    assert hours(lab, "project")["speech"] == 3
    assert hours(lab, "month(usage_date)")[2] == 9


@pytest.mark.integration
def test_users_are_kept_only_when_the_settings_name_them(lab):
    header = "JobID|User|JobName|Account|Start|End|AllocTRES"
    line = "1|someone|secret-plan|lab|2026-01-05T08:00:00|2026-01-05T09:00:00|gres/gpu=1"
    lab.write("logs/a", sacct(line, header=header))
    cluster(lab)
    lab.run()
    assert "gpu=1" in lab.facts()
    assert "someone" not in lab.facts()
    cluster(lab, "project_from: user")
    lab.run()
    assert hours(lab, "project") == {"someone": 1}
    assert "secret-plan" not in lab.facts()
