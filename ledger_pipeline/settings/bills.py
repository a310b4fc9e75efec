"""Settings of the sources that read cloud bills."""

from datetime import date
from typing import ClassVar, Literal

from pydantic import Field

from ledger_pipeline.settings.base import Positive, Section, Source


class Bill(Source):
    family = "bill"
    ledger_keys: ClassVar[tuple[str, ...]] = (
        "currency", "rates", "rules", "accelerators", "prepaid",
    )  # fmt: skip

    cost: Literal["effective", "billed"] = "effective"
    """Amortized cost, or the cash on the invoice."""


class AwsCur(Bill):
    kind: Literal["aws-cur"]


class Focus(Bill):
    kind: Literal["focus"]


class AzureCost(Bill):
    kind: Literal["azure-cost"]


class Accelerator(Section):
    """An addition to the built-in catalogue."""

    instance_type: str
    model: str
    count: Positive


class Prepaid(Section):
    """A lump to spread over its dates."""

    source: str
    match: str
    from_: date = Field(alias="from")
    to: date
