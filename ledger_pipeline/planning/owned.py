"""The devices in service, and the rented work that the idle ones could take."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.core.months import days_in
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.settings.terms import ZERO
from ledger_pipeline.warehouse.inventory import nodes_behind

_OWNED_USE = """
select source, lower(node_class) as node_class, device_model, sum(device_hours) as hours
from ledger_rows
where ownership = 'owned' and strftime(usage_date, '%Y-%m') = ?
group by all having hours > 0 order by all
"""


@dataclass(frozen=True)
class Owned:
    """A line of the inventory that is in service."""

    node_class: str
    model: str
    devices: Decimal
    idle_devices: Decimal
    """On average over the recent months."""
    source: str | None


def read_owned(
    db: Connection,
    settings: Settings,
    months: list[str],
    month: str,
    set_aside: Mapping[int, Decimal],
) -> list[Owned]:
    """Less the devices of each line of `nodes` that are set aside for other work."""
    use, found = {m: use_of_nodes(db, settings, m) for m in months}, []
    for place, node in enumerate(settings.nodes):
        devices = (node.devices or ZERO) - set_aside.get(place, ZERO)
        if devices > 0 and node.is_in_service(month):
            own = {m: use[m][place] for m in months if node.is_in_service(m)}
            hours = sum((sum(by_model.values(), ZERO) for by_model in own.values()), ZERO)
            busy = hours / (days_in(own) * 24 or 1)
            seen = {model for by_model in own.values() for model in by_model}
            model = node.model or (min(seen) if len(seen) == 1 else UNKNOWN_MODEL)
            idle = max(devices - busy, ZERO) if months else ZERO
            found.append(Owned(node.class_, model, devices, idle, node.source))
    return found


def use_of_nodes(db: Connection, settings: Settings, month: str) -> list[dict[str, Decimal]]:
    """Each line's device-hours by model. Use that could be several lines' is shared by size."""
    nodes = {
        place: node
        for place, node in enumerate(settings.nodes)
        if node.devices and node.is_in_service(month)
    }
    used: list[dict[str, Decimal]] = [defaultdict(Decimal) for _ in settings.nodes]
    for line in fetch_dicts(db, _OWNED_USE, [month]) if nodes else []:
        source = settings.sources.get(line["source"])
        behind = nodes_behind(line, nodes, is_typed=source is None or source.family == "typed")
        sizes = {at: nodes[at].devices or ZERO for at in behind}
        for place, size in sizes.items():
            hours = line["hours"] * size / sum(sizes.values())
            used[place][line["device_model"] or UNKNOWN_MODEL] += hours
    return used


def work_moved(rented: pd.Series, committed: Decimal, room: pd.Series | float) -> pd.Series:
    """The rented devices of each hour whose work idle ones could take, given the room on them.
    What is committed is paid anyway, so moving that saves nothing."""
    return np.minimum((rented - float(committed)).clip(lower=0), np.maximum(room, 0))
