"""What commands say when something is amiss, and that doing as they say works."""

import keyword
import sqlite3

import duckdb
import pytest

from ledger_pipeline.core.disk import lack_of_room
from ledger_pipeline.defs import runs
from ledger_pipeline.defs.assembly import build_definitions
from ledger_pipeline.defs.names import Names
from ledger_pipeline.onboarding.folder import write_git_files
from ledger_pipeline_tests.inputs import configure, log_line


@pytest.fixture
def lab(lab):
    configure(lab)
    lab.at("2026-03-10")
    return lab


@pytest.mark.parametrize(
    "cause",
    [
        duckdb.IOException('Could not write file "x": No space left on device'),
        sqlite3.OperationalError("database or disk is full"),
        OSError(27, "File too large"),
    ],
)
def test_a_full_disk_is_a_message_whichever_library_meets_it(lab, monkeypatch, cause):
    def fail(*_):
        raise RuntimeError("a step failed") from cause

    monkeypatch.setattr(runs, "materialize", fail)
    assert "Make room" in lab.run(status=1).err


def test_errors_that_cause_each_other_are_still_reported():
    first, second = RuntimeError("stopped"), RuntimeError("stopped again")
    first.__cause__, second.__cause__ = second, first
    assert lack_of_room(first) is None


def test_any_name_that_the_settings_accept_makes_an_asset(lab):
    names = [*keyword.kwlist, "type", "context", "ledger", "journal", "alerts", "ledger_rows"]
    names += ["a b", "a.b", "a-b", "aws", "AWS", "2026", "東京", "大阪"]
    configure(lab, *(f"'{name}': {{kind: sheet, path: {n}.csv}}" for n, name in enumerate(names)))
    build_definitions(lab.ledger).resolve_job_def("whole_run")
    keys = {name: key.path[0] for name, key in Names(lab.ledger).sources.items()}
    assert len(set(keys.values())) == len(names)
    assert [keys[name] for name in ("lambda", "AWS", "a b")] == ["lambda_source", "AWS", "a_b"]


@pytest.mark.parametrize(
    ("line", "doubt"),
    [
        (log_line("2026-01-06", 2000, 5), "room for 24"),
        (log_line("2026-01-05", 24, 5), "exact duplicate of E1.1"),
        (log_line("2026-01-06", 1, 5).replace("project p", "project P"), "apart from 'p'"),
    ],
)
def test_log_keeps_a_doubtful_row_and_says_how_to_mend_it(lab, line, doubt):
    lab.at("2026-01-20")
    assert lab.ok(log_line("2026-01-05", 24, 5)).err == ""
    warning = lab.ok(line).err
    assert doubt in warning
    remedy = warning.split("`")[1].removeprefix("compute-ledger ").replace("hours H", "hours 20")
    assert lab.ok(remedy).err == ""


def test_status_says_why_a_month_above_the_threshold_did_not_count(lab):
    lab.at("2026-01-15")
    lab.ok("trigger commit --months 3 --device-hours 10 --clock device-busy")
    lab.at("2026-05-10")
    for month, clock in [(1, "device-busy"), (2, "wall-clock"), (3, "device-busy"), (5, "busy")]:
        lab.ok(log_line(f"2026-0{month}-05", 20, 5, clock))
    lines = [line for line in lab.ok("status --json").json["explanation"] if "not count" in line]
    reasons = ["committed on 2026-01-15", "only device-busy", "2026-04, which", "is open"]
    assert [line[:7] for line in lines] == ["2026-01", "2026-02", "2026-03", "2026-05"]
    assert all(reason in line for reason, line in zip(reasons, lines, strict=True))


def test_doctor_warns_of_missing_git_attributes(lab):
    assert "warn  .gitattributes" in lab.ok("doctor").out
    write_git_files(lab.folder)
    assert "warn" not in lab.ok("doctor").out


def test_a_run_that_reads_no_source_says_how_to_look_without_writing(lab):
    configure(lab, "typed", "cluster")
    assert "compute-ledger status" in lab.run(status=1).err
    before = lab.record()
    lab.ok("status"), lab.ok("report --format md")
    assert lab.record() == before
    lab.write("logs/a.txt", "no export of sacct")
    assert "clone" not in lab.run(status=1).err


def test_settings_in_a_code_page_are_named_with_a_remedy_that_works(lab):
    text = "fleet: Лаборатория\nstart: 2026-01\n"
    lab.write("ledger.yaml", text.encode("cp1251"))
    assert "ledger.yaml is not UTF-8" in (said := lab.ok("status").err)
    assert "Save it as UTF-8" in said
    lab.write("ledger.yaml", text.encode())
    assert lab.ok("status").err == ""
