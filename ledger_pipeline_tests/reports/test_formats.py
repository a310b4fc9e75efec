"""The three formats, on the lab in `labs.py`."""

import pytest

from ledger_pipeline.reports import page, workbook
from ledger_pipeline_tests.lab import Lab
from ledger_pipeline_tests.reports import labs
from ledger_pipeline_tests.reports.labs import HOSTILE, Page, markdown_rows, read, sheet_rows

NAMES = ("LEDGER.md", "ledger.html", "ledger.xlsx")


@pytest.fixture
def lab(built):
    """The built lab, whose reports are put back after a test has replaced them."""
    before = {name: (built.folder / "reports" / name).read_bytes() for name in NAMES}
    yield built
    for name, content in before.items():
        built.write(f"reports/{name}", content)


def test_collected_rows_are_summed_per_month_and_typed_rows_keep_their_day(lab):
    rows = [(row[0], *row[2:6]) for row in markdown_rows(read(lab, "LEDGER.md"), 1)]
    assert rows[:3] == [
        ("2026-01", "rented, multi-GPU node", "unclassified", "80.0 (wall-clock)", "$300"),
        ("2026-01", "owned, multi-GPU node", "unclassified", "40.0 (wall-clock)", "$0"),
        ("2026-01-15", "rented, single-GPU node", "eval", "6.0 (device-busy)", "$18"),
    ]
    assert ("2026-02-01", "owned, multi-GPU node", "NOT-RUN", "0", "$0") in rows


def test_the_rollup_tells_idle_from_incomplete_and_unknown(lab):
    rows = markdown_rows(read(lab, "LEDGER.md"), 2)
    assert [row[:5] for row in rows] == [
        ["2026-01", "40.0", "86.0", "$318", "1"],
        ["2026-02", "0.0", "0.0", "$0", "0"],
        ["2026-03", "≥ 0.0", "≥ 16.0", "≥ $80", "0"],
        ["2026-04", "unknown", "unknown", "unknown", "0"],
        ["2026-05", "3.0", "0.0", "$0", "0"],
    ]
    assert "both clocks" in rows[0][5] and "$100 of promotional credits" in rows[0][5]
    assert "idle" in rows[1][5] and rows[2][5].startswith("incomplete") and "open" in rows[4][5]


def test_the_trigger_section_has_the_rule_the_peaks_and_what_is_permitted(lab):
    section = read(lab, "LEDGER.md").split("## 3. Purchase Trigger")[1]
    for text in ("≥ $300", "2026-01-01", "$318 in 2026-01", "126.0 in 2026-01", "undecided"):
        assert text in section
    assert "licenses no purchase discussion" in section


def test_models_and_hosts_stay_out_of_the_portable_ledger(lab):
    assert lab.query("select distinct device_model from ledger_rows where wall_hours > 0")[0][0]
    text = read(lab, "LEDGER.md").lower().split("journal head")[0]
    assert "a100" not in text and "gpu01" not in text


@pytest.mark.integration
def test_a_sheet_source_reads_the_portable_ledger_back_with_its_text_intact(lab, tmp_path):
    copy = Lab(tmp_path)
    copy.settings("{fleet: copy, start: 2026-01, sources: {old: {kind: sheet, path: old.md}}}")
    copy.write("old.md", read(lab, "LEDGER.md"))
    copy.run()
    assert copy.query("select sum(device_hours), sum(spend) from ledger_rows") == [(145, 398)]
    assert copy.query("select project from ledger_rows where purpose = 'eval'") == [(HOSTILE,)]


def test_markup_stays_text_in_markdown(lab):
    text = read(lab, "LEDGER.md")
    assert {len(row) for row in markdown_rows(text, 1)} == {7}
    assert "<" not in text and "[x](" not in text and "*b*" not in text and " _i_" not in text


def test_markup_stays_text_in_the_page(lab):
    found = Page(lab)
    assert HOSTILE in found.sections["projects"]
    assert [tag for tag, _ in found.tags].count("script") == 1


def test_formulas_and_xml_stay_text_in_the_workbook(lab):
    [row] = [row for row in sheet_rows(lab, "Ledger") if row["Purpose"] == "eval"]
    assert (row["Project"], row["Notes"].strip()) == (HOSTILE, "<r><t>x</t></r>")
    cells = [cell for sheet in labs.workbook(lab) for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]


def test_every_format_has_the_head_the_verdict_and_the_synthetic_label(lab):
    summary = " ".join(str(row[0].value) for row in labs.workbook(lab)["Summary"].iter_rows())
    for text in (read(lab, "LEDGER.md"), " ".join(Page(lab).sections.values()), summary):
        assert lab.ledger.journal().head in text
        assert "Verdict: undecided" in text and "Synthetic data" in text


def test_the_page_draws_no_unknown_as_zero(lab):
    states = [state for state, _ in Page(lab).columns()]
    spend, hours = states[:5], states[5:10]
    assert spend == ["closed", "idle", "incomplete", "unknown", "unknown"]
    assert hours == ["closed", "idle", "incomplete", "unknown", "open"]


def test_the_page_sets_the_busiest_week_beside_the_closed_months(lab):
    # 80 rented and 20 owned hours from 5 January; 126 hours over the 59 days of two months.
    weeks = Page(lab).sections["weeks"]
    assert "Busiest week 100.0 h from 2026-01-05" in weeks
    assert "Sustained demand 14.9 h a week over 2 closed months" in weeks
    assert "6.7×" in weeks


def test_the_page_gives_utilisation_beside_jobs_and_credits_beside_spend(lab):
    sections = Page(lab).sections
    # 40 of 8 x 744 hours, with two jobs started, one completed and one failed.
    assert "2026-01 8 1% unknown 2 1 1" in sections["operations"]
    assert "2026-01 $418 $100 $318" in sections["credits"]
    assert "Total $398 102.0 43.0" in sections["projects"]
    assert "no usage here was measured on both clocks" in sections["clocks"]


def test_decisions_come_with_their_override_and_the_state_of_their_triggers(lab):
    second, first = Page(lab).sections["decisions"].split("CDR-0001: Keep renting")
    assert f"Accepted by override: urgent {HOSTILE}" in second and "override" not in first
    assert "review-date fired, review due 2026-05-01" in second
    assert "review-date clear 2026-12-01" in first
    reasons = [row["Override reason"] for row in sheet_rows(lab, "Decisions")]
    assert reasons == [f"urgent {HOSTILE}", None]


def test_the_page_refers_to_nothing_outside_itself(lab):
    places = [tag.get("src") or tag.get("href") for _, tag in Page(lab).tags]
    assert set(filter(None, places)) == {"data:,", "#decisions", "#forecast", "#months"}


def test_the_workbook_holds_numbers_and_leaves_unknown_empty(lab):
    months = sheet_rows(lab, "Monthly rollup")
    assert [month["Rented spend (USD)"] for month in months] == [318, 0, 80, None, 0]
    assert sum(row["Spend (USD)"] for row in sheet_rows(lab, "Daily rows")) == 398


def test_long_lists_are_summed_or_said_to_be_left_out(lab, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 7)
    monkeypatch.setattr(page, "MOST_PROJECTS", 1)
    lab.ok("report")
    assert "these 8 rows are more than the 7" in labs.workbook(lab)["Daily rows"]["A1"].value
    assert sum(row["Spend (USD)"] for row in sheet_rows(lab, "Ledger")) == 398
    assert "2 other projects $18 6.0 43.0" in Page(lab).sections["projects"]


def test_the_same_ledger_gives_the_same_bytes(lab, tmp_path):
    written = lab.ok("report", "--output", tmp_path, "--json").json["reports"]
    assert written == [str(tmp_path / name) for name in NAMES]
    for name in NAMES:
        assert (tmp_path / name).read_bytes() == (lab.folder / "reports" / name).read_bytes()


def test_months_narrow_every_format_and_say_so(lab):
    lab.ok("report --months 2026-02..2026-03")
    assert [row[0] for row in markdown_rows(read(lab, "LEDGER.md"), 2)] == ["2026-02", "2026-03"]
    assert [row["Spend (USD)"] for row in sheet_rows(lab, "Ledger")] == [0, 0, 80]
    sections = Page(lab).sections
    assert "Total $80" in sections["projects"] and "Only 2026-02 to 2026-03" in sections["verdict"]
    assert "2026-01 to 2026-05" in lab.ok("report --months 2027-01", status=1).err
    lab.ok("report --months March", status=2)


@pytest.mark.parametrize(("point", "spend"), [("2026-01-31", 18), ("1", 0), ("2020-01-01", 0)])
def test_as_of_gives_the_ledger_as_it_stood(lab, point, spend):
    lab.ok("report", "--as-of", point)
    assert "as it stood" in read(lab, "LEDGER.md") and "as it stood" in read(lab, "ledger.html")
    assert sum(row["Spend (USD)"] for row in sheet_rows(lab, "Ledger")) == spend


def test_one_format_leaves_the_others(lab):
    lab.write("reports/LEDGER.md", "kept")
    assert lab.ok("report --format html").out.strip().endswith("ledger.html")
    assert read(lab, "LEDGER.md") == "kept"
