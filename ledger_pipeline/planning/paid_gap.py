"""Why a model of carrying on is far from what was paid."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from ledger_pipeline.planning.paid import Paid
from ledger_pipeline.render.display import figure
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL

_WIDE_GAP = Decimal("0.05")
_NOTICEABLE = Decimal("0.01")
_OTHER_CHARGES = (
    "the bills hold what one rate does not, such as spot prices, fees and idle capacity"
)


def is_far_from(known: Decimal, modelled: Decimal) -> bool:
    return abs(modelled - known) > _WIDE_GAP * abs(known)


def is_noticeable(part: Decimal, whole: Decimal) -> bool:
    return abs(part) > _NOTICEABLE * abs(whole)


def gap_reasons(paid: Paid, modelled: Decimal, own: Iterable[str], per: str = "") -> list[str]:
    """None within 5%. `own` are those that only this model of it can know."""
    if not is_far_from(paid.spend, modelled):
        return []
    found = list(own)
    if is_noticeable(paid.credits, paid.spend):
        credits = figure(paid.credits) + per
        found.append(f"promotional credits, which run out, took {credits} off the bills")
    return found or [_OTHER_CHARGES]


def rate_reasons(
    rate: Decimal, usual: Decimal | None, paid: Paid, is_committed: bool, model: str = UNKNOWN_MODEL
) -> Iterator[str]:
    """`usual` is the ledger's on-demand rate. A mean under a commitment says nothing of that."""
    given = f"the rate given{f' for {model}' * (model != UNKNOWN_MODEL)} is {figure(rate, 4)}"
    if usual and is_noticeable(usual - rate, rate):
        yield f"{given}, and the ledger's on-demand rate is {figure(usual, 4)}"
    elif is_committed:
        if not usual:
            yield "the commitments or the rate given may not be what the rows were charged"
    elif paid.hours and is_noticeable(
        (mean := (paid.spend + paid.credits) / paid.hours) - rate, rate
    ):
        yield f"{given}, and a rented hour cost {figure(mean, 4)}"
