"""Sheets through the whole pipeline. All data is synthetic."""

from datetime import date
from decimal import Decimal

import pytest

from ledger_pipeline_tests.lab import SHEET_HEADER

TOTALS = "select count(*), sum(device_hours), sum(spend) from ledger_rows"
ENTRIES = "select count(*), count(reverses) from ledger_entries"


def rental(day, hours, spend, notes=""):
    return f'{day},pilot,"rented, single-GPU node",training,{hours} (wall-clock),{spend},{notes}\n'


JANUARY, FEBRUARY = rental("2026-01-14", 6, "$18"), rental("2026-02-18", 9, "$27")


@pytest.fixture
def configure(lab):
    lab.at("2026-04-10")

    def write(sources="typed: {kind: sheet, path: sheets}", extra=""):
        lab.settings(f"fleet: test\nstart: 2026-01\n{extra}\nsources:\n  {sources}\n")

    write()
    return write


@pytest.mark.integration
def test_identical_rows_stay_apart_and_only_an_edit_is_posted_again(lab, configure):
    lab.write("sheets/rows.csv", SHEET_HEADER + JANUARY + JANUARY + FEBRUARY)
    lab.run()
    assert lab.query(TOTALS) == [(3, 21, 63)]

    record = lab.record()
    lab.write("sheets/rows.csv", SHEET_HEADER + FEBRUARY + "\n" + JANUARY + JANUARY)
    lab.run()
    assert lab.record() == record

    lab.write("sheets/rows.csv", SHEET_HEADER + JANUARY + FEBRUARY.replace("$27", "$30"))
    assert "1 row fewer" in lab.run().err
    assert lab.query(TOTALS) == [(2, 15, 48)]
    assert lab.query(ENTRIES) == [(6, 2)]


@pytest.mark.integration
def test_only_the_months_asked_for_are_replaced(lab, configure):
    lab.write("sheets/rows.csv", SHEET_HEADER + rental("2025-12-31", 1, 3) + JANUARY + FEBRUARY)
    assert "1 row dated before the ledger's start" in lab.run().err
    lab.write("sheets/rows.csv", SHEET_HEADER + rental("2026-02-18", 1, 3))
    lab.run("--months 2026-02")
    assert lab.query(TOTALS) == [(2, 7, 21)]


@pytest.mark.integration
def test_a_vanished_file_keeps_its_rows_until_they_are_restated(lab, configure):
    lab.write("sheets/february.csv", SHEET_HEADER + FEBRUARY)
    january = lab.write("sheets/january.csv", SHEET_HEADER + JANUARY)
    lab.run()
    january.unlink()
    assert "no longer there: sheets/january.csv" in lab.run().err
    assert lab.query(ENTRIES) == [(2, 0)]
    lab.ok("restate 2026-01 --source typed --reason 'never happened' --force")
    assert lab.query(TOTALS) == [(1, 9, 27)]


@pytest.mark.integration
def test_a_renamed_file_or_a_copy_counts_once(lab, configure):
    lab.write("sheets/rows.csv", SHEET_HEADER + JANUARY + FEBRUARY)
    lab.run()
    (lab.folder / "sheets/rows.csv").rename(lab.folder / "sheets/2026.csv")
    copy = lab.write("sheets/copy.csv", (SHEET_HEADER + JANUARY + FEBRUARY).encode("utf-16"))
    lab.run()
    assert lab.query(ENTRIES) == [(2, 0)]

    lab.write("sheets/2026.csv", SHEET_HEADER + JANUARY + FEBRUARY.replace("$27", "$30"))
    assert "another version of sheets/2026.csv" in lab.run(status=1).text
    copy.unlink()
    lab.run()
    assert lab.query(TOTALS) == [(2, 15, 48)]


@pytest.mark.integration
def test_a_file_under_two_sources_counts_once(lab, configure):
    configure("a: {kind: sheet, path: rows.csv}\n  b: {kind: sheet, path: '*.csv'}")
    lab.write("rows.csv", SHEET_HEADER + JANUARY + FEBRUARY)
    lab.write("more.csv", SHEET_HEADER + rental("2026-01-20", 1, 3))
    lab.run()
    by_source = "select source, sum(spend) from ledger_rows group by 1 order by 1"
    assert lab.query(by_source) == [("a", 45), ("b", 3)]


@pytest.mark.integration
def test_a_damaged_sheet_replaces_nothing(lab, configure):
    whole = SHEET_HEADER + rental("2026-01-14", 6, "$18", "a long note") + FEBRUARY
    lab.write("sheets/rows.csv", whole)
    lab.run()
    for content, cause in [
        ("", "is empty"),
        (SHEET_HEADER, "emptied"),
        (whole[: whole.index(" note")], "cut short"),
        (whole.replace("$18", "").replace("9 (wall-clock)", "9"), "line 3: the hours (9) name no"),
    ]:
        lab.write("sheets/rows.csv", content)
        assert cause in lab.run(status=1).text
    assert lab.query(ENTRIES) == [(2, 0)]


@pytest.mark.integration
def test_other_money_needs_a_rate_and_gets_that_of_its_day(lab, configure):
    lab.write("sheets/rows.csv", SHEET_HEADER + (JANUARY + FEBRUARY).replace("$", "€"))
    assert "money is in EUR from 2026-01-14" in lab.run(status=1).text
    configure(
        extra="rates: [{currency: EUR, from: 2026-01-01, rate: 1.1}, "
        "{currency: EUR, from: 2026-02-18, rate: 1.2}]"
    )
    lab.run()
    spend = lab.query("select spend from ledger_rows order by usage_date")
    assert spend == [(Decimal("19.8"),), (Decimal("32.4"),)]


def test_a_vendors_rentals_are_cut_at_utc_midnight(lab, configure):
    configure(
        "cloud: {kind: sheet, path: usage.csv, timezone: America/Chicago, project_from: team,"
        " map: {start: Launched, end: Stopped, devices: Cards, spend: Amount, model: Card}}",
        "rules: [{when: {job: 'serve*'}, purpose: serving}]",
    )
    lab.write(
        "usage.csv",
        "Team,Job,Card,Cards,Launched,Stopped,Amount\n"
        "vision,serve-1,A100,8,2025-12-31 17:00,2025-12-31 20:00,48\n"
        # The clocks go forward in this night, so it lasts 17 hours, from 23:00 UTC.
        "speech,fit,H100,1,2026-03-07 17:00,2026-03-08 11:00,34\n",
    )
    lab.run()
    assert lab.query(
        "select usage_date, project, node_class, device_model, purpose, wall_hours, spend"
        " from ledger_rows where ownership = 'rented' and wall_hours > 0 order by 1"
    ) == [
        (date(2026, 1, 1), "vision", "multi-GPU node", "A100", "serving", 16, 32),
        (date(2026, 3, 7), "speech", "single-GPU node", "H100", "unclassified", 1, 2),
        (date(2026, 3, 8), "speech", "single-GPU node", "H100", "unclassified", 16, 32),
    ]


def test_a_download_without_money_is_priced_by_its_rate(lab, configure):
    configure(
        "cloud: {kind: sheet, path: usage.csv, rate: 2.5, map: {date: Day, minutes: Used},"
        " defaults: {project: pilot, purpose: eval, clock: wall-clock}}"
    )
    lab.write("usage.csv", "Day,Used\n2026-01-14,90\n")
    lab.run()
    [(hours, spend, notes)] = lab.query("select device_hours, spend, notes from ledger_rows")
    assert (hours, spend) == (Decimal("1.5"), Decimal("3.75"))
    assert "estimate" in notes


@pytest.mark.integration
def test_the_portable_ledger_is_itself_a_sheet(lab, configure):
    lab.write(
        "sheets/rows.csv",
        SHEET_HEADER
        + '2026-01-14,a | *b* <i>,"rented, multi-GPU node",eval,'
        + '"1400 (wall-clock), 6 (device-busy)",4200,\\ & `c`\n'
        + '2026-02-01,ops,"owned, workstation GPU",NOT-RUN,0,0,\n'
        + '2026-03-02,ops,"rented, single-GPU node",eval,2.5 (device-busy),7.25,\n',
    )
    lab.run()
    rows = "select * exclude (entry_id, source) from ledger_rows order by usage_date"
    copy = type(lab)(lab.folder.parent / "copy")
    copy.at("2026-04-10")
    copy.settings("{fleet: copy, start: 2026-01, sources: {old: {kind: sheet, path: old.md}}}")
    copy.write("old.md", (lab.folder / "reports/LEDGER.md").read_bytes())
    copy.run()
    assert copy.query(rows) == lab.query(rows)
    assert copy.query(TOTALS) == [(3, Decimal("1402.5"), Decimal("4207.25"))]
