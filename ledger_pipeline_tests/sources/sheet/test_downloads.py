"""Vendors' downloads through the whole pipeline, each case a source. All data is synthetic."""

import json
import os
from datetime import UTC, datetime
from decimal import Decimal

import pytest

TIMED = {"start": "From", "end": "To", "devices": "GPUs", "spend": "Amount"}
DAILY = {"date": "Day", "hours": "Hours", "spend": "Amount"}


def timed(*rows):
    """Each row is an instance, two times without their year, GPUs and an amount."""
    lines = [
        f"{name},2026-{start},{end and f'2026-{end}'},{gpus},{amount}\n"
        for name, start, end, gpus, amount in rows
    ]
    return "Instance,From,To,GPUs,Amount\n" + "".join(lines)


def daily(*days):
    return "Day,Hours,Amount\n" + "".join(f"2026-{day},1,3\n" for day in days)


def pods(*rows):
    keys = ("podId", "time", "timeBilledMs", "amount")
    return json.dumps([dict(zip(keys, row, strict=True)) for row in rows])


def write(lab, cases):
    """Sources get a project each, or their files would be taken for copies of one another."""
    sources = {}
    for name, (keys, files) in cases.items():
        defaults = {"clock": "wall-clock", "project": name}
        sources[name] = {"kind": "sheet", "path": name, "timezone": "UTC", "defaults": defaults}
        sources[name] |= keys
        for file, content in files.items():
            lab.write(f"{name}/{file}", content)
    lab.settings(json.dumps({"fleet": "test", "start": "2026-01", "sources": sources}))


def save_at(lab, name, day):
    moment = datetime.fromisoformat(f"2026-{day}").replace(tzinfo=UTC).timestamp()
    os.utime(lab.folder / name, (moment, moment))


def totals(lab):
    sql = "select source, sum(device_hours), sum(spend) from ledger_rows group by 1"
    return {source: (hours, spend) for source, hours, spend in lab.query(sql)}


def covered(lab, source):
    sql = "select month[6:] from source_coverage where source = ? and is_covered order by 1"
    return [month for (month,) in lab.query(sql, [source])]


def notes(lab, source):
    sql = "select notes from source_coverage where source = ? and month = '2026-01'"
    return lab.query(sql, [source])[0][0] or ""


A, B = (("i-" + name, "01-05 00:00", "01-06 00:00", 2, 96) for name in "ab")
LAST = ("i-z", "01-31 00:00", "01-31 01:00", 1, 2)
PRODUCTS = (
    "Day,Product,Hours,Amount\n2026-01-05,GPU H100,10,30\n2026-01-05,Volume,500 GB,35\n"
    "2026-01-31,CPU,200,64\n"
)
CASES = {
    "forgotten": ({"map": DAILY}, {"1.csv": daily("01-05"), "3.csv": daily("03-05")}),
    "quiet": ({"map": DAILY}, {"all.csv": daily("01-05", "03-31")}),
    "seldom": ({"map": DAILY, "sporadic": True}, {"1.csv": daily("01-05")}),
    # January ends at 06:00 UTC on 1 February there, so its one rental is February's.
    "west": (
        {"map": TIMED, "timezone": "America/Chicago"},
        {
            "1.csv": timed(("i-a", "01-31 20:00", "02-01 00:00", 1, 8)),
            "3.csv": timed(("i-b", "03-20 00:00", "03-20 01:00", 1, 2)),
        },
    ),
    "hourly": (
        {"map": TIMED},
        {
            "all.csv": timed(
                ("i-a", "01-01 00:00", "03-01 00:00", 8, 9000),
                ("i-b", "01-05 10:30", "01-05 11:15", 4, 9),
                ("i-c", "01-05 11:15", "01-05 12:00", 2, 4),
            )
        },
    ),
    "periods": (
        {"map": TIMED | {"hours": "Used"}},
        {
            "all.csv": "From,To,GPUs,Used,Amount\n2026-01-01 00:00,2026-02-01 00:00,2,100,400\n"
            "2026-02-03 10:00,2026-02-03 11:30,4,2,16\n"
        },
    ),
    "twins": ({"map": TIMED}, {"a.csv": timed(A), "b.csv": timed(B, LAST)}),
    "named": ({"map": TIMED | {"id": "Instance"}}, {"a.csv": timed(A), "b.csv": timed(B, LAST)}),
    "resaved": (
        {"map": TIMED},
        {
            "a.csv": "From,To,GPUs,Amount,Price,Due\n"
            "2026-01-05 00:00,2026-01-06 00:00,2,96.50,2.10,2026-02-15\n",
            "b.csv": "Due;Price;From;To;GPUs;Amount\n"
            "15.02.2026;2,1;05.01.2026 00:00;06.01.2026 00:00;2;96,5\n",
            "d.csv": "From,To,GPUs,Amount,Price,Due\n"
            "2026-01-05 00:00,2026-01-06 00:00,2,96.5,2.1,46068\n",
            "c.csv": "From,To,GPUs,Amount,Zone\n2026-01-05 00:00,2026-01-06 00:00,2,96.5,x\n",
        },
    ),
    "grown": (
        {"map": {"id": "podId", "date": "time", "milliseconds": "timeBilledMs", "spend": "amount"}},
        {
            "new.json": pods(
                ("p", "2026-01-15", 86_400_000, 48), ("q", "2026-01-15", 1_800_000, 1)
            ),
            "old.json": pods(("p", "2026-01-14", 3_600_000, 2), ("p", "2026-01-15", 7_200_000, 4)),
        },
    ),
    "unnamed": (
        {"map": TIMED},
        {"a.csv": timed(A), "b.csv": timed(("i-a", "01-05 00:00", "01-07 00:00", 2, 192), LAST)},
    ),
    "clipped": (
        {"map": TIMED | {"id": "Instance"}},
        {"a.csv": timed(A), "b.csv": timed(("i-a", "01-05 12:00", "01-07 00:00", 2, 144), LAST)},
    ),
    "selected": ({"map": DAILY, "only": {"product": "gpu*"}}, {"all.csv": PRODUCTS}),
    "missed": (
        {"map": DAILY, "only": {"product": "gpu*"}},
        {"all.csv": PRODUCTS + "2026-01-07,A100 SXM,1,2\n"},
    ),
    "misspelt": (
        {"map": DAILY, "only": {"product": "x*"}},
        {"all.csv": PRODUCTS.replace("GPU H", "")},
    ),
}


@pytest.fixture(scope="module")
def ran(shared_lab):
    shared_lab.at("2026-04-10")
    write(shared_lab, CASES)
    shared_lab.run()
    return shared_lab


def test_a_month_is_covered_only_where_the_files_show_it_whole(ran):
    assert covered(ran, "forgotten") == covered(ran, "west") == ["01"]
    assert covered(ran, "quiet") == ["01", "02", "03"]
    assert covered(ran, "hourly") == ["01", "02"]
    assert ran.query(
        "select source, month(usage_date) from ledger_rows where purpose = 'NOT-RUN' order by 1"
    ) == [("quiet", 2), ("west", 1)]
    assert ran.query("select distinct source from source_coverage where not is_collected") == [
        ("seldom",)
    ]


def test_starts_and_ends_give_hourly_demand_but_a_periods_total_does_not(ran):
    assert ran.query(
        """select hour(hour_at), mean_devices, peak_devices from hourly_demand
        where source = 'hourly' and mean_devices != 8 order by 1"""
    ) == [(10, 10, 12), (11, Decimal("10.5"), 12)]
    sql = "select source, sum(mean_devices) from hourly_demand group by 1"
    hours = dict(ran.query(sql))
    assert hours["hourly"] == 59 * 24 * 8 + 3 + 1.5
    assert hours["periods"] == 4 * 1.5
    assert "quiet" not in hours


def test_twins_count_twice_and_a_rental_reached_twice_counts_once(ran):
    found = totals(ran)
    assert found["twins"] == found["named"] == (48 + 48 + 1, 96 + 96 + 2)
    assert found["resaved"] == (48, 96.5)
    assert found["grown"] == (1 + 24 + 0.5, 2 + 48 + 1)
    assert (covered(ran, "named"), notes(ran, "named")) == (["01"], "")


@pytest.mark.parametrize(
    ("source", "note"),
    [
        ("twins", "twins/a.csv, line 2 and twins/b.csv, line 2 look like one rental"),
        ("unnamed", "look like one rental"),
        ("clipped", "clipped/b.csv, line 2 overlaps"),
        ("missed", "leaves out A100 SXM"),
        ("misspelt", "matches no line"),
    ],
)
def test_what_may_be_doubled_or_left_out_is_named_and_keeps_its_month_incomplete(ran, source, note):
    assert note in notes(ran, source)
    assert covered(ran, source) == []


def test_the_lines_that_only_leaves_out_are_reconciled_and_show_the_month_whole(ran):
    assert totals(ran)["selected"] == (10, 30)
    assert covered(ran, "selected") == ["01"]
    assert ran.query(
        """select lines, bill_total, accelerator_total, other_total from bill_reconciliation
        where source = 'selected'"""
    ) == [(3, 129, 30, 99)]
    assert "129" in ran.ok("explain 2026-01").out


def test_look_alike_rows_of_two_vendors_both_count_or_the_one_left_out_is_named(lab):
    lab.at("2026-04-10")
    rows, alike = daily("01-05", "01-31"), {"defaults": {"clock": "wall-clock"}}
    other = {"date": "Billed on", "hours": "Hours", "spend": "Charge"}
    renamed = rows.replace("Day", "Billed on").replace("Amount", "Charge")
    write(
        lab,
        {
            "a": ({"map": DAILY} | alike, {"u.csv": rows}),
            "b": ({"map": other} | alike, {"u.csv": renamed}),
            "c": ({"map": DAILY} | alike, {"u.csv": rows}),
        },
    )
    lab.run()
    assert totals(lab) == {"a": (2, 6), "b": (2, 6)}
    assert "c/u.csv is taken for a copy of a/u.csv and left out" in notes(lab, "c")


@pytest.mark.integration
@pytest.mark.parametrize(
    "keys", [{}, pytest.param({"sporadic": True}, marks=pytest.mark.integration)]
)
def test_an_assumed_end_neither_closes_a_month_nor_fires_the_trigger_until_attested(lab, keys):
    """The file shows 2 February and was copied in April, which gives each month 5,000 hours."""
    lab.at("2026-04-10")
    rows = timed(("i-r", "01-01 00:00", "", 8, 900), ("i-a", "02-02 00:00", "02-02 01:00", 1, 2))
    later = timed(("i-b", "03-31 00:00", "03-31 01:00", 1, 2))
    write(lab, {"cloud": ({"map": TIMED} | keys, {"1.csv": rows, "2.csv": later})})
    save_at(lab, "cloud/1.csv", "04-05")
    lab.ok(
        "trigger commit --months 2 --device-hours 5000 --rented-spend 200 --committed-on 2026-01-01"
    )
    lab.run()
    months = """select state, verdict from monthly_rollup join trigger_evaluations using (month)
        order by month"""
    assert lab.query(months) == [("closed", "not-fired"), *[("incomplete", "undecided")] * 2]
    assert "assumed to end on 2026-04-05" in notes(lab, "cloud")
    # 28 days of 8 devices, and one hour.
    assert "about 5,377" in lab.ok("status").out

    lab.ok("attest 2026-02 --source cloud --reason checked")
    lab.run()
    assert lab.query(months)[1] == ("closed", "fired")


@pytest.mark.integration
def test_later_downloads_neither_lose_nor_double_what_was_posted(lab):
    lab.at("2026-04-10")
    running, long = ("i-r", "01-10 00:00", "", 1, 480), ("i-l", "01-02 00:00", "02-02 00:00", 1, 7)
    write(
        lab,
        {
            "running": ({"map": TIMED | {"id": "Instance"}}, {"1.csv": timed(running)}),
            "copied": ({"map": TIMED}, {"1.csv": timed(running)}),
            "twins": ({"map": TIMED}, {"a.csv": timed(A), "b.csv": timed(B)}),
            "over": ({"map": TIMED}, {"u.csv": timed(long, A)}),
            "rolling": ({"map": DAILY}, {"u.csv": daily("01-05", "03-05")}),
        },
    )
    for source in ("running", "copied"):
        save_at(lab, f"{source}/1.csv", "01-20")
    lab.run()
    assert totals(lab)["running"] == (240, 480)
    assert "assumed to end on 2026-01-20" in notes(lab, "running")

    lab.write("running/2.csv", timed(("i-r", "01-10 00:00", "01-25 00:00", 1, 720)))
    save_at(lab, "copied/1.csv", "03-01")
    (lab.folder / "twins/a.csv").unlink()
    lab.write("over/u.csv", timed(long, ("i-c", "02-05 00:00", "02-05 01:00", 1, 2)))
    lab.write("rolling/u.csv", daily("03-05", "04-01"))
    lab.run()
    assert totals(lab) == {
        "running": (360, 720),
        "copied": (240, 480),
        "twins": (96, 192),
        "over": (31 * 24 + 48 + 1, 7 + 96 + 2),
        "rolling": (3, 9),
    }
    assert covered(lab, "rolling") == ["01", "02", "03"]
