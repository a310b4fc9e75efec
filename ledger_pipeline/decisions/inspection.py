"""`decision check` for one page or for all, accepted ones included."""

from dataclasses import dataclass, field
from typing import Any

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.decisions.acceptance import inspect
from ledger_pipeline.decisions.integrity import edits
from ledger_pipeline.decisions.log import Decision, named, read_decisions
from ledger_pipeline.decisions.pages import Page, find_page, read_pages
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.render import display


@dataclass(frozen=True)
class Checked:
    id: str
    file: str
    verdict: str
    faults: list[dict[str, Any]]
    """Each with its `line` and `cause`."""
    warnings: list[str] = field(default_factory=list)


def check_pages(ledger: Ledger, wanted: str | None) -> list[Checked]:
    journal = ledger.journal()
    decisions = read_decisions(journal)
    if wanted and (decision := named(decisions, wanted)):
        return [_accepted(ledger, decision)]
    if wanted:
        return [_draft(ledger, journal, find_page(ledger, wanted))]
    pages, broken = read_pages(ledger)
    drafts = [
        page
        for page in pages
        if str(page.data.get("id")) not in decisions and page.data.get("status") != "rejected"
    ]
    return [
        *(_accepted(ledger, decision) for decision in decisions.values()),
        *(_draft(ledger, journal, page) for page in drafts),
        *(Checked(name, name, "it cannot be read", [_fault(e)]) for name, e in broken.items()),
    ]


def _fault(error: LedgerError) -> dict[str, Any]:
    return {"line": error.line, "cause": error.cause}


def _accepted(ledger: Ledger, decision: Decision) -> Checked:
    found = edits(ledger, [decision])
    file = str(found[0].file) if found else decision.acceptance.file
    verdict = f"{decision.status}, {'but no longer' if found else 'and still'} as it was frozen"
    return Checked(decision.id, file, verdict, list(map(_fault, found)), decision.override_notice)


def _draft(ledger: Ledger, journal: Journal, page: Page) -> Checked:
    found = inspect(ledger, journal, page)
    chosen = page.document.line_of(("chosen",))
    faults = [*found.faults, *((chosen, str(unmet)) for unmet in found.unmet)]
    verdict = f"{display.counted(len(faults), 'thing')} to settle" if faults else "ready to accept"
    listed = [{"line": line, "cause": cause} for line, cause in faults]
    return Checked(str(page.data.get("id", page.name)), page.name, verdict, listed, found.warnings)
