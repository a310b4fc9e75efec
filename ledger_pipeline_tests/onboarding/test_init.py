import json
import re
import shlex
import subprocess

import jsonschema
import pytest
import yaml

from ledger_pipeline.journal.ledger import Ledger


def init(lab, *flags, status=0):
    return lab.ok("init", lab.folder, *flags, status=status)


def test_a_new_ledger_runs_and_is_told_what_to_do_next(lab):
    lab.at("2026-03-10")
    out = init(lab).out
    assert (lab.ledger.settings.fleet, lab.ledger.settings.start) == ("lab", "2026-03")
    [suggested] = [line for line in out.splitlines() if "trigger commit" in line]
    lab.ok(*shlex.split(suggested)[1:])
    assert re.search(rf"\d+ \d+ \* \* \* .* -C {re.escape(str(lab.folder))} run", out)
    lab.run()


def test_every_commented_example_is_valid_for_the_product_and_the_schema(lab):
    init(lab, "--start", "2026-01")
    text = lab.ledger.settings_file.read_text()
    lab.settings(re.sub(r"(?m)^# (?=[a-z]+:$|  )", "", text))
    settings = lab.ledger.settings
    assert len(settings.sources) == 5 and settings.nodes and settings.rules
    schema = json.loads((lab.folder / re.search(r"\$schema=(\S+)", text)[1]).read_text())
    assert schema == lab.ok("schema").json
    document = yaml.safe_load(lab.ledger.settings_file.read_text())
    jsonschema.validate(document, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document | {"curency": "EUR"}, schema)


@pytest.mark.parametrize("name", ["no", "2026", "a: b #c", "équipe 'x'", "{{ x }}", "1e3"])
def test_any_folder_name_makes_a_fleet_name(lab, name):
    lab.ok("init", lab.folder / name, "--api-only")
    settings = Ledger(lab.folder / name).settings
    assert (settings.fleet, settings.api_only) == (name, True)


def test_git_ignores_the_cache_and_leaves_hashed_files_alone(lab):
    lab.write(".gitignore", "*.pyc")
    lab.write(".gitattributes", "* text=auto eol=crlf\n")
    init(lab)

    def git(*words):
        done = subprocess.run(["git", *words], cwd=lab.folder, capture_output=True, text=True)
        return done.stdout.splitlines()

    git("init")
    files = ["a.pyc", ".cache/x", ".locks/x", "journal/x"]
    assert git("check-ignore", *files) == files[:3]
    hashed = ["journal/x", "evidence/x", "decisions/x.md"]
    assert git("check-attr", "text", *hashed) == [f"{name}: text: unset" for name in hashed]


@pytest.mark.parametrize("name", ["ledger.yaml", "journal/00000001-0123456789ab.jsonl"])
def test_an_existing_ledger_is_left_untouched(lab, name):
    lab.write(name, "mine")
    assert name.partition("/")[0] in init(lab, status=1).err
    assert [path.read_text() for path in lab.folder.rglob("*") if path.is_file()] == ["mine"]


def test_a_folder_that_the_ledger_will_take_over_is_pointed_out(lab):
    lab.write("reports/LEDGER.md", "kept by hand")
    assert "reports/ is one of a ledger's own folders" in init(lab).err


@pytest.mark.parametrize("flags", ["--start 2026-13", "--start 2999-01", "--api-only --from ."])
def test_wrong_flags_write_nothing(lab, flags):
    init(lab, *flags.split(), status=2)
    assert not list(lab.folder.iterdir())


@pytest.mark.parametrize(
    ("line", "offered"), [("ex", ["explain"]), ("report --format h", ["html"])]
)
def test_the_shell_can_complete_commands_and_values(lab, monkeypatch, line, offered):
    monkeypatch.setenv("_COMPUTE_LEDGER_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"compute-ledger {line}")
    monkeypatch.setenv("COMP_CWORD", str(len(line.split())))
    assert lab.ok("status").out.split() == offered
