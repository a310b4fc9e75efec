"""Hourly demand from a file. Every hour must be there once: a missing one is not an idle one."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import Window
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.table import Table, raise_all, read_table
from ledger_pipeline.planning.demand import Demand, NoHourlyDemand, weigh
from ledger_pipeline.planning.device_models import ModelChoice
from ledger_pipeline.render.display import counted
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, model_key

MOST_DEVICES = 1_000_000
MARK_HINT = "give --decimal-mark . or --decimal-mark ,"

_HOUR = pd.Timedelta(hours=1)
_HEADINGS = {
    "time": ["time", "hour_at", "timestamp", "datetime", "time (UTC)", "hour"],
    "devices": ["devices", "mean_devices", "gpus"],
    "queued_devices": ["queued_devices", "queued_gpus", "queued"],
    "device_model": ["device_model", "model"],
}
_ZONE_HINT = "if these are local times and the clocks changed, give --timezone"


@dataclass(frozen=True)
class DemandFile:
    """A file, and the flags that settle what it leaves open."""

    path: Path
    timezone: ZoneInfo | None = None
    date_order: str | None = None
    decimal_mark: str | None = None


def file_demand(
    file: DemandFile, window: Window | None = None, choice: ModelChoice | None = None
) -> Demand:
    name = str(file.path)
    table = read_table(SavedFile.at(file.path), _HEADINGS, ["time", "devices"])
    if not table.rows:
        raise NoHourlyDemand("there are no hours below the header to plan on", file=name)
    # The index is each row's place in the table, so that a fault can name its line.
    rows = pd.DataFrame({"owned_devices": np.nan}, pd.RangeIndex(len(table.rows)))
    rows["device_model"] = _models(table)
    rows["devices"] = _counts(table, "devices", file)
    rows["queued_devices"] = _counts(table, "queued_devices", file)
    rows["hour_at"] = _moments(table, rows["device_model"], file)
    _check_hours(table, rows, "" if file.timezone else f"; {_ZONE_HINT}")
    if window:
        start, end = pd.Timestamp(window.start_day), pd.Timestamp(window.end_day)
        rows = rows[rows["hour_at"].between(start, end, inclusive="left")]
        if rows.empty:
            raise NoHourlyDemand("there are no hours in the months asked for", file=name)
    # Without a model column the file is already in the unit priced.
    has_models = "device_model" in table.headings
    hours, weights = weigh(rows, (choice if has_models else None) or ModelChoice())
    return Demand(hours, origin=name, weights=weights if has_models else {})


def _models(table: Table) -> list[str] | str:
    if "device_model" not in table.headings:
        return UNKNOWN_MODEL
    names = [str(cell) or UNKNOWN_MODEL for cell in table.column("device_model")]
    spellings: dict[str, str] = {}
    return [spellings.setdefault(model_key(name), name) for name in names]


def _counts(table: Table, name: str, file: DemandFile) -> np.ndarray | float:
    if name not in table.headings:
        return np.nan
    counts = np.array(table.numbers(name, file.decimal_mark, MARK_HINT), dtype=float)
    faults = {
        "is negative; demand is 0 or more": counts < 0,
        f"is above the limit of {MOST_DEVICES:,}": counts > MOST_DEVICES,
        "gives no number; unknown is not idle, so write 0 if nothing ran": (
            np.isnan(counts) & (name == "devices")
        ),
    }
    raise_all(
        [
            row.error(" ".join(filter(None, [row.headings[name], row.text(name), cause])))
            for cause, is_faulty in faults.items()
            for row in map(table.rows.__getitem__, np.flatnonzero(is_faulty))
        ]
    )
    return counts


def _moments(table: Table, models: pd.Series, file: DemandFile) -> pd.Series:
    """In UTC, without a zone."""
    times = table.times("time", file.date_order, "give --date-order dmy or --date-order mdy")
    if None in times:
        raise table.rows[times.index(None)].error("the time is blank")
    stated = [time for time in times if time]
    if file.timezone:
        stated = _in_zone(table, stated, models.tolist(), file.timezone)
    return pd.Series(pd.to_datetime(stated, utc=True).tz_localize(None).round("s"))


def _in_zone(
    table: Table, times: list[datetime], models: list[str], zone: ZoneInfo
) -> list[datetime]:
    """When the clocks go back, the second of two equal times is the later hour."""
    seen, placed = set(), []
    for row, time, model in zip(table.rows, times, models, strict=True):
        if time.tzinfo is None:
            early, late = (time.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
            if early.timestamp() > late.timestamp():
                raise row.error(f"{time} never happened in {zone.key}; check --timezone")
            is_repeat = (time, model) in seen
            seen.add((time, model))
            time = late if is_repeat else early
        placed.append(time)
    return placed


def _check_hours(table: Table, rows: pd.DataFrame, zone_hint: str) -> None:
    first, last = rows["hour_at"].min(), rows["hour_at"].max()
    for model, group in rows.groupby("device_model"):
        times = group["hour_at"].sort_values(kind="stable")
        subject = "" if model == UNKNOWN_MODEL else f" for {model}"
        raise_all(_uneven_steps(table, times, subject, zone_hint))
        if (times.iloc[0], times.iloc[-1]) != (first, last):
            raise LedgerError(
                f"there is a gap: the hours{subject} run from {times.iloc[0]} to {times.iloc[-1]}"
                f", but the file's from {first} to {last}. Add the missing hours, with 0 if idle",
                file=table.name,
            )


def _uneven_steps(table: Table, times: pd.Series, subject: str, hint: str) -> list[LedgerError]:
    steps = times.diff().iloc[1:]
    if len(steps) > 1 and steps.min() >= 23 * _HOUR:
        cause = "the rows are a day or more apart; hourly demand cannot be made from daily totals"
        return [LedgerError(cause, file=table.name)]
    problems = []
    for position in np.flatnonzero(steps != _HOUR):
        before, row = (table.rows[place] for place in times.index[position : position + 2])
        step, time = steps.iloc[position], row.text("time")
        earlier = f"{before.text('time')} (line {before.line})"
        if not step:
            cause = f"duplicate hour{subject}: {time} is also on line {before.line}; keep one{hint}"
        elif step % _HOUR:
            cause = f"{time} is not a whole hour after {earlier}; give each hour's mean, once"
        else:
            missing = step // _HOUR - 1
            cause = (
                f"gap{subject}: {counted(missing, 'hour')} missing between {earlier} and {time}. "
                f"Add what is missing, with 0 if idle{hint if missing == 1 else ''}"
            )
        problems.append(row.error(cause))
    return problems
