"""A scratch copy of a ledger's inputs under `.cache/dbt/`, on which a user runs any dbt command.

It is kept between commands, as a dbt user's own warehouse would be, and is filled again when the
ledger has moved.
"""

from functools import partial
from pathlib import Path

from ledger_pipeline.core import clock
from ledger_pipeline.core.disk import digest_of, read_cached, stamp_of, write_cached
from ledger_pipeline.core.duck import Connection, connect
from ledger_pipeline.journal.facts import stored_files
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.journal.workspace import scratch_folder
from ledger_pipeline.posting.observed_rows import load_evidence
from ledger_pipeline.posting.scope import Scope
from ledger_pipeline.sources.registry import fact_tables
from ledger_pipeline.warehouse import dbt, own_project, project, publication
from ledger_pipeline.warehouse.journal_tables import load_journal_tables
from ledger_pipeline.warehouse.own_files import read_own_files
from ledger_pipeline.warehouse.settings_tables import load_settings_tables

_PYTHON_SCHEMA = "python"


def docs_page(ledger: Ledger) -> Path:
    return _folder(ledger) / "target" / "index.html"


def run_dbt(ledger: Ledger, arguments: list[str]) -> int:
    """Run the command with every model already built, so that `test` or `show` works alone, and
    give its exit status."""
    folder = _folder(ledger)
    database, label = folder / dbt.DATABASE_NAME, folder / "built.json"
    with ledger.lock("dbt"):
        built = _prepare(ledger, read_cached(label))
        write_cached(label, built | {"file": stamp_of(database)})
        if not {"docs", "serve"} <= set(arguments):
            try:
                return dbt.run_aloud(arguments, database)
            finally:
                write_cached(label, built | {"file": stamp_of(database)})
        if not docs_page(ledger).exists() and (
            status := dbt.run_aloud(["docs", "generate"], database)
        ):
            return status
    # It serves until it is stopped, and opens no database.
    return dbt.run_aloud(arguments, database)


def _folder(ledger: Ledger) -> Path:
    return ledger.cache / "dbt"


def _prepare(ledger: Ledger, built: dict[str, str]) -> dict[str, str]:
    """Bring the copy up to date, and say what it has been built from. What fails here is left for
    the user's own command to report."""
    folder, journal, own = _folder(ledger), ledger.journal(), read_own_files(ledger)
    own.require_readable()
    database = folder / dbt.DATABASE_NAME
    package = project.files(project.project_folder())
    package |= own_project.stand_ins(project.python_tables(), _PYTHON_SCHEMA)
    own_project.lay_out(folder, own.texts, package)
    # dbt warns of a file only as it parses it, so the user's command must not find that done.
    run_quietly = partial(_run_quietly, database, "prepared" if own.texts else "target")
    settings = ledger.settings.model_dump_json()
    inputs = digest_of([journal.head, settings, clock.today(), project.project_digest()])
    is_untouched = database.exists() and built.get("file") == stamp_of(database)
    if not (is_untouched and built.get("inputs") == inputs):
        built = {}
        for path in folder.glob(f"{database.name}*"):
            path.unlink()
        with connect(database) as db:
            _copy_inputs(db, ledger, journal)
        if not run_quietly(f"package:{own_project.PRODUCT}", "--exclude", "published"):
            return {}
        with connect(database) as db:
            _add_python_tables(db, ledger, journal)
    if built.get("own") != own.stamp:
        run_quietly(f"package:{own_project.PRODUCT},published", f"package:{own_project.NAME}")
    return {"inputs": inputs, "own": own.stamp}


def _run_quietly(database: Path, output: str, *selection: str) -> bool:
    arguments = ["run", "--no-write-json", "--select", *selection]
    return dbt.attempt(arguments, database, database.parent, output=output).success


def _copy_inputs(db: Connection, ledger: Ledger, journal: Journal) -> None:
    """With the settings last journalled, on which both the evidence and the marts rest."""
    settings = publication.journalled_settings(ledger, journal)
    files = {
        (table, source): stored_files(ledger, journal, table, source)
        for table in fact_tables().values()
        for source in settings["sources"]
    }
    with scratch_folder(ledger) as scratch:
        load_settings_tables(db, settings, journal, clock.today(), None)
        load_evidence(db, files, Scope())
        load_journal_tables(db, ledger, journal, scratch)
        # These read files, which dbt is not allowed to here.
        views = "select schema_name, view_name from duckdb_views() where not internal"
        for schema, name in db.execute(views).fetchall():
            db.execute(f"""create table {schema}.copied as from {schema}.{name};
                drop view {schema}.{name}; alter table {schema}.copied rename to {name}""")


def _add_python_tables(db: Connection, ledger: Ledger, journal: Journal) -> None:
    """Their names in the main schema are left to the models that stand in for them."""
    publication.load_python_tables(db, ledger, journal, clock.today(), None)
    db.execute(f"create schema {_PYTHON_SCHEMA}")
    for name in project.python_tables():
        db.execute(f"create table {_PYTHON_SCHEMA}.{name} as from {name}; drop table {name}")
