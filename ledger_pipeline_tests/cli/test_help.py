import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from ledger_pipeline.cli.app import app
from ledger_pipeline.cli.help import TASKS

COMMANDS = typer.main.get_command(app).commands
GROUPS = [name for name, command in COMMANDS.items() if hasattr(command, "commands")]


def help_of(*words):
    return CliRunner().invoke(app, [*words, "--help"], env={"COLUMNS": "80"}).output


def test_every_command_is_listed_under_one_task():
    assert sorted(name for names in TASKS.values() for name in names) == sorted(COMMANDS)
    assert "\nStart:\n  demo " in help_of() and "Commands:" not in help_of()


@pytest.mark.parametrize("words", [[], *([name] for name in GROUPS)], ids=str)
def test_no_summary_is_cut_off_at_80_columns(words):
    text = help_of(*words)
    assert max(map(len, text.splitlines())) <= 80
    for name, command in (COMMANDS[words[0]].commands if words else COMMANDS).items():
        summary = command.help.split("\n\n")[0]
        assert "".join([name, *summary.split()]) in "".join(text.split())


def test_help_loads_no_heavy_library():
    code = "import sys, ledger_pipeline.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"dagster", "duckdb", "pandas", "pydantic", "jinja2", "rich", "yaml"} & set(loaded)
