from datetime import date
from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd
import pytest
from dateutil.relativedelta import relativedelta

from ledger_pipeline.planning.advice.ladder import Ladder
from ledger_pipeline.planning.advice.prospects import Foreseen, Repeated, Scenarios, savings
from ledger_pipeline.planning.costs import Contract, Holding, cost_by_month

DAY, RATE = date(2026, 1, 1), Decimal(3)
HOURS = pd.date_range("2026-01-01", "2026-04-01", freq="h", inclusive="left")
REVIEWS = [DAY + relativedelta(months=n) for n in range(3)]


def old(devices, ends_on):
    return Holding(Contract("old", Decimal(1)), Decimal(devices), None, ends_on, is_standing=True)


@pytest.mark.parametrize("seed", range(40))
def test_the_ladder_equals_brute_force(seed):
    """Every way to sign up to three nodes of each of two offers at each of three reviews."""
    random = np.random.default_rng(seed)
    node = int(random.integers(1, 4))
    peaks = random.integers(0, 3 * node + 1, 3)[HOURS.month - 1]
    demand = np.ceil(peaks * random.random(len(HOURS)) ** random.uniform(0.05, 1))
    rates, usage = random.uniform(0.5, 2.8, 2).round(2), random.choice([0, 0.25])
    terms, kept = (3, int(random.choice([1, 3]))), int(random.integers(0, 3))
    contracts = [
        Contract(name, Decimal(str(rate)), Decimal(str(usage)), term, node_size=Decimal(node))
        for name, rate, term in zip("ab", rates, terms, strict=True)
    ]
    ladders = np.array(list(product(range(4), repeat=6))).reshape(-1, 3, 2) * node
    costs = np.zeros(len(ladders))
    for month in range(3):
        left = np.maximum(demand[HOURS.month == month + 1] - kept * (month == 0), 0)
        held = [ladders[:, max(month - terms[n] + 1, 0) : month + 1, n].sum(axis=1) for n in (0, 1)]
        served = np.array([np.minimum(left, size).sum() for size in range(18 * node + 1)])[
            sum(held)
        ]
        costs += (rates @ held) * len(left) + usage * served + 3 * (left.sum() - served)

    seen, standing = Foreseen(pd.Series(demand, HOURS)), [old(kept, date(2026, 1, 31))]
    chosen = []
    for day in REVIEWS:
        signed = Ladder(seen, contracts, standing, RATE, day, 1, date(2026, 4, 1)).sign_now()
        standing += signed
        chosen.append([sum(int(h.devices) for h in signed if h.contract == c) for c in contracts])
    [cost] = costs[(ladders == chosen).all(axis=(1, 2))]
    assert cost == pytest.approx(costs.min())


def test_scenarios_cost_what_the_engine_does():
    shape = np.array([0.25, 0.5, 1.25, 2])

    class Prospect:
        turns = ()

        def over(self, steps):
            return Scenarios(np.full((1, len(steps)), 12.0), np.full(len(steps), -4.0), [shape])

    demand = pd.Series(np.resize(np.maximum(shape * 12 - 4, 0), len(HOURS)), HOURS)
    late = Contract("a", Decimal(1), Decimal("0.2"), 2, lead_days=10, extra_per_month=Decimal(50))
    new = [late.signed(DAY, 4), Contract("b", Decimal(2), term_months=1).signed(DAY, 3)]
    standing = [old(5, date(2026, 2, 14))]
    before, after = (
        sum(cost.total for cost in cost_by_month(demand, held, RATE).values())
        for held in (standing, standing + new)
    )
    [saved] = savings(Prospect(), new, standing, RATE, (DAY, date(2026, 4, 1)))
    assert saved == pytest.approx(float(before - after))


@pytest.mark.parametrize(
    ("hours", "offers", "expected"),
    [
        ([1003], [{}], {"a": 1003}),
        (
            [20],
            [{"node_size": Decimal(8), "committed_rate": Decimal("1.8")}, {}],
            {"a": 16, "b": 4},
        ),
        ([20], [{"most_devices": Decimal(8), "committed_rate": Decimal(1)}, {}], {"a": 8, "b": 12}),
        ([20], [{"extra_per_month": Decimal(15000)}], {}),
        ([20], [{"extra_per_month": Decimal(5000)}], {"a": 20}),
        ([20], [{"term_months": 48}, {"committed_rate": Decimal("1.9")}], {"b": 20}),
        (
            [8, 20],
            [{"committed_rate": Decimal("0.8"), "usage_rate": Decimal("1.3")}, {}],
            {"a": 12, "b": 8},
        ),
    ],
)
def test_offers_are_combined_in_whole_nodes(hours, offers, expected):
    usual = {"committed_rate": Decimal(2), "term_months": 12}
    contracts = [Contract(name, **usual | keys) for name, keys in zip("ab", offers, strict=False)]
    signed = Ladder(Repeated(np.array(hours, float)), contracts, [], RATE, DAY, 3).sign_now()
    assert {held.contract.name: held.devices for held in signed} == expected
