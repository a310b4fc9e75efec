"""The use of each device model up to a day: every day's total, and the hours where known."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd

from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.forecast.history import MOSTLY, read_history
from ledger_pipeline.forecast.outlook import RECENT_DAYS
from ledger_pipeline.forecast.series import Daily
from ledger_pipeline.planning.demand_file import DemandFile, file_demand
from ledger_pipeline.planning.device_models import ModelChoice
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL
from ledger_pipeline.settings.model import Settings

LEAST_DAYS = 14
_HOURLY = f"""
select hour_at, coalesce(device_model, '{UNKNOWN_MODEL}') as model,
    sum(mean_devices)::double as devices
from hourly_demand where ownership = ? group by all
"""
_MOSTLY_TYPED = f"""
select coalesce(device_model, '{UNKNOWN_MODEL}') from ledger_rows
where ownership = ? and usage_date < ? group by all
having sum(device_hours) filter (not list_contains(?::varchar[], source)) > sum(device_hours) / 2
"""


@dataclass(frozen=True)
class Usage:
    daily: Daily
    """Device-hours."""
    hourly: np.ndarray | None = None
    """Devices in use: a row of 24 for each day of `daily`, NaN where the hours are unknown."""
    is_typed: bool = False
    """Mostly rows that someone typed, whose date need not be the only day that they cover."""

    def before(self, day: date) -> "Usage":
        daily = self.daily.before(day)
        hourly = None if self.hourly is None else self.hourly[: len(daily.values)]
        return Usage(daily, hourly, self.is_typed)


class _EveryModel(ModelChoice):
    def weights(self, found: Iterable[str]) -> dict[str, Decimal]:
        return dict.fromkeys(sorted(found), Decimal(1))


def file_usage(file: DemandFile, day: date | None) -> tuple[date, dict[str, Usage]]:
    """With the day of the answer, which by default follows the file's last hour."""
    total = file_demand(file, choice=_EveryModel())
    first, last = total.devices.index[0].date(), total.devices.index[-1].date()
    day = day or last + timedelta(1)
    days = max((min(day, last + timedelta(1)) - first).days, 0)
    usage = {}
    for model in total.weights or [UNKNOWN_MODEL]:
        own = file_demand(file, choice=ModelChoice(model)) if len(total.weights) > 1 else total
        hourly = _by_day(own.devices, first, days, np.nan)
        usage[model] = Usage(Daily(first, hourly.sum(axis=1)), hourly)
    whole = int((~np.isnan(hourly).any(axis=1)).sum())
    if whole < LEAST_DAYS:
        raise LedgerError(
            f"there is too little history: {whole} whole days before {day}, where looking ahead "
            f"takes at least {LEAST_DAYS}",
            file=str(file.path),
        )
    return day, usage


def ledger_usage(db: Connection, settings: Settings, day: date, ownership: str) -> dict[str, Usage]:
    """Empty without a closed month. Hours count in the months where they explain the rows."""
    hours, usage = db.execute(_HOURLY, [ownership]).df(), {}
    collected = [name for name, source in settings.sources.items() if source.family != "typed"]
    typed = db.execute(_MOSTLY_TYPED, [ownership, day, collected]).fetchall()
    for model, measures in read_history(db, day, "model").groups.items():
        daily = measures[f"{ownership}_hours"]
        own = hours[hours["model"] == model].set_index("hour_at")["devices"]
        hourly = _by_day(own, daily.first_day, len(daily.values), 0.0)
        month = daily.days.astype("datetime64[M]").astype(int)
        month -= month[0]
        shown, posted = np.bincount(month, hourly.sum(axis=1)), np.bincount(month, daily.values)
        hourly[~(shown >= MOSTLY * posted)[month]] = np.nan
        unexplained = np.nansum(daily.values[-RECENT_DAYS:][np.isnan(hourly[-RECENT_DAYS:, 0])])
        has_hours = unexplained <= np.nansum(daily.values[-RECENT_DAYS:]) / 2
        is_lumpy = shown.sum() < MOSTLY * np.nansum(posted)
        daily = Daily(daily.first_day, daily.values, is_lumpy)
        usage[model or UNKNOWN_MODEL] = Usage(
            daily, hourly if has_hours else None, (model,) in typed
        )
    return usage


def _by_day(devices: pd.Series, first: date, days: int, missing: float) -> np.ndarray:
    places = (
        (pd.DatetimeIndex(devices.index) - pd.Timestamp(first)) // pd.Timedelta(hours=1)
    ).to_numpy(int)
    is_inside = (places >= 0) & (places < days * 24)
    hours = np.full(days * 24, missing)
    hours[places[is_inside]] = np.nan_to_num(devices.to_numpy(float)[is_inside])
    return hours.reshape(days, 24)
