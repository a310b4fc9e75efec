import pytest

from ledger_pipeline_tests.lab import SHEET_HEADER


@pytest.fixture
def typed(lab):
    """Ten hours a day at 2.00, typed once a month, and a part of the open month."""
    days = {"01": 31, "02": 28, "03": 31, "04": 30, "05": 2}
    rows = [
        f'2026-{month}-02,vision,"rented, single-GPU node",training,{10 * n} (wall-clock),{20 * n},\n'
        for month, n in days.items()
    ]
    lab.write("rows.csv", SHEET_HEADER + "".join(rows))
    lab.settings("fleet: lab\nstart: 2026-01\nsources: {typed: {kind: sheet, path: rows.csv}}")
    lab.at("2026-05-10")
    lab.ok("trigger commit --months 3 --rented-spend 500")
    lab.run()
    return lab


def test_typed_rows_are_forecast_and_the_open_month_is_not_low(typed):
    answer = typed.ok("forecast --ahead 2 --by project --json").json
    months = [(m["month"], m["device_hours"], m["spend"]) for m in answer["months"]]
    assert months == [("2026-05", 310, 620), ("2026-06", 300, 600)]
    assert answer["groups"][0]["name"] == "vision"
    assert typed.query("select month, device_hours, spend from demand_forecast limit 2") == months
    assert "$1,220" in typed.ok("forecast --ahead 2").out
    assert "too little history" in typed.ok("forecast --on 2026-01-20", status=1).err


def test_status_and_the_report_look_ahead_without_counting_it(typed):
    status = typed.ok("status --json").json
    assert (status["verdict"], status["would_fire_in"]) == (
        "not-fired",
        "2026-08",
    )  # It judges from June.
    typed.ok("report --format html")
    assert "2026-06: $600, from" in (typed.folder / "reports/ledger.html").read_text()
