"""The search against brute force in exact fractions, hour by hour."""

from decimal import Decimal
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger_pipeline.planning.costs import Contract, Holding
from ledger_pipeline.planning.layers import best_layers, replay, replay_by_month
from ledger_pipeline.planning.replay import LoadCurve
from ledger_pipeline_tests.planning.helpers import series


def quarters(low, high):
    return st.integers(low * 4, high * 4).map(lambda count: Decimal(count) / 4)


def cost_by_hand(levels, rates, sizes, on_demand_rate, owned):
    total = Fraction(0)
    for level in levels:
        left = max(level - owned, 0)
        for (held, used), size in sorted(zip(rates, sizes, strict=True), key=lambda x: x[0][1]):
            total += Fraction(held * size + used * min(left, size))
            left -= min(left, size)
        total += Fraction(on_demand_rate * left)
    return total


@pytest.mark.integration
@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    levels=st.lists(st.just(Decimal(0)) | quarters(0, 7), min_size=1, max_size=12),
    rates=st.lists(st.tuples(quarters(0, 2), quarters(0, 3)), min_size=1, max_size=3),
    on_demand_rate=quarters(1, 5),
    node_size=st.sampled_from([1, 2, 3, 8]),
    owned=st.sampled_from([Decimal(0), Decimal("1.5")]),
    scale=st.sampled_from([Decimal(1), Decimal("0.75")]),
)
def test_size_and_cost_equal_brute_force(levels, rates, on_demand_rate, node_size, owned, scale):
    offers = [Contract(str(index), *pair) for index, pair in enumerate(rates)]
    curve = LoadCurve.of(series(levels), owned, scale)
    layers = best_layers(curve, offers, on_demand_rate, node_size)
    chosen = tuple(int(one.devices) for one in sorted(layers, key=lambda one: one.contract.name))

    scaled = [level * scale for level in levels]
    costs = {
        sizes: cost_by_hand(scaled, rates, sizes, on_demand_rate, owned)
        for sizes in product(range(0, 7 + node_size, node_size), repeat=len(rates))
        if sum(sizes) < 7 + node_size
    }
    least = min(costs.values())
    assert replay(curve, layers, on_demand_rate).cost == costs[chosen] == least
    assert sum(chosen) == min(sum(sizes) for sizes, cost in costs.items() if cost == least)


def test_months_are_costed_apart_with_their_idle_hours():
    demand = series([0, 4, 1, 0], start="2026-01-31 22:00")
    layer = Holding(Contract("reserved", Decimal(1), Decimal("0.5")), Decimal(2))
    months = replay_by_month(demand, [layer], Decimal(3))
    assert {m: (r.cost, r.on_demand_cost, r.parts.unused_hours) for m, r in months.items()} == {
        "2026-01": (4 + 1 + 6, 12, 2),
        "2026-02": (Decimal("4.5"), 3, 3),
    }
