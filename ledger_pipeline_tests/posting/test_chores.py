"""Everyday chores, and the figures that must outlast them. The inputs are synthetic."""

import gzip
import shutil

import pytest

from ledger_pipeline.posting import basis
from ledger_pipeline.posting.batches import collect
from ledger_pipeline.sources.slurm import reader as slurm_reader
from ledger_pipeline_tests.inputs import SACCT_HEADER, configure, cur, log_line, sacct, sheet
from ledger_pipeline_tests.sources.stores import deliveries

pytestmark = pytest.mark.integration
OWNED = "select owned_hours from monthly_rollup order by month"
SPEND = "select rented_spend from monthly_rollup order by month"
JANUARY = [("2026-01-05", 20, 10), ("2026-01-15", 20, 10), ("2026-01-28", 20, 10)]


@pytest.fixture
def lab(lab):
    lab.at("2026-03-10")
    return lab


def column(lab, sql):
    return [value for (value,) in lab.query(sql)]


def test_a_stopped_runs_batch_never_reaches_a_figure(lab):
    configure(lab, "typed")
    lab.write("rows.csv", sheet(("2026-01-05", 6, 18000)))
    with lab.clock():
        collect(lab.ledger, "typed", run=lab.folder / "stopped")
    lab.write("rows.csv", sheet(("2026-01-05", 6, 18)))
    lab.run()
    assert column(lab, SPEND) == [18, 0, 0]
    assert not list(lab.folder.glob(".cache/inbox/*"))


def test_a_closed_month_that_moves_is_told_once_whatever_moved_it(lab):
    configure(lab, "typed", extra="rules: [{when: {project: p}, project: language}]")
    lab.write("rows.csv", sheet(("2026-01-05", 600, 1800), ("2026-01-06", 6, 18)))
    lab.run()
    lab.write("rows.csv", sheet(("2026-01-05", 600, 2800), ("2026-01-06", 6, 18)))
    assert "from $1,818 to $2,818" in lab.run().out
    lab.ok(log_line("2026-01-07", 1, 2))
    assert "from $2,818 to $2,820" in lab.run("--repost --reason renamed").out
    assert column(lab, "select count(*) from alerts where kind = 'month-restated'") == [2]
    assert column(lab, "select distinct project from ledger_rows") == ["language"]


def test_a_grown_inventory_is_held_and_its_advice_ends_the_hold(lab):
    nodes = "nodes: [{class: node, source: cluster, devices: %d}]"
    configure(lab, "cluster", extra=nodes % 8)
    lab.write("logs/a.txt", sacct((1, "2026-01-05", 1, 8), (2, "2026-02-05", 1, 1)))
    lab.run()
    configure(lab, "cluster", extra=nodes % 32)
    advice = [line for line in lab.run(status=1).err.splitlines() if line.startswith("  - ")]
    devices = "select devices from inventory_utilisation order by month"
    assert column(lab, devices) == [8, 8]
    configure(lab, "cluster", extra="\n".join(["nodes:", *advice]))
    lab.at("2026-04-10")
    lab.run()
    assert column(lab, devices) == [8, 8, 32]


def test_a_held_time_zone_counts_no_job_in_two_months(lab):
    configure(lab, "cluster")
    late = "2|vision|gpu|COMPLETED|{0}T22:00:00|{0}T22:00:00|{0}T23:00:00|gres/gpu=4\n"
    lab.write("logs/a.txt", SACCT_HEADER + late.format("2026-02-28"))
    lab.write("logs/b.txt", sacct((3, "2026-03-05", 1, 1)))
    lab.run()
    configure(lab, "cluster: {kind: slurm, path: logs, timezone: America/Chicago}")
    lab.run(status=1)
    assert column(lab, OWNED) == [0, 4, 1]


def test_logs_may_be_upgraded_pruned_and_retired(lab, monkeypatch):
    configure(lab, "cluster")
    lab.write("logs/README.md", "# Exports\nMade by cron.\n")
    lab.write("logs/export.sh", "#!/bin/sh\nsacct\n")
    january = lab.write("logs/jan.txt", sacct((1, "2026-01-05", 10, 8)))
    lab.write("logs/feb.txt", sacct((2, "2026-01-31", 4, 1), (3, "2026-02-05", 1, 1)))
    lab.run()
    with monkeypatch.context() as upgraded:
        upgraded.setattr(basis, "project_digest", lambda: "next")
        upgraded.setattr(slurm_reader, "read_export", None)
        lab.at("2026-03-11")
        lab.run()
    january.unlink()
    restate = "restate 2026-01 --source cluster --reason r"
    assert "logs/jan.txt is no longer there" in lab.ok(restate, status=1).err
    lab.write("logs/jan.txt", sacct((2, "2026-01-31", 4, 1)))
    assert "no longer reaches back to 2026-01-05" in lab.ok(restate, status=1).err
    shutil.rmtree(lab.folder / "logs")
    configure(lab, "cluster: {kind: slurm, path: logs, timezone: UTC, until: 2026-02}")
    assert "attest 2026-02 --source cluster" in lab.run(status=1).err
    lab.ok("attest 2026-02 --source cluster --reason r")
    lab.run()
    assert column(lab, OWNED) == [84, 1, 0]


def test_a_download_that_is_saved_over_keeps_its_months_even_without_the_cache(lab):
    keys = "kind: sheet, path: usage, map: {date: Day, hours: Hours, spend: Amount}"
    keys += ", defaults: {node: 'rented, GPU node', clock: wall-clock, project: p}"
    configure(lab, f"gpu: {{{keys}, until: 2026-02}}")
    lab.write("usage/README.md", "# Rentals\nOne row each.\n")
    for days in (["01-05", "01-20"], ["02-05", "02-20"], ["02-20", "02-25"]):
        lab.write("usage/u.csv", "Day,Hours,Amount\n" + "".join(f"2026-{d},1,3\n" for d in days))
        lab.run()
    shutil.rmtree(lab.folder / ".cache")
    lab.run()
    shutil.rmtree(lab.folder / "usage")
    lab.run()
    assert column(lab, SPEND) == [6, 9, 0]


@pytest.mark.parametrize(
    ("days", "spend"),
    [
        pytest.param(["01-31", "02-10"], [9, 3], id="next month's, from the last day of this"),
        pytest.param(["01-15", "01-31", "02-10"], [6, 3], id="one row removed and one added"),
    ],
)
def test_a_sheet_that_leaves_most_rows_behind_for_a_new_month_keeps_them(lab, days, spend):
    configure(lab, "typed")
    for saved in (["01-05", "01-15", "01-31"], days):
        lab.write("rows.csv", sheet(*[(f"2026-{day}", 1, 3) for day in saved]))
        lab.run()
    assert column(lab, SPEND)[:2] == spend


def test_rows_archived_into_another_sheet_with_a_correction_count_once(lab):
    configure(lab, "typed: {kind: sheet, path: sheets}")
    january, february = [("2026-01-05", 1, 3)], [(f"2026-02-0{n}", n, 10 * n) for n in (1, 2, 3)]
    lab.write("sheets/archive.csv", sheet(*january))
    for rows in (february, [("2026-03-04", 1, 7)]):
        lab.write("sheets/current.csv", sheet(*rows))
        lab.run()
    lab.write(
        "sheets/archive.csv", sheet(*january, february[0], ("2026-02-02", 2, 21), february[2])
    )
    assert "replaces them" in lab.run().err
    assert column(lab, SPEND) == [3, 61, 7]


def test_a_run_of_recent_months_neither_loses_nor_doubles_a_sheets_rows(lab):
    configure(lab, "typed")
    lab.write("rows.csv", sheet(*JANUARY))
    lab.run()
    lab.write("rows.csv", sheet(("2026-02-05", 1, 3), ("2026-02-06", 2, 5)))
    lab.run("--months 2026-02")
    lab.run()
    lab.write("rows.csv", sheet(("2026-02-05", 1, 3), ("2026-03-06", 2, 5)))
    lab.run("--months 2026-03")
    assert column(lab, SPEND) == [30, 3, 5]


def test_a_bill_that_moves_to_a_new_source_counts_once_while_the_old_one_fails(lab):
    configure(lab, "aws")
    lab.write("bills/jan.csv", cur(*JANUARY))
    lab.run()
    (lab.folder / "bills").rename(lab.folder / "old")
    configure(lab, "aws", "archive: {kind: aws-cur, path: old}")
    lab.run(status=1)
    assert column(lab, SPEND) == [30, 0, 0]


def test_a_second_download_with_a_corrected_date_counts_once(lab):
    configure(lab, "typed: {kind: sheet, path: sheets}")
    first = lab.write("sheets/rows.csv", sheet(*JANUARY))
    lab.run()
    lab.write("sheets/rows (1).csv", sheet(*JANUARY[:2], ("2026-01-27", 20, 10)))
    assert "another version of sheets/rows" in lab.run(status=1).err
    first.unlink()
    lab.run()
    assert column(lab, SPEND) == [30, 0, 0]


def test_one_bill_under_two_sources_counts_once_or_is_refused(lab):
    configure(lab, "aws", "archive: {kind: aws-cur, path: old}")
    lab.write("bills/jan.csv", cur(*JANUARY))
    lab.write("old/jan.csv.gz", gzip.compress(cur(*JANUARY).encode()))
    lab.write("bills/feb.csv", cur(("2026-02-05", 20, 7), ("2026-02-06", 20, 7)))
    lab.run()
    lab.write("old/feb.csv", cur(("2026-02-06", 20, 7), ("2026-02-07", 20, 7)))
    assert "archive: it and the source aws" in lab.run(status=1).err
    assert column(lab, SPEND) == [30, 14, 0]


def test_a_bill_is_held_to_its_invoice_and_an_earlier_delivery_blocks_no_month(lab):
    configure(lab, "aws")
    lab.write("bills/jan.csv", cur(*JANUARY[:2], ("2026-01-28", 1, 1)))
    lab.ok("attest 2026-01 --source aws --invoice-total 30 --reason r")
    assert "invoice is for 30.00, but the bill comes to 21.00" in lab.run().text
    assert column(lab, "select state from monthly_rollup order by month")[0] == "incomplete"
    lab.write("bills/jan.csv", cur(*JANUARY))
    lab.run()
    lab.write("bills/jan.csv", cur(*JANUARY[:2], ("2026-01-28", 1, 1)))
    lab.write("bills/feb.csv", cur(("2026-02-05", 20, 7)))
    assert "an earlier delivery" in lab.run(status=1).err
    months = "select state, rented_spend from monthly_rollup order by month limit 2"
    assert lab.query(months) == [("closed", 30), ("closed", 7)]


def test_log_and_correct_give_both_figures_of_a_closed_month_and_the_alert_follows(lab):
    configure(lab)
    lab.ok(log_line("2026-01-05", 6, 18))
    assert lab.ok(log_line("2026-03-05", 1, 1)).err == ""
    said = lab.ok(log_line("2026-01-06", 2, 5)).err
    assert "2026-01 had closed" in said and "from $18 to $23" in said
    assert "from $23 to $5" in lab.ok("correct E1.1 --date 2026-03-06 --reason typo").err
    assert "from $18 to $5" in lab.run().out


def test_rival_sheets_under_two_sources_are_refused_until_one_goes(lab):
    configure(lab, "typed")
    lab.write("rows.csv", sheet(*JANUARY, ("2026-02-03", 1, 2)))
    lab.run()
    configure(lab, "typed", "again: {kind: sheet, path: more}")
    rival = lab.write("more/copy.csv", sheet(*JANUARY, ("2026-02-03", 1, 3)))
    error = lab.run(status=1).err
    assert "more/copy.csv" in error and "rows.csv" in error
    assert column(lab, SPEND) == [30, 2, 0]
    rival.write_text(sheet(("2026-02-05", 1, 7)))
    lab.run()
    assert column(lab, SPEND) == [30, 9, 0]


def test_a_sheet_that_moves_to_another_source_with_a_correction_counts_once(lab):
    configure(lab, "typed: {kind: sheet, path: old, until: 2026-02}")
    old = lab.write("old/rows.csv", sheet(*JANUARY))
    lab.run()
    configure(
        lab, "typed: {kind: sheet, path: old, until: 2026-02}", "new: {kind: sheet, path: new}"
    )
    lab.write("new/rows.csv", sheet(*JANUARY[:2], ("2026-01-28", 20, 12)))
    old.unlink()
    error = lab.run(status=1).err
    assert column(lab, SPEND) == [30, 0, 0]
    lab.ok(error.split("`compute-ledger ")[1].partition("`")[0])
    lab.run()
    assert column(lab, SPEND) == [32, 0, 0]


@pytest.mark.parametrize("gone", ["a/lab-2.csv.gz", "lab-Manifest.json", "a/*"])
def test_a_half_deleted_delivery_retracts_nothing_and_blocks_no_month(lab, gone):
    configure(lab, "aws")
    for name, content in deliveries.cur("2026-01", "a", [10, 20]).items():
        lab.write(f"bills/{name}", content)
    lab.run()
    january = lab.folder / "bills" / deliveries.cur_folder("2026-01")
    for path in list(january.glob(gone)):
        path.unlink()
    for name, content in deliveries.cur("2026-02", "b", [7]).items():
        lab.write(f"bills/{name}", content)
    assert "lab-Manifest.json" in (said := lab.cli("run").err) or "no current manifest" in said
    lab.ok("restate 2026-01 --source aws --reason r", status=1)
    assert column(lab, SPEND) == [30, 7, 0]
    shutil.rmtree(january)
    lab.run()
    assert column(lab, SPEND) == [30, 7, 0]


def test_a_rule_renames_a_project_with_or_without_a_purpose_and_a_typed_sheet_retires(lab):
    source = "typed: {kind: sheet, path: rows.csv, until: 2026-02}"
    configure(lab, source)
    rows = lab.write("rows.csv", sheet(*JANUARY[:2]).replace("training", "", 1))
    lab.run()
    configure(lab, source, extra="rules: [{when: {project: p}, project: language}]")
    lab.run("--repost --reason renamed")
    rows.unlink()
    lab.run()
    assert lab.query("select project, purpose, spend from ledger_rows order by usage_date") == [
        ("language", "unclassified", 10),
        ("language", "training", 10),
    ]


@pytest.mark.parametrize(("gpus", "is_cached"), [(1, True), (4, False)])
def test_a_second_export_with_a_jobs_gpus_corrected_replaces_the_first(lab, gpus, is_cached):
    configure(lab, "cluster")
    lab.write("logs/a.txt", sacct((1, "2026-01-05", 10, 2)))
    lab.run()
    lab.write("logs/b.txt", sacct((1, "2026-01-05", 10, gpus)))
    if not is_cached:
        shutil.rmtree(lab.ledger.cache)
    assert "exports disagree on the GPUs of job 1" in lab.run().err
    assert column(lab, OWNED)[0] == 10 * gpus
    shutil.rmtree(lab.ledger.cache)
    lab.run()
    assert column(lab, OWNED)[0] == 10 * gpus


def test_exports_that_disagree_and_arrive_together_are_refused_until_one_goes(lab):
    configure(lab, "cluster")
    outdated = lab.write("logs/a.txt", sacct((1, "2026-01-05", 10, 2)))
    lab.write("logs/b.txt", sacct((1, "2026-01-05", 10, 4)))
    assert "logs/a.txt and logs/b.txt disagree on job 1" in lab.run(status=1).err
    outdated.unlink()
    lab.run()
    assert column(lab, OWNED)[0] == 40
