"""Models that no evidence reaches are skipped, which must change nothing."""

import shutil

import pytest

from ledger_pipeline_tests import replay
from ledger_pipeline_tests.frozen_lab import EVERY_SOURCE
from ledger_pipeline_tests.inputs import configure
from ledger_pipeline_tests.installed import RealLab
from ledger_pipeline_tests.lab import SHEET_HEADER


@pytest.mark.integration
def test_settings_alone_give_a_family_no_rows(lab):
    lab.write("ledger.yaml", (EVERY_SOURCE / "ledger.yaml").read_text())
    for node in replay.nodes().values():
        node.pop("columns", None)  # So that the replay builds each again, and checks it for rows.
    assert len(lab.run("--json", status=1).json["failures"]) == len(lab.ledger.settings.sources)


@pytest.mark.integration
def test_a_source_without_facts_runs_once_the_models_are_known(tmp_path):
    lab = RealLab(tmp_path)
    configure(lab, "typed", "cluster")
    lab.write("rows.csv", SHEET_HEADER)
    for _ in range(2):
        assert list(lab.run("--json", status=1).json["failures"]) == ["cluster"]
        shutil.rmtree(lab.ledger.cache)
