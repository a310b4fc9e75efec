"""Closed months whose figures have moved, read from the journal, whichever command moved them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from ledger_pipeline.core.duck import Connection, connect, fetch_dicts
from ledger_pipeline.core.months import Window, last_settled_month
from ledger_pipeline.journal.commit import Commit
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.owing import closed_unowed, owed_from
from ledger_pipeline.journal.records import Coverage, SettingsChange
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.journal.workspace import scratch_folder
from ledger_pipeline.posting.inventory import listed_in
from ledger_pipeline.render import display
from ledger_pipeline.warehouse.entries import load_entries

Figures = dict[str, Decimal]
_COST_OF = "listed cost of "
_AMOUNTS = ("owned_hours", "rented_hours", "rented_spend", "credits")
_POSTED = """
    select seq, strftime(usage_date, '%Y-%m') as month, list(distinct source) as sources,
        coalesce(sum(device_hours) filter (ownership != 'rented'), 0) as owned_hours,
        coalesce(sum(device_hours) filter (ownership = 'rented'), 0) as rented_hours,
        coalesce(sum(spend) filter (ownership = 'rented'), 0) as rented_spend,
        coalesce(sum(credits), 0) as credits
    from ledger_entries group by all
"""
# As much of that mart as `_POSTED` reads, for commands that must not wait for dbt.
_UNMODELLED = """
    create view ledger_entries as
    select written.seq, entry.usage_date, entry.source, entry.ownership,
        if(written.reverses is null, 1, -1) as sign,
        sign * coalesce(entry.wall_hours, entry.busy_hours) as device_hours,
        sign * entry.spend as spend, sign * entry.credits as credits
    from journal.entries as written
    inner join journal.entries as entry on coalesce(written.reverses, written.id) = entry.id
"""


@dataclass(frozen=True)
class Move:
    month: str
    was: Figures
    now: Figures
    seq: int
    """The last commit that moved it."""
    causes: list[str]

    @property
    def subject(self) -> str:
        return f"{self.month} had closed, and its figures have moved"

    def lines(self, currency: str) -> list[str]:
        return [
            f"  {display.one_line(name).replace('_', ' ')}: from "
            f"{_spelled(name, self.was, currency)} to {_spelled(name, self.now, currency)}"
            for name in self.was | self.now
            if self.was.get(name) != self.now.get(name)
        ]


def _spelled(name: str, figures: Figures, currency: str) -> str:
    if (value := figures.get(name)) is None:
        return "none"
    if name in ("rented_spend", "credits") or name.startswith(_COST_OF):
        return display.money(value, currency)
    return display.devices(value) if name == "devices_listed" else display.hours(value)


def describe_moves(ledger: Ledger, seq: int) -> list[str]:
    """What a command that builds no warehouse says of the commits after `seq`."""
    journal = ledger.journal()
    with scratch_folder(ledger) as scratch, connect() as db:
        load_entries(db, ledger, journal, scratch)
        db.execute(_UNMODELLED)
        moves = moves_since(journal, db, seq)
    return ["\n".join([move.subject, *move.lines(ledger.settings.currency)]) for move in moves]


def moves_since(journal: Journal, db: Connection, seq: int) -> list[Move]:
    """One for each month that the commits after `seq` moved. `db` is the warehouse."""
    posted, history = defaultdict(list), _History(journal.source_names(), closed_unowed(journal))
    for row in fetch_dicts(db, _POSTED):
        posted[row["seq"]].append(row)
    moves: dict[str, Move] = {}
    for commit in journal.commits:
        rows = posted[commit.seq]
        before = history.closed_before(commit, rows) if commit.seq > seq else {}
        history.add(commit, rows)
        for month, was in before.items():
            if (now := history.figures(month)) != was:
                move = moves.get(month, Move(month, was, now, commit.seq, []))
                sources = sorted(s for row in rows if row["month"] == month for s in row["sources"])
                cause = ": ".join(filter(None, [", ".join(sources), commit.reason]))
                causes = [*move.causes, f"commit {commit.seq}" + f" ({cause})" * bool(cause)]
                moves[month] = replace(move, now=now, seq=commit.seq, causes=causes)
    return [move for _, move in sorted(moves.items()) if move.was != move.now]


@dataclass
class _History:
    """The months as they stood after some commit. The rollup knows only how they stand now."""

    names: dict[str, str]
    unowed: dict[str, str]
    settings: dict[str, Any] = field(default_factory=dict)
    totals: dict[str, Figures] = field(default_factory=dict)
    queues: dict[str, Figures] = field(default_factory=lambda: defaultdict(dict))
    covered: set[tuple[str, str]] = field(default_factory=set)
    """Once covered, a month's figures may have been passed on, even if it is in doubt later."""

    def add(self, commit: Commit, rows: list[dict[str, Any]]) -> None:
        for row in rows:
            total = self.totals.get(row["month"], {})
            self.totals[row["month"]] = {key: total.get(key, 0) + row[key] for key in _AMOUNTS}
        for record in commit.records:
            if isinstance(record, SettingsChange):
                self.settings = record.settings
            elif isinstance(record, Coverage):
                name = self.names.get(record.source, record.source)
                self.queues[record.month][name] = record.queued_hours or Decimal(0)
                self.covered |= {(name, record.month)} if record.is_covered else set()

    def figures(self, month: str) -> Figures:
        queued = sum(self.queues[month].values(), Decimal(0))
        nodes = self.settings["nodes"]
        devices = sum(listed_in(nodes, month, "devices").values(), Decimal(0))
        costs = {
            _COST_OF + name: x for name, x in listed_in(nodes, month, "cost_per_month").items()
        }
        return self.totals[month] | {"queued_hours": queued, "devices_listed": devices} | costs

    def closed_before(self, commit: Commit, rows: list[dict[str, Any]]) -> dict[str, Figures]:
        """The figures of the closed months that this commit may touch."""
        if not self.totals:
            return {}
        touched = {row["month"] for row in rows}
        touched |= {record.month for record in commit.records if isinstance(record, Coverage)}
        if any(isinstance(record, SettingsChange) for record in commit.records):
            touched = set(self.totals)
        last = last_settled_month(commit.recorded_at.date(), self.settings["settle_days"])
        return {
            month: self.figures(month)
            for month in touched & self.totals.keys()
            if month in Window(self.settings["start"], last)
            and all((name, month) in self.covered for name in self._owing(month))
        }

    def _owing(self, month: str) -> Iterator[str]:
        for name, source in self.settings["sources"].items():
            is_owed = month in Window(source.get("since", ""), source.get("until"))
            present = self.names.get(name, name)
            if is_owed and month >= owed_from(source, self.unowed.get(present)):
                yield present
