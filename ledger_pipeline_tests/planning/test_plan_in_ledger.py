"""From a synthetic job log through the whole pipeline to a plan."""

import pytest

from ledger_pipeline_tests.planning.helpers import demand_text

RATES = "--on-demand-rate 3 --committed-rate 1"


def job(number, submit, start, end, gpus):
    tres = "cpu=4" + (f",gres/gpu={gpus},gres/gpu:a100={gpus}" if gpus else "")
    times = "|".join(f"2026-{time}:00:00" for time in (submit, start, end))
    return f"{number}|vision|{times}|COMPLETED|{tres}|{tres}\n"


# January has 6 devices throughout and 4 more for a day, after a day's wait. February is idle.
JOBS = "JobID|Account|Submit|Start|End|State|AllocTRES|ReqTRES\n" + "".join(
    [
        job(1, "01-01T00", "01-01T00", "02-01T00", 6),
        job(2, "01-09T00", "01-10T00", "01-11T00", 4),
        job(3, "02-10T00", "02-10T00", "02-10T01", 0),
        job(4, "03-02T00", "03-02T00", "03-03T00", 8),
    ]
)


@pytest.fixture(scope="module")
def cluster(shared_lab):
    shared_lab.at("2026-03-20")
    shared_lab.write("jobs.txt", JOBS)
    shared_lab.settings("""
        fleet: lab
        start: 2026-01
        currency: EUR
        sources: {cluster: {kind: slurm, path: jobs.txt, timezone: UTC}}
        nodes: [{class: multi-GPU node, source: cluster, model: A100, devices: 10, until: 2026-02},
                {class: workstation, model: A100, devices: 2, since: 2026-03}]
    """)
    shared_lab.run()
    shared_lab.ok(
        "log --date 2026-01-05 --project p --node 'rented, single-GPU node' --purpose training "
        "--hours 30 --clock wall-clock --spend 60"
    )
    shared_lab.ok("trigger commit --months 3 --rented-spend 500")
    return shared_lab


def test_the_ledger_gives_demand_inventory_and_verdict(cluster):
    found = cluster.ok(f"plan {RATES} --json").json
    assert found["basis"]["months"] == ["2026-01", "2026-02"]
    assert found["basis"]["months_left_out"] == {"2026-03": "open"}
    assert found["basis"]["device_hours"] == 6 * 744 + 4 * 24
    assert found["basis"]["device_hours_left_out"] == 30
    assert (found["owned_devices"], found["best_devices"]) == (2, 4)
    assert found["best_cost"] == 4 * (744 + 672) + 4 * 24 * 3
    assert found["upper_bound"]["best_cost"] == found["best_cost"] + 4 * 24 * 3

    text = cluster.ok(f"plan {RATES}").out
    for words in ("2 months of hourly data", "€5,952.00", "the ledger licenses no purchase"):
        assert words in text
    assert cluster.ledger.journal().head in text


def test_a_file_in_a_ledger_meets_its_inventory_unless_told_not_to(cluster):
    path = cluster.write("d.csv", demand_text([5, 5], start="2026-03-01"))
    assert cluster.ok(f"plan --demand {path} {RATES} --json").json["best_devices"] == 3
    assert cluster.ok(f"plan --demand {path} {RATES} --owned 0 --json").json["best_devices"] == 5


def test_it_declines_months_without_hourly_demand(cluster):
    assert "2026-03 (open)" in cluster.ok(f"plan {RATES} --months 2026-03", status=1).err


def test_a_node_whose_use_is_typed_in_is_not_free(cluster):
    cluster.ok(
        "log --date 2026-01-06 --project p --node 'owned, workstation' --purpose training "
        "--hours 30 --clock wall-clock"
    )
    found = cluster.ok(f"plan {RATES} --json").json
    assert found["owned_devices"] == 0
    assert "from typed rows" in " ".join(found["notes"])
