"""With real dbt."""

import shutil

from ledger_pipeline.core.duck import connect
from ledger_pipeline.posting import observed_rows
from ledger_pipeline.posting.batches import collect
from ledger_pipeline.warehouse import dbt
from ledger_pipeline_tests.inputs import configure, sacct
from ledger_pipeline_tests.lab import Lab


def test_models_without_evidence_are_built_once_and_then_stand_in_alike(tmp_path, monkeypatch):
    parsed = tmp_path / "parsed"
    shutil.copytree(dbt.parsed_project(), parsed, ignore=shutil.ignore_patterns("shapes-*"))
    monkeypatch.setattr(dbt, "parsed_project", lambda: parsed)
    lab = Lab(tmp_path / "lab")
    configure(lab, "cluster")
    lab.write("logs/all.txt", sacct((1, "2026-01-05", 2, 4)))
    collect(lab.ledger, "cluster", None)

    def build(folder):
        results = observed_rows.model(lab.ledger, folder)
        dbt.require_sound(results)
        with connect(folder / dbt.DATABASE_NAME) as db:
            views = db.execute("select view_name from duckdb_views()").fetchall()
            columns = db.execute("""select table_name, column_name, data_type from duckdb_columns()
                where schema_name = 'main' and not internal order by all""").fetchall()
            assert db.execute("select sum(wall_hours) from observed_rows").fetchall() == [(8,)]
        return ("stg_aws__lines",) in views, columns, {result.name for result in results}

    was_built, *first = build(tmp_path / "first")
    is_built, *second = build(tmp_path / "second")
    assert (was_built, is_built) == (True, False)
    assert second == first
