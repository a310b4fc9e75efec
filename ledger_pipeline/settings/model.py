"""The whole of `ledger.yaml`."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from ledger_pipeline.core.months import Window
from ledger_pipeline.settings.base import (
    Amount,
    Currency,
    Day,
    Month,
    Positive,
    Section,
    Source,
    Texts,
)
from ledger_pipeline.settings.bills import Accelerator, Prepaid
from ledger_pipeline.settings.kinds import KINDS
from ledger_pipeline.settings.terms import Terms

if TYPE_CHECKING:
    AnySource = Source
else:
    _MODELS = [kind.settings_model() for kind in KINDS.values()]
    AnySource = Annotated[reduce(or_, _MODELS), Field(discriminator="kind")]


class Rate(Section):
    """Ledger currency per unit of another, from a day on."""

    currency: Currency
    from_: Day = Field(alias="from")
    rate: Positive


class Node(Section):
    """Owned devices of one kind. Models and host names stay out of the portable ledger."""

    class_: str = Field(alias="class", min_length=1)
    """A generic description, such as `multi-GPU node`."""
    source: str | None = None
    """The source that reports on these devices; none if their use is typed in."""
    hosts: str | None = None
    """Their host names, as a Slurm-style list such as `gpu[01-04]`."""
    model: str | None = None
    devices: Positive | None = None
    """How many devices, over all of these hosts."""
    since: Month | None = None
    """The first month in service."""
    until: Month | None = None
    """The last month in service."""
    cost_per_month: Amount | None = None
    """What all of them cost to own, for `chargeback`. Default: the accepted purchase's cost."""

    def is_in_service(self, month: str) -> bool:
        return (self.since or month) <= month <= (self.until or month)


class Rule(Section):
    """Labels for the usage that matches every pattern in `when`."""

    when: dict[str, Texts]
    purpose: str | None = None
    project: str | None = None

    @model_validator(mode="after")
    def _check_labels(self) -> "Rule":
        if not (self.purpose or self.project):
            raise ValueError("a rule needs a purpose or a project to give")
        if (self.purpose or "").lower() in ("not-run", "idle-reservation"):
            raise ValueError(f"only the ledger itself gives the purpose {self.purpose}")
        return self


class Budget(Section):
    """A limit on each month's rented spend."""

    project: str | None = Field(default=None, min_length=1)
    """In any letter case. Without one it is the fleet's."""
    per_month: Amount
    since: Month | None = None
    """The first month that it applies to."""
    until: Month | None = None
    """The last month that it applies to."""

    @property
    def window(self) -> Window:
        return Window(self.since or "", self.until)


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, dict) else value


class Alerts(Section):
    targets: Texts = Field(default_factory=list)
    """Apprise URLs that get every alert."""
    owners: dict[str, Texts] = Field(default_factory=dict)
    """Apprise URLs for each owner of a review trigger."""


class Settings(Terms):
    """A Compute Ledger's settings. `${NAME}` in a path, address or secret reads the environment."""

    fleet: str = Field(min_length=1)
    """The name of this ledger."""
    start: Month
    """The first month of the rollup."""
    currency: Currency = "USD"
    settle_days: int = Field(default=5, ge=0, le=366)
    """Days after its end that a month stays open."""
    api_only: bool = False
    """True for a project that uses only managed APIs."""
    synthetic: bool = False
    """True if the data is made up. Every report then says so."""
    price_shelf_life_days: int = Field(default=30, ge=1)
    """How old a quote may be when a purchase is accepted."""
    rates: list[Rate] = Field(default_factory=list)
    sources: dict[str, AnySource] = Field(default_factory=dict)
    nodes: list[Node] = Field(default_factory=list)
    accelerators: list[Accelerator] = Field(default_factory=list)
    prepaid: list[Prepaid] = Field(default_factory=list)
    rules: list[Rule] = Field(default_factory=list)
    """The first match wins; without one the purpose is `unclassified`."""
    budgets: Annotated[list[Budget], BeforeValidator(_one_or_more)] = Field(default_factory=list)
    alerts: Alerts = Field(default_factory=Alerts)

    def attributes_for(self, source: Source) -> frozenset[str]:
        """The attributes that `project_from` and the rules look at."""
        named = {name for rule in self.rules for name in rule.when}
        return frozenset(named | ({source.project_from} if source.project_from else set()))

    def window_of(self, name: str, asked: Window | None = None) -> Window:
        """The months that this source owes, or those of them that were asked for."""
        owed = self.sources[name].window(self.start)
        return owed & (asked or owed)

    def figure_settings(self) -> dict[str, Any]:
        """All that bears on a figure, without addresses or secrets."""
        apart = {"sources", "alerts", "budgets", *Terms.model_fields}
        shared = self.model_dump(mode="json", by_alias=True, exclude=apart, exclude_none=True)
        sources = {
            name: source.figure_settings()
            | {"family": source.family, "ownership": source.effective_ownership}
            for name, source in self.sources.items()
        }
        return shared | {"sources": sources}
