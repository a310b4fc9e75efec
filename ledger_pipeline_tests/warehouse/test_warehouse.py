import subprocess
import sys

import duckdb
import pytest

from ledger_pipeline.warehouse import dbt, entries
from ledger_pipeline_tests.inputs import configure, log_line

PROMISED = {
    "ledger_entries": "seq entry_id recorded_at reverses reason usage_date spend is_reconstructed",
    "ledger_rows": """entry_id usage_date source project ownership node_class device_model purpose
        device_hours clock wall_hours busy_hours idle_hours spend credits notes is_reconstructed""",
    "monthly_rollup": "month state owned_hours rented_hours rented_spend credits queued_hours running_count notes",
    "trigger_evaluations": "month spend_count hours_count verdict is_backdated",
    "hourly_demand": "hour_at source ownership device_model mean_devices peak_devices queued_devices",
    "daily_operations": "usage_date source jobs_started jobs_failed queue_delay_p50_seconds queue_delay_p95_seconds",
    "bill_reconciliation": "source billing_month lines bill_total accelerator_total other_total",
    "review_evaluations": "decision_id trigger_name period observed verdict owner",
    "alerts": "alert_key kind subject raised_at is_delivered is_acknowledged",
}
HOLD_OPEN = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); db.execute(sys.argv[2]); print(flush=True); input()"


@pytest.fixture
def lab(lab):
    configure(lab)
    lab.at("2026-03-10")
    lab.ok(log_line("2026-01-05", 2, "6.10"))
    lab.run()
    return lab


def test_the_promised_columns_are_there(lab):
    for table, columns in PROMISED.items():
        assert set(columns.split()) <= {row[0] for row in lab.query(f"describe {table}")}


def test_reading_starts_dbt_only_when_a_figure_can_have_moved(lab, monkeypatch):
    calls, build = [], dbt.build
    monkeypatch.setattr(dbt, "build", lambda *a: calls.append(1) or build(*a))
    lab.ok("alerts ack --all")
    assert lab.query("select bool_and(is_acknowledged) from alerts") == [(True,)]
    lab.ok("status")
    assert not calls
    lab.ok(log_line("2026-01-06", 1, 1))
    assert lab.query("select count(*) from ledger_rows") == [(2,)]
    assert len(calls) == 1


@pytest.mark.integration
def test_through_lasts_until_the_next_run_and_is_said(lab):
    lab.run("--through 2026-01")
    lab.ok(log_line("2026-02-06", 1, 1))
    found = lab.ok("query", "select month from monthly_rollup", "--json")
    assert (found.json, "--through" in found.err) == ([{"month": "2026-01"}], True)
    lab.run()
    assert len(lab.query("from monthly_rollup")) == 3


@pytest.mark.integration
@pytest.mark.parametrize("statement", ["select 1", "update ledger_rows set spend = 999"])
def test_an_analyst_with_the_file_open_blocks_and_alters_nothing(lab, statement):
    command = [sys.executable, "-c", HOLD_OPEN, str(lab.folder / ".cache/ledger.duckdb"), statement]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as analyst:
        analyst.stdout.readline()
        try:
            assert lab.query("select spend::double from ledger_rows") == [(6.1,)]
            lab.ok(log_line("2026-01-06", 1, 1))
            lab.run()
        finally:
            analyst.kill()
    assert lab.query("select sum(spend)::double from ledger_rows") == [(7.1,)]


def test_a_damaged_cache_is_rebuilt(lab):
    for path in (lab.folder / ".cache").rglob("*"):
        if path.is_file():
            path.write_bytes(b"rubbish")
    assert lab.query("select count(*) from ledger_rows") == [(1,)]
    lab.run()


def test_the_published_file_holds_tables_that_stand_alone(lab):
    with duckdb.connect(str(lab.folder / ".cache/ledger.duckdb"), read_only=True) as db:
        assert db.execute(
            "select distinct table_type from information_schema.tables"
        ).fetchall() == [("BASE TABLE",)]


@pytest.mark.parametrize(
    "sql",
    [
        "delete from ledger_rows",
        "copy ledger_rows to '{out}'",
        "copy ledger_rows to '{out}'; select 1",
        "selct 1",
        "",
    ],
)
def test_query_only_reads(lab, sql):
    lab.ok("query", sql.format(out=lab.folder / "out.csv"), "--json", status=1)
    assert not (lab.folder / "out.csv").exists()


def test_query_formats(lab):
    sql = "select spend, spend, busy_hours, usage_date, recorded_at::timestamptz as at from ledger_entries"
    assert lab.ok("query", sql, "--format", "json").json == [
        {
            "spend": 6.1,
            "spend_1": 6.1,
            "busy_hours": None,
            "usage_date": "2026-01-05",
            "at": "2026-03-10T12:00:00Z",
        }
    ]
    assert (
        lab.ok("query", sql, "--format", "csv").out.splitlines()[1]
        == "6.1,6.1,,2026-01-05,2026-03-10T12:00:00Z"
    )


@pytest.mark.integration
def test_a_snapshot_of_the_entries_changes_no_figure_even_when_damaged(lab, monkeypatch):
    monkeypatch.setattr(entries, "SNAPSHOT_AFTER_BYTES", 800)
    total = "select sum(spend)::double from ledger_entries"
    for count in range(1, 4):
        lab.ok(log_line("2026-01-06", 1, 1))
        assert lab.query(total) == [(6.1 + count,)]
    [snapshot] = lab.folder.glob(".cache/entries/*")
    assert lab.ok("query", total, "--as-of", "1", "--format", "csv").out.endswith("\n6.1\n")
    snapshot.write_bytes(b"rubbish")
    lab.ok("correct E1.1 --reason r --void")
    assert lab.query(total) == [(3,)]


def test_any_value_of_a_query_is_valid_json(lab):
    sql = "select 1 / 0 as rate, histogram(date '2026-01-05') as days"
    assert lab.ok("query", sql, "--json").json == [{"rate": None, "days": {"2026-01-05": 1}}]
