"""What the ledger shows about a window, with the queries and journal head that give it again."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import pandas as pd

from ledger_pipeline.core.duck import Connection, fetch_dicts, fetch_value, literal
from ledger_pipeline.core.jsontext import to_json
from ledger_pipeline.core.months import Window
from ledger_pipeline.decisions.workloads import is_among
from ledger_pipeline.planning.demand import NoHourlyDemand, name_months, warehouse_demand
from ledger_pipeline.planning.device_models import ModelChoice
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, meant_by, model_key
from ledger_pipeline.settings.model import Settings

Rows = list[dict[str, Any]]

_MONTHS = """select month, owned_hours + rented_hours as device_hours, owned_hours, rented_hours,
rented_spend, credits, queued_hours from monthly_rollup where month in ({months}) order by 1"""
_MONTHS_OF_SOME = """select month, coalesce(sum(device_hours), 0) as device_hours,
coalesce(sum(device_hours) filter (ownership = 'owned'), 0) as owned_hours,
coalesce(sum(device_hours) filter (ownership = 'rented'), 0) as rented_hours,
coalesce(sum(spend) filter (ownership = 'rented'), 0) as rented_spend,
coalesce(sum(credits), 0) as credits, null as queued_hours
from (select month from monthly_rollup where month in ({months}))
left join (from ledger_rows where {rows}) on month = strftime(usage_date, '%Y-%m')
group by 1 order by 1"""
_WORKLOADS = """select project, purpose, sum(device_hours) as device_hours, sum(spend) as spend
from ledger_rows where strftime(usage_date, '%Y-%m') in ({months}) and device_hours > 0
group by 1, 2 order by 1, 2"""
_HOURS = """select hour_at, sum(mean_devices) as devices, sum(peak_devices) as peak_devices
from hourly_demand where strftime(hour_at, '%Y-%m') in ({months}){models} group by 1 order by 1"""
_DAYS = """from daily_operations where strftime(usage_date, '%Y-%m') in ({months})
order by usage_date, source"""
_OPERATIONS = """select month, held_share, busy_share, jobs_completed, jobs_failed,
queue_delay_p95_seconds from monthly_operations where month in ({months}) order by 1"""


@dataclass(frozen=True)
class Trace:
    """Always in the form in which it is frozen, so that a later reading computes the same."""

    content: bytes = b"{}"

    @cached_property
    def data(self) -> dict[str, Any]:
        return json.loads(self.content, parse_float=Decimal)

    def rows(self, table: str) -> Rows:
        found = self.data.get("tables", {}).get(table, {"rows": []})
        return [dict(zip(found["columns"], row, strict=True)) for row in found["rows"]]

    def total(self, column: str) -> Decimal:
        return sum((Decimal(row[column]) for row in self.rows("months")), Decimal(0))

    @cached_property
    def monthly_hours(self) -> dict[str, Decimal]:
        return {row["month"]: Decimal(row["device_hours"]) for row in self.rows("months")}

    @property
    def mean_hours(self) -> Decimal | None:
        months = len(self.monthly_hours)
        return self.total("device_hours") / months if months else None

    @property
    def price_paid(self) -> Decimal | None:
        """For a rented hour, before promotional credits, which run out."""
        hours = self.total("rented_hours")
        return (self.total("rented_spend") + self.total("credits")) / hours if hours else None

    @property
    def peak(self) -> Decimal | None:
        peaks = (Decimal(row["peak_devices"] or row["devices"] or 0) for row in self.rows("hours"))
        return max(peaks, default=None)

    @property
    def notes(self) -> list[str]:
        return self.data.get("notes", [])

    @property
    def hourly_months(self) -> list[str]:
        return self.data.get("hourly_months", [])

    @property
    def is_narrowed(self) -> bool:
        """Whether its months are some workloads' alone, while its hours are everyone's."""
        return "narrowed_to" in self.data

    @cached_property
    def hourly(self) -> pd.Series | None:
        """Devices in use in every known hour, idle ones too."""
        if not (rows := self.rows("hours")):
            return None
        hours = pd.DatetimeIndex([row["hour_at"] for row in rows])
        used = pd.Series([float(row["devices"] or 0) for row in rows], hours)
        if "file" in self.data:
            return used
        windows = [Window(month, month) for month in self.hourly_months]
        spans = (pd.date_range(w.start_day, w.end_day, freq="h", inclusive="left") for w in windows)
        return pd.concat(used.reindex(span, fill_value=0.0) for span in spans)


def demand_trace(
    db: Connection,
    settings: Settings,
    window: Window,
    model: str | None = None,
    alone: bool = False,
    workloads: Sequence[str] = (),
) -> Trace:
    model = as_spelled(db, model)
    months, notes = _months_in(db, window)
    queries = {"months": _MONTHS, "workloads": _WORKLOADS}
    queries = {name: query.format(months=_listed(months)) for name, query in queries.items()}
    kept = []
    if alone and model:
        kept.append(is_of(model))
        notes.append(
            f"The record is about {model} alone: other models' hours and rent are left out."
        )
    if workloads:
        # A reservation's unused hours are nobody's work, yet they are part of what it costs.
        kept.append(f"({is_among(workloads)} or purpose = 'idle-reservation')")
        notes.append(
            f"Hours and rent are those of {', '.join(workloads)} alone. Any hourly shape, queue "
            "figures, standing commitments and their unused hours are the whole ledger's."
        )
    if kept:
        queries["months"] = _MONTHS_OF_SOME.format(months=_listed(months), rows=" and ".join(kept))
    found = db.execute("select distinct device_model from hourly_demand order by 1").fetchall()
    choice = ModelChoice(model, {} if model else {m or UNKNOWN_MODEL: Decimal(1) for (m,) in found})
    try:
        demand = warehouse_demand(db, settings, window, choice)
    except NoHourlyDemand as error:
        return _trace(db, window, queries, notes + [f"No replay: {error}."] * bool(model and found))
    counted = [name for name, weight in demand.weights.items() if weight]
    only = f" and coalesce(device_model, '{UNKNOWN_MODEL}') in ({_listed(counted)})" * bool(model)
    queries["hours"] = _HOURS.format(months=_listed(demand.months), models=only)
    if len({model_key(name) for name in counted}) > 1:
        notes.append(
            f"The replay counts {', '.join(counted)} one for one, as device-hours do. To take the "
            "hourly shape of one of them, add `model: NAME` to `evidence.demand`."
        )
    if shapeless := [month for month in months if month not in demand.months]:
        notes.append(f"The replay leaves out {', '.join(shapeless)}: no hourly data.")
    if demand.hours_left_out:
        sources = ", ".join(demand.hours_left_out)
        notes.append(f"Hours from {sources} have no hourly shape, and are given that of the rest.")
    more = {"hourly_months": demand.months} | ({"narrowed_to": workloads} if workloads else {})
    return _trace(db, window, queries, notes + demand.notes, **more)


def as_spelled(db: Connection, model: str | None) -> str | None:
    """The ledger's name for a record's model, if only one can be meant."""
    query = "select distinct device_model from ledger_rows where device_model is not null"
    meant = meant_by(model, [name for (name,) in db.execute(query).fetchall()]) if model else []
    return meant[0] if len(meant) == 1 else model


def is_of(model: str) -> str:
    """A condition on `device_model`."""
    spelled = f"replace(lower(coalesce(device_model, '{UNKNOWN_MODEL}')), ' ', '')"
    return f"{spelled} = {literal(model_key(model))}"


def file_trace(name: str, devices: pd.Series) -> Trace:
    """The hours of a demand file, so that they need never be read from it a second time."""
    rows = [[hour.isoformat(), str(count), None] for hour, count in devices.items()]
    table = {"columns": ["hour_at", "devices", "peak_devices"], "rows": rows}
    months = sorted({row[0][:7] for row in rows if row[0]})
    content = {"file": name, "hourly_months": months, "tables": {"hours": table}}
    return Trace(to_json(content).encode())


def operations_trace(db: Connection, window: Window) -> Trace:
    months, notes = _months_in(db, window)
    queries = {"operations": _OPERATIONS, "days": _DAYS}
    queries = {name: query.format(months=_listed(months)) for name, query in queries.items()}
    return _trace(db, window, queries, notes)


def has_operations(trace: Trace) -> bool:
    figures = [value for row in trace.rows("operations") for value in list(row.values())[1:]]
    return any(value is not None for value in figures)


def closed_months(db: Connection) -> list[str]:
    query = "select month from monthly_rollup where state = 'closed' order by month"
    return [month for (month,) in db.execute(query).fetchall()]


def _months_in(db: Connection, window: Window) -> tuple[list[str], list[str]]:
    """An open or incomplete month would pass for a quiet one, so it is named and left out."""
    states = dict(db.execute("select month, state from monthly_rollup").fetchall())
    wanted = {month: states.get(month, "not in the rollup") for month in window.months()}
    left_out = {month: state for month, state in wanted.items() if state != "closed"}
    notes = [f"The evidence leaves out {name_months(left_out)}."] * bool(left_out)
    return [month for month in wanted if month not in left_out], notes


def _listed(names: list[str]) -> str:
    return ", ".join(map(literal, names)) or "null"


def _trace(
    db: Connection, window: Window, queries: dict[str, str], notes: list[str], **more: Any
) -> Trace:
    tables = {}
    for name, query in queries.items():
        rows = fetch_dicts(db, query)
        tables[name] = {
            "query": query.replace("\n", " "),
            "columns": list(rows[0]) if rows else [],
            "rows": [list(row.values()) for row in rows],
        }
    content = {
        "window": {"from": window.first, "to": window.last},
        "journal_head": fetch_value(db, "select checkpoint from journal_head"),
        "notes": notes,
    }
    return Trace(to_json(content | more | {"tables": tables}).encode())
