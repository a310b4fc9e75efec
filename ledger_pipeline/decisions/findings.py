"""What a review finds: the firings, the original figures again, today's, and the savings made."""

import json
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property, partial
from typing import Any

from ledger_pipeline.core.duck import Connection, fetch_value
from ledger_pipeline.core.jsontext import to_json
from ledger_pipeline.core.months import Window, month_of
from ledger_pipeline.decisions.bundle import frozen_bundle
from ledger_pipeline.decisions.changes import with_changes
from ledger_pipeline.decisions.comparison import Comparison, cents, compare
from ledger_pipeline.decisions.dossier import latest_readings
from ledger_pipeline.decisions.due import firings, periods_behind
from ledger_pipeline.decisions.grounding import grounded
from ledger_pipeline.decisions.log import Decision
from ledger_pipeline.decisions.pages import Page
from ledger_pipeline.decisions.record import DemandCases, Record
from ledger_pipeline.decisions.shapes import REPLAYED, Shape
from ledger_pipeline.decisions.traces import Trace, closed_months, demand_trace, operations_trace
from ledger_pipeline.journal.evidence import evidence_path
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.paid import RECENT_MONTHS
from ledger_pipeline.render import display


@dataclass(frozen=True)
class Realised:
    """One closed month of the record's period."""

    month: str
    device_hours: Decimal
    promised_saving: Decimal
    realised_saving: Decimal
    """At the record's prices, on the hours that were really used."""
    saving_by_spend: Decimal | None
    """The same, with the ledger's rented spend in place of the rent that those prices give.
    None if more ran on owned devices than the record knows of: those free hours would pass for a
    saving."""
    basis: str

    @property
    def is_bound(self) -> bool:
        """From monthly totals, a saving is an upper bound."""
        return self.basis != REPLAYED


@dataclass(frozen=True)
class Findings:
    decision: Decision
    firings: list[dict[str, Any]]
    """Those that no review has closed, each with its `periods`."""
    readings: list[dict[str, Any]]
    frozen_calculation: dict[str, Any]
    original: Comparison
    restated: Trace
    """The window of the original evidence, as the ledger has it today."""
    record: Record
    """With today's inputs."""
    recent: Trace
    operations: Trace
    lived: Trace
    """The closed months of the record's period."""
    has_incomplete_month: bool
    """In that period."""
    head: str
    through: str | None

    @cached_property
    def current(self) -> Comparison:
        """Without hours of its own, recent demand keeps the shape that was frozen."""
        frozen = self.original.shape.trace
        has_shape = self.recent.hourly is not None or frozen.hourly is None
        return compare(self.record, self.recent if has_shape else frozen)

    @property
    def is_reproduced(self) -> bool:
        return json.loads(to_json(self.original.as_json())) == self.frozen_calculation

    @cached_property
    def realised(self) -> list[Realised]:
        return realised_savings(self.decision.original, self.frozen_calculation, self.lived)


def frozen_calculation(ledger: Ledger, decision: Decision) -> dict[str, Any]:
    return dict(json.loads(evidence_path(ledger, decision.acceptance.calculation).read_bytes()))


def realised_savings(record: Record, calculation: dict[str, Any], lived: Trace) -> list[Realised]:
    promised = {
        line["month"]: Decimal(line["saving"])
        for line in calculation["costs"]
        if (line["option"], line["case"]) == (record.chosen, "base")
    }
    return [_realised(record, lived, row, promised[row["month"]]) for row in lived.rows("months")]


def _realised(record: Record, lived: Trace, row: dict[str, Any], promised: Decimal) -> Realised:
    month, hours = row["month"], Decimal(row["device_hours"])
    shape, chosen = Shape.of(record, lived, month), record.chosen_option
    costs, held = Comparison(record, shape), record.holding(chosen)
    window = Window(month, month)
    applies = (held.starts_on or date.min) < window.end_day and (
        held.ends_on or date.max
    ) >= window.start_day
    # The hours used already show whatever an optimisation saved. What they would have been
    # without it cannot be measured, so the forecast stands in.
    without = (
        record.demand_cases.at("base", month) if applies and chosen.reduction_to_come else hours
    )
    usual = costs.cost(record.status_quo, without, month).total
    cost = costs.cost(chosen.model_copy(update={"shipped": True}), hours, month)
    spent = cost.total - cost.rent + Decimal(row["rented_spend"]) + Decimal(row["credits"])
    bought = chosen.purchase().devices if applies and chosen.kind == "dedicated" else 0
    most_owned = ((shape.owned_devices or 0) + bought) * window.days * 24
    is_known = shape.owned_devices is None or Decimal(row["owned_hours"]) <= most_owned
    by_spend = cents(usual - spent) if is_known else None
    return Realised(month, hours, promised, cents(usual - cost.total), by_spend, shape.basis)


def trace_today(
    ledger: Ledger, db: Connection, decision: Decision, frozen: Trace, window: Window | None
) -> Trace:
    """Those months as the ledger has them now, measured as the `frozen` evidence was."""
    original = decision.original
    cited, found = original.evidence["demand"], Trace()
    if window:
        found = demand_trace(
            db, ledger.settings, window, cited.model, cited.alone, decision.watched
        )
    return grounded(found, db, ledger, cited.model, _owned_before(original, frozen))


def find(ledger: Ledger, db: Connection, decision: Decision, page: Page) -> Findings:
    original, frozen = decision.original, frozen_bundle(ledger, decision).demand
    cited = original.evidence["demand"]
    trace = partial(trace_today, ledger, db, decision, frozen)
    since = [m for m in closed_months(db) if m >= month_of(original.date)][-RECENT_MONTHS:]
    window = Window(since[0], since[-1]) if since else cited.window
    recent, in_force = trace(window), decision.in_force
    # Until a month has closed under the record, only a restatement can have moved the forecast.
    base = recent.mean_hours if since else _restated_base(original, frozen, recent)
    cases = _rebased(in_force.demand_cases, base, since or original.scope.window.months())
    return Findings(
        decision=decision,
        firings=[
            firing | {"periods": periods_behind(db, firing)}
            for firing in firings(db)
            if firing["decision_id"] == decision.id and firing["is_due"]
        ],
        readings=latest_readings(db, decision.id),
        frozen_calculation=frozen_calculation(ledger, decision),
        original=compare(original, frozen),
        restated=trace(cited.window),
        record=with_changes(in_force.model_copy(update={"demand_cases": cases}), page),
        recent=recent,
        operations=operations_trace(db, window) if window else Trace(),
        lived=trace(original.scope.window),
        has_incomplete_month=has_incomplete_month(db, original.scope.window),
        head=fetch_value(db, "select checkpoint from journal_head"),
        through=fetch_value(db, "select through_month from journal_head"),
    )


def _owned_before(record: Record, frozen: Trace) -> Decimal | None:
    """Work that a purchase or a move put on owned devices would otherwise have been rented."""
    chosen = record.chosen_option
    is_own_doing = chosen.kind in ("dedicated", "move") and not chosen.status_quo
    return Shape.of(record, frozen).levels[1] if is_own_doing else None


def has_incomplete_month(db: Connection, window: Window) -> bool:
    found = db.execute("select month from monthly_rollup where state = 'incomplete'").fetchall()
    return bool({month for (month,) in found} & set(window.months()))


def _restated_base(record: Record, frozen: Trace, restated: Trace) -> Decimal | None:
    if not frozen.mean_hours or restated.mean_hours in (None, frozen.mean_hours):
        return None
    return record.base_hours * (restated.mean_hours or 0) / frozen.mean_hours


def _rebased(cases: DemandCases, base: Decimal | None, months: list[str]) -> DemandCases:
    """So that the base case gives `base` in those months. Every figure keeps its proportion."""
    expected = cases.mean("base", months)
    if base is None or base == expected:
        return cases
    level = base
    return cases.mapped(
        lambda hours: display.rounded(level * hours / expected if expected else level, 4)
    )
