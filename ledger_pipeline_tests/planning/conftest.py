import shlex

import pytest

from ledger_pipeline.cli.app import main
from ledger_pipeline_tests.lab import Outcome
from ledger_pipeline_tests.planning.helpers import demand_text


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that has no ledger."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        outcome = Outcome(stop.value.code or 0, *capsys.readouterr())
        assert outcome.status == status, outcome.text
        return outcome

    return run


@pytest.fixture
def plan(cli, tmp_path):
    """Plans on a list of hourly levels, or on the text or bytes of a demand file."""

    def run(demand, flags, status=0):
        content = demand_text(demand) if isinstance(demand, list) else demand
        (tmp_path / "d.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return cli(f"plan --demand d.csv {flags}", status)

    return run
