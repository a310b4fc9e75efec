"""What a new record starts from: what its caller gives, and what the ledger measures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from itertools import takewhile
from typing import Any

from ledger_pipeline.core import clock
from ledger_pipeline.core.duck import Connection, fetch_value
from ledger_pipeline.core.months import Window, add_months, this_month
from ledger_pipeline.decisions.grounding import Grounding, grounded, grounding_of
from ledger_pipeline.decisions.traces import (
    Trace,
    closed_months,
    demand_trace,
    operations_trace,
)
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.advice.futures import is_alike
from ledger_pipeline.render import display
from ledger_pipeline.settings.model import Settings

Data = dict[str, Any]

MONTHS_MEASURED = 6
MONTHS_AHEAD = 6
_MOST_USED = """
select {0} from ledger_rows
where strftime(usage_date, '%Y-%m') between ? and ? and {0} is not null and device_hours > 0
group by 1 order by sum(device_hours) desc, 1 limit 1
"""


@dataclass(frozen=True)
class Given:
    """What a caller has worked out already, each in the form of the front matter."""

    options: Sequence[Data] = ()
    """One with `status_quo` is laid over the usual one. Rates and qualities may be left out."""
    chosen: str | None = None
    cases: Data | None = None
    """`low`, `base` and `high`: each a figure, or figures by month. Triggers follow from them."""
    cases_source: str = "demand"
    most_months: int = MONTHS_MEASURED
    """Of evidence."""
    model: str | None = None
    """The record is about this one alone."""
    workloads: Sequence[str] = ()
    """And about these alone."""
    assumptions: Sequence[Data] = ()
    triggers: Sequence[Data] = ()
    """These two get the record's owner."""
    evidence: Mapping[str, Data] = field(default_factory=dict)
    last_month: str | None = None
    review_date: date | None = None
    rationale: str | None = None
    """Markdown, for the page's body."""
    target_p95_hours: Decimal | None = None
    """In place of the settings' objective, and of the bound in a record that is superseded."""

    @property
    def period_end(self) -> str:
        return self.last_month or add_months(this_month(), MONTHS_AHEAD - 1)


@dataclass(frozen=True)
class Measured:
    window: Window | None
    demand: Trace
    operations: Trace
    most_used: dict[str, str | None]
    """The source, the node class and the device model."""
    price: Decimal | None = None
    """The on-demand rate."""
    can_move: bool = False
    """Whether idle owned devices could take rented work."""

    @property
    def cases(self) -> Data:
        if (mean := self.demand.mean_hours) is None:
            return dict.fromkeys(("low", "base", "high"))
        hours = self.demand.monthly_hours.values()
        cases = {"low": min(hours), "base": mean, "high": max(hours)}
        return {name: display.rounded(value, 1) for name, value in cases.items()}


def measure(db: Connection, ledger: Ledger, window: Window | None, given: Given) -> Measured:
    """Without a window, the last closed months."""
    closed = [month for month in closed_months(db) if not window or month in window]
    if not closed:
        return Measured(None, Trace(), Trace(), {})
    window = Window(closed[0 if window else -MONTHS_MEASURED :][0], closed[-1])
    most_used = {
        column: fetch_value(db, _MOST_USED.format(column), [window.first, window.last])
        for column in ("source", "node_class", "device_model")
    }
    trace = demand_trace(db, ledger.settings, window, given.model, True, given.workloads)
    demand = grounded(trace, db, ledger, given.model)
    grounding = grounding_of(demand) or Grounding()
    price = grounding.on_demand_rate and display.rounded(grounding.on_demand_rate, 4)
    return Measured(
        window, demand, operations_trace(db, window), most_used, price, bool(grounding.movable)
    )


def at_todays_level(measured: Measured, most: int) -> Window | None:
    """The last months measured in which as much was rented as now, if they are to be replayed.
    Scaled to a forecast, steady use after a step would pass for bursts among the months before."""
    if not measured.window or measured.demand.hourly is None:
        return measured.window
    months = measured.demand.rows("months")[-most:][::-1]
    levels = [
        float(row["rented_hours"]) / Window(row["month"], row["month"]).days for row in months
    ]
    alike = len(list(takewhile(lambda level: is_alike(level, levels[0]), levels)))
    first = months[alike - 1]["month"]
    is_replayed = first <= measured.demand.hourly_months[-1]
    return Window(first, measured.window.last) if is_replayed else measured.window


def with_forecast(db: Connection, settings: Settings, given: Given) -> Given:
    from ledger_pipeline.forecast.months import demand_cases

    cases = demand_cases(
        db, settings, clock.today(), Window(this_month(), given.period_end).months(), given.model
    )
    return replace(given, cases=cases, cases_source="forecast") if cases else given
