"""Changes to `nodes` that would reach closed months.

Utilisation and chargeback rest on the inventory last journalled, so a change is held by journalling
the old lines again.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import groupby
from typing import Any

from ledger_pipeline.core import clock
from ledger_pipeline.core.jsontext import to_json
from ledger_pipeline.core.months import Window, add_months, last_settled_month
from ledger_pipeline.journal.records import SettingsChange
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting.state import posted_coverage
from ledger_pipeline.render import display
from ledger_pipeline.settings.model import Settings

Node = dict[str, Any]


def listed_in(nodes: list[Node], month: str, key: str) -> dict[str, Decimal]:
    """The `devices` or the `cost_per_month` of each class, over the lines in service that give it."""
    sums: dict[str, Decimal] = defaultdict(Decimal)
    for node in nodes:
        if key in node and month in Window(node.get("since", ""), node.get("until")):
            sums[node["class"]] += Decimal(node[key])
    return dict(sums)


@dataclass
class InventoryChange:
    """The lines of one source, or with None those of no source, as journalled and as they are."""

    source: str | None
    was: list[Node]
    now: list[Node]
    closed: list[str]
    last_settled: str
    currency: str

    @property
    def moved_months(self) -> list[str]:
        """Closed months whose utilisation or chargeback would differ. A figure that was unknown
        may be given freely."""
        return sorted({*self._resized(), *self._recosted()})

    def _listed(self, month: str, key: str) -> tuple[dict[str, Decimal], dict[str, Decimal]]:
        return listed_in(self.was, month, key), listed_in(self.now, month, key)

    def _resized(self) -> list[str]:
        sizes = {month: self._listed(month, "devices") for month in self.closed}
        return [month for month, (was, now) in sizes.items() if was and was != now]

    def _recosted(self) -> list[str]:
        costs = {month: self._listed(month, "cost_per_month") for month in self.closed}
        return [month for month, (was, now) in costs.items() if was.items() - now.items()]

    def message(self) -> str:
        lines = ["`nodes` has changed for closed months, so the change is held."]
        if months := self._resized():
            sizes = self._listed(months[-1], "devices")
            was, now = (_spelled(size, display.devices) or "no devices" for size in sizes)
            lines.append(
                f"Utilisation in {display.span(months)} is of {was}, and would be of {now}."
            )
        money = partial(display.money, currency=self.currency)
        for costs, run in groupby(self._recosted(), lambda m: self._listed(m, "cost_per_month")):
            was, now = (_spelled(cost, money) for cost in costs)
            lines.append(
                f"Chargeback in {display.span(list(run))} shares out {was} a month, and would "
                f"share out {now or 'no listed cost'}."
            )
        first = add_months(self.last_settled, 1)
        lines += [
            "If the inventory was wrong, accept it with `compute-ledger run --repost --reason "
            f"REASON`. For it to apply from {first} on, list these in place of the changed lines:",
            *(f"  - {to_json(node)}" for node in self._from_now_on(first)),
        ]
        return "\n".join(lines)

    def _from_now_on(self, first: str) -> list[Node]:
        last = self.last_settled
        ended = [
            node | {"until": min(last, node.get("until", last))}
            for node in self.was
            if node not in self.now and node.get("since", last) <= last
        ]
        begun = [
            node | {"since": max(first, node.get("since", first))}
            for node in self.now
            if node not in self.was and node.get("until", first) >= first
        ]
        return [*ended, *begun]


def _spelled(by_class: dict[str, Decimal], spell: Callable[[Decimal], str]) -> str:
    return " and ".join(f"{spell(amount)} ({name})" for name, amount in by_class.items())


def inventory_changes(settings: Settings, journal: Journal) -> dict[str | None, InventoryChange]:
    if not (last := journal.last(SettingsChange)):
        return {}
    names = journal.source_names()
    was = [
        node | {"source": names[node["source"]]} if node.get("source") in names else node
        for node in last.settings["nodes"]
    ]
    now = settings.figure_settings()["nodes"]
    last_settled = last_settled_month(clock.today(), settings.settle_days)
    settled = Window(last.settings["start"], last_settled).months()
    covered = {key for key, record in posted_coverage(journal).items() if record.is_covered}
    has_rows = any(commit.has_rows for commit in journal.commits)
    changes = {}
    for name in (None, *settings.sources):
        old, new = ([node for node in nodes if node.get("source") == name] for nodes in (was, now))
        is_typed = name is None or settings.sources[name].family == "typed"
        closed = [month for month in settled if (name, month) in covered or (is_typed and has_rows)]
        if old != new:
            changes[name] = InventoryChange(name, old, new, closed, last_settled, settings.currency)
    return changes
