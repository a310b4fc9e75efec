"""What a release offered, every later one offers. Adding is allowed, and losing is not.

`frozen/interface.json` is what the functions below returned for the first release: by section and
subject, a line of words. Never take a word out of it.
"""

import json
import re
import runpy
from collections import defaultdict

import pytest
import typer

from ledger_pipeline.cli.app import app
from ledger_pipeline_tests.frozen_lab import FROZEN, every_source
from ledger_pipeline_tests.servers import Webhook

PURCHASE = (
    "--price 7200 --devices 2 --life-years 3 --rental-rate 3 --power-kw 1 --electricity-price 0.2"
)
# In this order, on one ledger. Each is given `--json`.
CALLS = [
    "status",
    "verify",
    "doctor",
    "query 'select month, rented_spend from monthly_rollup'",
    "report --format md",
    "explain 2026-03",
    "explain E3.2",
    "explain E4.1",
    "trigger history",
    "alerts list",
    f"breakeven {PURCHASE}",
    f"plan {PURCHASE} --committed-rate 0.5 --model 'A100 40GB'",
    "decision list",
    "decision check",
    "decision compare CDR-0001",
    "decision review CDR-0001 --outcome retain --reason fine",
    "decision show CDR-0001",
    "decision accept CDR-0002",
    "decision new Another",
    "run",
    "restate 2026-03 --source azure --reason again",
    "size inputs/benchmark.csv --min-throughput 100",
    "log --purpose eval --hours 1 --spend 3",
    "correct E3.2 --reason typo --hours 1",
    "attest 2026-03 --source desk --reason off",
    "observe tasks_per_gpu_hour 50",
    "observe --event price_change",
    "trigger serving --hours-per-month 0 --evidence inputs/contract.txt",
    "trigger commit --months 3 --rented-spend 900 --reason growth",
    "alerts ack --all",
    "alerts test",
    "init ../new --from exports/cur.csv",
]


def commands(lab=None):
    """`--flag=` takes a value, `<1>` is the first argument, and `!` marks what is required."""

    def walk(name, command):
        words, place = set(), 0
        for parameter in command.params:
            if parameter.param_type_name == "argument":
                place += 1
                names = [f"<{place}{'...' * (parameter.nargs == -1)}>"]
            else:
                value = "" if parameter.is_flag else "=..." if parameter.multiple else "="
                names = [flag + value for flag in (*parameter.opts, *parameter.secondary_opts)]
            words |= {one + "!" * parameter.required for one in names}
            usage, _ = parameter.get_help_record(typer.Context(command))
            listed = re.search(r"[<\[]([\w-]+(?:\|[\w-]+)+)[>\]]", usage)
            choices = listed[1].split("|") if listed else ()
            words |= {f"{names[0].partition('=')[0]}={choice}" for choice in choices}
        yield name, words
        for word, inner in getattr(command, "commands", {}).items():
            yield from walk(f"{name} {word}", inner)

    return dict(walk("compute-ledger", typer.main.get_command(app)))


def settings(lab):
    """The keys at each place in `ledger.yaml`, and their choices. `!` marks what is required."""
    schema, found = lab.ok("schema").json, defaultdict(set)

    def forms(node):
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]]
        yield node
        for form in (*node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())):
            yield from forms(form)

    def choices(node):
        for form in forms(node):
            yield from [form["const"]] if "const" in form else form.get("enum", ())

    def walk(place, node):
        for form in forms(node):
            keys = form.get("properties", {})
            kinds = choices(keys["kind"]) if place == "$.sources.*" and keys else ()
            for here in [f"{place}({kind})" for kind in kinds] or [place]:
                for key, inner in keys.items():
                    found[here].add(key + "!" * (key in form.get("required", ())))
                    found[here] |= {f"{key}={choice}" for choice in choices(inner)}
                    walk(f"{here}.{key}", inner)
            for step, key in (("[]", "items"), (".*", "additionalProperties")):
                if isinstance(form.get(key), dict):
                    walk(place + step, form[key])

    walk("$", schema)
    return found


def tables(lab):
    found = defaultdict(set)
    for table, column, kind in lab.query(
        """select table_name, column_name, data_type from information_schema.columns
        where table_catalog = current_database() and table_schema = 'main'"""
    ):
        found[table].add(f"{column}:{kind}".replace(" ", "_"))
    return found


def json_keys(lab):
    """For each command, the keys at each place in what it prints."""
    found, known = defaultdict(set), commands()

    def walk(place, value):
        if isinstance(value, list):
            for item in value:
                walk(f"{place}[]", item)
        elif isinstance(value, dict):
            for key, item in value.items():
                found[place].add(key.replace(" ", "_"))
                walk(f"{place}.{key}", item)

    [accepted] = lab.folder.glob("decisions/CDR-0001-*.md")
    page = accepted.read_text().replace("CDR-0001", "CDR-0002").replace("accepted", "proposed")
    lab.write("decisions/CDR-0002-rent.md", page.replace("chosen: own", "chosen: as-is"))
    with Webhook() as hook, pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.chdir(lab.folder)
        monkeypatch.setenv("FROZEN_HOOK", hook.url)
        target = 'alerts: {targets: ["${FROZEN_HOOK}"]}\n'
        lab.write("ledger.yaml", (lab.folder / "ledger.yaml").read_text() + target)
        for call in CALLS:
            first, second, *_ = *call.split(), ""
            name = f"{first} {second}" if f"compute-ledger {first} {second}" in known else first
            outcome = lab.cli(f"{call} --json")
            # `doctor` objects that Prometheus has no recent samples.
            assert outcome.status == 0 or name == "doctor", outcome.text
            walk(f"{name}: $", outcome.json)
    return found


def definitions(lab):
    """What Dagster loads, and the dbt project behind it."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("COMPUTE_LEDGER_DIR", str(lab.folder))
        repository = runpy.run_module("ledger_pipeline.definitions")["defs"].get_repository_def()
    graph, found = repository.asset_graph, defaultdict(set)
    found["jobs"] = {job.name for job in repository.get_all_jobs() if not job.name.startswith("__")}
    found["schedules"] = {schedule.name for schedule in repository.schedule_defs}
    found["sensors"] = {sensor.name for sensor in repository.sensor_defs}
    found["assets"] = {key.to_user_string() for key in graph.get_all_asset_keys()}
    for check in graph.asset_check_keys:
        found[f"checks of {check.asset_key.to_user_string()}"].add(check.name)
    wrappers = (node.metadata.get("dagster_dbt/manifest") for node in graph.asset_nodes)
    for node in next(filter(None, wrappers)).manifest["nodes"].values():
        found[f"dbt {node['resource_type']}s"].add(node["name"])
    return found


SECTIONS = [commands, settings, tables, definitions, json_keys]


def released(section):
    frozen = json.loads((FROZEN / "interface.json").read_text())[section.__name__]
    return {subject: set(words.split()) for subject, words in frozen.items()}


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.__name__)
def test_nothing_released_is_lost_or_newly_required(lab, section):
    with every_source(lab):
        today = section(lab)
    faults = []
    for subject, words in released(section).items():
        if subject not in today:
            faults.append(f"{subject} is gone")
            continue
        lost = {w.rstrip("!") for w in words} - {w.rstrip("!") for w in today[subject]}
        faults += [f"{subject} lost {word}" for word in sorted(lost)]
        required = sorted(word for word in today[subject] - words if word.endswith("!"))
        faults += [f"{subject} now requires {word[:-1]}" for word in required]
    assert not faults, "\n".join(faults)


def test_released_columns_keep_their_places(lab):
    """For readers of `select *` and of CSV. `frozen/column_order.json` is the first release's."""
    with every_source(lab):
        for table, words in json.loads((FROZEN / "column_order.json").read_text()).items():
            today = [name for name, *_ in lab.query(f"describe {table}")]
            assert today[: len(words.split())] == words.split(), table


def test_the_json_of_every_released_command_is_frozen():
    """But for `demo`, which is slow and prints what `run` and `advise` do."""
    printing = {name for name, words in released(commands).items() if "--json" in words}
    frozen = {f"compute-ledger {place.partition(':')[0]}" for place in released(json_keys)}
    assert printing - frozen == {"compute-ledger demo"}
