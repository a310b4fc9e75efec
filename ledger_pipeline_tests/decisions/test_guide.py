"""Runs the commands of docs/buying.md, and checks the output that it shows."""

import re
from pathlib import Path

import yaml

from ledger_pipeline.decisions.pages import find_page
from ledger_pipeline_tests.decisions.records import job_log, write_page
from ledger_pipeline_tests.inputs import configure

GUIDE = Path(__file__).parents[2] / "docs" / "buying.md"


def fill_blanks(written, typed):
    for key, value in typed.items():
        if key == "options":
            for item in value:
                named = next(option for option in written[key] if option["name"] == item["name"])
                fill_blanks(named, {k: v for k, v in item.items() if k != "name"})
        elif isinstance(written.get(key), dict):
            fill_blanks(written[key], value)
        else:
            assert key not in written, f"the guide types {key}, which is not a blank"
            written[key] = value


def run_console(lab, block):
    for step in block.split("$ compute-ledger ")[1:]:
        command, *shown = step.splitlines()
        printed = [line.split() for line in lab.ok(command).out.splitlines()]
        for line in shown:
            assert line.split() in printed, lab.cli(command).out


def test_the_guide_ends_in_an_accepted_purchase(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    configure(
        lab, "cloud: {kind: slurm, path: jobs.txt, timezone: UTC, ownership: rented, rate: 3}"
    )
    lab.at("2026-01-01")
    lab.ok("trigger commit --months 3 --rented-spend 5000")
    bursts = [(f"2026-0{month}-10T00:00", 100, 8, 0) for month in (1, 2, 3)]
    steady = [("2026-01-01T00:00", 90 * 24, 4, 0), ("2026-04-02T00:00", 24, 4, 0)]
    lab.write("jobs.txt", job_log(*steady, *bursts))
    lab.write("quotes.pdf", "synthetic")
    lab.at("2026-04-10")
    lab.run()

    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", GUIDE.read_text("utf-8"), re.S | re.M):
        if kind == "csv":
            lab.write("results.csv", block)
        elif kind == "yaml":
            page = find_page(lab.ledger, "CDR-0001")
            fill_blanks(page.data, yaml.safe_load(block))
            write_page(lab, page.data, page.name)
        else:
            run_console(lab, block)

    assert lab.query("select chosen_kind, override_reason from decisions") == [("dedicated", None)]
    assert lab.query("select answered_by from trigger_status") == [("CDR-0001",)]
    costs = lab.ok("decision compare CDR-0001 --json").json["costs"]
    assert {line["cost"] for line in costs if line["case"] == "base"} == {11040, 4938}
