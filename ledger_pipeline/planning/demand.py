"""Hourly demand as a plan needs it, and reading it from a ledger."""

from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pandas as pd

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import Window, add_months
from ledger_pipeline.planning.device_models import ModelChoice
from ledger_pipeline.planning.replay import months_of
from ledger_pipeline.render import display
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.settings.terms import ZERO


class NoHourlyDemand(LedgerError):
    """There is nothing to replay. Hours are never invented from daily or monthly figures."""


@dataclass(frozen=True)
class Demand:
    hours: pd.DataFrame
    """Every known hour, idle ones too, indexed by naive UTC time: `devices`, and where known
    (else NaN) `queued_devices` and `owned_devices`, the part that ran on the inventory."""
    origin: str
    weights: dict[str, Decimal] = field(default_factory=dict)
    """How each device model in the data was counted."""
    source_models: dict[str, list[str]] = field(default_factory=dict)
    months_left_out: dict[str, str] = field(default_factory=dict)
    """Each with its reason."""
    hours_left_out: dict[str, Decimal] = field(default_factory=dict)
    """Device-hours in the months used that have no hourly shape, by source."""
    notes: list[str] = field(default_factory=list)

    @property
    def devices(self) -> pd.Series:
        return self.hours["devices"]

    @property
    def months(self) -> list[str]:
        return [str(month) for month in np.unique(months_of(self.hours.index))]


def weigh(rows: pd.DataFrame, choice: ModelChoice) -> tuple[pd.DataFrame, dict[str, Decimal]]:
    """Sum rows of `hour_at`, `device_model` and device counts into one row an hour."""
    models = rows["device_model"]
    # A waiting job often names no model. It could have run on any, so it joins every upper bound.
    is_unknown = models == UNKNOWN_MODEL
    only_waits = rows["devices"].any() and not rows["devices"][is_unknown].any()
    weights = choice.weights((models[~is_unknown] if only_waits else models).unique())
    if not any(weights.values()):
        raise NoHourlyDemand(
            f"there is no hourly demand for {choice.model or 'any model with a ratio above 0'}; "
            f"the models found are {', '.join(weights)}"
        )
    factors = models.map({name: float(weight) for name, weight in weights.items()})
    factors = factors.fillna(float(max(weights.values())))
    counts = rows[["devices", "queued_devices", "owned_devices"]].mul(factors, axis=0)
    return counts[factors > 0].groupby(rows["hour_at"]).sum(min_count=1), weights


def warehouse_demand(
    db: Connection,
    settings: Settings,
    window: Window | None = None,
    choice: ModelChoice | None = None,
    source: str | None = None,
) -> Demand:
    rollup = fetch_dicts(db, "select month, state, queued_hours from monthly_rollup order by 1")
    rollup = [line for line in rollup if window is None or line["month"] in window]
    usage = fetch_dicts(db, _USAGE_BY_SOURCE)
    left_out = _months_left_out(rollup, usage, settings)
    months = [line["month"] for line in rollup if line["month"] not in left_out]
    rows = db.execute(_HOURLY_ROWS, [months]).df()
    rows = rows[rows["source"] == source] if source else rows
    if not rows["devices"].gt(0).any():
        raise NoHourlyDemand(_why_nothing(left_out))
    summed, weights = weigh(rows, choice or ModelChoice())
    with_queue = {line["month"] for line in rollup if line["queued_hours"] is not None}
    used = [line for line in usage if line["month"] in months]
    running = rows[rows["devices"] > 0].groupby("source")["device_model"]
    return Demand(
        hours=pd.concat(_whole_month(summed, month, month in with_queue) for month in months),
        origin="the ledger",
        weights=weights,
        source_models={str(source): sorted(models.unique()) for source, models in running},
        months_left_out=left_out,
        hours_left_out=_hours_left_out(used),
        notes=_clock_notes(used),
    )


_HOURLY_ROWS = f"""
select
    hour_at,
    source,
    coalesce(device_model, '{UNKNOWN_MODEL}') as device_model,
    coalesce(mean_devices, 0)::double as devices,
    queued_devices::double as queued_devices,
    if(ownership = 'owned', coalesce(mean_devices, 0), 0)::double as owned_devices
from hourly_demand
where list_contains(?::varchar[], strftime(hour_at, '%Y-%m'))
order by all
"""

_USAGE_BY_SOURCE = """
select
    source,
    month,
    coalesce(device_hours, 0) as posted_hours,
    coalesce(busy_only_hours, 0) as busy_hours,
    coalesce(hourly_hours, 0) as hourly_hours
from source_totals
order by all
"""

# Hourly means and daily rows are rounded apart, so their sums differ in the last places.
_ROUNDING = Decimal("0.01")
MATERIAL_SHARE = Decimal("0.1")
"""Of the hourly demand. Fewer hours without a shape than this are only named."""


def _months_left_out(rollup: list[dict], usage: list[dict], settings: Settings) -> dict[str, str]:
    """A closed month counts if a source with hourly data either shows its hours or shows that it
    was idle. A month that only typed, daily or device-busy rows speak for is unknown, not idle,
    and so is one whose work went to such rows."""
    hourly_sources = {line["source"] for line in usage if line["hourly_hours"]}
    shown = {line["month"] for line in usage if line["hourly_hours"]}
    in_use = {(line["source"], line["month"]) for line in usage if line["posted_hours"]}
    usual = sum((line["hourly_hours"] for line in usage), ZERO) / max(len(shown), 1)
    # The work of inventoried devices that give no hourly data is set aside along with them.
    set_aside = {node.source for node in settings.nodes} - hourly_sources

    def went_elsewhere(month: str) -> bool:
        lines = [line for line in usage if line["month"] == month]
        hours = sum(line["posted_hours"] for line in lines if line["source"] not in set_aside)
        return hours > MATERIAL_SHARE * usual

    def was_idle(name: str, month: str) -> bool:
        source = settings.sources.get(name)
        owed = source is not None and month in source.window(settings.start)
        return owed and (name, month) not in in_use

    left_out = {}
    for line in rollup:
        month = line["month"]
        if line["state"] != "closed":
            left_out[month] = line["state"]
        elif month not in shown and (
            went_elsewhere(month) or not any(was_idle(name, month) for name in hourly_sources)
        ):
            left_out[month] = "no hourly data"
    return left_out


def _whole_month(summed: pd.DataFrame, month: str, has_queue_data: bool) -> pd.DataFrame:
    window = Window(month, month)
    index = pd.date_range(window.start_day, window.end_day, freq="h", inclusive="left")
    hours = summed.reindex(index).fillna(0.0)
    return hours if has_queue_data else hours.assign(queued_devices=float("nan"))


def _hours_left_out(usage: list[dict]) -> dict[str, Decimal]:
    found: dict[str, Decimal] = {}
    for line in usage:
        if (missing := line["posted_hours"] - line["hourly_hours"]) > _ROUNDING:
            found[line["source"]] = found.get(line["source"], ZERO) + missing
    return found


def _clock_notes(usage: list[dict]) -> list[str]:
    busy = sum(line["busy_hours"] for line in usage if line["hourly_hours"])
    if not busy:
        return []
    return [
        f"{display.hours(busy)} of these hours are device-busy, not wall-clock. A rented device "
        "is paid for while it is held, so this understates demand."
    ]


def name_months(reasons: dict[str, str]) -> str:
    """`2026-01..2026-03 (incomplete), 2026-07 (open)`."""
    runs: list[list[str]] = []
    for month, reason in sorted(reasons.items()):
        if runs and runs[-1][2] == reason and add_months(runs[-1][1], 1) == month:
            runs[-1][1] = month
        else:
            runs.append([month, month, reason])
    return ", ".join(f"{a if a == b else f'{a}..{b}'} ({reason})" for a, b, reason in runs)


def _why_nothing(left_out: dict[str, str]) -> str:
    named = f" Left out: {name_months(left_out)}." if left_out else ""
    return (
        "the ledger has no closed month with hourly demand, and monthly totals would flatter a "
        f"commitment.{named} Hourly demand comes from schedulers, Kubernetes and hourly bills, "
        "never from typed, daily or device-busy rows. Add such a source, or give --demand FILE"
    )
