"""The advice that a record was drafted from, beside the record's own costing of its choice."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from pydantic import TypeAdapter

from ledger_pipeline.decisions.comparison import Comparison, cents
from ledger_pipeline.planning.paid_gap import is_far_from
from ledger_pipeline.render.display import Money

KEY = "drafted"
"""In the frozen advice: an `Advised` for each thing to sign, by its name."""


@dataclass(frozen=True)
class Advised:
    """One thing to sign, taken alone. Savings are for a month."""

    on: date
    expected: Decimal
    as_forecast: Decimal
    against: str | None
    """The on-demand offer that it had to beat, if that is not the status quo."""
    has_hours: bool
    is_alone: bool
    signed_already: list[str]


def advised_in(content: bytes | None, chosen: str | None) -> Advised | None:
    """Any file may be a record's `advice`; only one that `advise --draft` froze is read."""
    try:
        return TypeAdapter(Advised).validate_python(json.loads(content or b"")[KEY][chosen])
    except (ValueError, LookupError, TypeError):
        return None


@dataclass(frozen=True)
class BesideAdvice:
    advised: Advised
    comparison: Comparison

    @property
    def saving(self) -> Decimal:
        """The base case's, against what the advice counted against."""
        comparison, chosen = self.comparison, self.comparison.figures.chosen_option
        months = comparison.months_of(chosen)
        rival = (self.advised.against, "base")
        anyway = [
            x.saving for x in comparison.lines if (x.option, x.case) == rival and x.month in months
        ]
        return cents(comparison.typical(chosen).saving - Decimal(sum(anyway)) / len(months))

    def sentences(self, money: Money) -> Iterator[str]:
        advised, name = self.advised, self.comparison.figures.chosen
        yield (
            f"The advice of {advised.on} gives {name}{' alone' * (not advised.is_alone)} a saving "
            f"of {money(advised.as_forecast)} a month if demand goes as forecast, and the base "
            f"case here {money(self.saving)}."
        )
        if advised.against:
            yield f"Both leave out what renting from {advised.against} would save anyway."
        if is_far_from(advised.as_forecast, self.saving):
            yield f"They differ because {'; '.join(self._reasons()) or _OTHER_DEMAND}."
        yield (
            f"The advice expects {money(advised.expected)}, which is the mean over all its "
            "scenarios of demand" + ", some of them bursty" * (not advised.has_hours) + "."
        )

    def _reasons(self) -> Iterator[str]:
        known = {one.name for one in self.comparison.commitments}
        if unseen := [name for name in self.advised.signed_already if name not in known]:
            yield f"the advice lets {', '.join(unseen)} serve first, and this record does not"


_OTHER_DEMAND = (
    "the record scales whole months of all use, owned too, where the advice takes rented use in "
    "its last weeks; or the record or the ledger has changed since"
)
