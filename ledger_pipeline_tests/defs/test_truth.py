"""What Dagster records of a run, and so what its UI shows."""

import dagster as dg
import pytest

from ledger_pipeline.defs import ledger_definitions
from ledger_pipeline.defs.common import range_tags
from ledger_pipeline.warehouse import private_calls
from ledger_pipeline_tests.inputs import SACCT_HEADER, configure, cur, sacct

pytestmark = pytest.mark.integration

JANUARY, FEBRUARY = "2026-01", "2026-02"


class Recorded:
    """The real assets on a Dagster instance. The `lab` fixture stands in for dbt."""

    def __init__(self, lab, instance):
        self.lab, self.instance, self.definitions = lab, instance, None

    def run(self, first=JANUARY, last=FEBRUARY, only=None, tags=None, job="whole_run"):
        """Gives the causes of the steps that failed."""
        self.definitions = self.definitions or ledger_definitions(self.lab.folder)
        with self.lab.clock(), private_calls.event_log_kept_open():
            self.result = self.definitions.resolve_job_def(job).execute_in_process(
                instance=self.instance,
                tags=range_tags(first, last) | (tags or {}),
                asset_selection=only,
                raise_on_error=False,
            )
        errors = [event.step_failure_data.error for event in self.result.get_step_failure_events()]
        return [(error.cause or error).message for error in errors]

    def partitions(self, name):
        key = dg.AssetKey(name)
        partitions = self.definitions.resolve_asset_graph().get(key).partitions_def
        found = self.instance.get_status_by_partition(key, [JANUARY, FEBRUARY], partitions)
        return [status and status.value for status in found.values()]

    def complaints(self, name):
        """The causes of this asset's checks that last failed."""
        graph = self.definitions.resolve_asset_graph()
        keys = [key for key in graph.asset_check_keys if key.asset_key == dg.AssetKey(name)]
        last = self.instance.event_log_storage.get_latest_asset_check_execution_by_key(keys)
        failed = {key: one for key, one in last.items() if one.status.value == "FAILED"}
        return {key.name: one.evaluation.metadata["cause"].value for key, one in failed.items()}

    def figures(self, month):
        wanted = dg.AssetRecordsFilter(dg.AssetKey("monthly_figures"), asset_partitions=[month])
        records = self.instance.fetch_materializations(wanted, limit=10).records
        return [record.asset_materialization.metadata["rented_spend"].value for record in records]


@pytest.fixture
def recorded(lab):
    configure(lab, "aws", "cluster")
    lab.write("bills/01.csv", cur(("2026-01-05", 10, 2420)))
    lab.write("bills/02.csv", cur(("2026-02-05", 10, 400)))
    lab.write("logs/a.txt", sacct((1, "2026-01-05", 2, 4), (2, "2026-02-05", 3, 1)))
    lab.at("2026-03-10")
    with dg.instance_for_test({"compute_logs": private_calls.uncaptured_output()}) as instance:
        yield Recorded(lab, instance)


def totals(lab):
    return lab.query("select owned_hours, rented_spend from monthly_rollup limit 2")


def test_every_month_of_a_failed_reading_is_failed_until_it_is_read_again(recorded, lab):
    assert recorded.run() == []
    lab.write("bills/01.csv", cur(("2026-01-05", 20, 4840)))
    lab.write("bills/02.csv", cur(("2026-02-05", 10, "lots")))
    lab.write("logs/b.txt", sacct((3, "2026-02-06", 5, 1)))
    assert len(recorded.run()) == 1
    assert recorded.partitions("aws") == ["FAILED", "FAILED"]
    assert recorded.partitions("cluster") == ["MATERIALIZED", "MATERIALIZED"]
    assert totals(lab) == [(8, 2420), (8, 400)]
    assert set(recorded.complaints("aws")) == {"is_readable", "is_posted"}
    assert recorded.complaints("cluster") == {}
    assert "The source aws" in (lab.folder / "reports/ledger.html").read_text()

    lab.write("bills/02.csv", cur(("2026-02-05", 10, 400)))
    assert recorded.run(FEBRUARY, FEBRUARY) == []
    assert recorded.partitions("aws") == ["FAILED", "MATERIALIZED"]
    assert "perhaps out of date: 2026-01." in recorded.complaints("aws")["is_posted"]
    assert recorded.run(JANUARY, JANUARY) == []
    assert recorded.partitions("aws") == ["MATERIALIZED", "MATERIALIZED"]
    assert recorded.complaints("aws") == {}
    assert totals(lab) == [(8, 4840), (8, 400)]


def test_the_journals_check_has_a_key_for_each_failed_source(recorded, lab):
    lab.write("bills/02.csv", cur(("2026-02-05", 10, "lots")))
    recorded.run()
    checks = {one.check_name: one for one in recorded.result.get_asset_check_evaluations()}
    [(source, cause)] = checks["all_sources_posted"].metadata.items()
    assert source == "aws"
    assert "bills/02.csv, line 2" in cause.value


def test_a_run_without_that_check_still_posts_the_others_and_fails_the_partitions(recorded, lab):
    assert recorded.run() == []
    lab.write("bills/02.csv", cur(("2026-02-05", 10, "lots")))
    lab.write("logs/b.txt", sacct((3, "2026-02-06", 5, 1)))
    everything = dg.AssetSelection.all() - dg.AssetSelection.checks_for_assets("journal")
    job = dg.define_asset_job("unchecked", everything, executor_def=dg.in_process_executor)
    recorded.definitions = dg.Definitions.merge(recorded.definitions, dg.Definitions(jobs=[job]))
    [cause] = recorded.run(job="unchecked")
    assert "bills/02.csv, line 2" in cause
    assert recorded.partitions("aws") == ["FAILED", "FAILED"]
    assert recorded.partitions("cluster") == ["MATERIALIZED", "MATERIALIZED"]
    assert totals(lab) == [(8, 2420), (8, 400)]
    assert lab.query("select count(*) from alerts where kind = 'run-failed'") == [(1,)]


def test_set_aside_lines_and_faults_are_on_the_checks_of_their_source(recorded, lab):
    lab.write("logs/a.txt", SACCT_HEADER + "1|p|gpu|COMPLETED|soon|later|never|gres/gpu=1\n" * 2)
    lab.write("bills/02.csv", cur(("2026-02-05", 10, 400)).replace("USD", "EUR"))
    for _ in range(2):  # The second run does not read the log again.
        recorded.run()
        assert "logs/a.txt, line 2: " in recorded.complaints("cluster")["is_readable"]
        assert "logs/a.txt, line 2: " in recorded.complaints("cluster")["is_explained"]
        assert "EUR" in recorded.complaints("aws")["is_posted"]
    lab.write("logs/a.txt", sacct((1, "2026-01-05", 2, 4)))
    lab.write("ledger.yaml", (lab.folder / "ledger.yaml").read_text() + RATE)
    assert recorded.run() == []
    assert (recorded.complaints("cluster"), recorded.complaints("aws")) == ({}, {})


RATE = "rates: [{currency: EUR, from: 2026-01-01, rate: 1.5}]"


def test_the_figures_of_a_month_follow_it_whichever_month_is_asked_for(recorded, lab):
    for spend in (2420, 4840, 4840):
        lab.write("bills/01.csv", cur(("2026-01-05", 10, spend)))
        lab.run()
        assert recorded.run(FEBRUARY, FEBRUARY, only=[dg.AssetKey("monthly_figures")]) == []
    assert recorded.figures(JANUARY) == [4840, 2420]


def test_a_backfill_that_a_source_stopped_still_posts_the_others(recorded, lab):
    lab.write("bills/02.csv", cur(("2026-02-05", 10, "lots")))
    sources = [dg.AssetKey("aws"), dg.AssetKey("cluster")]
    assert len(recorded.run(only=sources, tags={"dagster/backfill": "b1"})) == 1
    assert recorded.partitions("aws") == ["FAILED", "FAILED"]

    def requests():
        context = dg.build_sensor_context(recorded.instance, definitions=recorded.definitions)
        sensor = recorded.definitions.resolve_sensor_def("failed_backfill_sensor")
        return sensor.evaluate_tick(context).run_requests

    [request] = requests()
    assert recorded.run(only=request.asset_selection, tags=request.tags) == []
    assert totals(lab) == [(8, 0), (3, 0)]
    assert "bills/02.csv, line 2" in recorded.complaints("aws")["is_posted"]
    assert requests() == []


def test_own_models_are_in_the_lineage_and_a_broken_one_stops_nothing(recorded, lab):
    lab.write("models/aws.sql", "select month, rented_spend from {{ ref('monthly_rollup') }}")
    lab.write("models/total.sql", "select sum(rented_spend) as spend from {{ ref('aws') }}")
    lab.write("models/broken.sql", "select nonsense from {{ ref('chargeback') }}")
    lab.write("models/a.yml", "models: [{name: aws, columns: [{name: month, tests: [unique]}]}]")
    assert recorded.run() == []
    result = recorded.result
    graph = recorded.definitions.resolve_asset_graph()
    assert graph.get(dg.AssetKey("total")).parent_keys == {dg.AssetKey("aws_model")}
    assert graph.get(dg.AssetKey("aws_model")).parent_keys == {dg.AssetKey("monthly_rollup")}
    made = {event.asset_key.path[0] for event in result.get_asset_materialization_events()}
    assert made & {"aws_model", "total", "broken", "reports"} == {"aws_model", "total", "reports"}
    assert "unique_aws_month" in [one.check_name for one in result.get_asset_check_evaluations()]
    assert "nonsense" in recorded.complaints("broken")["is_built"]
    assert lab.query("from total") == [(2820,)]
