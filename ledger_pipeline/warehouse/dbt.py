"""Running dbt in this process.

dagster-dbt's own resource starts `dbt --version`, which asks the network for the newest release,
and then a new interpreter for each command. Calling dbt here avoids both.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from ledger_pipeline.core.disk import cache_home, digest_of
from ledger_pipeline.core.duck import connect
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.warehouse import private_calls, project
from ledger_pipeline.warehouse.unfed import (
    Shapes,
    filled_tables,
    is_of_a_family,
    told_apart,
    unfed_models,
)

Stage = Literal["model", "rollup", "jobs"]
DATABASE_NAME = "ledger.duckdb"
_ROLLUP = ["build", "-s", "tag:rollup", "--exclude-resource-type", "unit_test"]


@dataclass(frozen=True)
class NodeResult:
    unique_id: str
    status: str
    """`success`, `pass`, `warn`, `fail`, `error` or `skipped`."""
    failures: int = 0
    message: str = ""

    @property
    def name(self) -> str:
        return self.unique_id.split(".")[2]

    @property
    def is_broken(self) -> bool:
        return self.status in ("error", "fail")


def build(stage: Stage, database: Path) -> list[NodeResult]:
    """Build and test one stage's models in a database that already holds their sources."""
    if stage != "model":
        # The models behind the jobs were tested when their facts were posted.
        return _build(["run", "-s", "+tag:jobs"] if stage == "jobs" else _ROLLUP, database)
    manifest = private_calls.saved_manifest(parsed_project())
    parents = {key: node.depends_on_nodes for key, node in manifest.nodes.items()}
    families = [key for key, node in manifest.nodes.items() if is_of_a_family(node.fqn, node.tags)]
    with connect(database) as db:
        shapes = Shapes(db, parsed_project())
        metas = {key: node.config.meta for key, node in manifest.nodes.items()}
        unfed = unfed_models(told_apart(parents, metas), families, filled_tables(db))
        unfed = [name for name in unfed if name in shapes.columns]
        shapes.create_empty(db, unfed)
    # Tests are named, since excluding a model would also drop those that read it beside others.
    built = {
        key
        for key, node in manifest.nodes.items()
        if node.resource_type == "model" and stage in node.tags and node.name not in unfed
    }
    tests = [key for key in parents if key.startswith("test.") and built & set(parents[key])]
    names = [manifest.nodes[key].name for key in sorted({*built, *tests})]
    results = _build(["build", "--indirect-selection", "empty", "-s", *names], database)
    if not (shapes.columns or any(result.is_broken for result in results)):
        with connect(database) as db:
            shapes.learn(db)
    results += [NodeResult(f"model.compute_ledger.{name}", "success") for name in unfed]
    # Dagster refuses an asset that is reported before one of its parents.
    order = {key: place for place, key in enumerate(TopologicalSorter(parents).static_order())}
    return sorted(results, key=lambda result: order[result.unique_id])


def _build(command: list[str], database: Path) -> list[NodeResult]:
    # An ephemeral model is compiled with the model that reads it, and needs no turn of its own.
    arguments = [*command, "--exclude", "config.materialized:ephemeral"]
    manifest = private_calls.uncompiled(private_calls.saved_manifest(parsed_project()))
    outcome = invoke([*arguments, "--no-write-json"], database, manifest)
    return [
        NodeResult(r.node.unique_id, str(r.status), r.failures or 0, r.message or "")
        for r in outcome.result.results
    ]


def require_sound(results: list[NodeResult]) -> None:
    """A model that breaks or a test that fails is the product's fault, and stops everything.
    Faults in users' data are rows of `observed_faults`, whose tests only warn."""
    broken = [result for result in results if result.is_broken]
    if broken:
        details = "\n".join(f"  {result.name}: {result.message.strip()}" for result in broken)
        raise LedgerError(f"a model or its check failed, so its figures were not used:\n{details}")


def invoke(arguments: list[str], database: Path, manifest: Any = None) -> Any:
    """Run a dbt command of the product's project on this database."""
    variables = ["--vars", json.dumps(project.variables())]
    outcome = attempt([*arguments, *variables], database, project.project_folder(), manifest)
    if outcome.exception:
        raise LedgerError(f"dbt could not run: {outcome.exception}")
    return outcome


def attempt(
    arguments: list[str], database: Path, root: Path, manifest: Any = None, output: str = "target"
) -> Any:
    """Run a command of the project in `root` silently, keeping what it writes beside the database."""
    from dbt.cli.main import dbtRunner

    folder, target = str(root), str(database.parent / output)
    options = [
        *("--project-dir", folder, "--profiles-dir", folder, "--target", "build"),
        *("--target-path", target, "--log-path", target, "--no-print"),
        *("--log-level", "none", "--log-level-file", "none", "--no-send-anonymous-usage-stats"),
    ]
    with _own_environment(database), private_calls.dbt_in_process():
        outcome = dbtRunner(manifest=manifest).invoke([*arguments, *options])
    # dbt hands back an interruption as it does an error.
    if isinstance(outcome.exception, KeyboardInterrupt):
        raise outcome.exception
    return outcome


def run_aloud(arguments: list[str], database: Path | None) -> int:
    """Run a user's command as `dbt` would, in the project beside this database, and give its exit
    status. Help needs no database."""
    from dbt.cli.main import cli

    folder = str(database.parent) if database else ""
    # With the same target as `attempt`, dbt parses nothing twice.
    places = {"DBT_PROJECT_DIR": folder, "DBT_PROFILES_DIR": folder, "DBT_TARGET": "build"}
    try:
        with (
            _own_environment(database, DO_NOT_TRACK="1", **places),
            private_calls.dbt_in_process(),
        ):
            cli.main(arguments, prog_name="compute-ledger dbt")
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


@contextmanager
def _own_environment(database: Path | None, **more: str) -> Iterator[None]:
    """Hide `DBT_*` variables, which a user may have set for other projects."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("DBT_")}
    added = {"COMPUTE_LEDGER_BUILD": str(database), **more}
    hidden |= {name: os.environ[name] for name in added if name in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
        os.environ.update(hidden)


def parsed_project() -> Path:
    """A folder with the project's manifest. Parsing takes longer than a small run and depends on
    the installation alone, so all of a user's ledgers share the result."""
    return _parsed(project.project_folder())


@cache
def _parsed(folder: Path) -> Path:
    name = digest_of([project.project_digest(), version("dbt-core"), version("dbt-duckdb"), folder])
    parsed = cache_home() / name
    parts = (private_calls.SAVED_MANIFEST, "manifest.json")
    if not all((parsed / part).is_file() for part in parts):
        with tempfile.TemporaryDirectory(dir=parsed.parent) as scratch:
            invoke(["parse"], Path(scratch) / DATABASE_NAME)
            parsed.mkdir(exist_ok=True)
            for part in parts:
                (Path(scratch) / "target" / part).replace(parsed / part)
    return parsed
