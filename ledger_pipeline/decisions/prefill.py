"""The front matter of a new record, with all that the ledger knows already in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import takewhile
from typing import Any

from ledger_pipeline.core import clock
from ledger_pipeline.core.duck import Connection, fetch_value
from ledger_pipeline.core.months import Window, add_months, first_day, this_month
from ledger_pipeline.decisions.capacity import AT_ONCE
from ledger_pipeline.decisions.demand_bounds import bounds_of
from ledger_pipeline.decisions.grounding import Grounding, grounded, grounding_of
from ledger_pipeline.decisions.layout import Inline
from ledger_pipeline.decisions.options import QUALITIES
from ledger_pipeline.decisions.record import DemandCases
from ledger_pipeline.decisions.traces import (
    Trace,
    closed_months,
    demand_trace,
    has_operations,
    operations_trace,
)
from ledger_pipeline.decisions.workloads import ALL
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import SizingPass
from ledger_pipeline.planning.advice.futures import is_alike
from ledger_pipeline.planning.forecast_answer import PAST_ALONE
from ledger_pipeline.render import display
from ledger_pipeline.settings.kinds import KINDS
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.settings.terms import ZERO

Data = dict[str, Any]

MONTHS_MEASURED = 6
MONTHS_AHEAD = 6
SLOW_QUEUE = "slow-queue"
_P95 = "queue_delay_p95_seconds"
_UNIT = "GPU-hours/month"
_MOST_USED = """
select {0} from ledger_rows
where strftime(usage_date, '%Y-%m') between ? and ? and {0} is not null and device_hours > 0
group by 1 order by sum(device_hours) desc, 1 limit 1
"""

# What holds for an option of each kind. A blank is what only its owner can say.
_KINDS: dict[str, Data] = {
    "on-demand": {
        "name": "rent-elsewhere",
        "capacity": "as needed",
        "lead_time": None,
        "workload_fit": None,
        "operational_burden": "another provider's account and bill",
        "failure_exposure": "no capacity when the provider has none",
        "reversal_path": "stop renting",
    },
    "reservation": {
        "name": "reserve",
        "committed_hours": None,
        "committed_rate": None,
        "capacity": "the committed hours and bursts on demand",
        "lead_time": "none",
        "workload_fit": "as now",
        "operational_burden": "track the commitment",
        "failure_exposure": "unused hours are still paid",
        "reversal_path": "let it lapse",
    },
    "dedicated": {
        "name": "buy",
        **dict.fromkeys(("devices", "price", "life_years", "power_kw")),
        "electricity_price": None,
        "quote": None,
        "lead_weeks": None,
        "capacity": "the devices bought and bursts on demand",
        "workload_fit": None,
        "operational_burden": "host, power and repair them",
        "failure_exposure": "idle or broken devices are still paid",
        "reversal_path": "sell them",
    },
    "software-reduction": {
        "name": "optimise",
        "reduction": None,
        "shipped": False,
        "capacity": "as now",
        "lead_time": None,
        "workload_fit": "as now",
        "operational_burden": None,
        "failure_exposure": "it may slip or save less",
        "reversal_path": "switch it off",
    },
    "move": {
        "name": "use-idle",
        "capacity": "owned devices while they are idle, and the rest on demand",
        "lead_time": "the time to move the work",
        "workload_fit": None,
        "operational_burden": "run it on our own devices",
        "failure_exposure": "moved work may run slower, or wait",
        "reversal_path": "move it back",
    },
    "queueing": {
        "name": "queue",
        "committed_hours": None,
        "committed_rate": None,
        "capacity": "the committed hours with bursts waiting their turn",
        "lead_time": "none",
        "workload_fit": "work that can wait",
        "operational_burden": "enforce the limit",
        "failure_exposure": "work waits longer",
        "reversal_path": "lift the limit",
    },
}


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


def prefill(
    measured: Measured,
    settings: Settings,
    owner: str,
    kinds: list[str],
    sizing: SizingPass | None,
    given: Given,
) -> Data:
    last = given.period_end
    cases = given.cases or measured.cases
    forecast = DemandCases.model_validate(cases) if cases["base"] is not None else None
    options = _options(measured, kinds, sizing, given)
    chosen = [option for option in options if option["name"] == given.chosen]
    in_view = chosen or [option for option in options[1:] if not option.get("unavailable")]
    is_purchase = {option["kind"] for option in in_view} == {"dedicated"}
    evidence = _evidence(measured, sizing, given.model)
    if is_purchase:
        # The quotes that a purchase needs stand in for it.
        del evidence["commercial"]
    triggers = _triggers(measured, forecast, _longest_wait(measured, settings, given))
    return {
        "review_date": given.review_date or first_day(add_months(last, 1)) + timedelta(14),
        "reviewers": {"workload": None, "budget": None},
        "scope": Inline(
            {"workloads": [*given.workloads] or [ALL], "from": this_month(), "to": last}
        ),
        "capacity": _capacity(measured, settings, in_view, given.model),
        "chosen": given.chosen,
        "confidence": None,
        "limitations": PAST_ALONE,
        "evidence": evidence | {k: Inline(v) for k, v in given.evidence.items()},
        "demand_cases": _written(cases),
        "assumptions": by_name(
            _assumptions(measured, forecast, given.cases_source, owner),
            [item | {"owner": item.get("owner") or owner} for item in given.assumptions],
        ),
        "options": options,
        "review_triggers": by_name(
            [item | {"owner": owner} for item in (*triggers, *given.triggers)]
        ),
    }


def _capacity(
    measured: Measured, settings: Settings, in_view: list[Data], model: str | None
) -> Data:
    """Only what does not follow from whichever of these options is chosen."""
    used, peak = measured.most_used, measured.demand.peak
    source = settings.sources.get(used.get("source") or "")
    models = [option["model"] for option in in_view if option.get("model")]
    found: Data = {"hardware_family": next(iter(models), model or used.get("device_model"))}
    if {option["kind"] for option in in_view} == {"dedicated"}:
        return found
    found["node_shape"] = used.get("node_class")
    if not any("devices" in option for option in in_view):
        found[AT_ONCE] = None if peak is None else display.rounded(peak, 2)
    return found | {"provider": KINDS[source.kind].provider if source else None, "region": None}


def _written(cases: Data) -> Data:
    """Cases by month take a line each."""
    lines = {name: Inline(case) if isinstance(case, dict) else case for name, case in cases.items()}
    return lines if isinstance(cases["base"], dict) else Inline(lines)


def by_name(*lists: Sequence[Data]) -> list[Data]:
    """A later item replaces an earlier one of its name."""
    return list({item["name"]: Inline(item) for items in lists for item in items}.values())


def _options(
    measured: Measured, kinds: list[str], sizing: SizingPass | None, given: Given
) -> list[Data]:
    usual = _status_quo(measured, [*kinds, *(option["kind"] for option in given.options)])
    usual |= next((option for option in given.options if option.get("status_quo")), {})
    rate = {"on_demand_rate": usual["on_demand_rate"]}
    return [
        usual,
        *(
            {"name": None, "kind": None, **rate}
            | {key: _KINDS[option["kind"]].get(key) for key in QUALITIES}
            | option
            for option in given.options
            if not option.get("status_quo")
        ),
        *(_option(measured, kind, sizing) for kind in kinds),
    ]


def _evidence(measured: Measured, sizing: SizingPass | None, model: str | None) -> Data:
    window = measured.window
    span = Inline({"from": window.first, "to": window.last}) if window else None
    none = Inline(unavailable="No source reported jobs or utilisation in these months.")
    return {
        "demand": Inline(span | {"model": model, "alone": True}) if span and model else span,
        "benchmark": Inline(file=sizing.file) if sizing else None,
        "operations": span if has_operations(measured.operations) else none if span else None,
        "commercial": None,
    }


def _assumptions(
    measured: Measured, forecast: DemandCases | None, source: str, owner: str
) -> list[Data]:
    cases, window = measured.cases, measured.window
    measured_in = {
        "base-demand": window.months() if window else [],
        "price-paid": (grounding_of(measured.demand) or Grounding()).rate_months,
    }
    spans = {name: display.span(months) if months else None for name, months in measured_in.items()}
    expiry = {"expires": first_day(add_months(this_month(), MONTHS_AHEAD)) + timedelta(14)}
    low = {"trigger": "low-demand"} if forecast and bounds_of(forecast)["below"] else expiry
    spread = [min(forecast.levels("low")), max(forecast.levels("high"))] if forecast else None
    listed = [
        ("base-demand", "fact", cases["base"], _UNIT, low),
        ("demand-range", "forecast", spread, _UNIT, {"trigger": "forecast-miss"}),
    ]
    if measured.price is not None:
        listed.append(("price-paid", "fact", measured.price, "per GPU-hour on demand", expiry))
    return [
        Inline(
            {"name": name, "kind": kind, "value": value, "unit": unit}
            | ({"window": spans[name]} if kind == "fact" else {})
            | {"source": source if kind == "forecast" else "demand", "owner": owner}
            | {"confidence": "high" if kind == "fact" else "medium"}
            | watch
        )
        for name, kind, value, unit, watch in listed
    ]


def _status_quo(measured: Measured, kinds: list[str]) -> Data:
    return {
        "name": "as-is",
        "kind": "on-demand",
        "status_quo": True,
        "on_demand_rate": measured.price,
        **({"quote": None} if "dedicated" in kinds else {}),
        "capacity": "as now",
        "lead_time": "none",
        "workload_fit": "as now",
        "operational_burden": "none added",
        "failure_exposure": "no capacity when the provider has none",
        "reversal_path": "nothing to reverse",
    }


def _option(measured: Measured, kind: str, sizing: SizingPass | None) -> Data:
    rate = None if kind == "on-demand" else measured.price
    option: Data = {"name": None, "kind": kind, "on_demand_rate": rate} | _KINDS[kind]
    rented = [Decimal(row["rented_hours"]) for row in measured.demand.rows("months")]
    if "committed_hours" in option:
        option["committed_hours"] = (
            max(int(min(rented, default=0) - _committed(measured)), 0) or None
        )
    if "devices" in option and sizing:
        option["devices"] = sizing.devices
        option["workload_fit"] = f"{sizing.chosen} cleared the sizing pass"
    return option


def _committed(measured: Measured) -> Decimal:
    """The device-hours a month that are signed already, at most."""
    signed = (grounding_of(measured.demand) or Grounding()).commitments
    return (
        sum((one.devices or ZERO for one in signed if one.holds_on(clock.today())), ZERO) * 31 * 24
    )


def _longest_wait(measured: Measured, settings: Settings, given: Given) -> int | None:
    """In seconds: the objective, or else what has been usual."""
    if given.target_p95_hours is not None:
        return round(given.target_p95_hours * 3600)
    days = [row[_P95] for row in measured.operations.rows("days") if row[_P95] is not None]
    if days and settings.target_p95_hours is not None:
        return round(settings.target_p95_hours * 3600)
    waits = sorted(Decimal(wait) for wait in days if wait)
    # Nine days in ten were better than this, so a week of it is a real change.
    return max(round(waits[len(waits) * 9 // 10]), 60) if waits else None


def _triggers(measured: Measured, forecast: DemandCases | None, wait: int | None) -> list[Data]:
    found: list[Data] = []
    for name, side in (("low", "below"), ("high", "above")):
        if forecast and (bound := bounds_of(forecast)[side]):
            rule = {"metric": "device_hours", side: bound, "consecutive_months": 2}
            found.append({"name": f"{name}-demand"} | rule)
    found.append(
        {"name": "forecast-miss", "metric": "forecast_error", "above": "0.15", "closes": 2}
    )
    if wait is not None:
        found.append({"name": SLOW_QUEUE, "metric": _P95, "above": wait, "consecutive_days": 7})
    return [*found, {"name": "provider-change", "event": "provider_change"}]
