"""The front matter of a decision page."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, model_validator

from ledger_pipeline.core.months import Window, add_months, month_of
from ledger_pipeline.decisions import metrics
from ledger_pipeline.decisions.options import Option
from ledger_pipeline.decisions.values import Confidence, Count, Day, Identifier, Name, NumberOrRange
from ledger_pipeline.planning.costs import Holding
from ledger_pipeline.settings.base import Month, Section, as_list
from ledger_pipeline.settings.values import Fraction, Hours, Number, Text, keyword

Status = Literal["draft", "proposed", "accepted", "rejected", "superseded"]
MOST_MONTHS = 600


def _check_order(first: str, last: str) -> None:
    if last < first:
        raise ValueError(f"it ends in {last}, before it starts in {first}")
    if last >= add_months(first, MOST_MONTHS):
        raise ValueError(f"it spans more than {MOST_MONTHS} months")


class Scope(Section):
    workloads: Annotated[list[Text], BeforeValidator(as_list)] = Field(default_factory=list)
    from_: Month = Field(alias="from")
    to: Month

    @model_validator(mode="after")
    def _check_period(self) -> "Scope":
        _check_order(self.from_, self.to)
        return self

    @property
    def window(self) -> Window:
        return Window(self.from_, self.to)


class Reviewers(Section):
    workload: Text
    budget: Text | None = None
    service: Text | None = None


class Capacity(Section):
    gpu_hours_per_month: Hours
    simultaneous_accelerators: Hours
    node_shape: Text
    provider: Text
    region: Text
    hardware_family: Text
    service_tier: Text


class Evidence(Section):
    """A window of the ledger, a file, or the reason why there is neither."""

    from_: Month | None = Field(default=None, alias="from")
    to: Month | None = None
    model: Text | None = None
    """For demand: the device model whose hourly shape is replayed."""
    alone: bool = False
    """The record is about that model alone: its cases, its rent and its triggers on hours."""
    file: Text | None = None
    url: Text | None = None
    """Where the file came from."""
    sha256: Text | None = None
    unavailable: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _refuse_links(cls, given: Any) -> Any:
        if isinstance(given, dict):
            is_linked = {"url", "link"} & set(given) and "file" not in given
            is_bare = is_linked or "://" in str(given.get("file"))
        else:
            is_bare = "://" in str(given)
        if is_bare:
            raise ValueError(
                "a bare link is refused, because what it points to can change. Save a copy and "
                "name it with `file: PATH`"
            )
        if not isinstance(given, dict):
            raise ValueError("write it as {file: PATH} or {unavailable: REASON}")
        return given

    @model_validator(mode="after")
    def _check_form(self) -> "Evidence":
        forms = [self.from_ or self.to, self.file, self.unavailable]
        if sum(map(bool, forms)) != 1 or bool(self.from_) != bool(self.to):
            raise ValueError(
                "give exactly one of `file: PATH`, `unavailable: REASON` or, for what the "
                "ledger holds, both `from` and `to`"
            )
        if self.alone and not (self.model and self.from_):
            raise ValueError("`alone` goes with a `model`, `from` and `to`")
        if self.from_ and self.to:
            _check_order(self.from_, self.to)
        return self

    @property
    def window(self) -> Window | None:
        return Window(self.from_, self.to) if self.from_ else None


_STEPS = TypeAdapter(Annotated[dict[Month, Hours], Field(max_length=MOST_MONTHS)])
_LEVEL = TypeAdapter(Hours)


def _case(given: Any) -> Any:
    """Each form is checked apart, so that a fault is told once."""
    if isinstance(given, list) or given == {}:
        raise ValueError(
            "give a figure, or figures by month, such as {2026-01: 2400, 2026-04: 3000}"
        )
    return (_STEPS if isinstance(given, dict) else _LEVEL).validate_python(given)


Case = Annotated[Decimal | dict[str, Decimal], BeforeValidator(_case)]
"""A figure, or one by month, which holds until the next. The first holds before it too."""
CASES = ("low", "base", "high")


class DemandCases(Section):
    """Device-hours a month."""

    low: Case
    base: Case
    high: Case

    @model_validator(mode="after")
    def _check_order(self) -> "DemandCases":
        steps = {month for _, case in self if isinstance(case, dict) for month in case}
        for month in sorted(steps) or [""]:
            low, base, high = (self.at(name, month) for name in CASES)
            if not low <= base <= high:
                raise ValueError(
                    "`low`, `base` and `high` must not fall" + f" in {month}" * bool(month)
                )
        return self

    @property
    def is_by_month(self) -> bool:
        return any(isinstance(case, dict) for _, case in self)

    def at(self, name: str, month: str) -> Decimal:
        case = getattr(self, name)
        if not isinstance(case, dict):
            return case
        return case[max((step for step in case if step <= month), default=min(case))]

    def mean(self, name: str, months: Sequence[str]) -> Decimal:
        levels = [self.at(name, month) for month in months]
        return levels[0] if len(set(levels)) == 1 else sum(levels, Decimal(0)) / len(levels)

    def levels(self, name: str) -> list[Decimal]:
        case = getattr(self, name)
        return list(case.values()) if isinstance(case, dict) else [case]

    def mapped(self, change: Callable[[Decimal], Decimal]) -> "DemandCases":
        return DemandCases.model_validate(
            {
                name: {m: change(h) for m, h in case.items()}
                if isinstance(case, dict)
                else change(case)
                for name, case in self
            }
        )


def _dated(text: str) -> str:
    if not re.search(r"\d{4}", text):
        raise ValueError(f"{text!r} names no time; write it like 2026-01..2026-03")
    return text


def _window_text(value: Any) -> Any:
    is_mapping = isinstance(value, dict) and set(value) == {"from", "to"}
    return f"{value['from']}..{value['to']}" if is_mapping else value


class Assumption(Section):
    name: Text
    kind: Annotated[Literal["fact", "forecast", "constraint"], BeforeValidator(keyword)]
    value: NumberOrRange
    unit: Text
    source: Text
    owner: Text
    confidence: Confidence
    window: Annotated[Text, BeforeValidator(_window_text), AfterValidator(_dated)] | None = None
    expires: Day | None = None
    trigger: Text | None = None


class ReviewTrigger(Section):
    name: Text
    owner: Text
    metric: Name | None = None
    event: Name | None = None
    above: Number | None = None
    below: Number | None = None
    baseline: Number | None = None
    moves_by: Fraction | None = None
    consecutive_months: Count | None = None
    consecutive_days: Count | None = None
    closes: Count | None = None

    @model_validator(mode="after")
    def _check_bounds(self) -> "ReviewTrigger":
        if self.moves_by is not None and not 0 < self.moves_by < 2:
            raise ValueError("`moves_by` is a share above 0 and below 2: write 10% as 0.10")
        if self.metric == "forecast_error" and (self.above or 0) >= 2:
            raise ValueError("a forecast error is a share below 2: write 15% as 0.15")
        if self.baseline == 0:
            raise ValueError("nothing moves by a share of 0; use `above` or `below`")
        if self.above is not None and self.below is not None and self.above < self.below:
            raise ValueError("every value is either above or below those bounds")
        return self

    @property
    def grain(self) -> str:
        """What one of its periods is."""
        if self.metric in metrics.MONTHLY or self.consecutive_months or self.closes:
            return "month"
        return "day" if self.metric in metrics.DAILY or self.consecutive_days else "observation"


class Figures(Section):
    """The part of a record that is enough to cost it, so that a draft can be compared."""

    id: Identifier
    title: Text | None = None
    date: Day | None = None
    supersedes: Identifier | None = None
    scope: Scope
    chosen: Text | None = None
    limitations: Text | None = None
    evidence: dict[str, Evidence] = Field(default_factory=dict)
    demand_cases: DemandCases
    owned_devices: Hours | None = None
    """Devices already owned, which serve demand before any option does. Without it, work stays
    where it ran."""
    options: Annotated[list[Option], Field(max_length=50)]

    def holding(self, option: Option, month_hours: Decimal | None = None) -> Holding:
        """Lead times and terms run from the record's date, or from its period's start if later."""
        start = self.scope.window.start_day
        is_timed = option.lead_weeks is not None or option.term_months is not None
        return option.holding(max(start, self.date or start) if is_timed else start, month_hours)

    @property
    def months(self) -> list[str]:
        """The period, and on to the end of the longest term, which binds whatever the period."""
        ends = [self.holding(o).ends_on for o in self.available if o.term_months or o.upfront]
        last = max([self.scope.to, *(month_of(day) for day in ends if day)])
        return Window(self.scope.from_, last).months()

    @property
    def base_hours(self) -> Decimal:
        return self.demand_cases.mean("base", self.scope.window.months())

    @property
    def status_quo(self) -> Option:
        return next(option for option in self.options if option.status_quo)

    @property
    def available(self) -> list[Option]:
        return [option for option in self.options if not option.unavailable]

    @property
    def chosen_option(self) -> Option:
        return next(option for option in self.options if option.name == self.chosen)


class Record(Figures):
    status: Annotated[Status, BeforeValidator(keyword)]
    date: Day
    owner: Text
    review_date: Day | None = None
    """Needed for acceptance. The last review of a finished period leaves none."""
    reviewers: Reviewers
    capacity: Capacity
    confidence: Confidence
    metrics: dict[Name, Text] = Field(default_factory=dict)
    assumptions: list[Assumption]
    review_triggers: Annotated[list[ReviewTrigger], Field(max_length=100)]
    answers_trigger: bool = True
    """False for a record that has nothing to do with a purchase trigger that stands fired."""

    def as_terms(self) -> dict[str, Any]:
        """As journalled. Each trigger gains its grain, which is how dbt knows its periods."""
        terms = self.as_data()
        for written, trigger in zip(terms["review_triggers"], self.review_triggers, strict=True):
            written["grain"] = trigger.grain
        return terms

    def as_data(self) -> dict[str, Any]:
        """As a person would write it."""
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    @classmethod
    def from_terms(cls, terms: dict[str, Any]) -> "Record":
        triggers = [
            {key: value for key, value in trigger.items() if key != "grain"}
            for trigger in terms["review_triggers"]
        ]
        return cls.model_validate(terms | {"review_triggers": triggers})
