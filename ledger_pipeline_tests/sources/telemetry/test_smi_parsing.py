"""The nvidia-smi reader alone, on synthetic logs as people really keep them."""

import gzip
import random
import re

import pytest

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.sources.nvidia_smi.reader import recognise
from ledger_pipeline_tests.sources.telemetry.checks import configure, read
from ledger_pipeline_tests.sources.telemetry.traces import HEADER, log_lines

TOTALS = """
    select count(distinct device), sum(quarter.busy)::double, sum(quarter.unread)::double
    from (select device, unnest(quarters) as quarter from offered_nvidia_smi_stretches)
"""
START = "2026-01-20T13:58"
FIRST, SECOND = log_lines(START, 5, 50), log_lines(START, 5, 10, uuid="GPU-b", index=1)
BODY = "".join(one + other for one, other in zip(FIRST, SECOND, strict=True))
CLEAN = HEADER + BODY
CLEAN_TOTALS = (2, 290 * 0.5 + 290 * 0.1, 0)
ROUNDS = 15


def totals(lab, content, **settings):
    lab.write("logs/a.csv", content)
    configure(lab, {"gpus": {"kind": "nvidia-smi", "path": "logs", "timezone": "UTC"} | settings})
    [found], warnings = read(lab, TOTALS)
    return found, warnings


FORMS = {
    "nounits": CLEAN.replace(" %,", ",").replace(" MiB\n", "\n"),
    "header repeated": "".join(HEADER + line for line in BODY.splitlines(keepends=True)),
    "header changed": HEADER
    + "".join(FIRST)
    + "uuid, utilization.gpu [%], timestamp\n"
    + "".join(f"GPU-b, 10 %, {line[:23]}\n" for line in SECOND),
    "index only": re.sub("uuid, |GPU-., ", "", CLEAN),
    "no device column": re.sub(r"uuid, index, |GPU-., \d, ", "", CLEAN),
    "PowerShell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "compressed": gzip.compress(CLEAN.encode()),
    "spreadsheet": "GPU log\n\n"
    + CLEAN.upper().replace(", ", ";").replace("2026/01/20", "20.01.2026").replace(" %;", ",0%;")
    + ";;;;;\n",
    "twelve-hour clock": re.sub(
        r"2026/01/20 1(\d)(\S+)\.000", lambda m: f'"1/20/2026 {int(m[1]) - 2}{m[2]} PM"', CLEAN
    ),
    "named month": re.sub(r"2026/01/20 (\S+)\.000", r'"January 20, 2026 \1"', CLEAN),
    "named zone": CLEAN.replace(".000", " PST"),
    "with a zone": CLEAN.replace("2026/01/20 ", "2026-01-20T").replace(".000", "+05:30"),
    "being written": CLEAN + "2026/01/20 14:03:00.000, GPU-a, 0, NVI",
    "after a power cut": HEADER + "".join(FIRST) + "\0" * 300 + HEADER + "".join(SECOND),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(lab, form):
    assert totals(lab, FORMS[form]) == (CLEAN_TOTALS, [])


def test_a_reading_in_the_future_is_set_aside(lab):
    found, [warning] = totals(lab, CLEAN + "".join(log_lines("2099-01-01", 1, 100)))
    assert found == CLEAN_TOTALS and "line 62: its time is in the future" in warning


def test_any_bracketed_text_is_a_missing_reading(lab):
    missing = ["[N/A]", "[Not Supported]", "[Unknown Error]", "N/A", ""]
    lines = log_lines(START, 7, lambda minute: missing[int(minute)] if minute < 5 else 100)
    assert totals(lab, HEADER + "".join(lines)) == ((1, 110, 300), [])


@pytest.mark.parametrize(
    ("settings", "busy"), [({}, 50 + 190 + 50 + 50), ({"max_gap_seconds": 60}, 50 + 50 + 50)]
)
def test_a_reading_holds_over_a_short_gap_but_not_a_hole(lab, settings, busy):
    starts = ("2026-01-20T10:00", "2026-01-20T10:04", "2026-01-20T10:30")
    lines = [line for start in starts for line in log_lines(start, 1, 100)]
    assert totals(lab, HEADER + "".join(lines), **settings)[0] == (1, busy, 0)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (BODY, "line 1: .*`columns`"),
        (CLEAN.replace("utilization.gpu", "utilization.memory"), "line 1: .*no utilization.gpu"),
        (CLEAN.replace("timestamp", "fan.speed"), "line 1: .*no timestamp"),
        (CLEAN.replace("2026/01/20", "03/04/2026"), "date_order"),
        (HEADER + "one\ntwo\n", "line 2: no line of this file is a reading"),
        ("These are notes, not a log.\n", "no line of this file is a reading"),
    ],
    ids=["headerless", "no-reading", "no-time", "ambiguous-date", "no-lines", "foreign"],
)
def test_a_log_that_cannot_be_read_says_why(lab, content, words):
    with pytest.raises(LedgerError, match=f"logs/a.csv.*{words}"):
        totals(lab, content)


def test_two_machines_without_uuids_are_not_merged_silently(lab):
    lab.write("logs/b.csv", FORMS["index only"].replace(".000", ".400"))
    assert "Give each machine its own source" in totals(lab, FORMS["index only"])[1][0]


def test_logs_are_recognised_by_their_content(lab):
    found = recognise(lab.write("one", CLEAN + CLEAN.replace("2026/01", "2026/03")))
    assert (found.first_month, found.last_month) == ("2026-01", "2026-03")
    assert "columns" in recognise(lab.write("two", BODY)).unknown
    assert recognise(lab.write("three", "Date,Project\n2026/01/20 10:00:00,x\n")) is None
    assert recognise(lab.write("four", bytes(range(256)))) is None


def test_damaged_logs_give_rows_or_a_clear_error(lab):
    chance, read_count = random.Random(4), 0
    scraps = [b",", b"\n", b'"', b"\xff", b"\0", b"9" * 30, b"-", b"e9", b"[", HEADER.encode(), b""]
    for _ in range(ROUNDS):
        content = bytearray(chance.choice([CLEAN, FORMS["no device column"]]).encode())
        for _ in range(chance.choice([1, 10, 100])):
            place = chance.randrange(len(content))
            content[place : place + chance.randrange(6)] = chance.choice(scraps)
        try:
            (_, busy, _), _ = totals(lab, bytes(content))
        except LedgerError as error:
            assert error.file == "logs/a.csv"
        else:
            read_count += 1
            assert 0 <= (busy or 0) < 3600
    assert read_count > ROUNDS / 2
