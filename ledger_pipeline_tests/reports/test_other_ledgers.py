"""Reports of ledgers that are empty, API-only, cut short or measured on both clocks."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger_pipeline.files.grids import markdown_grids
from ledger_pipeline.reports.charts import Chart, Column, Line
from ledger_pipeline.reports.portable import escape
from ledger_pipeline_tests.lab import SHEET_HEADER
from ledger_pipeline_tests.reports.labs import Page, markdown_rows, read, workbook
from ledger_pipeline_tests.sources.bills.synthetic import as_csv, cur

NODE = '"rented, single-GPU node"'


def typed(lab, *rows):
    lab.settings("{fleet: lab, start: 2026-01, sources: {typed: {kind: sheet, path: rows.csv}}}")
    lab.write("rows.csv", SHEET_HEADER + "\n".join(rows) + "\n")
    lab.at("2026-04-10")


def test_an_api_only_ledger_keeps_its_three_sections(lab):
    lab.settings("{fleet: lab, start: 2026-01, api_only: true}")
    lab.ok("report")
    text = read(lab, "LEDGER.md")
    assert "## 1. Ledger Table\n\nN/A — API-only, no device-hours to ledger\n" in text
    for heading in ("2. Monthly Rollup", "3. Purchase Trigger"):
        assert f"## {heading}\n\nN/A — no purchase decision in scope\n" in text
    assert "N/A — API-only" in read(lab, "ledger.html") and not Page(lab).columns()
    assert workbook(lab).sheetnames == ["Summary"]


def test_a_ledger_that_never_ran_has_reports_without_figures(lab):
    lab.settings("{fleet: lab, start: 2026-01}")
    lab.at("2026-02-20")
    lab.ok("report")
    assert [row[1] for row in markdown_rows(read(lab, "LEDGER.md"), 2)] == ["unknown"] * 2
    assert "No purchase trigger" in Page(lab).sections["verdict"]


def test_through_ends_the_rows_too_and_is_said(lab):
    typed(lab, *(f"2026-0{m}-05,p,{NODE},eval,{m} (wall-clock),$5," for m in (1, 2, 3)))
    lab.run("--through 2026-02")
    lab.ok("report")
    text = read(lab, "LEDGER.md")
    assert [row[0] for row in markdown_rows(text, 1)] == ["2026-01-05", "2026-02-05"]
    assert "ends at 2026-02" in text and "ends at 2026-02" in Page(lab).sections["verdict"]


@pytest.mark.integration
def test_recent_months_stand_beside_the_long_average(lab):
    hours = {"01": 0, "02": 280, "03": 310, "04": 300}
    typed(lab, *(f"2026-{m}-05,p,{NODE},eval,{h} (wall-clock),$5," for m, h in hours.items()))
    lab.at("2026-05-20")
    lab.run()
    lab.ok("report")
    # Ten hours a day from February on; 890 hours over 120 days in all.
    weeks = Page(lab).sections["weeks"]
    assert "Sustained demand 51.9 h" in weeks and "Lately 70.0 h" in weeks and "overstated" in weeks


@pytest.mark.integration
def test_busy_time_is_compared_only_with_the_hours_that_it_measured(lab):
    typed(
        lab,
        f'2026-01-05,p,{NODE},eval,"40 (wall-clock), 10 (device-busy)",$5,',
        f"2026-01-06,p,{NODE},eval,60 (wall-clock),$5,",
        f"2026-02-06,p,{NODE},eval,7 (device-busy),$5,",
        f"2026-02-07,p,{NODE},eval,0,-$9,a refund",
    )
    lab.ok(
        "trigger commit --months 2 --device-hours 5 --clock device-busy --committed-on 2026-02-01"
    )
    lab.run()
    lab.ok("report")
    assert markdown_rows(read(lab, "LEDGER.md"), 1)[0][4] == "40.0 (wall-clock), 10.0 (device-busy)"
    page = Page(lab)
    for text in ("Of 40.0 device-hours", "25%", "another 60.0 held", "another 7.0 busy"):
        assert text in page.sections["clocks"]
    january = next(tip for _, tip in page.columns() if "rented 100.0" in tip)
    assert "back-test" in january and "device-busy, 10.0" in january


def test_a_long_typed_source_is_summed_without_mixing_clocks(lab):
    rows = [f"2026-01-05,p,{NODE},eval,1 (wall-clock),$2,run {n}" for n in range(501)]
    typed(lab, *rows, f"2026-01-06,p,{NODE},eval,3 (device-busy),$1,")
    lab.run()
    lines = markdown_rows(read(lab, "LEDGER.md"), 1)
    assert [line[4:6] for line in lines] == [
        ["501.0 (wall-clock)", "$1,002"],
        ["3.0 (device-busy)", "$1"],
    ]
    assert lines[0][6].endswith("498 other notes")


def test_the_portable_ledger_says_each_note_once(lab):
    notes = ["shared out", "shared out; seen in part"]
    rows = [f"2026-01-05,{p},{NODE},eval,1 (wall-clock),$2,{n}" for p in "pq" for n in notes]
    typed(lab, *rows * 126)
    lab.run()
    text = read(lab, "LEDGER.md")
    assert [line[6] for line in markdown_rows(text, 1)] == ["from typed; note 1; note 2"] * 2
    assert text.count("shared out") == 1 and "- Note 2: seen in part" in text


@pytest.mark.integration
def test_notes_name_a_bills_hardware_on_the_page_but_not_in_the_portable_ledger(lab):
    lab.settings("{fleet: lab, start: 2026-03, sources: {aws: {kind: aws-cur, path: bill.csv}}}")
    lump = cur("CapacityBlockFee:p5.48xlarge", 1, 9000, kind="Fee")
    lab.write("bill.csv", as_csv([cur("BoxUsage:p9.48xlarge", 2, 80), lump]))
    lab.at("2026-04-10")
    lab.run()
    lab.ok("report")
    text, page = read(lab, "LEDGER.md"), Page(lab).sections["months"]
    assert "p9.48xlarge" in page and "p5.48xlarge" in page
    assert "unknown accelerator" in text and "prepaid lump" in text and "48xlarge" not in text


@settings(derandomize=True, max_examples=200)
@given(st.text("ab1_*`|\\<>&;#[]()~!{}=", min_size=1))
def test_escaped_text_reads_back_as_itself(text):
    [grid] = markdown_grids(f"| a | b |\n|---|---|\n| {escape(text)} | end |\n", "page")
    assert list(grid.lines)[1][1] == [text, "end"]


@pytest.mark.parametrize("amount", ["0", "0.004", "-30", "99", "100", "123456789"])
def test_a_chart_has_room_for_every_box_and_line(amount):
    column = Column("Jan", "closed", {"a": Decimal(amount), "b": 1}, "", [Line(50, "t", "limit")])
    chart = Chart("", {}, [column])
    assert 0 in chart.ticks and 0 <= chart.height(50) <= 100
    assert all(0 <= low <= round(low + size, 1) <= 100 for _, low, size in chart.boxes(column))
