import pytest

from ledger_pipeline_tests.inputs import OWNED, configure, log_line, sheet


@pytest.fixture
def lab(lab):
    configure(lab)
    lab.at("2026-02-10")
    return lab


def test_defaults_come_from_today_and_the_last_row(lab):
    lab.ok(log_line("2026-01-05", 2, 6, "device-busy"))
    lab.ok(f"log --purpose not-run --node '{OWNED}' --date 2026-02-01")
    lab.ok("log --purpose eval --hours 1.5 --spend 4")
    lab.ok(f"log --purpose eval --hours 3 --node '{OWNED}'")
    assert lab.query(
        "select usage_date::varchar, project, ownership, purpose, device_hours, clock, spend "
        "from ledger_rows order by entry_id"
    ) == [
        ("2026-01-05", "p", "rented", "training", 2, "device-busy", 6),
        ("2026-02-01", "p", "owned", "NOT-RUN", 0, "wall-clock", 0),
        ("2026-02-10", "p", "rented", "eval", 1.5, "device-busy", 4),
        ("2026-02-10", "p", "owned", "eval", 3, "device-busy", 0),
    ]


@pytest.mark.parametrize(
    ("command", "word"),
    [
        (log_line("2026-01-05", 2, 6).replace(" --spend 6", ""), "spend"),
        (log_line("2026-01-05", 2, 6).replace(" --clock wall-clock", ""), "clock"),
        (log_line("2026-01-05", 2, 6).replace(" --project p", ""), "project"),
        (log_line("2026-01-05", -2, 6), "negative"),
        (log_line("2026-01-05", "nan", 6), "number"),
        (log_line("2025-12-31", 2, 6), "start"),
        (log_line("2026-03-01", 2, 6), "future"),
        (log_line("2026-01-05", 2, 6, "cpu"), "clock"),
    ],
)
def test_a_bad_row_is_refused_and_nothing_is_written(lab, command, word):
    outcome = lab.cli(command)
    assert outcome.status in (1, 2)
    assert word in outcome.err
    assert lab.record() == {}


def test_a_correction_reverses_and_replaces_and_is_not_thereby_reconstructed(lab):
    entry_id = lab.ok(log_line("2026-02-05", 2, 6) + " --json").json["entry_id"]
    lab.at("2026-06-01")
    lab.ok(f"correct {entry_id} --reason 'the invoice says 7' --spend 7")
    lab.ok(log_line("2026-02-06", 1, 1))
    assert lab.query(
        "select reverses, reason, device_hours, spend, is_reconstructed from ledger_entries"
    ) == [
        (None, None, 2, 6, False),
        (entry_id, "the invoice says 7", -2, -6, False),
        (None, "the invoice says 7", 2, 7, False),
        (None, None, 1, 1, True),
    ]
    assert "already reversed" in lab.ok(f"correct {entry_id} --reason again --void", status=1).err
    assert "already says" in lab.ok("correct E2.2 --reason same --spend 7.00", status=1).err
    lab.ok("correct E2.2 --reason 'never ran' --void")
    assert lab.query("select sum(spend) from ledger_rows") == [(1,)]


def test_reconstructed_means_more_than_45_days(lab):
    lab.at("2026-02-20")
    lab.ok(log_line("2026-01-05", 1, 1))
    lab.ok(log_line("2026-01-06", 1, 1))
    assert lab.query("select is_reconstructed from ledger_rows order by usage_date") == [
        (True,),
        (False,),
    ]


def test_an_owned_row_corrected_to_rented_needs_its_spend(lab):
    lab.ok(f"log --project p --node '{OWNED}' --purpose eval --hours 1 --clock busy")
    refused = lab.ok("correct E1.1 --reason r --node 'rented, single-GPU node'", status=1)
    assert "spend" in refused.err


def test_correcting_a_sheet_row_says_where_to_fix_it(lab):
    configure(lab, "typed")
    lab.write("rows.csv", sheet(("2026-01-05", 2, 6)))
    lab.run()
    assert "rows.csv" in lab.ok("correct E1.1 --reason r --void", status=1).err
    assert "no entry" in lab.ok("correct E9.1 --reason r --void", status=1).err


def test_text_stays_text(lab):
    text = 'a\'; drop table x; -- {{ 1 + 1 }} "source":"log" ü|\\'
    lab.ok(
        "log",
        "--project",
        text,
        "--node",
        OWNED,
        "--purpose",
        "eval",
        "--hours",
        "1",
        "--clock",
        "wall",
        "--notes",
        text,
    )
    assert lab.query("select project, notes from ledger_rows") == [(text, text)]


def test_defaults_follow_the_last_row_and_not_the_correction_of_an_older_one(lab):
    def defaults():
        row = lab.ok("log --purpose eval --hours 1 --spend 0 --json").json
        lab.ok(f"correct {row['entry_id']} --reason tried --void")
        return row["project"], row["ownership"]

    lab.ok(f"log --project old --node '{OWNED}' --purpose eval --hours 2 --clock wall-clock")
    lab.ok(log_line("2026-01-05", 2, 6))
    lab.ok("correct E1.1 --reason typo --hours 3")
    assert defaults() == ("p", "rented")
    lab.ok("correct E2.1 --reason typo --project q")
    assert defaults() == ("q", "rented")
    lab.ok("correct E6.2 --reason doubled --void")
    assert defaults() == ("old", "owned")


def test_a_row_is_read_under_the_currency_and_start_that_it_was_logged_under(lab):
    lab.ok("trigger commit --months 3 --rented-spend 300")
    configure(lab, start="2025-12", extra="currency: EUR")
    lab.ok(log_line("2025-12-05", 2, 6))
    status = lab.ok("status --json").json
    assert (status["currency"], status["months"][0]["rented_spend"]) == ("EUR", 6)
    configure(lab, start="2025-12")
    assert "is in EUR" in lab.ok(log_line("2026-01-05", 2, 6), status=1).err


def test_an_argument_that_is_not_text_is_wrong_usage(lab):
    assert "UTF-8" in lab.ok("log", "--notes", "caf\udce9", status=2).err


def test_a_later_start_drops_no_logged_month_until_reposted(lab):
    lab.ok(log_line("2026-01-05", 2, 6))
    configure(lab, start="2026-02")
    assert "held" in lab.run(status=1).err
    assert lab.query("select sum(rented_spend) from monthly_rollup") == [(6,)]
    lab.run("--repost --reason 'the pilot does not count'")
    assert lab.query("select month from monthly_rollup") == [("2026-02",)]
