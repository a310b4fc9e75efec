"""The options of a record: the keys of an offer, and those of the kinds that sign nothing."""

from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BeforeValidator, model_validator

from ledger_pipeline.planning.costs import Holding, contract_of
from ledger_pipeline.planning.ownership import Purchase
from ledger_pipeline.planning.replay import ONE
from ledger_pipeline.settings.terms import ZERO, WayOfBuying
from ledger_pipeline.settings.values import Fraction, Price, keyword

Kind = Literal["on-demand", "reservation", "dedicated", "software-reduction", "queueing", "move"]

QUALITIES = (
    "capacity",
    "lead_time",
    "workload_fit",
    "operational_burden",
    "failure_exposure",
    "reversal_path",
)
_COMMITMENT = (
    *("committed_hours", "devices", "committed_rate", "usage_rate"),
    *("upfront", "term_months", "ratio"),
)
PRICE_KEYS: dict[str, tuple[str, ...]] = {
    "on-demand": ("on_demand_rate",),
    "reservation": ("on_demand_rate", *_COMMITMENT),
    "dedicated": ("on_demand_rate", "ratio", *Purchase.model_fields),
    "software-reduction": ("on_demand_rate", "reduction", "shipped"),
    "queueing": ("on_demand_rate", *_COMMITMENT),
    "move": ("on_demand_rate", "devices", "ratio", "usage_rate"),
}
"""The keys that bear on the cost of each kind."""


class Option(WayOfBuying):
    """Which keys an option needs depends on its kind; `checks.py` has those rules. Outside its
    own dates it costs what the status quo does."""

    kind: Annotated[Kind, BeforeValidator(keyword)] | None = None
    reduction: Fraction | None = None
    shipped: bool | None = None
    ratio: Price | None = None
    """How many rented devices' work one of its own does."""

    @model_validator(mode="after")
    def _check_figures(self) -> "Option":
        if self.reduction is not None and not 0 < self.reduction < 1:
            raise ValueError("`reduction` is a share between 0 and 1, such as 0.10 or 10%")
        if self.ratio == 0 and self.kind != "move":
            raise ValueError("`ratio` should be greater than 0")
        if self.kind == "dedicated" and not self.unavailable:
            # What is missing is reported, key by key, with the other absences.
            wrong = [(key, cause) for key, cause in self.equipment_faults() if cause]
            if 0 in (self.on_demand_rate, self.rental_rate):
                wrong.append(("rental_rate", "it should be greater than 0"))
            if wrong:
                causes = (f"{key} {cause.removeprefix('it ')}".strip() for key, cause in wrong)
                raise ValueError("; ".join(causes))
        return self

    def purchase(self) -> Purchase:
        return Purchase(**self.equipment().model_dump(), rental_rate=self.rent)

    def holding(self, day: date, month_hours: Decimal | None = None) -> Holding:
        """As signed on that day, in devices of the model that is rented. Only a term that the
        record gives ends it: a purchase is renewed at the same cost."""
        own = contract_of(self, self.kind or "", day, month_hours)
        devices = own.node_size if own.is_purchase else own.most_devices or ZERO
        ratio = ONE if self.kind == "move" else self.ratio or ONE
        return replace(
            own,
            term_months=self.term_months,
            committed_rate=own.committed_rate / ratio,
            usage_rate=own.usage_rate / ratio,
            outlay=own.outlay / ratio,
        ).signed(day, devices * ratio)

    @property
    def reduction_to_come(self) -> Decimal:
        """A shipped optimisation is already in the demand, and so saves nothing more."""
        return ZERO if self.shipped or self.unavailable else self.reduction or ZERO
