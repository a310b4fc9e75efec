"""Checking a page against the ledger, and freezing it in the journal."""

from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import ValidationError

from ledger_pipeline.core import clock
from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.jsontext import to_json
from ledger_pipeline.decisions.bundle import Bundle, gather
from ledger_pipeline.decisions.checks import capacity_faults, check_figures, check_record
from ledger_pipeline.decisions.comparison import compare
from ledger_pipeline.decisions.comparison_text import oversized
from ledger_pipeline.decisions.gate import Gate, is_purchase
from ledger_pipeline.decisions.integrity import rewrite_page
from ledger_pipeline.decisions.log import Decision, named, read_decisions
from ledger_pipeline.decisions.pages import Page, find_page
from ledger_pipeline.decisions.record import Evidence, Record
from ledger_pipeline.decisions.status_quo import status_quo_of
from ledger_pipeline.decisions.workloads import scope_warnings
from ledger_pipeline.files.text import tidy
from ledger_pipeline.journal.evidence import freeze
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Accepted, OfDecision, Supersession
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.render import display
from ledger_pipeline.render.document import Document, Lines
from ledger_pipeline.settings.kinds import KINDS
from ledger_pipeline.settings.yamltext import Fault, refusal
from ledger_pipeline.trigger.licence import Unmet
from ledger_pipeline.warehouse.queries import open_warehouse


@dataclass
class Inspection:
    page: Page
    record: Record | None
    bundle: Bundle
    gate: Gate
    faults: list[Fault]
    unmet: list[Unmet] = field(default_factory=list)
    """What a purchase still needs. Unlike a fault, this can be overridden."""
    warnings: list[str] = field(default_factory=list)

    def complete(self) -> Record:
        if self.faults or self.record is None:
            raise refusal(self.page.name, self.faults)
        return self.record


@dataclass(frozen=True)
class Acceptance:
    decision: Decision
    is_answer: bool
    warnings: list[str]
    head: str

    def document(self) -> Document:
        record = self.decision.original
        watched = display.counted(len(record.review_triggers), "review trigger")
        lines = [
            f"Accepted {record.id}: {record.chosen}. Every run now watches its {watched}.",
            *self.decision.override_notice,
            f"It supersedes {record.supersedes}." if record.supersedes else "",
            "It answers the purchase trigger's firing, so the count restarts." * self.is_answer,
            f"The page and its evidence are frozen. Journal head: {self.head}",
        ]
        return Document([Lines(list(filter(None, lines)))])


def inspect(ledger: Ledger, journal: Journal, page: Page) -> Inspection:
    """All that `decision check` reports and `decision accept` enforces."""
    figures = check_figures(page.document)[0]
    with open_warehouse(ledger) as db:
        bundle = gather(ledger, db, _sound_evidence(page), figures)
        gate = Gate.read(db, journal, ledger.settings)
        on_scope = list(scope_warnings(db, figures.scope.workloads)) if figures else []
    peak = bundle.demand.peak
    record, faults = check_record(page.document, peak and display.rounded(peak, 2))
    faults += capacity_faults(page.document, figures) if figures else []
    faults += [
        (page.document.line_of(("evidence", name)), f"`evidence.{name}`: {cause}")
        for name, cause in bundle.faults.items()
    ]
    faults += _standing_faults(page, read_decisions(journal))
    found = Inspection(page, record, bundle, gate, sorted(faults))
    if record:
        found.unmet, found.warnings = gate.unmet(record), _warnings(found, record)
    found.warnings += on_scope
    if figures:
        before = status_quo_of(compare(figures, bundle.demand))
        if before and before.gap_reasons:
            found.warnings.append(before.sentence(display.Money(ledger.settings.currency)))
    return found


def _sound_evidence(page: Page) -> dict[str, Evidence]:
    """What can be looked for even though the page has faults elsewhere."""
    given, sound = page.data.get("evidence"), {}
    for name, item in given.items() if isinstance(given, dict) else ():
        with suppress(ValidationError):
            sound[name] = Evidence.model_validate(item)
    return sound


def _standing_faults(page: Page, decisions: dict[str, Decision]) -> list[Fault]:
    causes = {}
    if (status := str(page.data.get("status")).lower()) in ("rejected", "superseded"):
        causes["status"] = f"`status` is {status}; only a draft or proposed record is accepted"
    if taken := named(decisions, str(page.data.get("id"))):
        causes["id"] = f"`id` is taken: {taken.id} was accepted on {taken.accepted_on}"
    if earlier := page.data.get("supersedes"):
        if (old := decisions.get(str(earlier))) is None:
            causes["supersedes"] = f"`supersedes` names {earlier}, which was never accepted"
        elif old.superseded_by:
            causes["supersedes"] = f"{earlier} is already superseded, by {old.superseded_by}"
    return [(page.document.line_of((key,)), cause) for key, cause in causes.items()]


def _warnings(found: Inspection, record: Record) -> list[str]:
    today, chosen = clock.today(), record.chosen_option
    comparison = compare(record, found.bundle.demand)
    warnings = list(oversized(comparison, only=chosen.name))
    if record.review_date and record.review_date <= today:
        warnings.append(f"The review date {record.review_date} has come, so a review is due.")
    if record.date > today:
        warnings.append(f"The record is dated {record.date}; nothing is watched before then.")
    if found.gate.licence.is_stale and found.gate.licence.status["verdict"] == "fired":
        warnings.append(
            "The rollup was cut short by --through, so this record answers no firing. To answer "
            "one, run again without it first."
        )
    if not found.page.rationale:
        warnings.append("The page gives no rationale below its front matter.")
    provider = record.capacity.provider
    if is_purchase(record) and provider in {kind.provider for kind in KINDS.values()}:
        warnings.append(f"`capacity.provider` is {provider}, who rents; a purchase needs none.")
    sized = found.gate.sizing.devices if found.gate.sizing else None
    if is_purchase(record) and sized and float(sized) != chosen.purchase().devices:
        bought = chosen.purchase().devices
        warnings.append(f"The sizing pass chose {sized} devices, but {chosen.name} buys {bought}.")
    return warnings


def accept(ledger: Ledger, wanted: str, override: str | None = None) -> Acceptance:
    with ledger.writing() as journal:
        decisions = read_decisions(journal)
        if earlier := named(decisions, wanted):
            raise LedgerError(
                f"{earlier.id} was already accepted on {earlier.accepted_on}. Change it with "
                f"`decision review {earlier.id}`"
            )
        found = inspect(ledger, journal, find_page(ledger, wanted))
        record = _cleared(found, override)
        if override and not found.unmet:
            found.warnings.append("Nothing needed overriding, so no override is recorded.")
        reason = tidy(override) if override and found.unmet else None
        text = found.page.stamped("accepted", override=reason, superseded_by=None)
        records: list[OfDecision] = [_acceptance_record(ledger, found, record, text, reason)]
        records += filter(None, [answer := found.gate.answer(record)])
        old = decisions[record.supersedes] if record.supersedes else None
        if old:
            old_text = old.page(ledger).stamped("superseded", superseded_by=record.id)
            page = freeze(ledger, old_text.encode())
            records.append(
                Supersession(
                    decision_id=old.id, superseded_by=record.id, page=page, evidence=[page]
                )
            )
        # The page goes first: after a crash here it is still a draft, and is accepted again.
        write_atomically(ledger.folder / found.page.name, text.encode())
        journal.append(records, reason)
        if old:
            rewrite_page(ledger, old, old_text)
        decision = read_decisions(journal)[record.id]
        return Acceptance(decision, bool(answer), found.warnings, journal.head)


def _cleared(found: Inspection, override: str | None) -> Record:
    record = found.complete()
    if found.unmet and not override:
        causes = "".join(f"\n  - {unmet}" for unmet in found.unmet)
        raise LedgerError(
            f"{record.id} chooses a purchase, which is refused:{causes}\n"
            "To accept it all the same, on the record, add --override REASON"
        )
    return record


def _acceptance_record(
    ledger: Ledger, found: Inspection, record: Record, text: str, override: str | None
) -> Accepted:
    calculation = compare(record, found.bundle.demand).as_json()
    page, figures = freeze(ledger, text.encode()), freeze(ledger, to_json(calculation).encode())
    bundle = found.bundle.freeze(ledger)
    sizing = found.gate.sizing if is_purchase(record) else None
    return Accepted(
        decision_id=record.id,
        file=found.page.name,
        record=record.as_terms() | {"title": found.page.title, "status": "accepted"},
        rationale=found.page.rationale,
        override_reason=override,
        overridden=[unmet.condition for unmet in found.unmet],
        sizing_seq=sizing.seq if sizing else None,
        watched=found.bundle.watched or None,
        page=page,
        calculation=figures,
        traces=bundle["traces"],
        files=bundle["files"],
        evidence=sorted({page, figures, *bundle["traces"].values(), *bundle["files"].values()}),
    )
