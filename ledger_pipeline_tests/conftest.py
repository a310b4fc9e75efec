import os
from pathlib import Path

import pytest

from ledger_pipeline.core import duck
from ledger_pipeline.defs import runs
from ledger_pipeline.warehouse import dbt
from ledger_pipeline_tests import replay
from ledger_pipeline_tests.lab import Lab

os.environ.update(AWS_EC2_METADATA_DISABLED="true", NO_GCE_CHECK="true", DO_NOT_TRACK="1")
for variable in ("COMPUTE_LEDGER_DIR", "DAGSTER_HOME"):
    os.environ.pop(variable, None)

SHARED = Path(__file__).parents[2] / "shared"


def take_shortcuts(monkeypatch):
    """Run the same steps and the same SQL, without Dagster or dbt around them."""
    # On a few rows, threads cost more than they gain.
    monkeypatch.setitem(duck.SETTINGS, "threads", 1)
    monkeypatch.setattr(dbt, "build", replay.build)
    monkeypatch.setattr(runs, "materialize", replay.materialize)


@pytest.fixture
def lab(tmp_path, monkeypatch):
    take_shortcuts(monkeypatch)
    return Lab(tmp_path / "lab")


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory):
    """One lab for all the tests of a module."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        take_shortcuts(monkeypatch)
        yield Lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="session")
def samples():
    if not (SHARED / "samples").is_dir():
        pytest.skip("the public sample files are not beside this checkout")
    return SHARED / "samples"
