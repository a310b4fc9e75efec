from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from ledger_pipeline.core.shares import apportioned
from ledger_pipeline.reports.change import PARTS, split


def kind(before, after):
    """Each side as (hours, spend)."""
    keys = ("hours_before", "spend_before", "hours_after", "spend_after")
    figures = dict(zip(keys, map(Decimal, (*before, *after)), strict=True))
    return figures | {"has_hours": bool(before[0] or after[0])}


def parts(*kinds):
    found = split(kinds)
    return tuple(found[part] for part in PARTS)


def test_each_cause_alone_falls_in_its_own_part():
    assert parts(kind((100, 200), (150, 300))) == (100, 0, 0)
    assert parts(kind((0, 0), (10, 30))) == (30, 0, 0)
    assert parts(kind((10, 30), (0, 0))) == (-30, 0, 0)
    assert parts(kind((100, 200), (100, 250))) == (0, 50, 0)
    assert parts(kind((100, 200), (0, 0)), kind((0, 0), (100, 500))) == (0, 0, 300)


def test_all_causes_together():
    # 100 more hours at a mean of 3; the dear kind up by 1 on 200 hours, and 40 lapsed unused;
    # 100 x 2 + 200 x 4 at the old prices, against 300 x 3.
    kinds = kind((100, 200), (100, 200)), kind((100, 400), (200, 1000)), kind((0, 0), (0, 40))
    assert parts(*kinds) == (300, 240, 100)
    assert split(kinds)["without_hours"] == 40


SIDE = st.tuples(st.decimals("0.001", 10**5, places=3), st.decimals(-100, 10**6, places=9))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.builds(kind, st.just((0, 0)) | SIDE, st.just((0, 0)) | SIDE), max_size=4))
def test_the_parts_add_up_exactly_and_in_cents(kinds):
    difference = sum((one["spend_after"] - one["spend_before"] for one in kinds), Decimal(0))
    exact, cent = parts(*kinds), Decimal("0.01")
    assert sum(exact) == difference
    cents = apportioned(exact, difference, cent)
    assert sum(cents) == difference.quantize(cent)
    assert all(abs(shown - part) <= cent for shown, part in zip(cents, exact, strict=True))


def test_a_change_is_split_by_project_and_source(built):
    # The bill went from 80 hours at 3.75 to 16 at 5.00, and the $18 that was logged ended.
    found = built.ok("explain 2026-03 --against 2026-01 --json").json
    figures = ("difference", "hours", "price", "mix")
    assert [found[key] for key in figures] == [-238, -258, 20, 0]
    assert [[line[key] for key in ("source", *figures)] for line in found["lines"]] == [
        ["aws", -220, -240, 20, 0],
        ["log", -18, -18, 0, 0],
    ]
    assert (found["is_closed"], found["uncovered"]) == (False, ["cluster"])
    told = " ".join(built.ok("explain 2026-03 --against 2026-01").out.split())
    assert "from $318 in 2026-01 to ≥ $80 in 2026-03: -$238.00 in what is known so far" in told
    assert "Total -$238.00 -$258.00 +$20.00 $0.00" in told


def test_an_unknown_month_is_not_compared_as_zero(built):
    assert "its spend is unknown" in built.ok("explain 2026-04 --against 2026-01", status=1).err
    assert "outside the rollup" in built.ok("explain 2026-01 --against 2025-01", status=1).err
    assert "is not a month" in built.ok("explain E1.1 --against 2026-01", status=2).err
