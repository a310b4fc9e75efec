import pytest

from ledger_pipeline_tests.planning.helpers import RESERVE, demand_text


def lines(*rows):
    return "time,devices\n" + "".join(f"2026-{row}\n" for row in rows)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lines("01-01 00:00,1", "01-01 03:00,1"), "line 3: gap: 2 hours missing"),
        (lines("01-01 00:00,1", "01-01 01:00,1", "01-01 00:00,1"), "line 4: duplicate hour"),
        (lines("01-01 00:00,1", "01-01 01:00,-2"), "line 3: devices -2 is negative"),
        (lines("01-01 00:00,1", "01-01 01:00,"), "line 3: devices gives no number"),
        (lines("01-01 00:00,1", "01-01 01:00,lots"), "line 3: devices: 'lots' is not a number"),
        (lines("01-01 00:00,1e9"), "above the limit"),
        (lines("01-01 00:00,1", "01-01 00:15,1"), "not a whole hour"),
        (lines("01-01,1", "01-02,1", "01-03,1"), "daily totals"),
        (lines("01-01 00:00,1") + ",7\n2026-01-01 01:00,1\n", "line 3: the time is blank"),
        (lines(), "no hours"),
        ("", "empty"),
        ("time,cost\n2026-01-01,3\n", "lacks 'devices'"),
        ("time,devices\n03/04/2026 00:00,1\n", "--date-order"),
        (demand_text([1, 1], queued_devices=[0, -1]), "line 3: queued_devices -1 is negative"),
        (demand_text([1, 1], device_model=["A100", "H100"]), "gap: the hours for A100"),
    ],
)
def test_a_fault_is_named_with_its_place(plan, text, cause):
    error = plan(text, RESERVE, status=1).err
    assert "d.csv" in error and cause in error


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("Demand\r\n\r\nTime;Devices\r\n13.01.2026 00:00;1,5\r\n13.01.2026 01:00;2\r\n", ""),
        (lines("01-13 01:00,2", "01-13 00:00,1.5").encode("utf-16"), ""),
        (lines("01-13T00:00Z,1.5", "01-13T06:30+05:30,2") + "Total,3.5\n", ""),
        ("time,devices\n03/04/2026 00:00,1.5\n03/04/2026 01:00,2\n", "--date-order dmy"),
        (lines("03-08 01:00,1.5", "03-08 03:00,2"), "--timezone America/Chicago"),
        (lines("11-01 01:00,1.5", "11-01 01:00,2"), "--timezone America/Chicago"),
        (demand_text([9, 1.5, 2], start="2026-01-31 23:00"), "--months 2026-02"),
    ],
)
def test_other_spellings_give_the_clean_result(plan, text, flags):
    found = plan(text, f"{RESERVE} {flags} --json").json
    assert (found["basis"]["hours"], found["on_demand_cost"]) == (2, 10.5)


def test_a_change_of_clocks_points_to_the_flag(plan):
    assert "--timezone" in plan(lines("03-08 01:00,1", "03-08 03:00,2"), RESERVE, status=1).err
    flags = f"{RESERVE} --timezone America/Chicago"
    assert "never happened" in plan(lines("03-08 01:00,1", "03-08 02:00,2"), flags, status=1).err


def test_a_blank_queue_is_unknown(plan):
    text = demand_text([1, 1], queued_devices=[3, None])
    assert "queue is unknown for 1 hour" in plan(text, RESERVE).out
