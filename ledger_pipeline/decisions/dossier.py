"""One record, accepted or not: its comparison, and all that is known about it."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from ledger_pipeline.core import clock
from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.decisions.beside_advice import BesideAdvice, advised_in
from ledger_pipeline.decisions.bundle import Bundle, frozen_bundle, gather
from ledger_pipeline.decisions.checks import check_figures
from ledger_pipeline.decisions.comparison import Comparison, compare
from ledger_pipeline.decisions.comparison_limits import comparison_notes, price_caveat
from ledger_pipeline.decisions.comparison_text import comparison_parts, oversized
from ledger_pipeline.decisions.index import summarise
from ledger_pipeline.decisions.log import Decision, named, read_decisions
from ledger_pipeline.decisions.metrics import BUILT_IN
from ledger_pipeline.decisions.operations_text import operations_parts
from ledger_pipeline.decisions.option_text import describe_option
from ledger_pipeline.decisions.pages import find_page
from ledger_pipeline.decisions.record import Assumption, Evidence, Record
from ledger_pipeline.decisions.signatures import SignOff, sign_offs
from ledger_pipeline.decisions.status_quo import status_quo_of
from ledger_pipeline.decisions.waits import predicted_waits
from ledger_pipeline.journal.evidence import evidence_path
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.render.display import Money, figure
from ledger_pipeline.render.document import Bullet, Document, Heading, Part, Table, Verbatim
from ledger_pipeline.settings.yamltext import refusal
from ledger_pipeline.warehouse.queries import open_warehouse

_LATEST_READINGS = """
select trigger_name, rule, owner, period, observed, verdict,
    bool_or(is_due) over (partition by trigger_name) as is_due
from review_evaluations where decision_id = ?
qualify row_number() over (partition by trigger_name order by period desc) = 1
order by trigger_name
"""


@dataclass(frozen=True)
class Costed:
    comparison: Comparison
    bundle: Bundle
    decision: Decision | None
    advice: bytes | None
    """The record's evidence of that name."""

    @property
    def beside_advice(self) -> BesideAdvice | None:
        advised = advised_in(self.advice, self.comparison.figures.chosen)
        return BesideAdvice(advised, self.comparison) if advised else None

    @property
    def day(self) -> date:
        """When its quotes are judged."""
        return self.decision.accepted_on if self.decision else clock.today()

    def document(self, money: Money) -> Document:
        figures, opening = self.comparison.figures, []
        if self.decision:
            amended = any(review.outcome == "amend" for review in self.decision.reviews)
            opening = [
                f"As accepted on {self.day}, from the frozen evidence."
                + f" It was amended since: see `decision review {figures.id}`." * amended,
                *self.decision.override_notice,
            ]
        advice = " ".join(beside.sentences(money)) if (beside := self.beside_advice) else ""
        parts: list[Part] = [
            ": ".join(filter(None, [figures.id, figures.title])),
            *opening,
            *comparison_parts(self.comparison, self.day, money, advice),
            *operations_parts(self.bundle.operations),
        ]
        return Document(parts)

    def as_json(self) -> dict[str, Any]:
        figures = self.comparison.figures
        waits = {name: vars(one) for name, one in predicted_waits(self.bundle.demand).items()}
        options = [
            option.model_dump(include={"name", "kind", "status_quo", "unavailable"})
            | {
                "is_hypothetical": None
                if option.unavailable
                else bool(option.quote_fault(self.day)),
                "predicted_wait": waits.get(option.name),
            }
            for option in figures.options
        ]
        notes = [*oversized(self.comparison), *comparison_notes(self.comparison)]
        before, beside = status_quo_of(self.comparison), self.beside_advice
        return {
            "id": figures.id,
            "chosen": figures.chosen,
            "override_reason": self.decision.override_reason if self.decision else None,
            "options": options,
            "paid_per_month": before and before.paid_per_month,
            "gap_reasons": before.gap_reasons if before else [],
            "advice": beside and vars(beside.advised) | {"base_case": beside.saving},
            "commitments": [vars(one) for one in self.comparison.commitments],
            **self.comparison.as_json(),
            "notes": [*notes, price_caveat(figures)],
        }


def cost_record(ledger: Ledger, wanted: str) -> Costed:
    """An accepted record from its frozen evidence; a draft from the ledger as it is now."""
    if decision := named(read_decisions(ledger.journal()), wanted):
        bundle = frozen_bundle(ledger, decision)
        sha256 = decision.acceptance.files.get("advice")
        advice = evidence_path(ledger, sha256).read_bytes() if sha256 else None
        return Costed(compare(decision.original, bundle.demand), bundle, decision, advice)
    page = find_page(ledger, wanted)
    figures, faults = check_figures(page.document)
    if figures is None:
        raise refusal(page.name, faults)
    with open_warehouse(ledger) as db:
        bundle = gather(ledger, db, figures.evidence, figures)
    return Costed(compare(figures, bundle.demand), bundle, None, bundle.files.get("advice"))


def latest_readings(db: Connection, decision_id: str) -> list[dict[str, Any]]:
    return fetch_dicts(db, _LATEST_READINGS, [decision_id])


def readings_table(readings: list[dict[str, Any]]) -> Table:
    rows = [
        [
            *(row[key] for key in ("trigger_name", "rule", "owner", "period")),
            "" if row["observed"] is None else figure(row["observed"], 4),
            row["verdict"] + ", review due" * row["is_due"],
        ]
        for row in readings
    ]
    headings = ["Trigger", "Fires when", "Owner", "Period", "Observed", "Verdict"]
    return Table(headings, rows, ["Observed"])


def show_record(ledger: Ledger, wanted: str) -> tuple[dict[str, Any], Document]:
    """As JSON and in words. A draft is shown as it is written."""
    if not (decision := named(read_decisions(ledger.journal()), wanted)):
        page = find_page(ledger, wanted)
        shown = summarise(page, None) | {"record": page.data, "rationale": page.rationale}
        return shown, Document([f"{page.name} is not accepted.", Verbatim(page.text.rstrip())])
    record, accepted = decision.in_force, decision.acceptance
    with open_warehouse(ledger) as db:
        readings = latest_readings(db, decision.id)
    reviews = [
        {"date": review.recorded_at.date()}
        | {"outcome": review.outcome, "reason": review.reason, "file": review.file}
        for review in decision.reviews
    ]
    signed = sign_offs(ledger, ledger.journal(), record, decision)
    shown = summarise(decision.page(ledger), decision) | {
        "record": record.as_data(),
        **{key: getattr(accepted, key) for key in ("rationale", "overridden", "traces", "files")},
        "triggers": readings,
        "reviews": reviews,
        "watched": decision.watched,
        "signatures": [one.as_json() for one in signed],
    }
    cited = {trigger.metric for trigger in record.review_triggers}
    definitions = {name: text for name, text in BUILT_IN.items() if name in cited}
    parts: list[Part] = [
        *_identity(decision, record, signed),
        Heading("Rationale"),
        Verbatim(accepted.rationale or "None was given."),
        Heading("Options"),
        *(Bullet(describe_option(record, o, decision.accepted_on)) for o in record.options),
        Heading("Evidence"),
        *(Bullet(_evidence(decision, *item)) for item in decision.original.evidence.items()),
        *operations_parts(frozen_bundle(ledger, decision).operations),
        Heading("Assumptions"),
        *(Bullet(_assumption(assumption)) for assumption in record.assumptions),
        Heading("Review triggers"),
        readings_table(readings),
        *(Bullet(f"{name}: {text}") for name, text in (record.metrics | definitions).items()),
        Heading("Limits"),
        f"Confidence is {record.confidence}. {price_caveat(record)}",
    ]
    if reviews:
        rows = [[str(review[key] or "") for key in review] for review in reviews]
        headings = ["Date", "Outcome", "Reason", "Page"]
        parts += [Heading("Reviews"), Table(headings, rows, figures=())]
    return shown, Document(parts)


def _identity(decision: Decision, record: Record, signed: list[SignOff]) -> list[Part]:
    capacity, scope = record.capacity, record.scope
    facts = [
        f"Status: {decision.status}"
        + (f" by {decision.superseded_by}" if decision.superseded_by else "")
        + f"; dated {record.date}, accepted on {decision.accepted_on}"
        + (f"; supersedes {record.supersedes}" if record.supersedes else ""),
        *decision.override_notice,
        f"Owner: {record.owner}; next review: {record.review_date or 'none, the period is over'}",
        f"Reviewers: {'; '.join(map(str, signed))}",
        f"Scope: {', '.join(scope.workloads)}, {scope.from_}..{scope.to}",
        f"Capacity: {figure(capacity.gpu_hours_per_month)} GPU-hours a month, "
        f"{figure(capacity.simultaneous_accelerators)} at once; {capacity.hardware_family}, "
        f"{capacity.node_shape}; {capacity.provider}, {capacity.region}, {capacity.service_tier}",
        f"Chosen: {record.chosen}; `decision compare {record.id}` has the costs",
    ]
    return [Heading(f"{record.id}: {record.title}"), *map(Bullet, facts)]


def _evidence(decision: Decision, name: str, item: Evidence) -> str:
    if item.unavailable:
        return f"{name}: unavailable. {item.unavailable}"
    sha256 = (decision.acceptance.files if item.file else decision.acceptance.traces)[name]
    return f"{name}: {item.file or f'the ledger, {item.from_}..{item.to}'}, in evidence/{sha256}"


def assumed(assumption: Assumption) -> str:
    return f"{' to '.join(figure(end, 4) for end in assumption.value)} {assumption.unit}"


def _assumption(item: Assumption) -> str:
    facts = [
        f"{item.kind}, {assumed(item)}" + (f" in {item.window}" if item.window else ""),
        f"source: {item.source}; owner: {item.owner}; confidence: {item.confidence}",
        f"expires on {item.expires}" if item.expires else None,
        f"watched by {item.trigger}" if item.trigger else None,
    ]
    return f"{item.name}: {'; '.join(filter(None, facts))}"
