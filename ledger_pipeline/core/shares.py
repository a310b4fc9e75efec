"""Rounding parts so that they still add up."""

from collections.abc import Sequence
from decimal import Decimal

FINEST = Decimal("1e-9")
"""The last decimal place that the ledger keeps."""


def apportioned(parts: Sequence[Decimal], total: Decimal, unit: Decimal = FINEST) -> list[Decimal]:
    """Each part in whole units, together the total, which is their sum but for rounding. Those
    nearest to their next unit take the difference, and a part that is 0 stays 0."""
    whole = [part.quantize(unit) + 0 for part in parts]
    short = int((total.quantize(unit) - sum(whole)) / unit)
    step = unit if short > 0 else -unit
    places = sorted(
        (place for place, part in enumerate(parts) if part),
        key=lambda place: (whole[place] - parts[place]) / step,
    )
    for turn in range(abs(short)):
        whole[places[turn % len(places)]] += step
    return whole
