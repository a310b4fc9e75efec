"""The worked example of docs/code.md, carried out on a copy of the product."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
TRIAL = """
import json, pathlib, pytest
from ledger_pipeline_tests.conftest import take_shortcuts
from ledger_pipeline_tests.lab import Lab

take_shortcuts(pytest.MonkeyPatch())
lab = Lab(pathlib.Path("lab"))
lab.at("2026-02-10")
lab.ok("init lab --from exports")
lab.ok("doctor")
lab.run()
print(json.dumps([lab.ok("query", sql, "--json").json for sql in (
    "select usage_date, source, project, device_model, device_hours, spend from ledger_rows order by 1",
    "select bill_total, accelerator_total, other_total from bill_reconciliation",
    "select state from monthly_rollup where month = '2026-01'",
)]))
"""


def test_a_biller_takes_one_reader_one_staging_model_and_one_registry_line(tmp_path):
    for part in ("ledger_pipeline", "dbt"):
        shutil.copytree(ROOT / part, tmp_path / part)
    example = (ROOT / "docs" / "code.md").read_text("utf-8").partition("## Adding a source")[2]
    bill, reader, model, line = re.findall(r"```\w+\n(.*?)```", example, re.DOTALL)
    (tmp_path / "exports").mkdir()
    (tmp_path / "exports" / "january.csv").write_text(bill)
    for text in (reader, model):
        (tmp_path / text.split()[1]).write_text(text)
    registry = tmp_path / line.split()[1]
    first = '        SourceKind("sheet"'
    registry.write_text(registry.read_text().replace(first, f"{line.splitlines()[1]}\n{first}"))

    done = subprocess.run(
        [sys.executable, "-c", TRIAL], cwd=tmp_path, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    rows, totals, months = ([list(row.values()) for row in t] for t in json.loads(done.stdout))
    assert rows == [
        ["2026-01-05", "toy", "vision", "H100", 4, 12],
        ["2026-01-06", "toy", "vision", "H100", 4, 12],
    ]
    assert (totals, months) == ([[27.5, 24, 3.5]], [["closed"]])
