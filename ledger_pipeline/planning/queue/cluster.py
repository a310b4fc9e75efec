"""Which scheduler, model and months are replayed, and how large the cluster was and is."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import takewhile

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.hosts import expand_hosts
from ledger_pipeline.core.months import Window, month_of
from ledger_pipeline.planning.demand import name_months
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, meant_by
from ledger_pipeline.settings.model import Node, Settings
from ledger_pipeline.settings.terms import ZERO
from ledger_pipeline.settings.yamltext import suggestion

_MODELS = f"""
select coalesce(device_model, '{UNKNOWN_MODEL}'), strftime(min(hour_at), '%Y-%m') from hourly_demand
where source = ? and list_contains(?::varchar[], strftime(hour_at, '%Y-%m'))
group by 1 having max(peak_devices) > 0 order by 1
"""


class NothingToReplay(LedgerError):
    """The ledger has no jobs that answer the question, or several sets of them."""


@dataclass(frozen=True)
class Cluster:
    source: str
    model: str
    months: list[str]
    day: date
    nodes: list[Node]
    """The lines of the inventory that hold these devices, whenever they served."""
    months_left_out: dict[str, str]
    """Each with its reason."""

    def size_in(self, month: str) -> Decimal | None:
        """None unless the inventory says."""
        sizes = [node.devices for node in self.nodes if node.is_in_service(month)]
        return sum(filter(None, sizes), ZERO) if sizes and all(sizes) else None

    @property
    def months_at_last_size(self) -> list[str]:
        last = self.size_in(self.months[-1])
        return sorted(takewhile(lambda month: self.size_in(month) == last, reversed(self.months)))

    @property
    def node_size(self) -> Decimal | None:
        """Where the inventory's hosts show one."""
        sizes = {
            node.devices / len(expand_hosts(node.hosts))
            for node in self.nodes
            if node.devices and node.hosts and node.is_in_service(month_of(self.day))
        }
        return max((size for size in sizes if size == int(size)), default=None)


def schedulers(settings: Settings) -> list[str]:
    return [name for name, source in settings.sources.items() if source.family == "scheduler"]


def models_held(db: Connection, source: str, months: list[str]) -> dict[str, str]:
    """Each with the first of these months in which it was asked for."""
    return dict(db.execute(_MODELS, [source, months]).fetchall())


def clusters_of(
    db: Connection, settings: Settings, source: str, window: Window | None, day: date
) -> list[Cluster]:
    """One for each model that the source's jobs held, from its first month."""
    months, left_out = _months(db, source, window, day)
    models = models_held(db, source, months)
    nodes = [node for node in settings.nodes if node.source == source]

    def holds(node: Node, model: str) -> bool:
        if len(models) == 1 and not (node.model and model != UNKNOWN_MODEL):
            return True
        return (meant_by(node.model, models) if node.model else [UNKNOWN_MODEL]) == [model]

    return [
        Cluster(
            source,
            model,
            months[months.index(first) :],
            day,
            [n for n in nodes if holds(n, model)],
            left_out,
        )
        for model, first in models.items()
    ]


def choose_cluster(
    db: Connection,
    settings: Settings,
    source: str | None,
    model: str | None,
    window: Window | None,
    day: date,
) -> Cluster:
    source = _source(settings, source)
    found = {one.model: one for one in clusters_of(db, settings, source, window, day)}
    if not found:
        raise NothingToReplay(f"no job of {source} held a GPU in these months")
    meant = meant_by(model, found) if model else list(found)
    if not meant:
        raise NothingToReplay(f"no job of {source} held {model}; they held {', '.join(found)}")
    if len(meant) > 1:
        raise NothingToReplay(
            f"{source} has several device models ({', '.join(meant)}), which are replayed one at "
            f"a time: give --model '{meant[0]}'"
        )
    return found[meant[0]]


def _source(settings: Settings, wanted: str | None) -> str:
    known = schedulers(settings)
    if wanted and wanted not in settings.sources:
        raise NothingToReplay(f"there is no source {wanted!r}{suggestion(wanted, known)}")
    if wanted and wanted not in known:
        kind = settings.sources[wanted].kind
        raise NothingToReplay(f"{wanted} is of kind {kind}, which keeps no jobs to replay")
    if not known:
        raise NothingToReplay("no source is a scheduler's job log, so there are no jobs to replay")
    if not wanted and len(known) > 1:
        raise NothingToReplay(
            f"there are several schedulers ({', '.join(known)}): give --source {known[0]}"
        )
    return wanted or known[0]


def _months(
    db: Connection, source: str, window: Window | None, day: date
) -> tuple[list[str], dict[str, str]]:
    """Those that are over, and that the log shows whole and with its waits; and the others."""
    rows = fetch_dicts(db, "from source_coverage where source = ? order by month", [source])
    coverage = {row["month"]: row for row in rows}

    def fault(month: str) -> str | None:
        if month >= month_of(day):
            return f"not over on {day}"
        if month not in coverage:
            return "not covered: no run has collected it"
        if not (row := coverage[month])["is_covered"]:
            return f"not covered: {row['notes'] or 'its log is not yet whole'}"
        return "its log has no submit times" if row["queued_hours"] is None else None

    asked = window.months() if window else [month for month in coverage if month < month_of(day)]
    left_out = {month: why for month in asked if (why := fault(month))}
    if not (months := [month for month in asked if month not in left_out]):
        why = name_months(left_out) or f"no run has collected one that was over on {day}"
        raise NothingToReplay(f"{source} has no month to replay: {why}")
    return months, left_out
