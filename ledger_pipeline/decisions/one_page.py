"""A decision on one page, for whoever signs it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from ledger_pipeline.core import clock
from ledger_pipeline.core.duck import Connection
from ledger_pipeline.decisions import comparison_text as words
from ledger_pipeline.decisions.acceptance import inspect
from ledger_pipeline.decisions.bundle import frozen_bundle
from ledger_pipeline.decisions.capacity import Size, contradictions
from ledger_pipeline.decisions.comparison import Comparison, compare
from ledger_pipeline.decisions.comparison_limits import comparison_notes, price_caveat
from ledger_pipeline.decisions.dossier import assumed
from ledger_pipeline.decisions.findings import (
    Realised,
    frozen_calculation,
    has_incomplete_month,
    realised_savings,
    trace_today,
)
from ledger_pipeline.decisions.log import Decision, named, read_decisions
from ledger_pipeline.decisions.option_text import describe_option, options_table
from ledger_pipeline.decisions.pages import Page, find_page
from ledger_pipeline.decisions.record import Record
from ledger_pipeline.decisions.review_text import savings_parts
from ledger_pipeline.decisions.rule_words import rule_in_words
from ledger_pipeline.decisions.signatures import SignOff, sign_offs
from ledger_pipeline.decisions.trigger_states import read_trigger_states
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.planning.paid_gap import is_far_from
from ledger_pipeline.render import markdown
from ledger_pipeline.render.display import Money, devices, figure, span
from ledger_pipeline.render.document import Bullet, Document, Heading, Lines, Part, Table
from ledger_pipeline.warehouse.queries import open_warehouse


@dataclass(frozen=True)
class OnePage:
    record: Record
    """In force."""
    page: Page
    comparison: Comparison
    """As accepted; for a draft, on the ledger as it is."""
    day: date
    """When its quotes are judged."""
    money: Money
    signed: list[SignOff]
    triggers: list[dict[str, Any]]
    watched: list[str]
    decision: Decision | None = None
    realised: list[Realised] = field(default_factory=list)
    has_gaps: bool = False
    """Whether a month of the period is incomplete, and so left out of `realised`."""
    cautions: list[str] = field(default_factory=list)

    @classmethod
    def find(cls, ledger: Ledger, wanted: str) -> "OnePage":
        journal = ledger.journal()
        if not (decision := named(read_decisions(journal), wanted)):
            return cls.of_draft(ledger, journal, find_page(ledger, wanted))
        with open_warehouse(ledger) as db:
            return cls.of_accepted(ledger, journal, db, decision)

    @classmethod
    def of_accepted(
        cls, ledger: Ledger, journal: Journal, db: Connection, decision: Decision
    ) -> "OnePage":
        page, currency = decision.page(ledger), ledger.settings.currency
        original, frozen = decision.original, frozen_bundle(ledger, decision).demand
        lived = trace_today(ledger, db, decision, frozen, original.scope.window)
        return cls(
            record=decision.in_force,
            page=page,
            comparison=compare(original, frozen),
            day=decision.accepted_on,
            money=Money(currency),
            signed=sign_offs(ledger, journal, decision.in_force, decision),
            triggers=read_trigger_states(db, currency).get(decision.id, []),
            watched=decision.watched,
            decision=decision,
            realised=realised_savings(original, frozen_calculation(ledger, decision), lived),
            has_gaps=has_incomplete_month(db, original.scope.window),
            cautions=decision.override_notice,
        )

    @classmethod
    def of_draft(cls, ledger: Ledger, journal: Journal, page: Page) -> "OnePage":
        found, currency = inspect(ledger, journal, page), ledger.settings.currency
        record = found.complete()
        demand = record.evidence["demand"]
        narrowing = {
            "workloads": found.bundle.watched,
            "device_model": demand.alone and demand.model,
        }
        triggers = [
            {"trigger_name": one["name"], "owner": one["owner"], "state": "not yet watched"}
            | {"in_words": rule_in_words(one | narrowing, currency), "period": "", "reading": ""}
            for one in record.as_terms()["review_triggers"]
        ]
        return cls(
            record=record,
            page=page,
            comparison=compare(record, found.bundle.demand),
            day=clock.today(),
            money=Money(currency),
            signed=sign_offs(ledger, journal, record, page),
            triggers=triggers,
            watched=found.bundle.watched,
            cautions=[f"It cannot be accepted yet: {unmet}" for unmet in found.unmet],
        )

    def document(self, stamp: str) -> Document:
        parts = [part for part in self._parts() if part]
        return Document(parts, f"{self.record.id}: {self.page.title}", stamp)

    def in_brief(self) -> list[str]:
        """What its card in the report says."""
        return list(filter(None, [self._commitment, self._costs, self._so_far, self._unsigned]))

    def _parts(self) -> Iterator[Part]:
        comparison, record = self.comparison, self.record
        yield self._commitment
        yield Lines(list(filter(None, [self._standing, self._due, self._so_far, self._unsigned])))
        yield from self.cautions
        yield Heading("Why")
        reason = self.decision.acceptance.rationale if self.decision else self.page.rationale
        yield from markdown.paragraphs(reason) or ["No reason was given."]
        yield Heading("Capacity")
        yield from map(Bullet, self._capacity())
        yield Heading("What each option costs a month")
        yield words.basis_sentence(comparison)
        yield words.cost_table(comparison, self.day, self.money)
        yield from words.grounding_sentences(comparison, self.money)
        if oversized := list(words.oversized(comparison, only=record.chosen)):
            yield from map(Bullet, [*oversized, f"The safe size is {words.safe_size(comparison)}"])
        yield Heading("The options side by side")
        yield options_table(record, self.day)
        yield from (describe_option(record, o, self.day) for o in record.options if o.unavailable)
        if self.decision:
            yield Heading("Promised and realised saving")
            yield from self._savings()
        yield Heading("What would reopen it")
        yield self._triggers()
        yield Heading("Assumptions")
        yield self._assumptions()
        yield Heading("Limits")
        limits = [f"Confidence is {record.confidence}.", *comparison_notes(comparison)]
        limits += [
            f"No {name} evidence is attached: {cited.unavailable}"
            for name, cited in record.evidence.items()
            if cited.unavailable
        ]
        yield from map(Bullet, [*limits, price_caveat(record)])
        yield Heading("Sign-off")
        yield Table(
            ["For the", "Reviewer", "State"],
            [[one.role, one.reviewer, one.state] for one in self.signed],
            figures=(),
            footnote=f"{self.page.name} has the SHA-256 "
            f"{hashlib.sha256(self.page.text.encode()).hexdigest()}.",
        )

    @property
    def _commitment(self) -> str:
        option, money = self.record.chosen_option, self.money
        held, size = self.record.holding(option), Size.of(option)
        if size is None:
            return f"The choice is {option.name}, which commits to no capacity."
        amount = (
            devices(size.devices) if size.devices else f"{figure(size.hours)} GPU-hours a month"
        )
        if option.kind == "dedicated":
            if option.status_quo:
                return f"The choice is {option.name}: keep the {amount} already owned."
            price = money(option.purchase().price)
            return f"The choice is {option.name}: buy {amount} for {price}, from {held.starts_on}."
        if held.ends_on:
            cost = f"from {held.starts_on} to {held.ends_on}, for {money(held.cost_if_idle)} in all"
        else:
            rate = held.contract.committed_rate
            cost = f"for {money(rate * size.hours + held.contract.extra_per_month)} a month"
        return f"The choice is {option.name}: commit to {amount} {cost}, busy or idle."

    @property
    def _costs(self) -> str:
        costs = words.base_costs(self.comparison, self.money)
        return f"Cost a month in the base case, as accepted: {costs}."

    @property
    def _standing(self) -> str:
        record, decision = self.record, self.decision
        if decision is None:
            return f"Proposed on {record.date} by {record.owner}, and not yet accepted."
        said = [f"Accepted on {self.day}; {record.owner} answers for it."]
        said += [f"It supersedes {record.supersedes}."] * bool(record.supersedes)
        said += [
            f"Reviewed on {one.recorded_at.date()}, with the outcome “{one.outcome}”"
            + (f": {one.reason.rstrip('.')}." if one.reason else ".")
            for one in decision.reviews
        ]
        if any(one.outcome == "amend" for one in decision.reviews):
            said.append("The table of costs and the promise are still those that were accepted.")
        if decision.superseded_by:
            said.append(f"It is superseded by {decision.superseded_by}.")
        return " ".join(said)

    @property
    def _due(self) -> str:
        fired = [one["in_words"] for one in self.triggers if one.get("is_due")]
        return f"A review is due, since {'; '.join(fired)}." * bool(fired)

    @property
    def _so_far(self) -> str:
        if not self.realised or self.record.chosen_option.status_quo:
            return ""
        promised, realised = (
            sum((getattr(month, key) for month in self.realised), Decimal(0))
            for key in ("promised_saving", "realised_saving")
        )
        bound = "at most " * any(month.is_bound for month in self.realised)
        months = span([month.month for month in self.realised])
        spent = [m.saving_by_spend for m in self.realised if m.saving_by_spend is not None]
        by_spend = sum(spent, Decimal(0))
        differs = len(spent) == len(self.realised) and is_far_from(realised, by_spend)
        doubt = f" at the record's prices, but {self.money(by_spend)} by what was spent" * differs
        return (
            f"Saving so far ({months}{', without its incomplete months' * self.has_gaps}): "
            f"{self.money(promised)} promised, {bound}{self.money(realised)} realised{doubt}."
        )

    @property
    def _unsigned(self) -> str:
        waiting = [f"{one.reviewer} ({one.role})" for one in self.signed if not one.holds]
        said = [f"Not signed by {' or '.join(waiting)}."] * bool(waiting)
        said += [
            f"{one.stand_in} signed in place of {one.reviewer} ({one.role})."
            for one in self.signed
            if one.holds and one.stand_in
        ]
        return " ".join(said) or "Every reviewer has signed."

    def _capacity(self) -> Iterator[str]:
        stated, option, scope = self.record.capacity, self.record.chosen_option, self.record.scope
        # A record that was accepted before capacity was checked may say anything here.
        wrong = dict(contradictions(option, stated.model_dump()))
        size = Size.of(option)
        shown = stated.model_copy(update=size.as_capacity()) if size and wrong else stated
        yield (
            f"{figure(shown.gpu_hours_per_month)} GPU-hours a month "
            f"{'held' if size else 'expected'}, and {figure(shown.simultaneous_accelerators)} "
            f"accelerator{'s' * (shown.simultaneous_accelerators != 1)} at once."
        )
        yield from (f"The record's own `{key}` {cause}." for key, cause in wrong.items())
        yield (
            f"{stated.hardware_family}, {stated.node_shape}; {stated.provider}, {stated.region}; "
            f"{stated.service_tier}."
        )
        watched = f"only {', '.join(self.watched)}" if self.watched else "the whole ledger"
        yield (
            f"Workloads: {', '.join(scope.workloads)}, from {scope.from_} to {scope.to}. Its "
            f"triggers on demand watch {watched}."
        )

    def _savings(self) -> Iterator[Part]:
        if self.record.chosen_option.status_quo:
            yield "The status quo was chosen, so no saving was promised."
        else:
            yield from savings_parts(self.realised, str(self.record.chosen), self.money)

    def _triggers(self) -> Table:
        keys = ("trigger_name", "state", "in_words", "reading", "period", "owner")
        headings = ["Trigger", "State", "Fires when", "Reading", "For", "Owner"]
        rows = [[one[key] for key in keys] for one in self.triggers]
        return Table(headings, rows, ["Reading", "For"])

    def _assumptions(self) -> Table:
        rows = [
            [
                one.name,
                assumed(one) + f" in {one.window}" * bool(one.window),
                f"{one.kind}, from {one.source}; {one.confidence} confidence",
                " or ".join(
                    filter(None, [one.trigger and f"{one.trigger} fires", str(one.expires or "")])
                ),
                one.owner,
            ]
            for one in self.record.assumptions
        ]
        return Table(["Assumption", "Value", "Basis", "Holds until", "Owner"], rows, figures=())
