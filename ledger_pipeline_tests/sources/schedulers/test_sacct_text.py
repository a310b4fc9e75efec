"""The forms that `sacct` text takes, and what becomes of lines that cannot be read."""

import bz2
import gzip

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline_tests.sources.schedulers.logs import HEADER, cluster, job, sacct
from ledger_pipeline_tests.sources.schedulers.trial import trial

TIMES = "2026-01-05T08:00:00|2026-01-05T08:00:00|2026-01-05T10:00:00"
CLEAN = sacct(
    job(1, "2026-01-05T08:00", 2, "gres/gpu=2", account="visión"), job(2, "2026-01-06", 3)
)


def as_csv(text, delimiter):
    rows = [line.split("|") for line in text.splitlines()]
    return "".join(delimiter.join(f'"{cell}"' for cell in row) + "\r\n" for row in rows)


def as_fixed_width(text):
    header, *rows = [line.split("|") for line in text.splitlines()]
    lines = [header, ["-" * 30] * len(header), *rows]
    return b"".join(b"".join(c.encode().rjust(30) + b" " for c in line) + b"\n" for line in lines)


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(CLEAN.encode()),
        bz2.compress(CLEAN.encode()),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        "\ufeffWelcome to the cluster!\n\n" + CLEAN.replace("|", ";|;").rstrip(),
        CLEAN.replace("|", " | ").replace(HEADER.replace("|", " | "), HEADER.upper()),
        as_csv(
            CLEAN + "".join(f"{label}{'|' * HEADER.count('|')}\n" for label in ("", "Total")), ","
        ),
        as_csv(CLEAN.replace("T0", " 0").replace("T1", " 1"), ";"),
        as_csv(CLEAN, "|"),
        as_fixed_width(CLEAN),
        CLEAN + "\nsacct: warning: something harmless\n" + CLEAN,
    ],
    ids=[
        "gzip",
        "bzip2",
        "utf-16",
        "banner",
        "spaced",
        "csv",
        "excel",
        "quoted",
        "fixed",
        "joined",
    ],
)
def test_every_way_of_saving_gives_the_same(lab, content):
    cluster(lab, "timezone: UTC")
    found = trial(lab, jobs=content)
    assert found.hours("project") == {"visión": 4, "vision": 3}
    assert [line for line in found.warnings.splitlines() if "Windows-1252" not in line] == []


def test_pipes_and_line_breaks_in_free_text_lose_no_job(lab):
    cluster(lab, "timezone: UTC", more="rules: [{when: {job_name: 'a|b'}, purpose: x}]")
    found = trial(
        lab,
        one=sacct(
            f"1|a|b|{TIMES}|gres/gpu=1",
            f"1.0|a|b|{TIMES}|gres/gpu=1",
            f"2|first\n\nthird|line|{TIMES}|gres/gpu=2",
            header="JobID|JobName|Submit|Start|End|AllocTRES",
        ),
        two=sacct(
            f"3|/a|b|{TIMES}|gres/gpu=4|sbatch --wrap 'ls | wc\n  | tee'",
            header="JobID|WorkDir|Submit|Start|End|AllocTRES|SubmitLine",
        ),
    )
    assert found.hours("attributes ->> 'job_name'") == {"a|b": 2, "first\n\nthird|line": 4, None: 8}
    assert found.notices("gap") == {}


def test_a_row_that_free_text_leaves_ambiguous_is_set_aside(lab):
    cluster(lab, "timezone: UTC")
    header = "JobID|JobName|Account|WorkDir|Submit|Start|End|AllocTRES"
    lines = f"1|a|b|c|d|{TIMES}|gres/gpu=1", f"2|a|lab|d|{TIMES}|gres/gpu=2"
    found = trial(lab, jobs=sacct(*lines, header=header))
    assert found.hours() == 4
    assert "logs/jobs, line 2: it has 9 fields where 8" in found.notices("gap")["2026-01"]


def test_damage_is_not_mistaken_for_a_job_name(lab):
    cluster(lab, "timezone: UTC")
    lines = "1|cut", f"2|x|{TIMES}|gres/gpu=1", f"3|x|{TIMES}|gres/gpu=24|x|{TIMES}|gres/gpu=4"
    found = trial(lab, jobs=sacct(*lines, header="JobID|JobName|Submit|Start|End|AllocTRES"))
    assert found.hours() == 2
    assert "line 2:" in found.warnings
    assert "line 4:" in found.warnings


def test_bad_lines_are_named_and_doubt_only_the_months_that_they_may_touch(lab):
    cluster(lab, "timezone: UTC")
    good = job(9, "2026-02-10")
    damaged = [
        good.replace("|2026-02-10T00:00:00|2026-02-10T01", "|2026-02-30T00:00:00|2026-02-10T01"),
        good.replace("gpu=1", "gpu=many"),
        good.replace("02-10T01", "02-08T01"),
        good.replace("9|", "nine|", 1),
    ]
    found = trial(lab, jobs=sacct(job(1, "2026-01-05"), *damaged, job(2, "2026-03-05", 2)))
    assert found.hours() == 3
    assert [line.split(":")[0] for line in found.warnings.splitlines()] == [
        f"logs/jobs, line {number}" for number in (3, 4, 5, 6)
    ]
    assert list(found.notices("gap")) == ["2026-02"]


@pytest.mark.parametrize("lost", [3, 8, 12, 40])
def test_a_cut_last_line_is_set_aside(lab, lost):
    cluster(lab, "timezone: UTC")
    lines = job(1, "2026-01-05"), job(2, "2026-01-06"), job(3, "2026-01-07", 5, "gres/gpu=16")
    found = trial(lab, jobs=sacct(*lines)[: -lost - 1])
    assert found.hours() == 2
    assert "line 4: the file is cut short" in found.notices("gap")["2026-01"]


def test_offsets_are_used_unless_sacct_dropped_some(lab):
    cluster(lab, "timezone: Asia/Tokyo")
    found = trial(
        lab,
        jobs=sacct(
            "1|2026-01-05T23:00:00-0500|2026-01-05T23:00:00-0500|2026-01-06T01:00:00-0500|gres/gpu=1",
            "2|2026-01-10T08:00:00|2026-01-10T08:00:00+0900|2026-01-10T09:00:00|gres/gpu=1",
            header="JobID|Submit|Start|End|AllocTRES",
        ),
    )
    assert found.hours("usage_date::varchar") == {"2026-01-06": 2, "2026-01-09": 1}


def test_elapsed_stands_in_for_end_and_allocgres_for_alloctres(lab):
    cluster(lab, "columns: 'JobID,Start,Elapsed,AllocGRES'")
    found = trial(
        lab,
        jobs="1|2026-01-05T08:00:00|1-02:30:00|gpu:tesla:2\n2|2026-01-05T08:00:00|30:00|gpu:1\n",
    )
    assert found.hours() == 2 * 26.5 + 0.5
    assert "set `timezone`" in found.warnings
    assert found.queued_hours() is None
    assert found.rows("coverage", "has_queue_data") == [(False,)]
    assert found.rows("operations", "queue_delay_p50_seconds, jobs_failed")[0] == (None, None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (sacct("1|a|b", header="JobID|Start|End"), "no allocated GPUs"),
        (sacct(header="JobID|Start|End|ReqTRES"), "no allocated GPUs"),
        (job(1, "2026-01-05") + "\n", "list its fields under `columns`"),
        (CLEAN + "JobID|Start|End|AllocTRES\n", "line 4: a second header"),
        (
            sacct(*[job(1, "2026-01-05").replace("2026-01-05T", "someday ")] * 5),
            "no job can be read",
        ),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (CLEAN + "x" * 20_000_000, "longer than"),
    ],
    ids=["no-tres", "requests", "no-header", "two-headers", "dates", "cut-archive", "long-line"],
)
def test_refusals(lab, content, cause):
    cluster(lab)
    with pytest.raises(LedgerError, match=cause):
        trial(lab, jobs=content)


@pytest.mark.parametrize(
    ("start", "end", "options"),
    [
        ("02.03.2026 08:00", "02.03.2026 09:00", ""),
        ("3/2/2026 8:00:05 AM", "3/2/2026 9:00:41 AM", ", date_order: mdy"),
        ("2026-03-02 08:00", "2026-03-02 09:00", ""),
    ],
)
def test_times_respelled_by_a_spreadsheet_give_the_same_job(lab, start, end, options):
    def export(start, end):
        return sacct(f"1|a|COMPLETED|{start}|{start}|{end}|01:00:36|cpu=1,gres/gpu=100")

    saved = as_csv(export(start, end), ",")
    if options:
        cluster(lab, "timezone: UTC")
        with pytest.raises(LedgerError, match=r"line 2: .*date_order"):
            trial(lab, saved=saved)
    cluster(lab, "timezone: UTC" + options)
    found = trial(lab, saved=saved)
    assert (found.hours("usage_date::varchar"), found.warnings) == ({"2026-03-02": 101}, "")
    assert trial(lab, clean=export("2026-03-02T08:00:05", "2026-03-02T09:00:41")).hours() == 101
