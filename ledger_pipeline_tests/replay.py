"""Runs the pipeline's steps without Dagster, and its SQL without dbt, in a tenth of the time.

The models use only `ref`, `source`, `config`, `var` and plain macros, so Jinja alone can render them.
Generic data tests are left to real dbt; `test_acceptance.py` checks that both give the same tables.
"""

import uuid
from functools import cache
from graphlib import TopologicalSorter

import duckdb
import jinja2
import yaml

from ledger_pipeline.alerts.delivery import dispatch, report_recovery
from ledger_pipeline.core.duck import connect
from ledger_pipeline.defs.request import Outcome
from ledger_pipeline.journal.workspace import run_folder
from ledger_pipeline.posting.batches import collect
from ledger_pipeline.posting.post import post
from ledger_pipeline.reports import formats
from ledger_pipeline.warehouse import project, publication
from ledger_pipeline.warehouse.dbt import NodeResult

_FAMILIES = {
    "bills": "bill",
    "gcp": "bill",
    "schedulers": "scheduler",
    "telemetry": "telemetry",
    "typed": "typed",
}


def _settings_for(parts, level):
    found = {}
    for part in parts:
        found |= {key[1:]: value for key, value in level.items() if key.startswith("+")}
        level = level.get(part, {})
    return found


def nodes():
    """Each model's and singular test's SQL, parents and configuration, parents first."""
    return _nodes_in(project.project_folder())


@cache
def _nodes_in(folder):
    found, current = {}, {}
    layers = yaml.safe_load((folder / "dbt_project.yml").read_text())["models"]["compute_ledger"]

    def ref(name):
        current["node"]["parents"].add(name)
        return f"main.{name}"

    def config(**settings):
        current["node"].update(settings)
        return ""

    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, extensions=["jinja2.ext.do"])
    environment.globals.update(ref=ref, config=config, source=lambda s, t: f"{s}.{t}")
    environment.globals.update(var=project.variables().get)
    macros = "\n".join(path.read_text() for path in sorted((folder / "macros").glob("*.sql")))
    module = environment.from_string(macros).module
    environment.globals.update({k: v for k, v in vars(module).items() if not k.startswith("_")})
    for path in [*(folder / "models").rglob("*.sql"), *(folder / "tests").glob("*.sql")]:
        is_test = path.parent.name == "tests"
        node = {"parents": set(), "is_test": is_test}
        node |= {} if is_test else _settings_for(path.relative_to(folder / "models").parts, layers)
        node["family"] = _FAMILIES.get(path.parent.name)
        current["node"] = found[path.stem] = node
        node["sql"] = environment.from_string(path.read_text()).render()
    order = TopologicalSorter({name: node["parents"] for name, node in found.items()})
    return {name: found[name] for name in order.static_order()}


def build(stage, database):
    results = []
    with connect(database) as db:
        present = {
            family for (family,) in db.execute("select family from settings.sources").fetchall()
        }
        db.begin()
        for name, node in nodes().items():
            owner = nodes()[min(node["parents"])] if node["is_test"] else node
            if owner["tags"] != stage:
                continue
            try:
                is_absent = node["family"] not in {None, *present}
                results.append(_run_absent(db, name, node) if is_absent else _run(db, name, node))
            except duckdb.Error as error:
                return [
                    *results,
                    NodeResult(f"model.compute_ledger.{name}", "error", 0, str(error)),
                ]
        db.commit()
    return results


def _run_absent(db, name, node):
    """The models of a family that the ledger does not use are built once, and are empty."""
    if "columns" in node:
        db.execute(f"create table {name} ({node['columns']})")
    else:
        _run(db, name, node)
        assert db.execute(f"from {name}").fetchall() == []
        described = db.execute(f"describe {name}").fetchall()
        node["columns"] = ", ".join(f'"{column}" {kind}' for column, kind, *_ in described)
    return NodeResult(f"model.compute_ledger.{name}", "success")


def _run(db, name, node):
    if node["is_test"]:
        rows = db.execute(node["sql"]).fetchall()
        status = "pass" if not rows else "warn" if node.get("severity") == "warn" else "fail"
        return NodeResult(f"test.compute_ledger.{name}", status, len(rows), str(rows[:3]))
    kind = "table" if node["materialized"] == "table" else "view"
    db.execute(f"create {kind} {name} as (\n{node['sql']}\n)")
    return NodeResult(f"model.compute_ledger.{name}", "success")


def materialize(ledger, request):
    """The steps of `defs/`, in order. Of the reports, only the quick one is written."""
    for name in request.sources or ledger.settings.sources:
        collect(ledger, name, request.months)
    posted = post(ledger, run_folder(ledger, uuid.uuid4().hex), request.repost_reason)
    publication.set_rollup_end(ledger, request.through)
    outcome = Outcome.of(posted, dispatch(ledger))
    formats.write_reports(ledger, ("md",))
    report_recovery(ledger)
    return outcome
