"""Accepted decisions, as the journal holds them. A page's own `status` proves nothing."""

from dataclasses import dataclass, field
from datetime import date

from ledger_pipeline.decisions.pages import Page, parse_page
from ledger_pipeline.decisions.record import Record
from ledger_pipeline.journal.evidence import evidence_path
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Accepted, DecisionPage, Reviewed, Supersession
from ledger_pipeline.journal.store import Journal


@dataclass
class Decision:
    acceptance: Accepted
    reviews: list[Reviewed] = field(default_factory=list)
    pages: list[str] = field(default_factory=list)
    """The SHA-256 of the page as accepted, and after each thing that the ledger added to it."""
    superseded_by: str | None = None

    @property
    def id(self) -> str:
        return self.acceptance.decision_id

    @property
    def status(self) -> str:
        return "superseded" if self.superseded_by else "accepted"

    @property
    def accepted_on(self) -> date:
        return self.acceptance.recorded_at.date()

    @property
    def original(self) -> Record:
        return Record.from_terms(self.acceptance.record)

    @property
    def in_force(self) -> Record:
        """As its reviews have amended it."""
        amended = [review.record for review in self.reviews if review.record]
        return Record.from_terms(amended[-1] if amended else self.acceptance.record)

    @property
    def watched(self) -> list[str]:
        """Empty for the whole ledger."""
        return self.acceptance.watched or []

    @property
    def override_reason(self) -> str | None:
        return self.acceptance.override_reason

    @property
    def override_notice(self) -> list[str]:
        """For wherever the record is shown."""
        if not self.override_reason:
            return []
        unmet = "; ".join(self.acceptance.overridden)
        return [f"Accepted by override: {self.override_reason} (not met: {unmet})."]

    def page(self, ledger: Ledger) -> Page:
        """The frozen page, whatever has become of the file."""
        text = evidence_path(ledger, self.pages[-1]).read_bytes().decode()
        return parse_page(text, self.acceptance.file)


def read_decisions(journal: Journal) -> dict[str, Decision]:
    found: dict[str, Decision] = {}
    for entry in journal.records(DecisionPage):
        if isinstance(entry, Accepted):
            found[entry.decision_id] = Decision(entry)
        decision = found[entry.decision_id]
        decision.pages.append(entry.page)
        if isinstance(entry, Reviewed):
            decision.reviews.append(entry)
        elif isinstance(entry, Supersession):
            decision.superseded_by = entry.superseded_by
    return found


def named(decisions: dict[str, Decision], wanted: str) -> Decision | None:
    """By id in any letter case, or by the name of its file."""
    for decision in decisions.values():
        file = decision.acceptance.file
        if wanted.lower() == decision.id.lower() or wanted in (file, file.rpartition("/")[2]):
            return decision
    return None
