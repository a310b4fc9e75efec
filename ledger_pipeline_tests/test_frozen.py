"""A ledger folder written by a release opens, whole, in every later one.

Never write the folders under `frozen/` again. If one of these tests fails, the product needs a
migration.
"""

import json
import shutil
from decimal import Decimal
from pathlib import Path

from ledger_pipeline.evidence.measures import MEASURES
from ledger_pipeline.sources.registry import fact_tables

FROZEN = Path(__file__).with_name("frozen")
HEAD = "23:31a28cdc5cd101f96cc22a2019930c66637423621382fd81b84665f71d9a6f1e"
TOTALS = "select source, sum(device_hours), sum(spend) from ledger_rows group by 1 order by 1"
EXPECTED = [
    ("aws", 19, 715),
    ("desk", Decimal("0.056944444"), 0),  # 410 seconds at half load
    ("gcp", 8, 24),
    ("hpc", 13, 0),
    ("log", 2, 7),
    ("typed", 1, 3),
]


def test_format_1_reads_verifies_and_takes_a_run(lab):
    shutil.copytree(FROZEN / "format-1", lab.folder, dirs_exist_ok=True)
    lab.at("2026-04-12")
    lab.ok(f"verify --checkpoint {HEAD}")
    assert lab.query(TOTALS) == EXPECTED
    assert lab.query("select month, verdict from trigger_evaluations") == [
        ("2026-01", "not-fired"),
        ("2026-02", "fired"),
        ("2026-03", "not-fired"),
    ]
    assert lab.query("select sum(mean_devices) from hourly_demand where source = 'hpc'") == [(13,)]
    assert lab.query("select status from decisions order by decision_id") == [
        ("superseded",),
        ("accepted",),
    ]
    assert lab.query(
        "select count(*) from alerts where not (is_delivered and is_acknowledged)"
    ) == [(1,)]
    before = lab.ok(
        "query", "select sum(spend) as s from ledger_rows", "--json", "--as-of", "2026-04-10"
    )
    assert before.json == [{"s": 750 + 24 + 7 + 3}]
    outcome = lab.run("--json").json
    assert (outcome["entries"], outcome["reversals"], outcome["alerts"]) == (0, 0, [])
    lab.ok("decision review CDR-0002")
    lab.ok(f"verify --checkpoint {HEAD}")


def test_released_tables_of_facts_keep_their_columns_and_keys():
    tables = fact_tables() | {table.name: table for table in MEASURES}
    for name, released in json.loads((FROZEN / "fact_tables.json").read_text()).items():
        assert list(tables[name].key) == released["key"], name
        assert released["columns"].items() <= tables[name].columns.items(), name
