"""Carrying over the other side's decisions and reviews, and putting their pages in place."""

import re
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, TypeVar

from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.decisions.log import Decision, read_decisions
from ledger_pipeline.decisions.pages import page_files, page_text, read_pages
from ledger_pipeline.journal.evidence import evidence_path, freeze
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import (
    Accepted,
    DecisionPage,
    OfDecision,
    Reviewed,
    Supersession,
)
from ledger_pipeline.journal.store import Journal

Paged = TypeVar("Paged", bound=DecisionPage)
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)


@dataclass
class DecisionCarrier:
    ledger: Ledger
    ours: Journal
    theirs: Journal
    names: dict[str, str]
    notes: list[str]

    def carry(self, record: OfDecision) -> OfDecision | None:
        decisions = read_decisions(self.ours)
        if isinstance(record, Accepted):
            return self._accepted(record, decisions)
        record = replace(record, decision_id=self._id(record.decision_id))
        if isinstance(record, Reviewed):
            return self._reviewed(record, decisions[record.decision_id])
        if isinstance(record, Supersession):
            old, successor = decisions[record.decision_id], self._id(record.superseded_by)
            if old.superseded_by:
                return None
            text = old.page(self.ledger).stamped("superseded", superseded_by=successor)
            return self._with_page(replace(record, superseded_by=successor), text)
        return None if record in self.ours.records(OfDecision) else record

    def _id(self, theirs: str) -> str:
        return self.names.get(theirs, theirs)

    def _accepted(self, record: Accepted, decisions: dict[str, Decision]) -> Accepted | None:
        old = record.decision_id
        if rival := next((d for d in decisions.values() if d.id.lower() == old.lower()), None):
            if (rival.acceptance.record, rival.acceptance.rationale) == (
                record.record,
                record.rationale,
            ):
                return None
            self.names[old] = self._free_id(old)
            self.notes.append(
                f"both sides accepted a decision {old}. The other side's is now {self._id(old)}, "
                "and both are in force"
            )
        new, terms = self._id(old), self._terms(record.record)
        earlier = decisions.get(terms.get("supersedes") or "")
        if earlier and earlier.superseded_by:
            terms["supersedes"] = None
            self.notes.append(
                f"both sides superseded {earlier.id}: {earlier.superseded_by} stays its "
                f"successor, and {new} is in force too"
            )
        file = record.file.replace(old, new, 1)
        if any(file == decision.acceptance.file for decision in decisions.values()):
            file = f"decisions/{new}.md"
        sizing = record.sizing_seq and int(self._id(str(record.sizing_seq)))
        moved = replace(record, decision_id=new, record=terms, file=file, sizing_seq=sizing)
        text = _text(self.ledger, record.page)
        for was in {old, record.record.get("supersedes") or old}:
            text = re.sub(rf"\b{re.escape(was)}\b", self._id(was), text)
        return self._with_page(moved, text)

    def _terms(self, terms: dict[str, Any]) -> dict[str, Any]:
        return terms | {key: self._id(terms[key]) for key in ("id", "supersedes") if terms.get(key)}

    def _free_id(self, old: str) -> str:
        used = [*read_decisions(self.ours), *read_decisions(self.theirs)]
        used += [str(page.data.get("id")) for page in read_pages(self.ledger)[0]]
        stem = old.rstrip("0123456789")
        ids = (
            f"{stem}{n:0{max(len(old) - len(stem), 1)}}" for n in count(int(old[len(stem) :] or 1))
        )
        return next(one for one in ids if one.lower() not in map(str.lower, used))

    def _reviewed(self, record: Reviewed, decision: Decision) -> Reviewed | None:
        if any(review.review_page == record.review_page for review in decision.reviews):
            return None
        number = len(decision.reviews) + 1
        name = f"reviews/{decision.id}-review-{number}.md"
        said = _text(self.ledger, record.page).rpartition("\n## Review ")[2].partition(",")[2]
        said = said.replace(record.file.removeprefix("decisions/"), name)
        text = f"{decision.page(self.ledger).text.rstrip()}\n\n## Review {number},{said}"
        terms = record.record and self._terms(record.record)
        if decision.superseded_by:
            terms = None
        elif terms and record.outcome == "retain":
            # It must not undo what this side has amended meanwhile.
            terms = decision.in_force.as_terms() | {"review_date": terms.get("review_date")}
        return self._with_page(replace(record, file=f"decisions/{name}", record=terms), text)

    def _with_page(self, record: Paged, text: str) -> Paged:
        page = freeze(self.ledger, text.encode())
        return replace(record, page=page, evidence=sorted({*record.evidence, page}))


def place_pages(ledger: Ledger, joined: Journal, theirs: Journal) -> None:
    """Write the pages as the joined journal has them. Only a version that a side froze, or what git
    made of two of them, is replaced: a page edited by hand is left for `verify` to report."""
    if not theirs.records(DecisionPage):
        return
    frozen = {
        _text(ledger, sha256).rstrip("\n")
        for record in [*joined.records(DecisionPage), *theirs.records(DecisionPage)]
        for sha256 in (record.page, getattr(record, "review_page", record.page))
    }
    paths = [*page_files(ledger), *ledger.decisions_folder.glob("reviews/[!.]*.md")]
    found = {ledger.name_of(path): page_text(path, path.name).rstrip("\n") for path in paths}
    wanted = {}
    for decision in read_decisions(joined).values():
        versions = {_text(ledger, sha256).rstrip("\n") for sha256 in decision.pages}
        homes = [name for name, text in found.items() if text in versions]
        wanted[(homes or [decision.acceptance.file])[0]] = decision.pages[-1]
        wanted |= {review.file: review.review_page for review in decision.reviews}
    for name, sha256 in wanted.items():
        if name not in found or found[name] in frozen or _CONFLICT.search(found[name]):
            write_atomically(ledger.folder / name, _text(ledger, sha256).encode())
    for name, text in found.items():
        if name not in wanted and text in frozen:
            (ledger.folder / name).unlink()


def _text(ledger: Ledger, sha256: str) -> str:
    return evidence_path(ledger, sha256).read_bytes().decode()
