"""Why rented spend differs between two months: hours, price and mix, by project and source."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.shares import apportioned
from ledger_pipeline.render import display
from ledger_pipeline.settings.terms import ZERO

Row = dict[str, Any]

PARTS = ("hours", "price", "mix")
_SIDES = ("before", "after")
# Rows without hours stand apart, so that their money is in the price of no kind of device.
_KINDS = """
    with shown as (
        select *,
            strftime(usage_date, '%Y-%m') = $against as is_before,
            strftime(usage_date, '%Y-%m') = $month as is_after
        from ledger_rows where ownership = 'rented' and purpose != 'NOT-RUN'
    )
    select
        project, source, lower(node_class), device_model, clock, device_hours != 0 as has_hours,
        coalesce(sum(device_hours) filter (where is_before), 0) as hours_before,
        coalesce(sum(device_hours) filter (where is_after), 0) as hours_after,
        coalesce(sum(spend) filter (where is_before), 0) as spend_before,
        coalesce(sum(spend) filter (where is_after), 0) as spend_after
    from shown where is_before or is_after group by all order by all
"""
_UNCOVERED = """
    select distinct source from source_coverage
    where month in ($month, $against) and is_collected and not is_covered order by source
"""


def read_change(db: Connection, now: Row, then: Row) -> Row:
    """Between two rows of `monthly_rollup`."""
    for month in (now, then):
        if display.is_unknown(month):
            raise LedgerError(
                f"{month['month']} is {month['state']} and has no row, so its spend is unknown "
                "and cannot be compared"
            )
    months, groups = {"month": now["month"], "against": then["month"]}, defaultdict(list)
    for kind in fetch_dicts(db, _KINDS, months):
        groups[kind["project"], kind["source"]].append(kind)
    uncovered = [source for (source,) in db.execute(_UNCOVERED, months).fetchall()]
    lines = [
        {"project": project, "source": source, "is_covered": source not in uncovered} | split(kinds)
        for (project, source), kinds in groups.items()
    ]
    lines.sort(key=lambda line: -sum(abs(line[part]) for part in PARTS))
    return {
        **months,
        "is_closed": now["state"] == then["state"] == "closed",
        "difference": now["rented_spend"] - then["rented_spend"],
        **{key: _sum(lines, key) for key in (*PARTS, "without_hours")},
        "lines": lines,
        "uncovered": uncovered,
        "rollup": now,
        "against_rollup": then,
    }


def split(kinds: Sequence[Row]) -> Row:
    """One project's use of one source, given each kind of device's hours and spend on each side."""
    totals = {
        key: _sum(kinds, key) for key in (f"{m}_{s}" for m in ("hours", "spend") for s in _SIDES)
    }
    timed = [kind for kind in kinds if kind["has_hours"]]
    difference = totals["spend_after"] - totals["spend_before"]
    before, after = _sum(timed, "spend_before"), _sum(timed, "spend_after")
    # The later hours at each kind's earlier price; a new kind has only its own.
    repriced = sum(
        (
            kind["spend_before"] * kind["hours_after"] / kind["hours_before"]
            if kind["hours_before"]
            else kind["spend_after"]
            for kind in timed
        ),
        ZERO,
    )
    # The later hours at the earlier mean price.
    was = totals["hours_before"]
    scaled = before * totals["hours_after"] / was if was else repriced
    without_hours = difference - (after - before)
    parts = [scaled - before, after - repriced + without_hours, repriced - scaled]
    exact = dict(zip(PARTS, apportioned(parts, difference), strict=True))
    return totals | {"difference": difference} | exact | {"without_hours": without_hours}


def _sum(rows: Sequence[Row], key: str) -> Decimal:
    return sum((row[key] for row in rows), ZERO)
