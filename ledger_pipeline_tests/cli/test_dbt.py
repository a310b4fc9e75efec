"""`compute-ledger dbt`, with real dbt."""

import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from ledger_pipeline.warehouse import project
from ledger_pipeline_tests.frozen_lab import every_source
from ledger_pipeline_tests.installed import RealLab, serving
from ledger_pipeline_tests.servers import free_port, wait_for

OWN = """{{ config(post_hook="delete from {{ ref('monthly_clocks') }}") }}
select sum(rented_spend) * {{ var('times', 1) }} as rent from {{ ref('chargeback') }}"""
TESTED = """models: [{name: rent, columns: [{name: rent, data_tests: [
    {accepted_values: {name: rent_is_right, arguments: {values: [1642]}}}]}]}]"""


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """Only this test's own servers can be looked up."""
    asked, look_up = [], socket.getaddrinfo

    def only_loopback(host, *more, **options):
        if host != "127.0.0.1":
            asked.append(host)
            raise OSError("no network in this test")
        return look_up(host, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.delenv("DO_NOT_TRACK")
    yield
    assert asked == []


def test_help_version_and_wrong_usage_need_no_ledger(lab):
    assert "Usage: compute-ledger dbt [OPTIONS]" in lab.ok("dbt").out
    assert "--full-refresh" in lab.ok("dbt build --help").out
    assert lab.ok("dbt --version").out.startswith("dbt-core 1.")
    lab.ok("dbt deps --add-package dbt-labs/dbt_utils@1.0.0", status=2)


@pytest.mark.integration
def test_dbt_commands_work_on_a_copy_and_leave_the_ledger_alone(lab, monkeypatch):
    monkeypatch.setenv("DBT_TARGET", "another_projects")
    with every_source(lab):
        lab.run()
        warehouse = lab.folder / ".cache" / "ledger.duckdb"
        before = lab.record(), warehouse.read_bytes()
        lab.write("models/rent.sql", OWN)
        lab.write("models/rent.yml", TESTED.replace("name: rent,", "name: rnet,", 1))
        assert "Did not find matching node for patch with name 'rnet'" in lab.ok("dbt ls").out
        lab.write("models/rent.yml", TESTED)

        def shown(model):
            return json.loads(lab.ok(f"dbt show -q --output json -s {model}").out)["show"]

        # As test_frozen.py works them out from the exports.
        assert [m["rented_spend"] for m in shown("monthly_rollup")][:3] == [317, 642, 683]
        assert "PASS=1 " in lab.ok("dbt test -s rent").out
        lab.ok("dbt run -s rent --vars '{times: 2}'")
        assert "FAIL 1 rent_is_right" in lab.ok("dbt test -s rent", status=1).out
        assert "ERROR=0 SKIP=0" in lab.ok("dbt build").out
        lab.ok("dbt build --no-such-flag", status=2)
        docs = lab.folder / ".cache" / "dbt" / "target"
        assert f"The docs are in {docs}" in lab.ok("dbt docs generate --no-compile").err
        catalog = json.loads((docs / "catalog.json").read_text())["nodes"]
        assert {"model.own.rent", "model.compute_ledger.chargeback"} <= catalog.keys()
        assert (lab.record(), warehouse.read_bytes()) == before


@pytest.mark.integration
def test_an_empty_ledger_and_an_api_only_one_build_whole_and_serve_their_docs(lab, tmp_path):
    lab.settings("fleet: empty\nstart: 2026-01")
    assert "ERROR=0 SKIP=0" in lab.ok("dbt build").out
    lab.settings("fleet: empty\nstart: 2026-01\napi_only: true")
    # dbt's unit tests bring their own rows.
    assert "ERROR=0 SKIP=0" in lab.ok("dbt build --exclude-resource-type unit_test").out
    assert '"is_api_only": true' in lab.ok("dbt show --output json -s ledger_settings").out
    assert not (lab.folder / "journal").exists()

    port = free_port()
    command = RealLab(lab.folder).command(f"dbt docs serve --no-browser --port {port}")
    with serving(command, tmp_path / "log"):
        wait_for(lambda: is_listening(port), 300, "dbt docs serve")
        assert "monthly_rollup" in requests.get(f"http://127.0.0.1:{port}/catalog.json").text


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.integration
def test_bare_dbt_stops_at_once_and_names_the_command(tmp_path):
    folder = shutil.copytree(project.project_folder(), tmp_path / "dbt")
    command = [Path(sys.executable).with_name("dbt"), "build"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stdout.count("Run `compute-ledger dbt build`") == 1
    assert "START" not in done.stdout
