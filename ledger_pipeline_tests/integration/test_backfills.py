"""A year in one run gives the same rows as its months in any order, on either Dagster storage."""

import json
import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from ledger_pipeline_tests.inputs import SACCT_HEADER, configure, cur, sheet
from ledger_pipeline_tests.installed import RealLab, serving
from ledger_pipeline_tests.lab import Lab
from ledger_pipeline_tests.servers import free_port, wait_for

pytestmark = pytest.mark.integration

MONTHS = [f"2025-{month:02}" for month in range(1, 13)]


def fill(lab):
    """Each month has a job that runs four hours into it from the month before, and June is idle."""
    configure(lab, "aws", "cluster", "typed", start="2025-01")
    for number, month in enumerate(MONTHS, 1):
        lab.write(
            f"bills/{month}.csv",
            cur((f"{month}-05", 0 if number == 6 else number, 0 if number == 6 else 3 * number)),
        )
    ends = [*MONTHS[1:], "2026-01"]
    jobs = [
        f"{n}|vision|gpu|COMPLETED|{month}-27T00:00:00|{month}-28T00:00:00|{end}-01T04:00:00|gres/gpu=1\n"
        for n, (month, end) in enumerate(zip(MONTHS, ends, strict=True), 1)
    ]
    lab.write("logs/all.txt", SACCT_HEADER + "".join(jobs))
    lab.write("rows.csv", sheet(*[(f"{month}-09", 1, 1) for month in MONTHS]))
    return lab


def tables(lab):
    return [
        lab.query(
            "select * exclude (entry_id) from ledger_rows where year(usage_date) = 2025 order by all"
        ),
        lab.query("from monthly_rollup where month < '2026' order by all"),
        lab.query("from hourly_demand where year(hour_at) = 2025 order by all"),
    ]


@pytest.fixture(scope="module")
def in_one_run(tmp_path_factory):
    lab = fill(RealLab(tmp_path_factory.mktemp("lab")))
    lab.run("--months 2025-01..2025-12")
    # From the 28th of each month on there are 41 days, and four hours of eleven firsts.
    assert lab.query(
        "select sum(owned_hours), sum(rented_spend), bool_and(state = 'closed') "
        "from monthly_rollup where month < '2026'"
    ) == [(41 * 24 + 11 * 4, 3 * (78 - 6) + 12, True)]
    return tables(lab)


@pytest.fixture
def postgres(tmp_path):
    """Debian's PostgreSQL, which will not run as root."""
    programs, port = max(Path("/usr/lib/postgresql").glob("*/bin")), free_port()
    user = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as data:
        if user:
            shutil.chown(data, "nobody")
        subprocess.run(
            [programs / "initdb", "-D", data, "-U", "lab", "-A", "trust", "-E", "UTF8"],
            check=True,
            capture_output=True,
            **user,
        )
        server = [
            programs / "postgres",
            "-D",
            data,
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-k",
            "",
            "-F",
        ]
        address = f"postgresql://lab@127.0.0.1:{port}/postgres"
        with serving(server, tmp_path / "postgres.log", **user):
            wait_for(
                lambda: not subprocess.call([programs / "pg_isready", "-q", "-d", address]),
                60,
                "PostgreSQL",
            )
            yield (
                lambda sql: subprocess.check_output(
                    [programs / "psql", "-Atc", sql, address], text=True
                ).strip(),
                address,
            )


@pytest.mark.parametrize(("storage", "length"), [("sqlite", 1), ("postgres", 4)])
def test_twelve_shuffled_months_equal_one_backfill(
    in_one_run, storage, length, tmp_path, monkeypatch, request
):
    lab = fill(Lab(tmp_path / "months"))
    if storage == "postgres":
        ask, address = request.getfixturevalue("postgres")
        lab.write(
            "../home/dagster.yaml", json.dumps({"storage": {"postgres": {"postgres_url": address}}})
        )
        monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "home"))
    spans = [f"{MONTHS[n]}..{MONTHS[n + length - 1]}" for n in range(0, 12, length)]
    for span in random.Random(storage).sample(spans, len(spans)):
        lab.run(f"--months {span}")
    assert tables(lab) == in_one_run
    if storage == "postgres":
        whole = fill(Lab(tmp_path / "whole"))
        whole.run("--months 2025-01..2025-12")
        assert tables(whole) == in_one_run
        assert ask("select count(*) from runs where status = 'SUCCESS'") == "4"
