"""Reviewers' sign-offs. Each is on a page's hash, and holds while the page says what it said."""

from dataclasses import dataclass

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.decisions.acceptance import inspect
from ledger_pipeline.decisions.log import Decision, named, read_decisions
from ledger_pipeline.decisions.pages import Page, find_page, parse_page
from ledger_pipeline.decisions.record import Record
from ledger_pipeline.files.text import folded, tidy
from ledger_pipeline.journal.evidence import evidence_path, freeze
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Signature
from ledger_pipeline.journal.store import Journal


@dataclass(frozen=True)
class SignOff:
    role: str
    reviewer: str
    signature: Signature | None
    """The latest that holds, or failing that the latest."""
    holds: bool

    @property
    def stand_in(self) -> str:
        """Whoever signed, if not the reviewer."""
        name = self.signature.name if self.signature else ""
        return name * (folded(name) != folded(self.reviewer))

    @property
    def state(self) -> str:
        if not (signed := self.signature):
            return "has not signed"
        by = f" by {self.stand_in}" * bool(self.stand_in)
        when = f"{by} on {signed.recorded_at.date()}"
        return (
            f"signed{when}"
            if self.holds
            else f"has not signed this version; an earlier was signed{when}"
        )

    def __str__(self) -> str:
        return f"{self.reviewer} ({self.role}) {self.state}"

    def as_json(self) -> dict[str, object]:
        signed = self.signature if self.holds else None
        return {
            "role": self.role,
            "reviewer": self.reviewer,
            "signed_by": signed and signed.name,
            "signed_at": signed and signed.recorded_at,
            "page": signed and signed.page,
        }


def sign_offs(
    ledger: Ledger, journal: Journal, record: Record, source: Decision | Page
) -> list[SignOff]:
    """For each reviewer, of an accepted record or of a draft's page."""
    signed = [one for one in journal.records(Signature) if one.decision_id == record.id]
    versions = _versions(ledger, source) if signed else set()
    found = []
    for role, reviewer in record.reviewers.model_dump(exclude_none=True).items():
        own = [one for one in signed if one.role == role]
        holding = [one for one in own if _frozen_words(ledger, one.page) in versions]
        found.append(SignOff(role, reviewer, next(reversed(holding or own), None), bool(holding)))
    return found


def _versions(ledger: Ledger, source: Decision | Page) -> set[str]:
    """Only an amendment changes what an accepted page commits to."""
    if isinstance(source, Page):
        return {_words(source)}
    amended = [source.pages.index(r.page) for r in source.reviews if r.outcome == "amend"]
    return {_frozen_words(ledger, sha256) for sha256 in source.pages[max(amended, default=0) :]}


def _frozen_words(ledger: Ledger, sha256: str) -> str:
    text = evidence_path(ledger, sha256).read_bytes().decode()
    return _words(parse_page(text, f"evidence/{sha256}"))


def _words(page: Page) -> str:
    """Without what the ledger stamps on a page, so that accepting it undoes no signature."""
    return page.stamped("proposed", override=None, superseded_by=None).rstrip()


def sign(ledger: Ledger, wanted: str, role: str, name: str) -> tuple[Record, list[SignOff]]:
    """Signing the same page again records nothing."""
    with ledger.writing() as journal:
        decision = named(read_decisions(journal), wanted)
        page = decision.page(ledger) if decision else find_page(ledger, wanted)
        record = decision.in_force if decision else inspect(ledger, journal, page).complete()
        if decision and decision.superseded_by:
            raise LedgerError(f"{record.id} is superseded; sign {decision.superseded_by}")
        before = sign_offs(ledger, journal, record, decision or page)
        own = _turn_of(before, role, name := tidy(name))
        if not (own.holds and own.signature and folded(own.signature.name) == folded(name)):
            _words(page)  # A page that cannot be stamped is refused before it is journalled.
            sha256 = freeze(ledger, page.text.encode())
            signature = Signature(
                decision_id=record.id, role=own.role, name=name, page=sha256, evidence=[sha256]
            )
            journal.append([signature])
        return record, sign_offs(ledger, journal, record, decision or page)


def _turn_of(offs: list[SignOff], role: str, name: str) -> SignOff:
    """The service's reviewer stands in for the budget's, where a record names none."""
    by_role = {one.role: one for one in offs}
    own = by_role.get(role) or (by_role.get("service") if role == "budget" else None)
    if own is None:
        raise LedgerError(f"the record names no reviewer for the {role}")
    for other in offs:
        signers = [other.signature.name] if other.holds and other.signature else []
        is_opposite = (other.role == "workload") != (own.role == "workload")
        is_named = folded(name) == folded(own.reviewer)
        if is_opposite and folded(name) in map(folded, signers + [other.reviewer] * (not is_named)):
            raise LedgerError(f"{name} reviews the {other.role}; the {own.role} needs someone else")
    return own
