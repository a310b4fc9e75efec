"""A line of the inventory that sat idle beside a busy one of its class."""

import pytest

from ledger_pipeline_tests.sources.schedulers.logs import cluster, sacct

NODES = """nodes:
  - {class: big, source: cluster, hosts: 'a[1-2]', model: A100, devices: 8}
  - {class: big, source: cluster, hosts: b1, model: A100, devices: 4}
  - {class: big, source: cluster, hosts: c1, model: H100, devices: 2}
"""


@pytest.mark.integration
def test_an_idle_node_has_its_own_row_and_utilisation_where_hosts_or_models_show_it(lab):
    def job(month, hosts, gres="gpu"):
        return (
            f"{month}|2026-{month:02}-10T00:00:00|2026-{month:02}-10T05:00:00|{hosts}|gres/{gres}=2"
        )

    jobs = [job(1, "a2"), job(2, "", "gpu:a100"), job(3, ""), job(4, "unlisted"), job(5, "c1")]
    lab.write("logs/a", sacct(*jobs, header="JobID|Start|End|NodeList|AllocTRES"))
    cluster(lab, more=NODES)
    lab.run()
    idle = "select month(usage_date), device_model from ledger_rows where purpose = 'NOT-RUN'"
    assert sorted(lab.query(idle)) == [(1, "A100"), (1, "H100"), (2, "H100")]
    assert lab.query("""
        select month, hosts, devices, held_hours from inventory_utilisation
        where month < '2026-05' order by month, devices
    """) == [
        ("2026-01", "c1", 2, 0),
        ("2026-01", "b1", 4, 0),
        ("2026-01", "a[1-2]", 8, 10),
        ("2026-02", "c1", 2, 0),
        ("2026-02", "a[1-2],b1", 12, 10),
        ("2026-03", "a[1-2],b1,c1", 14, 10),
        ("2026-04", "a[1-2],b1,c1", 14, 10),
    ]
    portable = (lab.folder / "reports/LEDGER.md").read_text()
    assert "NOT-RUN" in portable
    assert "H100" not in portable
