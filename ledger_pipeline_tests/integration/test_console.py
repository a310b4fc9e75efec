"""The real daemon and web server, and the UI in a browser."""

import os
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from ledger_pipeline.core.months import add_months, this_month
from ledger_pipeline_tests.inputs import configure, cur, sacct
from ledger_pipeline_tests.installed import RealLab, serving
from ledger_pipeline_tests.servers import Webhook, free_port, wait_for

pytestmark = pytest.mark.integration

FIRST, SECOND, THIRD = (add_months(this_month(), back) for back in (-4, -3, -2))
LAUNCH = """mutation($month: String!) { launchRun(executionParams: {
    selector: {repositoryLocationName: "compute_ledger", repositoryName: "__repository__", jobName: "update_ledger"},
    executionMetadata: {tags: [{key: "dagster/partition", value: $month}]}
}) { __typename ... on LaunchRunSuccess { run { runId } } } }"""


class Console:
    def __init__(self, lab, hook, port):
        self.lab, self.hook, self.url = lab, hook, f"http://127.0.0.1:{port}"

    def ask(self, query, **variables):
        try:
            reply = requests.post(
                f"{self.url}/graphql", json={"query": query, "variables": variables}, timeout=60
            )
        except requests.ConnectionError:
            return None
        return reply.json()["data"]

    def runs(self):
        return self.ask("{ runsOrError { ... on Runs { results { runId jobName status } } } }")[
            "runsOrError"
        ]["results"]

    def materialize(self, month):
        run_id = self.ask(LAUNCH, month=month)["launchRun"]["run"]["runId"]

        def ending():
            return [
                r["status"]
                for r in self.runs()
                if r["runId"] == run_id and r["status"] in ("SUCCESS", "FAILURE")
            ]

        return wait_for(ending, 300, "the run")[0]

    def told(self, words):
        return [title for title in self.hook.titles if words in title]


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    lab, port = RealLab(tmp_path_factory.mktemp("lab")), free_port()
    configure(lab, "aws", "cluster", start=FIRST, extra="alerts: {targets: ['${HOOK}']}")
    for month in (FIRST, SECOND, THIRD):
        lab.write(f"bills/{month}.csv", cur((f"{month}-05", 10, 400)))
    lab.write("logs/all.txt", sacct(*[(n, f"{add_months(FIRST, n)}-01", 2, 1) for n in range(4)]))
    lab.ok(f"trigger commit --months 2 --rented-spend 300 --committed-on {FIRST}-01")
    lab.run(f"--months {FIRST}")
    with Webhook() as hook:
        environment = os.environ | {"HOOK": hook.url}
        with serving(lab.command(f"ui --port {port}"), lab.folder / "ui.log", env=environment):
            console = Console(lab, hook, port)
            wait_for(lambda: console.ask("{ version }"), 180, "the web server")
            yield console


def test_materializing_the_month_that_completes_a_streak_delivers_one_alert(console):
    assert console.materialize(SECOND) == "SUCCESS"
    assert wait_for(lambda: console.told("purchase trigger"), 180, "the alert") == [
        f"[lab] The purchase trigger fired in {SECOND}"
    ]
    assert "send_alerts" in [run["jobName"] for run in console.runs()]


def test_a_backfill_launched_in_the_browser_finishes(console, browser, tmp_path):
    pictures = Path(os.environ.get("SCREENSHOTS", tmp_path))
    page = browser.new_page(viewport={"width": 1600, "height": 1000})
    page.set_default_timeout(90_000)
    page.route(lambda url: not url.startswith(console.url), lambda route: route.abort())
    page.goto(f"{console.url}/locations/compute_ledger/jobs/whole_run")
    page.get_by_role("button", name="Materialize all").click()
    page.get_by_role("button", name="All", exact=True).click()
    page.screenshot(path=pictures / "launch.png")
    page.get_by_role("button", name="Launch backfill").click()
    backfills = (
        "{ partitionBackfillsOrError { ... on PartitionBackfills { results { id status } } } }"
    )

    def finished():
        found = console.ask(backfills)["partitionBackfillsOrError"]["results"]
        return [backfill for backfill in found if backfill["status"].startswith("COMPLETED")]

    [backfill] = wait_for(finished, 400, "the backfill")
    assert backfill["status"] == "COMPLETED_SUCCESS"
    page.goto(f"{console.url}/runs/b/{backfill['id']}")
    expect(page.get_by_text("Completed").first).to_be_visible(timeout=60_000)
    page.screenshot(path=pictures / "backfill.png")
    assert console.lab.query("select rented_spend from monthly_rollup limit 3") == [(400,)] * 3
    assert len(console.told("purchase trigger")) == 1


def test_a_failed_run_alerts_and_no_secret_reaches_dagster(console):
    configure(
        console.lab,
        "aws",
        "cluster",
        start=FIRST,
        extra="alerts: {targets: ['${HOOK}']}\ncurrency: EUR",
    )
    assert console.materialize(FIRST) == "FAILURE"
    wait_for(lambda: console.told("A run failed"), 180, "the alert")
    assert "one currency" in console.hook.messages[-1]["message"]
    files = [path for path in console.lab.folder.rglob("*") if path.is_file()]
    assert any("dagster" in path.parts for path in files)
    assert [path for path in files if path.exists() and b"s3cr3t" in path.read_bytes()] == []
