"""A ledger folder written by a release opens, whole, in every later one.

Never write the folders under `frozen/` again. If one of these tests fails, the product needs a
migration.
"""

import json
import shutil
from decimal import Decimal

import pytest

from ledger_pipeline.journal.measures import MEASURES
from ledger_pipeline.sources.registry import fact_tables
from ledger_pipeline_tests.frozen_lab import FROZEN, every_source
from ledger_pipeline_tests.sources.telemetry.traces import epoch

HEAD = "23:31a28cdc5cd101f96cc22a2019930c66637423621382fd81b84665f71d9a6f1e"
TOTALS = "select source, sum(device_hours), sum(spend) from ledger_rows group by 1 order by 1"
EXPECTED = [
    ("aws", 19, 715),
    ("desk", Decimal("0.056944444"), 0),  # 410 seconds at half load
    ("gcp", 8, 24),
    ("hpc", 13, 0),
    ("log", 2, 7),
    ("typed", 1, 3),
]


@pytest.mark.integration
def test_format_1_reads_verifies_and_takes_a_run(lab):
    shutil.copytree(FROZEN / "format-1", lab.folder, dirs_exist_ok=True)
    lab.at("2026-04-12")
    lab.ok(f"verify --checkpoint {HEAD}")
    assert lab.query(TOTALS) == EXPECTED
    assert lab.query("select month, verdict from trigger_evaluations") == [
        ("2026-01", "not-fired"),
        ("2026-02", "fired"),
        ("2026-03", "not-fired"),
    ]
    assert lab.query("select sum(mean_devices) from hourly_demand where source = 'hpc'") == [(13,)]
    assert lab.query("select status from decisions order by decision_id") == [
        ("superseded",),
        ("accepted",),
    ]
    assert lab.query(
        "select count(*) from alerts where not (is_delivered and is_acknowledged)"
    ) == [(1,)]
    before = lab.ok(
        "query", "select sum(spend) as s from ledger_rows", "--json", "--as-of", "2026-04-10"
    )
    assert before.json == [{"s": 750 + 24 + 7 + 3}]
    outcome = lab.run("--json").json
    assert (outcome["entries"], outcome["reversals"], outcome["alerts"]) == (0, 0, [])
    lab.ok("decision review CDR-0002")
    lab.ok(f"verify --checkpoint {HEAD}")


def test_released_tables_of_facts_keep_their_columns_and_keys():
    tables = fact_tables() | {table.name: table for table in MEASURES}
    for name, released in json.loads((FROZEN / "fact_tables.json").read_text()).items():
        assert list(tables[name].key) == released["key"], name
        assert released["columns"].items() <= tables[name].columns.items(), name


EVERY_HEAD = "15:f509594739e4cebb8b584ee02f35dea36db6d9c6916611a666288f1fa07777d3"
EVERY_TOTALS = """select source, sum(device_hours), sum(busy_hours), sum(idle_hours), sum(spend),
    sum(credits) from ledger_rows group by 1 order by 1"""
# Worked out from the exports.
EVERY_EXPECTED = [
    # 50 hours of eight GPUs at 30, less a credit, and 48 reserved hours at 0.50, half of them used
    ("aws", 50 * 8 + 24, None, 24, 50 * 30 - 50 + 48 * 0.5, 50),
    ("azure", 10 + 5 * 2, None, 0, (32 + 32) * 1.25, 0),  # billed in euros
    ("bench", 2 * 0.25, 2 * 0.25, 0, 0, 0),
    ("desk", 0.5 * 0.5, 0.5 * 0.5, 0, 0, 0),
    ("focus", 6 + 24, None, 0, 6 + 18, 0),  # the effective cost, not the billed
    ("gcp", 4 + 2, None, 0, 12 - 2 + 1, 2),
    ("hpc", 310 + 10 * 4 + 2 * 8, None, 0, 0, 0),  # first posted as `cluster`
    ("k8s", 2 + 0.5, 0.5, 0, 0, 0),  # `pods` observes it, and has no rows of its own
    ("log", 2, None, 0, 7, 0),  # corrected from 3 hours and 9
    ("pbs", 5 * 2 + 3, None, 0, 0, 0),
    ("typed", 4 + 1.5, 1.5, 0, 10, 0),
    ("vendor", 6 * 2, None, 0, 36, 0),
]


@pytest.fixture
def prometheus(lab):
    """Fills `lab` with the ledger of every source."""
    with every_source(lab) as server:
        yield server


def records(lab, *types):
    commits = sorted(lab.folder.glob("journal/*.jsonl"))
    found = [json.loads(line) for path in commits for line in path.read_bytes().splitlines()]
    return [record for record in found if record["type"] in types]


def tables_added_to(lab, before):
    """That release did not keep how a bill's hours were bought, its lines' classes, nor a download's
    hourly demand and what tells its rows apart, so those are added, once. A new row would show as None."""
    after = records(lab, "entry", "reversal", "facts")
    assert after[: len(before)] == before
    return {record.get("table") for record in after[len(before) :]}


def check_every_figure(lab):
    lab.ok(f"verify --checkpoint {EVERY_HEAD}")
    assert lab.query(EVERY_TOTALS) == EVERY_EXPECTED
    assert lab.query(
        """select month, r.state, r.rented_spend, e.verdict
        from monthly_rollup r join trigger_evaluations e using (month) order by month"""
    ) == [
        ("2026-01", "closed", 300 + 10 + 7, "not-fired"),
        ("2026-02", "closed", 600 + 24 + 6 + 12, "not-fired"),
        ("2026-03", "closed", 550 + 18 + 80 + 11 + 24, "fired"),
    ]
    # The firing was answered, so the count has started again.
    assert lab.query("select running_count from monthly_rollup where month = '2026-04'") == [(0,)]
    assert lab.query(
        """select source, sum(mean_devices), sum(queued_devices) from hourly_demand
        where ownership = 'owned' group by 1 order by 1"""
    ) == [("hpc", 366, 0), ("k8s", 2.5, 2 * 0.5), ("pbs", 13, 2 * 2)]
    assert lab.query(
        "select trigger_name from review_evaluations where verdict = 'fired' order by 1"
    ) == [("price",), ("rate",)]


def test_every_source_reads_and_verifies(lab, prometheus):
    check_every_figure(lab)
    assert prometheus.requests == []


def test_a_review_of_a_released_record_blames_no_workload_for_todays_costing(lab, prometheus):
    changes = lab.ok("decision review CDR-0001 --json").json["changes"]
    [mix] = [change for change in changes if change["name"] == "workload mix"]
    assert (mix["is_changed"], mix["effect"]) == (False, 0)


def test_every_source_read_again_gives_no_new_row(lab, prometheus):
    before = records(lab, "entry", "reversal", "facts")
    outcome = lab.run("--json").json
    assert (outcome["entries"], outcome["reversals"], outcome["alerts"]) == (0, 0, [])
    assert prometheus.requests
    assert tables_added_to(lab, before) == {
        "bill_lines",
        "pricing",
        "classes",
        "sheet_rows",
        "demand",
    }
    after = records(lab, "entry", "reversal", "facts")
    lab.run()
    assert records(lab, "entry", "reversal", "facts") == after
    check_every_figure(lab)
    # The download owed no month then. January stays closed, and is named.
    [january, *_, april] = lab.query(
        "select is_collected, notes from source_coverage where source = 'vendor' order by month"
    )
    assert (january[0], april[0]) == (False, True)
    assert "closed before downloads owed theirs" in january[1]


@pytest.mark.integration
def test_a_twin_that_the_release_counted_once_is_held_rather_than_added(lab, prometheus):
    before, download = records(lab, "entry", "reversal"), lab.folder / "exports/vendor.csv"
    lab.write("exports/vendor-2.csv", download.read_text().replace("r-1", "r-2"))
    lab.settings(lab.ledger.settings_file.read_text().replace("vendor.csv", "vendor*.csv"))
    assert "2026-03: 0 rows reversed and 1 added" in lab.run("--source vendor", status=1).text
    assert records(lab, "entry", "reversal") == before


@pytest.mark.integration
@pytest.mark.parametrize("source", ["k8s", "pods", "bench"])
def test_settled_samples_read_again_give_the_same_rows(lab, prometheus, source):
    """A run does not ask Prometheus for a month that it has already read."""
    before = records(lab, "entry", "reversal", "facts")
    lab.ok(f"restate 2026-03 --source {source} --reason again")
    asked = [float(ask["time"]) for endpoint, ask in prometheus.requests if endpoint == "query"]
    assert min(asked) < epoch("2026-04-01")
    assert tables_added_to(lab, before) == {"pricing", "classes", "demand"}


@pytest.mark.integration
def test_every_figure_outlives_the_cache_and_the_exports(lab, prometheus):
    before = records(lab, "entry", "reversal")
    assert not (lab.folder / ".cache").exists()
    shutil.rmtree(lab.folder / "exports")
    prometheus.load([])
    outcome = lab.run("--json", status=1).json
    files = {"aws", "azure", "desk", "focus", "gcp", "hpc", "pbs", "typed", "vendor"}
    assert set(outcome["failures"]) == files
    assert records(lab, "entry", "reversal") == before
    check_every_figure(lab)


def test_a_review_reproduces_the_figures_that_answered_the_firing(lab, prometheus):
    [answer], [decision] = records(lab, "answer"), records(lab, "decision")
    assert (answer["decision_id"], answer["month"]) == ("CDR-0001", "2026-03")
    shutil.rmtree(lab.folder / "inputs")
    review = lab.ok("decision review CDR-0001 --json").json
    assert review["is_reproduced"]
    frozen = json.loads((lab.folder / "evidence" / decision["calculation"]).read_bytes())
    assert frozen["basis"] == "replayed"
    assert as_numbers(review["original"]) == as_numbers(frozen)
    lab.ok("report --format html")
    page = (lab.folder / "reports/decisions/CDR-0001.html").read_text("utf-8")
    assert "buy 2 devices for" in page and "watch the whole ledger" in page
    lab.ok(f"verify --checkpoint {EVERY_HEAD}")


def as_numbers(value):
    """The journal writes decimals as text, and commands print them as numbers."""
    if isinstance(value, dict):
        return {key: as_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_numbers(item) for item in value]
    try:
        return float(value)
    except (TypeError, ValueError):
        return value
