"""How a sheet's rows are read, without the rest of the pipeline. All data is synthetic."""

import contextlib
from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.table import raise_all
from ledger_pipeline.settings.sheets import Sheet
from ledger_pipeline.sources.sheet.fields import parse_node
from ledger_pipeline.sources.sheet.hours import parse_hours
from ledger_pipeline.sources.sheet.layout import read_sheet
from ledger_pipeline.sources.sheet.reader import recognise
from ledger_pipeline.sources.sheet.revisions import by_file, rows_left_behind
from ledger_pipeline.sources.sheet.rows import facts_of
from ledger_pipeline_tests.lab import SHEET_HEADER

RENTED = '"rented, single-GPU node"'
CLEAN = f"{SHEET_HEADER}2026-01-14,café,{RENTED},training,6.5 (wall-clock),1234.5,\n"


@pytest.fixture
def read(tmp_path):
    def facts(content, name="rows.csv", **keys):
        path, sheet = tmp_path / name, Sheet(kind="sheet", path=name, **keys)
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        found, problems = facts_of(read_sheet(SavedFile(path, name, sheet.spelling), sheet), sheet)
        raise_all(problems)
        return found

    return facts


def test_a_german_spreadsheet_and_a_workbook_give_the_clean_row(read, tmp_path):
    german = (
        "GPU-Stunden 2026;;;;;;\r\n\r\nDATE;milestone/project;Node;Purpose;device hours;Spend;Notes"
        "\r\n14.01.2026;café;Rented, Single-GPU Node;Training;6,5 (Wall Clock);1.234,50;\r\n"
        ";;;;;;\r\nSumme;;;;6,5;1.234,50;\r\n"
    )
    book = Workbook()
    book.active.append(["Date", "Project", "Node", "Purpose", "Hours (wall-clock)", "Cost"])
    book.active.append([datetime(2026, 1, 14), "café", RENTED[1:-1], "training", 6.5, 1234.5])
    book.copy_worksheet(book.active)
    book.save(tmp_path / "book.xlsx")
    [clean] = read(CLEAN)
    assert (clean["wall_hours"], clean["spend"]) == (Decimal("6.5"), Decimal("1234.5"))
    others = read(german.encode("cp1252")) + read(None, "book.xlsx")
    assert {(fact["row_key"], fact["occurrence"]) for fact in others} == {(clean["row_key"], 1)}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"2026-01-14,p,{RENTED},eval,6 (wall-clock),,", "spend is blank"),
        (f"2026-01-14,p,{RENTED},eval,6,$18,", "name no clock"),
        (f"2026-01-14,p,{RENTED},eval,,$18,", "hours are blank"),
        (f"2026-01-14,p,{RENTED},eval,-6 (wall-clock),$18,", "hours are negative"),
        (f"2026-01-14,p,{RENTED},eval,6 (wall-clock),($18),", "spend is negative"),
        (f"2026-01-14,p,{RENTED},eval,6 (cpu),$18,", "is not hours"),
        (f"2026-01-14,p,{RENTED},eval,2 (wall-clock) 6 (device-busy),$18,", "more than the 2 "),
        (f"2026-01-14,p,{RENTED},not run,6 (wall-clock),$0,", "NOT-RUN row has 0 hours"),
        (f"2026-01-14,p,{RENTED},eval,6 (wall-clock),$1,234", "split at its comma"),
        (f"2026-01-14,p,{RENTED},eval,6 (wall-clock),$1,234,", "split at its comma"),
        (f"2999-01-14,p,{RENTED},eval,6 (wall-clock),$18,", "in the future"),
        (f"03/04/2026,p,{RENTED},eval,6 (wall-clock),$18,", "`date_order: dmy`"),
        (f",p,{RENTED},eval,6 (wall-clock),$18,two GPUs total", "date is blank"),
        ("2026-01-14,p,owned workstation,eval,6 (wall-clock),$18,", "owned capacity costs 0"),
        ("2026-01-14,p,workstation,eval,6 (wall-clock),$0,", "either owned or rented"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(read, row, cause):
    with pytest.raises(LedgerError, match=r"^rows\.csv, line 2: ") as refusal:
        read(f"{SHEET_HEADER}{row}\n")
    assert cause in str(refusal.value)


def test_the_first_twenty_bad_rows_are_named_together(read):
    with pytest.raises(LedgerError) as refusal:
        read(SHEET_HEADER + f"2026-01-14,p,{RENTED},eval,6,$18,\n" * 23)
    assert str(refusal.value).splitlines()[19].startswith("rows.csv, line 21:")
    assert str(refusal.value).splitlines()[20:] == ["and 3 more"]


def test_a_second_table_with_a_misspelt_heading_is_not_passed_over(read):
    table = (
        "|Date|Project|Node|Purpose|Hours|\n|-|-|-|-|-|\n|2026-01-14|p|owned box|eval|1 busy|\n\n"
    )
    assert [fact["occurrence"] for fact in read(table + table)] == [1, 2]
    with pytest.raises(LedgerError, match="line 5: the header lacks 'Date'"):
        read(table + table.replace("Date", "Dat"))


def test_idle_rows_hold_no_device_hours(read):
    not_run, idle = read(
        f"{SHEET_HEADER}2026-01-01,,{RENTED},Not_Run,,,\n"
        f"2026-02-01,p,{RENTED},Idle reservation,100,$200,\n"
    )
    figures = ("purpose", "wall_hours", "busy_hours", "idle_hours", "spend")
    assert [not_run[name] for name in figures] == ["NOT-RUN", 0, 0, None, 0]
    assert [idle[name] for name in figures] == ["idle-reservation", 0, None, 100, 200]


@pytest.mark.parametrize(
    "text", ["rented, multi-GPU node", "Rented - Multi-gpu Node", "multi-GPU node (rented)"]
)
def test_spellings_of_a_node(text):
    assert parse_node(text) == ("rented", "multi-GPU node")


@pytest.mark.parametrize(
    ("cell", "unit", "expected"),
    [
        (
            "1,400.0 (wall-clock), 6.0 (device-busy)",
            "hours",
            {"wall-clock": 1400, "device-busy": 6},
        ),
        ("6 h busy", "hours", {"device-busy": 6}),
        ("2h 30m", "seconds", {None: 2.5}),
        ("1-02:30:00", "hours", {None: 26.5}),
        ("1 day, 0:15:00", "hours", {None: 24.25}),
        ("5400", "seconds", {None: 1.5}),
        (timedelta(minutes=45), "days", {None: 0.75}),
        (Decimal(2), "days", {None: 48}),
        ("", "hours", {}),
    ],
)
def test_spellings_of_hours(cell, unit, expected):
    assert parse_hours(cell, unit, ".") == expected


@pytest.mark.parametrize(
    ("heading", "cells", "keys", "expected"),
    [
        ("Spend", "18", {}, None),
        ("Spend (EUR)", "18", {}, "EUR"),
        ("Spend (EUR)", "$18", {}, "$"),
        ("Spend,Currency", "$18,cad", {}, "CAD"),
        ("Spend", "18 kr", {"defaults": {"currency": "NOK"}}, "NOK"),
        ("cost_usd", "18", {"map": {"spend": "cost_usd"}}, "USD"),
    ],
)
def test_where_the_currency_comes_from(read, heading, cells, keys, expected):
    [fact] = read(f"Date,Node,Hours,{heading}\n2026-01-14,{RENTED},6 wall,{cells}\n", **keys)
    assert fact["currency"] == expected


def test_a_workbooks_number_format_names_the_currency(read, tmp_path):
    book = Workbook()
    book.active.append(["Date", "Node", "Hours", "Spend"])
    book.active.append(["2026-01-14", "rented, node", "6 (wall-clock)", 18])
    book.active["D2"].number_format = "#,##0.00 [$€-407]"
    book.save(tmp_path / "book.xlsx")
    assert read(None, "book.xlsx")[0]["currency"] == "EUR"


def test_a_vendors_hours_are_multiplied_by_its_devices(read):
    [fact] = read(
        "Began,Node,Count,Hours,Credits\n2026-01-14T23:00:00+01:00,host-7,8x A100,2.5,40\n",
        map={"Start time": "Began", "GPUs": "Count", "Cost": "Credits"},
        defaults={"Clock": "wall-clock", "Node": "multi-GPU node"},
    )
    assert (fact["wall_hours"], fact["spend"], fact["credits"]) == (20, 40, 0)
    assert (fact["ownership"], fact["node_class"]) == ("rented", "multi-GPU node")
    assert (fact["started_at"], fact["ended_at"]) == (
        datetime(2026, 1, 14, 22),
        datetime(2026, 1, 15, 0, 30),
    )


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ("2026-01-14,2026-01-15", "nor times of day"),
        ("2026-01-14 10:00,2026-01-14 09:00", "before the start"),
        ("2026-01-14 10:00Z,2026-01-14 11:00", "names a zone"),
    ],
)
def test_hours_are_never_guessed_from_unusable_times(read, times, cause):
    with pytest.raises(LedgerError, match=cause):
        read(f"From,To\n{times}\n", map={"start": "From", "end": "To"}, rate=2)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"spnd": "A"}, "did you mean spend"),
        ({"hours": "A", "minutes": "B"}, "time used once"),
        ({"device_hours": "A", "devices": "B"}, "already count every device"),
        ({"spend": "A", "Cost": "B"}, "given twice"),
    ],
)
def test_a_map_that_makes_no_sense_is_refused(fields, cause):
    with pytest.raises(ValueError, match=cause):
        Sheet(kind="sheet", path="rows.csv", map=fields)


@pytest.mark.parametrize(
    ("new_rows", "days_kept"),
    [
        pytest.param([(1, 1), (2, 9), (3, 1)], [], id="renamed and edited"),
        pytest.param([(2, 1), (3, 1), (4, 1)], [1], id="the next overlapping download"),
        pytest.param([(1, 9), (3, 9)], [1, 2, 3], id="someone else's sheet"),
    ],
)
def test_which_rows_outlive_their_file(read, new_rows, days_kept):
    def file(name, rows):
        lines = [f"2026-01-0{day},p,{RENTED},eval,{hours} wall,3,\n" for day, hours in rows]
        return by_file(read(SHEET_HEADER + "".join(lines), name))

    old = file("old.csv", [(1, 1), (2, 1), (3, 1)])
    kept = rows_left_behind(old, file("new.csv", new_rows), print, is_download=False)
    assert [fact["started_at"].day for fact in kept] == days_kept


def test_a_sheet_is_recognised_by_its_content(tmp_path):
    path = tmp_path / "download"
    path.write_text(CLEAN.replace("1234.5", "€5") + f"03/04/2026,p,{RENTED},eval,1 wall,€3,\n")
    found = recognise(path)
    assert (found.first_month, found.currency) == ("2026-01", "EUR")
    assert list(found.unknown) == ["date_order"]
    for foreign in (b"JobID|Elapsed hours\n1|2\n", b"PAR1", b"PK\x03\x04", b""):
        path.write_bytes(foreign)
        assert recognise(path) is None


_PIECES = st.sampled_from(
    [*'0159.,:-"\n|( )e$€', "99999999", "e999", "(wall-clock)", "busy", "2026-01-14", " 23:30", "Z"]
)


@pytest.mark.integration
@settings(
    max_examples=300,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.integers(0, 5),
    st.lists(_PIECES | st.characters(codec="utf-8"), max_size=5).map("".join),
    st.booleans(),
)
def test_any_cell_gives_sound_rows_or_a_clear_error(read, column, text, is_appended):
    cells = ["2026-01-14 22:00", "2026-01-15 02:00", "4", "2", "18", "rented node"]
    cells[column] = cells[column] * is_appended + text
    fields = ("start", "end", "hours", "devices", "spend", "node")
    with contextlib.suppress(LedgerError):
        for fact in read(
            f"{';'.join(fields)}\n{';'.join(cells)}\n",
            map={field: field for field in fields},
            defaults={"clock": "wall-clock"},
        ):
            assert 0 <= (fact["wall_hours"] or fact["busy_hours"] or 0) < 10**12
            assert fact["spend"] is not None
            assert fact["ended_at"] is None or fact["ended_at"] >= fact["started_at"]
