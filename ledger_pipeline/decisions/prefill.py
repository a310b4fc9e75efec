"""The front matter of a new record, with all that the ledger knows already in it."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal

from ledger_pipeline.core import clock
from ledger_pipeline.core.months import add_months, first_day, this_month
from ledger_pipeline.decisions.capacity import AT_ONCE
from ledger_pipeline.decisions.demand_bounds import bounds_of
from ledger_pipeline.decisions.grounding import Grounding, grounding_of
from ledger_pipeline.decisions.layout import Inline
from ledger_pipeline.decisions.measuring import MONTHS_AHEAD, Data, Given, Measured
from ledger_pipeline.decisions.options import QUALITIES
from ledger_pipeline.decisions.record import DemandCases
from ledger_pipeline.decisions.traces import (
    has_operations,
)
from ledger_pipeline.decisions.workloads import ALL
from ledger_pipeline.journal.records import SizingPass
from ledger_pipeline.planning.forecast_answer import PAST_ALONE
from ledger_pipeline.render import display
from ledger_pipeline.settings.kinds import KINDS
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.settings.terms import ZERO

SLOW_QUEUE = "slow-queue"
_P95 = "queue_delay_p95_seconds"
_UNIT = "GPU-hours/month"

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
