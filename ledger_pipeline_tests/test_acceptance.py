"""The public acceptance cases, where they lie beside the checkout, and dbt's unit tests."""

import json
import os
import shutil
import subprocess
import tomllib

import pytest

from ledger_pipeline_tests.conftest import SHARED
from ledger_pipeline_tests.dbt_units import run_unit_tests

CASES = sorted(path.parent for path in SHARED.glob("cases/*/case.toml"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(lab, samples, case, monkeypatch):
    shutil.copytree(case, lab.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    subprocess.run(["chmod", "-R", "u+w", lab.folder], check=True)
    monkeypatch.chdir(lab.folder)
    for step in tomllib.loads((case / "case.toml").read_text())["step"]:
        text, near = "", {"abs": step.get("tolerance", 0.001)}
        if "shell" in step:
            subprocess.run(
                ["bash", "-ec", step["shell"]],
                check=True,
                env=os.environ | {"SAMPLES": str(samples)},
            )
        elif "file" in step:
            text = (lab.folder / step["file"]).read_text()
        elif "query" in step:
            rows = [list(row.values()) for row in lab.ok("query", step["query"], "--json").json]
            assert rows == [pytest.approx(row, **near) for row in step["rows"]], step
        else:
            outcome = lab.ok(step["run"], status=step.get("status", 0))
            text = outcome.text
            for key, value in step.get("json", {}).items():
                assert json.loads(outcome.out)[key] == pytest.approx(value, **near), step
        assert all(part.lower() in text.lower() for part in step.get("has", [])), (step, text)
        assert not any(part.lower() in text.lower() for part in step.get("lacks", [])), step


def test_the_dbt_unit_tests_pass(tmp_path):
    results = run_unit_tests(tmp_path)
    assert len(results) > 10
    assert [(r.node.name, r.message) for r in results if r.status != "pass"] == []
