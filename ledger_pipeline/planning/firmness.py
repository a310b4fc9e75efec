"""How firm an answer is: how far each input may move, and how hindsight would have done."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal

import pandas as pd

from ledger_pipeline.planning.costs import Contract, Holding
from ledger_pipeline.planning.layers import Replay, best_layers, replay
from ledger_pipeline.planning.question import Question
from ledger_pipeline.planning.replay import ONE, LoadCurve, by_month
from ledger_pipeline.render.display import rounded
from ledger_pipeline.settings.terms import ZERO

FARTHEST_MULTIPLE = Decimal(100)
_NEAREST_MULTIPLE = Decimal("0.0001")
_PRECISION = Decimal("1e-8")
# A file may begin or end with a few hours of a month, which can neither choose nor try a size.
_LEAST_HOURS = 14 * 24


@dataclass(frozen=True)
class Leeway:
    """Values of one input, the others held still. None means that no value tried gets there."""

    name: str
    now: Decimal
    holds_from: Decimal | None
    holds_to: Decimal | None
    """Between these two the best size stays what it is."""
    loses_at: Decimal | None
    """Beyond this, that size costs more than renting on demand."""


@dataclass(frozen=True)
class BackTest:
    chosen_on: list[str]
    layers: list[Holding]
    later: dict[str, Replay]
    hindsight_layers: list[Holding]
    hindsight_saving: Decimal

    @property
    def saving(self) -> Decimal:
        return sum((month.saving for month in self.later.values()), ZERO)


Situation = tuple[LoadCurve, list[Contract], Decimal]


def leeways(curve: LoadCurve, question: Question) -> list[Leeway]:
    offers, rate = question.offers, question.on_demand_rate

    def with_dearer(offer: Contract) -> Callable[[Decimal], Situation]:
        def situation(multiple: Decimal) -> Situation:
            moved = replace(offer, committed_rate=offer.committed_rate * multiple)
            return curve, [moved if other is offer else other for other in offers], rate

        return situation

    size = question.node_size
    return [
        _leeway("demand", ONE, lambda multiple: (curve.scaled(multiple), offers, rate), size),
        _leeway("on-demand rate", rate, lambda multiple: (curve, offers, rate * multiple), size),
        *(
            _leeway(f"{offer.name} rate", offer.committed_rate, with_dearer(offer), size)
            for offer in offers
        ),
    ]


def _leeway(
    name: str, now: Decimal, situation: Callable[[Decimal], Situation], node_size: int
) -> Leeway:
    def sizes(multiple: Decimal) -> dict[str, Decimal]:
        best = best_layers(*situation(multiple), node_size)
        return {layer.contract.name: layer.devices for layer in best}

    chosen = sizes(ONE)

    def holds(multiple: Decimal) -> bool:
        return sizes(multiple) == chosen

    def saves(multiple: Decimal) -> bool:
        curve, offers, rate = situation(multiple)
        return replay(curve, [Holding(o, chosen[o.name]) for o in offers], rate).saving >= 0

    multiples = (
        _edge(holds, _NEAREST_MULTIPLE),
        _edge(holds, FARTHEST_MULTIPLE),
        _edge(saves, _NEAREST_MULTIPLE) or _edge(saves, FARTHEST_MULTIPLE),
    )
    return Leeway(name, now, *(m and rounded(m * now, 6) for m in multiples))


def _edge(is_true: Callable[[Decimal], bool], far: Decimal) -> Decimal | None:
    """Where something true at 1 stops being so on the way to `far`. Cost is linear in each price
    and monotone in demand, so there is at most one such place."""
    if is_true(far):
        return None
    near = ONE
    while abs(far - near) > _PRECISION:
        middle = (near + far) / 2
        near, far = (middle, far) if is_true(middle) else (near, middle)
    return near


def back_test(demand: pd.Series, owned: Decimal, question: Question) -> BackTest | None:
    """Choose on the earlier half of the months and hold that size through the rest."""
    months = {m: hours for m, hours in by_month(demand).items() if len(hours) >= _LEAST_HOURS}
    if len(months) < 2:
        return None
    names = list(months)
    earlier, later = names[: (len(names) + 1) // 2], names[(len(names) + 1) // 2 :]
    layers = question.best(LoadCurve.of(pd.concat(months[m] for m in earlier), owned))
    later_curve = LoadCurve.of(pd.concat(months[m] for m in later), owned)
    hindsight = question.best(later_curve)
    return BackTest(
        chosen_on=earlier,
        layers=layers,
        later={m: question.cost(LoadCurve.of(months[m], owned), layers) for m in later},
        hindsight_layers=hindsight,
        hindsight_saving=question.cost(later_curve, hindsight).saving,
    )
