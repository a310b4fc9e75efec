"""The devices in service, and how many of them are idle."""

from dataclasses import dataclass
from decimal import Decimal

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.core.months import Window
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, model_key
from ledger_pipeline.settings.model import Node, Settings
from ledger_pipeline.settings.terms import ZERO

_OWNED_USE = """
select source, lower(node_class) as node_class, device_model, sum(device_hours) as hours
from ledger_rows
where ownership = 'owned' and list_contains(?::varchar[], strftime(usage_date, '%Y-%m'))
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


def read_owned(db: Connection, settings: Settings, months: list[str], month: str) -> list[Owned]:
    """Use that could be several lines' is shared among them by their size."""
    nodes = [
        n for n in settings.nodes if n.devices and (n.since or month) <= month <= (n.until or month)
    ]
    hours = sum(Window(m, m).days * 24 for m in months)
    used, seen = [ZERO] * len(nodes), [set[str]() for _ in nodes]
    for line in fetch_dicts(db, _OWNED_USE, [months]):
        places = _nodes_behind(line, nodes, settings)
        size = sum(nodes[place].devices or ZERO for place in places)
        for place in places:
            used[place] += line["hours"] * nodes[place].devices / size / hours
            seen[place].add(line["device_model"] or UNKNOWN_MODEL)
    return [
        Owned(
            node.class_,
            node.model or (min(models) if len(models) == 1 else UNKNOWN_MODEL),
            node.devices,
            max(node.devices - busy, ZERO) if months else ZERO,
            node.source,
        )
        for node, busy, models in zip(nodes, used, seen, strict=True)
        if node.devices
    ]


def _nodes_behind(line: dict, nodes: list[Node], settings: Settings) -> list[int]:
    source = settings.sources.get(line["source"])
    names = {line["source"], *([None] if source is None or source.family == "typed" else [])}
    own = [place for place, node in enumerate(nodes) if node.source in names]
    model = model_key(line["device_model"] or UNKNOWN_MODEL)
    return (
        [place for place in own if model_key(nodes[place].model or "") == model]
        or [place for place in own if nodes[place].class_.lower() == line["node_class"]]
        or own
    )
