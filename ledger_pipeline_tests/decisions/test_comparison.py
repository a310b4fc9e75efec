"""Every expected figure here is worked out from the prices, apart from the code."""

from datetime import date
from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger_pipeline.decisions.comparison import compare
from ledger_pipeline.decisions.comparison_text import base_costs, cost_table, oversized
from ledger_pipeline.decisions.traces import Trace, file_trace
from ledger_pipeline.render.display import Money
from ledger_pipeline_tests.decisions.records import PURCHASE, QUOTE, model, option

RESERVED = {"committed_hours": 1800, "committed_rate": "2.20"}
OPTIONS = [
    option("as-is", "on-demand", status_quo=True),
    option("reserve", "reservation", **RESERVED),
    option("buy", "dedicated", **PURCHASE),
    option("optimise", "software-reduction", reduction="10%"),
    option("queue", "queueing", **RESERVED),
]


def hourly(devices):
    return file_trace("x", pd.Series(devices, pd.date_range("2026-04-01", periods=720, freq="h")))


def costs(comparison, case="base"):
    return {o.name: comparison.typical(o, case).cost for o in comparison.figures.available}


def test_all_five_kinds_under_each_demand_case():
    comparison = compare(model(options=OPTIONS), Trace())
    assert [list(costs(comparison, case).values()) for case in ("low", "base", "high")] == [
        [6300, 4860, 1710, 5670, 4860],
        [7200, 5760, 1740, 6480, 5760],
        # Four devices give 2,912 hours; the other 388 are rented.
        [9900, 8460, Decimal("2955.2"), 8910, 8460],
    ]
    assert len(comparison.lines) == 5 * 3 * 6
    assert comparison.typical(comparison.figures.chosen_option).saving == 1440


def test_unused_committed_hours_are_paid_and_used_ones_add_their_rate():
    reserve = option("reserve", "reservation", **RESERVED, usage_rate="0.50", extra_per_month=40)
    cases = {"low": 1000, "base": 1800, "high": 2000}
    comparison = compare(model(options=[OPTIONS[0], reserve], demand_cases=cases), Trace())
    assert [costs(comparison, case)["reserve"] for case in cases] == [4500, 4900, 5500]
    assert list(oversized(comparison)) == [
        "reserve commits to 1,800 hours, more than the safe size."
    ]


def test_each_month_of_a_commitment_is_set_against_its_own_low_case():
    """Two devices hold 1,344 hours in February, and 1,488 in a month of 31 days."""
    reserve = option("reserve", "reservation", devices=2, committed_rate=2)
    cases = {"low": {"2026-01": 1500, "2026-05": 1450}, "base": 1800, "high": 2000}
    comparison = compare(model(options=[OPTIONS[0], reserve], demand_cases=cases), Trace())
    assert list(oversized(comparison)) == [
        "reserve commits to 1,488 hours in 2026-05, more than the safe size."
    ]


@pytest.mark.parametrize(
    ("optimisations", "safe"),
    [
        ([], 2100),
        ([{}], 1890),
        ([{}, {}], 1701),
        ([{"shipped": True}], 2100),
        ([{"unavailable": "No time."}], 2100),
    ],
)
def test_the_safe_size_leaves_room_for_what_has_yet_to_ship(optimisations, safe):
    added = [OPTIONS[3] | more | {"name": f"o{n}"} for n, more in enumerate(optimisations)]
    comparison = compare(model(options=[*OPTIONS[:2], *added]), Trace())
    assert comparison.safe_hours == safe
    assert costs(comparison)["reserve"] == 5760


def test_a_shipped_optimisation_saves_nothing_more():
    options = [*OPTIONS[:2], OPTIONS[3] | {"shipped": True}]
    assert costs(compare(model(options=options), Trace()))["optimise"] == 7200


def test_an_option_costs_the_status_quo_outside_its_months():
    options = [OPTIONS[0], OPTIONS[1] | {"from": "2026-03", "to": "2026-05"}]
    lines = compare(model(options=options), Trace()).lines
    monthly = [line.cost for line in lines if (line.option, line.case) == ("reserve", "base")]
    assert monthly == [7200, 7200, 5760, 5760, 5760, 7200]


def test_bursts_cannot_use_lapsed_hours_unless_they_queue():
    comparison = compare(model(options=OPTIONS), hourly([12.0] * 200 + [0.0] * 520))
    # 2.5 reserved devices serve 500 of the 2,400 hours, and 4 bought ones 800.
    assert costs(comparison) == {
        "as-is": 7200,
        "reserve": 3960 + 1900 * 3,
        "buy": 1500 + 80 + 1600 * 3,
        "optimise": 6480,
        "queue": 5760,
    }
    assert "reserve loses money" in " ".join(oversized(comparison))


def test_devices_already_owned_serve_demand_first():
    figures = model(options=OPTIONS[:2], owned_devices=8)
    comparison = compare(figures, hourly([12.0] * 200 + [0.0] * 520))
    assert costs(comparison) == {"as-is": 800 * 3, "reserve": 3960 + 300 * 3}


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(0, 16), min_size=24, max_size=24).filter(any), st.integers(0, 4))
def test_the_replay_is_the_sum_over_hours_and_never_beats_monthly_totals(day, owned):
    total = sum(day) * 30
    figures = model(
        options=OPTIONS[:2],
        demand_cases={"low": total, "base": total, "high": 2 * total},
        owned_devices=owned,
    )
    comparison = compare(figures, hourly([float(devices) for devices in day] * 30))
    for case, scale in (("base", 1), ("high", 2)):
        line = comparison.typical(figures.chosen_option, case)
        by_hand = 30 * sum(2.2 * 2.5 + 3 * max(scale * d - owned - 2.5, 0) for d in day)
        assert float(line.cost) == pytest.approx(by_hand, abs=0.01)
        assert line.saving <= line.monthly_total_saving


@pytest.mark.parametrize(
    ("day", "label"),
    [
        (date(2026, 1, 1), "hypothetical"),
        (date(2026, 1, 2), "quoted"),
        (date(2026, 12, 31), "quoted"),
        (date(2027, 1, 1), "hypothetical"),
    ],
)
def test_a_price_is_hypothetical_without_a_valid_quote(day, label):
    comparison = compare(model(options=[OPTIONS[0], OPTIONS[1] | {"quote": QUOTE}]), Trace())
    rows = cost_table(comparison, day, Money()).rows
    assert [row[-1] for row in rows] == ["hypothetical", label, ""]
    assert "upper bound" in rows[2][0]


def test_an_option_that_starts_late_is_set_against_the_status_quo_of_its_own_months():
    late = option("reserve", "reservation", **RESERVED) | {"from": "2026-04"}
    cases = {key: {"2026-01": 1000, "2026-04": 3000} for key in ("low", "base", "high")}
    comparison = compare(model(options=[OPTIONS[0], late], demand_cases=cases), Trace())
    rows = cost_table(comparison, date(2026, 1, 5), Money("USD")).rows
    # Renting is 3,000 a month and then 9,000. The 1,800 reserved hours save 0.80 each.
    assert [(row[0].strip(), row[2]) for row in rows] == [
        ("as-is (status quo)", "$6,000.00"),
        ("reserve (chosen)", "$7,560.00"),
        ("against as-is in 2026-04..2026-06", "$9,000.00"),
        ("saving, upper bound", "$1,440.00"),
    ]
    assert base_costs(comparison, Money("USD")) == (
        "as-is $6,000.00; reserve $7,560.00 in 2026-04..2026-06, against $9,000.00 for as-is"
    )
    assert comparison.cheapest.name == "reserve"
