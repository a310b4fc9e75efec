"""The options of a record, and the quotes behind their prices."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ledger_pipeline.decisions.values import Day, Fraction, Hours, Price, Text, keyword
from ledger_pipeline.planning.ownership import ZERO, Purchase
from ledger_pipeline.settings.base import Amount, Month, Section

Kind = Literal["on-demand", "reservation", "dedicated", "software-reduction", "queueing"]

QUALITIES = (
    "capacity",
    "lead_time",
    "workload_fit",
    "operational_burden",
    "failure_exposure",
    "reversal_path",
)
_COMMITMENT = ("committed_hours", "devices", "committed_rate", "usage_rate")
PRICE_KEYS: dict[str, tuple[str, ...]] = {
    "on-demand": ("on_demand_rate",),
    "reservation": ("on_demand_rate", *_COMMITMENT),
    "dedicated": ("on_demand_rate", *Purchase.model_fields),
    "software-reduction": ("on_demand_rate", "reduction", "shipped"),
    "queueing": ("on_demand_rate", *_COMMITMENT),
}
"""The keys that bear on the cost of each kind."""


class Quote(Section):
    id: Text
    date: Day
    valid_until: Day
    approver: Text

    @model_validator(mode="after")
    def _check_dates(self) -> "Quote":
        if self.valid_until < self.date:
            raise ValueError(f"it runs out on {self.valid_until}, before its date {self.date}")
        return self


class Option(Section):
    """Which keys an option needs depends on its kind; `checks.py` has those rules."""

    name: Text
    kind: Annotated[Kind, BeforeValidator(keyword)] | None = None
    status_quo: bool = False
    unavailable: Text | None = None
    """The constraint that rules it out."""
    from_: Month | None = Field(default=None, alias="from")
    to: Month | None = None
    """Outside these months it costs what the status quo does."""
    quote: Quote | None = None
    extra_per_month: Amount | None = None

    capacity: Text | None = None
    lead_time: Text | None = None
    workload_fit: Text | None = None
    operational_burden: Text | None = None
    failure_exposure: Text | None = None
    reversal_path: Text | None = None

    on_demand_rate: Price | None = None
    committed_hours: Annotated[Hours, Field(gt=0)] | None = None
    committed_rate: Price | None = None
    usage_rate: Price | None = None
    devices: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    reduction: Fraction | None = None
    shipped: bool | None = None

    price: Amount | None = None
    salvage: Amount | None = None
    life_years: Amount | None = None
    rental_rate: Price | None = None
    power_kw: Price | None = None
    electricity_price: Price | None = None
    idle_power_kw: Price | None = None
    pue: Amount | None = None
    hosting_per_month: Amount | None = None
    support_per_month: Amount | None = None
    staff_per_month: Amount | None = None
    cost_of_capital: Fraction | None = None

    @model_validator(mode="after")
    def _check_figures(self) -> "Option":
        if self.reduction is not None and not 0 < self.reduction < 1:
            raise ValueError("`reduction` is a share between 0 and 1, such as 0.10 or 10%")
        if self.from_ and self.to and self.to < self.from_:
            raise ValueError("`to` is before `from`")
        if len({self.rental_rate, self.on_demand_rate} - {None}) > 1:
            raise ValueError("`rental_rate` and `on_demand_rate` are the same price; give one")
        if self.kind == "dedicated" and not self.unavailable:
            try:
                self.purchase()
            except ValidationError as error:
                # What is missing is reported, key by key, with the other absences.
                if wrong := [e for e in error.errors() if e["type"] != "missing"]:
                    causes = (" ".join([*map(str, e["loc"]), e["msg"]]) for e in wrong)
                    text = "; ".join(causes).replace("Value error, ", "").replace("Input ", "")
                    raise ValueError(text) from None
        return self

    def purchase(self) -> Purchase:
        given = self.model_dump(include=set(Purchase.model_fields), exclude_none=True)
        rent = {} if self.on_demand_rate is None else {"rental_rate": self.on_demand_rate}
        return Purchase.model_validate(rent | given)

    @property
    def rent(self) -> Decimal:
        """The price of an hour that the option's own capacity does not serve."""
        return self.on_demand_rate or self.rental_rate or ZERO

    @property
    def reduction_to_come(self) -> Decimal:
        """A shipped optimisation is already in the demand, and so saves nothing more."""
        return ZERO if self.shipped or self.unavailable else self.reduction or ZERO

    def applies_in(self, month: str) -> bool:
        return (self.from_ or month) <= month <= (self.to or month)

    def quote_fault(self, day: date) -> str | None:
        """Why its price is hypothetical on that day."""
        if self.quote is None:
            return "no quote"
        if self.quote.date > day:
            return f"quote {self.quote.id} is dated {self.quote.date}, which is still to come"
        if self.quote.valid_until < day:
            return f"quote {self.quote.id} ran out on {self.quote.valid_until}"
        return None
