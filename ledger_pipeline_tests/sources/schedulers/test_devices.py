"""How many devices a job held, of which model, on which class of node."""

import pytest

from ledger_pipeline_tests.sources.schedulers.logs import cluster, sacct
from ledger_pipeline_tests.sources.schedulers.trial import trial

INVENTORY = """nodes:
  - {class: big node, source: cluster, hosts: "gpu[01-02]", model: a100}
  - {class: small node, source: cluster, hosts: "gpu[08-09]", model: A30}
"""


def hour_long(*jobs):
    """Each job is `hosts|partition|tres`, and its account is its position."""
    lines = [f"{n}|{n}|2026-01-05T08:00:00|2026-01-05T09:00:00|{job}" for n, job in enumerate(jobs)]
    return sacct(*lines, header="JobID|Account|Start|End|NodeList|Partition|AllocTRES")


def lots(found):
    return found.rows(
        "usage", "project::int, node_class, device_model, round(wall_hours, 4)::double"
    )


def test_the_total_and_its_types(lab):
    cluster(lab)
    jobs = hour_long(
        "n|p|gres/gpu=2,gres/gpu:a100=2,gres/gpumem=80G,gres/gpuutil=90",
        "n|p|gres/gpu:NVIDIA_A100=1,gres/gpu:tesla_v100=2",
        "n|p|gres/gpu:rtx_pro_6000=1,gres/gpu=3",
        "n|p|gres/gpu=0,gres/gpumem=4",
        "n|p|gres/gpu:a100_3g.20gb=1,gres/gpu=1",
        "n|p|gres/mps=50",
    )
    assert [(n, model, hours) for n, _, model, hours in lots(trial(lab, jobs=jobs))] == [
        (0, "A100", 2),
        (1, "A100", 1),
        (1, "V100", 2),
        (2, "RTX PRO 6000", 1),
        (2, None, 2),
        (4, "A100", 0.4286),
        (5, None, 0.5),
    ]


def test_the_inventory_gives_model_and_class(lab):
    cluster(lab, more=INVENTORY)
    jobs = hour_long(
        "gpu[01-02]|p|gres/gpu=2",
        "GPU08.example.org|p|gres/gpu:1g.6gb=1,gres/gpu=1",
        "gpu[02,08]|p|gres/gpu:a100=1,gres/gpu:a30=2,gres/gpu=3",
        "gpu[02,08]|p|gres/gpu=2",
        "|p|gres/gpu:a30=1",
        "gpu77|p|gres/gpu=1",
    )
    assert lots(trial(lab, jobs=jobs)) == [
        (0, "big node", "A100", 2),
        (1, "small node", "A30", 0.25),
        (2, "big node", "A100", 1),
        (2, "small node", "A30", 2),
        (3, "multi-GPU node", None, 2),
        (4, "small node", "A30", 1),
        (5, "multi-GPU node", None, 1),
    ]


def test_shares_that_the_log_cannot_size_wait_for_settings(lab):
    jobs = hour_long(
        "n|p|gres/shard=2", "n|mig|gres/gpu=1", "n|p|gres/gpu:half=1", "n|p|gres/mps=50"
    )
    cluster(lab)
    found = trial(lab, jobs=jobs)
    assert found.hours("project") == {"1": 1, "2": 1, "3": 0.5}
    assert "`shards_per_gpu`" in found.notices("unresolved")["2026-01"]
    assert "`slices_per_gpu`" in found.notices("note")["2026-01"]
    cluster(lab, "shards_per_gpu: 8, mps_per_gpu: 200, slices_per_gpu: {mig: 7, half: 2}")
    found = trial(lab)
    assert found.hours("project") == pytest.approx(
        {"0": 0.25, "1": 1 / 7, "2": 0.5, "3": 0.25}, abs=1e-6
    )
    assert found.rows("notices") == []
