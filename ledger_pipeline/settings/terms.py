"""What is on the table: offers, what is signed already, and what the team expects.

None of it bears on a ledger figure, so it is never journalled and changing it never holds a run.
"""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ledger_pipeline.settings.base import Amount, Day, Month, Section
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, meant_by
from ledger_pipeline.settings.equipment import Equipment
from ledger_pipeline.settings.values import Devices, Fraction, Hours, Price, Text, keyword
from ledger_pipeline.settings.yamltext import Place

ZERO = Decimal(0)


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


class WayOfBuying(Section):
    """The keys that an offer and a decision's option share."""

    name: Text
    status_quo: bool = False
    unavailable: Text | None = None
    """The constraint that rules it out."""
    model: Text | None = None
    """The device model. Default: the one that was rented, if there is only one."""
    from_: Month | None = Field(default=None, alias="from")
    """The first month in which it can apply."""
    to: Month | None = None
    """The last month in which it can apply."""
    term_months: Annotated[int, Field(ge=1, le=120)] | None = None
    """How long a reservation binds."""
    lead_weeks: Annotated[Decimal, Field(ge=0, le=260)] | None = None
    """From signing until the devices can work."""
    quote: Quote | None = None
    extra_per_month: Amount | None = None
    """A further cost, whatever the size."""

    capacity: Text | None = None
    lead_time: Text | None = None
    workload_fit: Text | None = None
    operational_burden: Text | None = None
    failure_exposure: Text | None = None
    reversal_path: Text | None = None

    on_demand_rate: Price | None = None
    committed_hours: Annotated[Hours, Field(gt=0)] | None = None
    """Device-hours a month, in place of `devices`."""
    committed_rate: Price | None = None
    """Paid for every device-hour held, idle or not."""
    usage_rate: Price | None = None
    """Paid on top for every device-hour used."""
    upfront: Amount | None = None
    """Paid on signing, for `devices` if that is given, else for each node."""
    devices: Devices | None = None
    """How many devices the price is for."""
    node_size: Devices | None = None
    """Devices are reserved in multiples of this."""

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
    def _check_shared_keys(self) -> "WayOfBuying":
        if self.from_ and self.to and self.to < self.from_:
            raise ValueError("`to` is before `from`")
        if len({self.rental_rate, self.on_demand_rate} - {None}) > 1:
            raise ValueError("`rental_rate` and `on_demand_rate` are the same price; give one")
        return self

    def equipment(self) -> Equipment:
        given = self.model_dump(include=set(Equipment.model_fields), exclude_none=True)
        return Equipment.model_validate(given)

    def equipment_faults(self) -> Iterator[tuple[str, str | None]]:
        """Each key that keeps a purchase from being costed, and why; None if it is missing."""
        try:
            self.equipment()
        except ValidationError as error:
            for detail in error.errors():
                cause = detail["msg"].removeprefix("Value error, ").replace("Input", "it")
                yield (
                    "".join(map(str, detail["loc"])),
                    None if detail["type"] == "missing" else cause,
                )

    @property
    def rent(self) -> Decimal:
        """The price of an hour that its own capacity does not serve."""
        return self.on_demand_rate or self.rental_rate or ZERO

    def quote_fault(self, day: date) -> str | None:
        """Why its price is hypothetical on that day."""
        if self.quote is None:
            return "no quote"
        if self.quote.date > day:
            return f"quote {self.quote.id} is dated {self.quote.date}, which is still to come"
        if self.quote.valid_until < day:
            return f"quote {self.quote.id} ran out on {self.quote.valid_until}"
        return None


_RESERVATION_KEYS = (
    *("committed_rate", "committed_hours", "usage_rate", "upfront"),
    *("devices", "node_size", "term_months"),
)
_COSTED_BY: dict[str, tuple[str, ...]] = {
    "on-demand": (),
    "reservation": (*_RESERVATION_KEYS, "lead_weeks", "extra_per_month"),
    "dedicated": (*Equipment.model_fields, "node_size", "lead_weeks", "extra_per_month"),
}


class Offer(WayOfBuying):
    """A price that could be taken up."""

    kind: Annotated[Literal["on-demand", "reservation", "dedicated"], BeforeValidator(keyword)]

    def faults(self) -> Iterator[tuple[str, str]]:
        """Each key that keeps it from being costed, and why."""
        if self.unavailable:
            return
        for key in sorted({key for keys in _COSTED_BY.values() for key in keys}):
            if getattr(self, key) is not None and key not in _COSTED_BY[self.kind]:
                yield key, f"it has no part in the cost of an offer of kind {self.kind}"
        if self.kind == "on-demand" and not self.rent:
            yield "on_demand_rate", "an on-demand offer needs this price, above 0"
        if self.kind == "reservation":
            yield from self._reservation_faults()
        if self.kind == "dedicated":
            yield from self._purchase_faults()

    def _reservation_faults(self) -> Iterator[tuple[str, str]]:
        if not (self.committed_rate or self.upfront):
            yield "committed_rate", "a reservation needs this price above 0, or an `upfront` sum"
        if not (self.term_months or self.to):
            yield "term_months", "a reservation needs its term, such as 12"
        if self.committed_hours and (self.devices or self.node_size):
            yield "committed_hours", "give the size in hours or in devices, not both"
        if self.devices and self.devices % (self.node_size or 1):
            yield "devices", f"it is not a whole number of nodes of {self.node_size}"

    def _purchase_faults(self) -> Iterator[tuple[str, str]]:
        if self.node_size and self.node_size != self.devices:
            yield "node_size", "a purchase comes in lots of `devices`, which its price is for"
        for key, cause in self.equipment_faults():
            yield key, cause or "a purchase cannot be costed without it"


class Commitment(Section):
    """Capacity that is signed already."""

    name: Text
    devices: Annotated[Decimal, Field(gt=0, le=1_000_000)]
    committed_rate: Price
    """Paid for every device-hour held, with any upfront sum spread over the term."""
    usage_rate: Price = ZERO
    model: Text | None = None
    source: Text | None = None
    """The bill that shows it, if one does."""
    from_: Day | None = Field(default=None, alias="from")
    to: Day | None = None
    """Its last day. Without one it is taken to stand."""


class Change(Section):
    """What the team knows of the demand to come, and the past cannot show."""

    from_: Day = Field(alias="from")
    to: Day | None = None
    """Its last day, if it passes."""
    add_devices: Annotated[Decimal, Field(ge=-1_000_000, le=1_000_000)] | None = None
    """Devices in use around the clock, on top of the forecast; below 0 for work that leaves."""
    scale: Annotated[Fraction, Field(ge=0, le=1000)] | None = None
    """What demand is multiplied by: 0 ends it, 2 doubles it."""
    model: Text | None = None
    reason: Text | None = None

    @model_validator(mode="after")
    def _check_effect(self) -> "Change":
        if (self.add_devices is None) == (self.scale is None):
            raise ValueError("give either `add_devices` or `scale`")
        return self


class Terms(Section):
    """The keys of `ledger.yaml` that may also stand in a file of their own."""

    offers: list[Offer] = Field(default_factory=list)
    commitments: list[Commitment] = Field(default_factory=list)
    """Bills and accepted decisions add their own."""
    outlook: list[Change] = Field(default_factory=list)
    device_ratios: dict[str, Price] = Field(default_factory=dict)
    """What a device of each model is worth, by benchmark; 0 leaves a model out."""
    review_months: int = Field(default=3, ge=1, le=36)
    """When the next chance to sign comes."""
    target_p95_hours: Hours | None = None
    """The objective for a queue: 95% of jobs start within this many hours."""

    def on_demand_offer(self, model: str) -> Offer | None:
        """What carrying on costs: the one marked `status_quo`, else the first that fits."""
        offers = [o for o in self.offers if o.kind == "on-demand" and not o.unavailable]
        names = meant_by(model, [o.model for o in offers if o.model]) if model else []
        fitting = [o for o in offers if o.model in names]
        fitting += [o for o in offers if not o.model or model == UNKNOWN_MODEL]
        return min(fitting, key=lambda offer: not offer.status_quo, default=None)

    def overlaid(self, other: "Terms") -> "Terms":
        """Each key that the other gives replaces this one's. What is signed stays signed, so
        commitments are replaced only by name."""
        keys = {key: getattr(self, key) for key in Terms.model_fields}
        keys |= {key: getattr(other, key) for key in other.model_fields_set}
        signed = {held.name: held for held in (*self.commitments, *other.commitments)}
        return Terms.model_validate(keys | {"commitments": list(signed.values())})


def term_faults(terms: Terms) -> Iterator[tuple[Place, str]]:
    for index, offer in enumerate(terms.offers):
        for key, cause in offer.faults():
            yield ("offers", index, key) if key else ("offers", index), cause
    for key in ("commitments", "outlook"):
        for index, item in enumerate(getattr(terms, key)):
            if item.from_ and item.to and item.to < item.from_:
                yield (key, index, "to"), f"it ends on {item.to}, before `from` ({item.from_})"
    for key in ("offers", "commitments"):
        names = [item.name for item in getattr(terms, key)]
        for index, name in enumerate(names):
            if name in names[:index]:
                yield (key, index, "name"), f"{name!r} is given twice"
