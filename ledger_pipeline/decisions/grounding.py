"""Where the lab stood, frozen with a demand trace: what ran on owned devices, what was idle, and
what was signed. A trace without it, as earlier records froze, prices every hour."""

from dataclasses import asdict, dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from ledger_pipeline.core import clock
from ledger_pipeline.core.duck import Connection, literal
from ledger_pipeline.core.jsontext import to_json
from ledger_pipeline.decisions.traces import Trace, as_spelled, is_of
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.owned import Owned
from ledger_pipeline.planning.signed import misfits, models_meant, signed_for
from ledger_pipeline.planning.standing import Standing, read_standing
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, model_key, worth_in
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.warehouse.commitments import Signed

_HOURLY_SOURCES = "select distinct source from hourly_demand where mean_devices > 0"
_OWNED_HOURS = """select hour_at, sum(mean_devices) as devices from hourly_demand
where ownership = 'owned' and mean_devices > 0 and strftime(hour_at, '%Y-%m') in ({months})
{model} group by 1 order by 1"""


@dataclass(frozen=True)
class Spare:
    """A line of the inventory, and how many rented devices' work one of its own does."""

    model: str
    devices: Decimal
    idle_devices: Decimal
    ratio: Decimal | None
    has_hours: bool
    """Whether its use, if it has any, is in the hourly demand."""


@dataclass(frozen=True)
class Grounding:
    commitments: tuple[Signed, ...] = ()
    inventory: tuple[Spare, ...] = ()
    on_demand_rate: Decimal | None = None
    rate_months: tuple[str, ...] = ()
    rented_models: tuple[str, ...] = ()
    model: str | None = None
    """The one that the trace's hours are of."""
    most_owned_hours: Decimal | None = None
    """A month's owned hours beyond this are the decision's own doing."""

    @cached_property
    def movable(self) -> list[Spare]:
        return [spare for spare in self.inventory if spare.ratio and spare.idle_devices >= 1]


_FORM = TypeAdapter(Grounding)


def grounding_of(trace: Trace) -> Grounding | None:
    return _FORM.validate_python(trace.data["grounding"]) if "grounding" in trace.data else None


def grounded(
    trace: Trace,
    db: Connection,
    ledger: Ledger,
    model: str | None = None,
    most_owned_hours: Decimal | None = None,
) -> Trace:
    standing, settings = read_standing(db, ledger, clock.today()), ledger.settings
    model = as_spelled(db, model)
    window = trace.data.get("window")
    since = date.fromisoformat(f"{window['from']}-01") if window else standing.day
    hourly = {name for (name,) in db.execute(_HOURLY_SOURCES).fetchall()}
    signed = [one for one in standing.known_commitments if (one.ends_on or since) >= since]
    grounding = Grounding(
        commitments=tuple(_serving(signed, standing, settings, model)),
        inventory=tuple(
            _spare(owned, standing, settings, model, hourly) for owned in standing.owned
        ),
        on_demand_rate=standing.on_demand_rate(model),
        rate_months=tuple(standing.rate_months(model)),
        rented_models=tuple(name for name in standing.paid if name != UNKNOWN_MODEL),
        model=model,
        most_owned_hours=most_owned_hours,
    )
    owned = _owned_hours(db, trace.hourly_months if window else [], model)
    tables = trace.data.get("tables", {}) | {"owned_hours": owned}
    notes = [note for one in standing.commitments for note in misfits(one, standing.models)]
    more = {"notes": list(dict.fromkeys([*trace.notes, *notes])), "tables": tables}
    return Trace(to_json(trace.data | {"grounding": asdict(grounding)} | more).encode())


def grounded_as(other: Trace, trace: Trace) -> Trace:
    """This trace's hours, owned and rented, with the `other`'s inventory and commitments."""
    data = dict(trace.data)
    own = data.pop("grounding")
    if before := other.data.get("grounding"):
        data["grounding"] = before | {"most_owned_hours": own["most_owned_hours"]}
    return Trace(to_json(data).encode())


def _serving(
    signed: list[Signed], standing: Standing, settings: Settings, model: str | None
) -> list[Signed]:
    """A record about no one model counts all that are rented one for one, and so their commitments."""
    rented = [*standing.models, *([model] if model and model not in standing.models else [])]
    if model or len(rented) == 1:
        return signed_for(model or rented[0], signed, rented, settings.device_ratios)
    return [one for one in signed if models_meant(one, rented)]


def _owned_hours(db: Connection, months: list[str], model: str | None) -> dict[str, Any]:
    query = _OWNED_HOURS.format(
        months=", ".join(map(literal, months)) or "null",
        model=f"and {is_of(model)}" if model else "",
    ).replace("\n", " ")
    return {"query": query, "columns": ["hour_at", "devices"], "rows": db.execute(query).fetchall()}


def _spare(
    owned: Owned, standing: Standing, settings: Settings, model: str | None, hourly: set[str]
) -> Spare:
    """Across models, work moves only by a ratio; to several, by the least favourable."""
    rented = [model] if model else standing.models
    ratios = [worth_in(owned.model, name, settings.device_ratios) for name in rented]
    known = [ratio for ratio in ratios if ratio is not None]
    # The trace holds only the hours that are spelled as its model is.
    is_traced = owned.source in hourly and model_key(model or owned.model) == model_key(owned.model)
    ratio = min(known) if known and known == ratios else None
    return Spare(owned.model, owned.devices, owned.idle_devices, ratio, is_traced)
