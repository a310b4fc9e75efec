"""Settings of the sources that read cloud bills."""

from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field, model_validator

from ledger_pipeline.settings.base import Amount, Day, Section, Source, lowered


class Bill(Source):
    family = "bill"
    ledger_keys: ClassVar[tuple[str, ...]] = (
        "currency", "rates", "rules", "accelerators", "prepaid",
    )  # fmt: skip

    cost: Annotated[Literal["effective", "billed"], BeforeValidator(lowered)] = "effective"
    """Amortized cost, or the cash on the invoice."""


class BillFiles(Bill):
    """A bill that arrives as files."""

    @model_validator(mode="after")
    def _check_keys(self) -> "BillFiles":
        if not self.path:
            raise ValueError(f"a source of kind {self.kind} needs a path")
        if self.observes:
            raise ValueError("observes is for telemetry; a bill shows no busy time")
        return self


class AzureCost(BillFiles):
    unit_blocks: Annotated[Literal["ignore", "multiply"], BeforeValidator(lowered)] | None = None
    """Whether a quantity of 3 with the unit `100 Hours` is 3 hours or 300. Default: 3, with a
    note."""


class Accelerator(Section):
    """An addition to the built-in catalogue, or a correction to it."""

    instance_type: str = Field(min_length=1)
    """An instance type or size, or words from the name of a SKU."""
    model: str | None = Field(default=None, min_length=1)
    count: Amount = Field(le=100_000)
    """Devices in each unit that is billed: 1 for a price per GPU-hour, 0.5 for half a device, 0
    for what only looks like an accelerator."""

    @model_validator(mode="after")
    def _check_model(self) -> "Accelerator":
        if self.count and not self.model:
            raise ValueError("an accelerator needs a model, unless its count is 0")
        return self


class Prepaid(Section):
    """A lump to spread over its dates."""

    source: str
    match: str = Field(min_length=1)
    """The charge's usage type, meter or description, with `*` for any text."""
    from_: Day = Field(alias="from")
    """The first day that it pays for."""
    to: Day
    """The last day that it pays for."""
    charged_on: Day | None = None
    """The day that the bill gives the lump, to tell it from others of the same name."""

    @model_validator(mode="after")
    def _check_dates(self) -> "Prepaid":
        if self.to < self.from_:
            raise ValueError(f"to ({self.to}) is before from ({self.from_})")
        if (self.to - self.from_).days > 3660:
            raise ValueError("a lump can be spread over at most ten years")
        return self
