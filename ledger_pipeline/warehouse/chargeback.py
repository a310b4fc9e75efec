"""The table `chargeback`: each project's rent, and its share of what owned devices cost.

A purchase is costed as a decision costs it, which is in Python, so this is built after dbt.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from ledger_pipeline.core.duck import Connection, fetch_dicts, insert_rows
from ledger_pipeline.core.months import Window
from ledger_pipeline.core.shares import FINEST, apportioned
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.render import display
from ledger_pipeline.settings.model import Node
from ledger_pipeline.settings.terms import ZERO
from ledger_pipeline.warehouse.commitments import PURCHASE, read_signed
from ledger_pipeline.warehouse.inventory import nodes_behind
from ledger_pipeline.warehouse.node_costs import NodeCost, costs_in, read_purchases

Row = dict[str, Any]

NOBODY = "unassigned"
"""The project that bears what no other can be charged."""
_HOURS = ("owned_hours", "rented_hours")
_MONEY = ("rented_spend", "owned_cost", "idle_share")
_FIGURES = ", ".join(f"{n} decimal(38, 9)" for n in (*_HOURS, *_MONEY, "total", "known_total"))
_TABLE = f"create table chargeback (month varchar, project varchar, {_FIGURES}, state varchar, notes varchar)"
_USE = """
    select
        strftime(usage_date, '%Y-%m') as month, project, ownership, source,
        lower(node_class) as node_class, device_model, purpose = 'NOT-RUN' as is_idle,
        coalesce(sum(device_hours), 0) as hours, sum(spend) as spend,
        bool_or(device_hours is null) as has_unknown_hours
    from ledger_rows group by all order by all
"""


@dataclass
class _Account:
    known: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    unknown: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def lacks(self, note: str, *figures: str) -> None:
        self.unknown.update(figures)
        self.notes.append(note)

    def as_row(self) -> Row:
        total = sum((self.known[name] for name in (*_MONEY, "unsplit")), ZERO)
        return {
            **{n: None if n in self.unknown else self.known[n] for n in (*_HOURS, *_MONEY)},
            "total": None if "total" in self.unknown else total,
            "known_total": total,
            "notes": "; ".join(dict.fromkeys(self.notes)) or None,
        }


@dataclass
class _Line:
    """What ran on one line of `nodes`."""

    cost: NodeCost
    hours: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    has_rows: bool = False
    has_unknown_hours: bool = False


@dataclass
class Sharing:
    """One month's chargeback."""

    month: Row
    """Its row of `monthly_rollup`."""
    costs: Mapping[int, NodeCost]
    is_covered: Mapping[str, bool]
    """By collected source. The others are typed."""
    unlisted: Collection[str] = ()
    """The purchases that are due and not in the inventory."""

    def __post_init__(self) -> None:
        self._accounts: dict[str, _Account] = defaultdict(_Account)
        self._lines = {place: _Line(cost) for place, cost in self.costs.items()}
        self._behind: dict[tuple[Any, ...], dict[int, Decimal]] = {}

    def rows(self, uses: Iterable[Row]) -> list[Row]:
        for use in uses:
            self._take(use)
        for line in self._lines.values():
            self._share(line)
        for name in self.unlisted:
            note = f"the inventory does not list all that {name} bought, so that cost is left out"
            self._accounts[NOBODY].lacks(note, "idle_share", "total")
        if display.is_unknown(self.month):
            self._accounts[NOBODY].lacks("the month has no row", *_HOURS, *_MONEY, "total")
        month = {"month": self.month["month"], "state": self.month["state"]}
        return [
            month | {"project": name} | self._accounts[name].as_row()
            for name in sorted(self._accounts)
        ]

    def _take(self, use: Row) -> None:
        shares = self._shares_of(use) if use["ownership"] == "owned" else {}
        for place, share in shares.items():
            line = self._lines[place]
            line.has_rows = True
            line.has_unknown_hours |= use["has_unknown_hours"]
            if use["hours"] or use["has_unknown_hours"]:
                line.hours[use["project"]] += use["hours"] * share
        if use["is_idle"]:
            return
        account, hours = self._accounts[use["project"]], f"{use['ownership']}_hours"
        account.known[hours] += use["hours"]
        if use["ownership"] == "rented":
            account.known["rented_spend"] += use["spend"]
        elif not shares and (use["hours"] or use["has_unknown_hours"]):
            note = f"{use['node_class']} is not in the inventory, so its cost is unknown"
            account.lacks(note, "owned_cost", "idle_share", "total")
        if use["has_unknown_hours"]:
            costed = ["owned_cost"] if shares else []
            account.lacks("some hours are unknown", hours, *costed)

    def _shares_of(self, use: Row) -> dict[int, Decimal]:
        """Use that could be several lines' is shared by their sizes, or without them equally."""
        key = (use["source"], use["node_class"], use["device_model"])
        if key not in self._behind:
            # A typed row of another class ran on something that the inventory does not list.
            nodes = {
                place: cost.node
                for place, cost in self.costs.items()
                if cost.node.source or cost.node.class_.lower() == use["node_class"]
            }
            places = nodes_behind(use, nodes, is_typed=use["source"] not in self.is_covered)
            sizes = [self.costs[place].devices or ZERO for place in places]
            sizes = sizes if all(sizes) else [Decimal(1)] * len(sizes)
            self._behind[key] = {p: s / sum(sizes) for p, s in zip(places, sizes, strict=True)}
        return self._behind[key]

    def _share(self, line: _Line) -> None:
        cost, name, used = line.cost, line.cost.node.class_, sum(line.hours.values(), ZERO)
        accounts = [self._accounts[project] for project in line.hours]
        if cost.fixed is None:
            note = f"{name} has no cost_per_month"
            for account in accounts:
                account.lacks(note, "owned_cost", "idle_share", "total")
            if not accounts:
                self._accounts[NOBODY].lacks(note, "idle_share", "total")
            return
        is_whole = self._is_whole(line)
        total = cost.fixed + cost.per_used_hour * used
        # Without a size there is no price of an hour, and only the whole can be shared out.
        available = (cost.devices or ZERO) * Window(*[self.month["month"]] * 2).days * 24
        rate = cost.fixed / max(available, used) + cost.per_used_hour if available else ZERO
        rest = total - rate * used
        rest_as = "idle_share" if available or not used else "unsplit"
        parts = [(p, "owned_cost", hours * rate) for p, hours in line.hours.items()]
        if is_whole and used:
            parts += [(p, rest_as, rest * hours / used) for p, hours in line.hours.items()]
        elif rest.quantize(FINEST) or not is_whole:
            parts.append((NOBODY, rest_as, rest))
        amounts = apportioned([amount for *_, amount in parts], total)
        for (project, figure, _), amount in zip(parts, amounts, strict=True):
            account = self._accounts[project]
            account.known[figure] += amount
            if cost.decisions:
                account.notes.append(
                    f"{name} is costed as {' and '.join(cost.decisions)} bought it"
                )
            if not is_whole:
                note = f"not all use of {name} is known, so the rest of its cost is {NOBODY}"
                account.lacks(note, "idle_share", "total")
            if used and not available:
                note = f"{name} has no number of devices, so use and idleness cannot be told apart"
                account.lacks(note, "owned_cost", "idle_share")

    def _is_whole(self, line: _Line) -> bool:
        """Whether the hours that no row shows are known to have been idle."""
        is_typed_in = line.has_rows and self.month["state"] != "open"
        is_covered = self.is_covered.get(line.cost.node.source or "", is_typed_in)
        return is_covered and not line.has_unknown_hours


def load_chargeback_table(db: Connection, settings: Row, journal: Journal) -> None:
    """`settings` is in its journalled form."""
    nodes = [Node.model_validate(node) for node in settings["nodes"]]
    signed = [one for one in read_signed(db, [], date.max) if one.kind == PURCHASE]
    purchases = read_purchases(signed, nodes, journal)
    collected = [name for name, one in settings["sources"].items() if one["family"] != "typed"]
    rented = {name for name, one in settings["sources"].items() if one["ownership"] == "rented"}
    covered = set(
        db.execute("select month, source from source_coverage where is_covered").fetchall()
    )
    uses, rows = defaultdict(list), []
    for use in fetch_dicts(db, _USE):
        uses[use["month"]].append(use)
    for rollup in fetch_dicts(db, "from monthly_rollup order by month"):
        month = rollup["month"]
        rows += Sharing(
            rollup,
            costs_in(month, nodes, purchases, rented),
            {name: (month, name) in covered for name in collected},
            [one.decision_id for one in purchases if one.is_unlisted(month)],
        ).rows(uses[month])
    db.execute(_TABLE)
    insert_rows(db, "chargeback", [] if settings["api_only"] else rows)
