"""`init --from` on tables that no reader knows. All data is synthetic."""

import json
import re
from pathlib import Path

import pytest

from ledger_pipeline.onboarding.columns import read_cells
from ledger_pipeline.onboarding.guessing import guess

README = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
POD = {"amount": 2.5, "time": "2026-01-14T00:00:00Z", "timeBilledMs": 45_000, "podId": "a100x"}
JOBS = (
    "job_id,user,vc,gpu_num,cpu_num,state,submit_time,start_time,end_time\n"
    "7,u1,vision,4,16,COMPLETED,2026-01-14 08:00:00,2026-01-14 09:00:00,2026-01-14 12:00:00\n"
)


@pytest.fixture
def guessed(tmp_path):
    def from_text(text):
        (path := tmp_path / "table").write_text(text, "utf-8")
        return guess([read_cells(path)])

    return from_text


@pytest.mark.parametrize(
    ("text", "kind", "fields"),
    [
        (
            json.dumps([POD | {"diskSpaceBilledGB": 50}]),
            "sheet",
            {"date": "time", "milliseconds": "timeBilledMs", "spend": "amount", "id": "podId"},
        ),
        (
            "Usage report\n\nGPU type;Price per hour;Start date;GPU hours;Total (EUR)\n"
            "H100;2,50;14.01.2026;8;20,00\n",
            "sheet",
            {
                "date": "Start date",
                "device_hours": "GPU hours",
                "spend": "Total (EUR)",
                "model": "GPU type",
            },
        ),
        (
            "Type,Launched,Stopped,Cost\ngpu_8x_a100,2026-01-14 10:00,,40\n",
            "sheet",
            {"start": "Launched", "end": "Stopped", "spend": "Cost", "devices": "Type"},
        ),
        (
            JOBS,
            "job-table",
            {
                "id": "job_id",
                "devices": "gpu_num",
                "state": "state",
                "project": "vc",
                "user": "user",
            }
            | {key: f"{key}_time" for key in ("submit", "start", "end")},
        ),
        (
            "Machine Ref,Booted,Torn Down,Cost\nm,2026-01-14 10:00,2026-01-14 11:00,4\n",
            "sheet",
            {"id": "Machine Ref", "start": "Booted", "end": "Torn Down", "spend": "Cost"},
        ),
        (
            "submission_id,start_time,end_time,num_gpus,node\nr,1775012400000,1775019600000,1,a\n",
            "job-table",
            {"id": "submission_id", "devices": "num_gpus", "hosts": "node"}
            | {"start": "start_time", "end": "end_time"},
        ),
    ],
    ids=["pods", "german", "running", "jobs", "booted", "ray"],
)
def test_columns_are_told_by_their_headings_and_values(guessed, text, kind, fields):
    found = guessed(text)
    assert (found.kind, found.settings["map"]) == (kind, fields)


@pytest.mark.parametrize(
    "text", ["Name,Date,Hours\nsomeone,2026-01-14,3\n", "Item,Date,Cost\ndesk,2026-01-14,300\n"]
)
def test_hours_of_no_device_and_money_without_hours_get_no_guess(guessed, text):
    assert guessed(text) is None


@pytest.mark.integration
def test_the_total_shown_counts_overlaps_once_and_leaves_out_storage(lab):
    header = "Instance ID,Day,Product,Hours,Amount\n"
    lab.write("exports/1.csv", header + "a,2026-01-14,GPU H100,5,15\n")
    lab.write("exports/2.csv", header + "a,2026-01-14,GPU H100,10,30\nv,2026-01-14,Disk,744,9\n")
    lab.write("exports/jobs.csv", JOBS)
    found = lab.ok("init", lab.folder, "--from", lab.folder / "exports", "--json").json
    assert {name: one["total"] for name, one in found["guessed"].items()} == {
        "vendor": {"device_hours": 10, "spend": 30},
        "jobs": {"device_hours": 12, "spend": None},
    }
    assert {"sources.jobs.billed_by", "sources.jobs.timezone"} == set(found["to_check"])
    text = lab.ledger.settings_file.read_text()
    assert "spend: Amount  # GUESS: such as '15'" in text
    assert 'Product: ["*gpu*"]  # GUESS' in text


@pytest.mark.integration
def test_the_readme_takes_a_lab_with_only_a_download_to_advice(lab, monkeypatch):
    """Eight GPUs around the clock at 3.00 an hour, which the README's offer has for 1.90."""
    rows = [
        f"i-{n},H100,8,2026-0{n}-01 00:00,2026-0{n + 1}-01 00:00,{days * 24 * 8 * 3}\n"
        for n, days in enumerate((31, 28, 31, 30), 1)
    ]
    lab.write(
        "exports/usage.csv", "Instance,GPU type,GPUs,Launched,Terminated,Amount\n" + "".join(rows)
    )
    lab.at("2026-05-10")
    monkeypatch.chdir(lab.folder)
    lab = type(lab)(lab.folder / "my-lab")
    lab.at("2026-05-10")
    started, *_ = [lab.ok(line) for line in re.findall(r"(?m)^compute-ledger (.*)", README)]
    assert "23,040.0 device-hours and $69,120" in " ".join(started.out.split())
    [offers] = re.findall(r"```yaml\n(offers:.*?)```", README, re.DOTALL)
    lab.settings(lab.ledger.settings_file.read_text() + offers)
    assert "Sign one-year for 8 × H100" in " ".join(lab.ok("advise").out.split())
