from datetime import date
from decimal import Decimal

import pandas as pd
import pytest

from ledger_pipeline.planning.costs import contract_of, cost_by_month, cost_of_month
from ledger_pipeline.planning.replay import LoadCurve
from ledger_pipeline.planning.signed import holdings_of
from ledger_pipeline.settings.terms import Commitment, Offer
from ledger_pipeline.warehouse.commitments import as_signed

DAY, RATE = date(2026, 4, 1), Decimal(3)
APRIL = pd.Series([12.0, 0.0] * 360, pd.date_range("2026-04-01", periods=720, freq="h"))


def contract(kind="reservation", **keys):
    return contract_of(Offer(name="new", kind=kind, **keys), kind, DAY)


def test_what_stands_serves_first_and_expires():
    old = Commitment(name="old", devices=8, committed_rate=1, usage_rate="0.5", to="2026-04-10")
    held = [
        contract(committed_rate=2, term_months=12).signed(DAY, 8),
        *holdings_of([as_signed(old)]),
    ]
    cost = cost_by_month(APRIL, held, RATE)["2026-04"]
    assert cost.used_hours == {"old": 8 * 120, "new": 4 * 120 + 8 * 240}
    assert cost.total == 8 * 240 + 480 + 2 * 8 * 720 + 3 * 4 * 240


def test_a_monthly_total_is_costed_evenly_or_on_a_shape():
    held = [contract(committed_rate=2, term_months=12).signed(DAY, 6)]
    assert cost_of_month("2026-04", Decimal(4320), held, RATE).total == 8640
    bursty = cost_of_month("2026-04", Decimal(4320), held, RATE, LoadCurve.of(APRIL))
    assert bursty.total == 8640 + 3 * 6 * 360


def test_an_upfront_sum_is_spread_over_the_term():
    held = contract(upfront=8760, node_size=8, term_months=12).signed(DAY, 16)
    assert held.ends_on == date(2027, 3, 31)
    assert cost_of_month("2026-04", Decimal(0), [held], RATE).total == 2 * 720


def test_a_purchase_costs_nothing_until_it_arrives_and_is_not_rent():
    keys = {"price": 8760, "life_years": 1, "power_kw": 1, "electricity_price": "0.1"}
    held = contract("dedicated", lead_weeks=2, **keys).signed(DAY, 1)
    cost = cost_of_month("2026-04", Decimal(720), [held], RATE)
    assert cost.rent == 3 * 14 * 24
    assert float(cost.total - cost.rent) == pytest.approx(1.1 * 16 * 24)


@pytest.mark.parametrize("years", ["1", "2.7", "4"])
def test_a_purchase_comes_to_its_price_and_its_months_over_its_life(years):
    keys = {"price": 400_000, "life_years": years, "power_kw": 1, "electricity_price": 1}
    held = contract("dedicated", devices=16, extra_per_month=100, **keys).signed(DAY, 16)
    assert round(held.cost_if_idle, 2) == 400_000 + 1200 * Decimal(years)


@pytest.mark.parametrize(
    ("term", "months"),
    [({"term_months": 5}, 5), ({"to": "2027-02"}, 11), ({"term_months": 36, "to": "2026-06"}, 3)],
)
def test_a_reservation_comes_to_its_sums_whatever_ends_it(term, months):
    held = contract(upfront=50_000, committed_hours=1456, committed_rate=2, **term)
    assert round(held.signed(DAY, held.node_size).cost_if_idle, 2) == 50_000 + 2912 * months
