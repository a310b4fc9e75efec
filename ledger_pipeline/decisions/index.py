"""Finding records, drafts included."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from ledger_pipeline.decisions.log import Decision, read_decisions
from ledger_pipeline.decisions.pages import Page, read_pages
from ledger_pipeline.decisions.workloads import covers_all
from ledger_pipeline.files.text import folded, tidy
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.render.document import Document, Lines, Table

_OWN_WORD = ("draft", "proposed", "rejected")
"""The statuses that a page can give itself. The others take a commit."""


@dataclass(frozen=True)
class Filter:
    """Names match whole, in any letter case; `search` matches words anywhere in the page."""

    workload: str | None = None
    provider: str | None = None
    region: str | None = None
    hardware_family: str | None = None
    status: str | None = None
    review_by: date | None = None
    search: str | None = None

    def admits(self, summary: dict[str, Any], text: str) -> bool:
        for key in ("provider", "region", "hardware_family", "status"):
            if (wanted := getattr(self, key)) and folded(wanted) != folded(summary[key] or ""):
                return False
        named = summary["workloads"]
        if self.workload and not (covers_all(named) or folded(self.workload) in map(folded, named)):
            return False
        if self.review_by and (summary["review_date"] or "9999") > self.review_by.isoformat():
            return False
        return all(word in text.casefold() for word in tidy(self.search or "").casefold().split())


def list_decisions(ledger: Ledger, wanted: Filter) -> tuple[list[dict[str, Any]], list[str]]:
    """A summary of each record that matches, and why any page could not be read."""
    decisions = read_decisions(ledger.journal())
    pages, broken = read_pages(ledger)
    entries = [(decision.page(ledger), decision) for decision in decisions.values()]
    drafts = [(page, None) for page in pages if str(page.data.get("id")) not in decisions]
    found = [
        summary
        for page, decision in [*entries, *drafts]
        if wanted.admits(summary := summarise(page, decision), page.text)
    ]
    return sorted(found, key=lambda summary: summary["id"]), list(map(str, broken.values()))


def index_document(found: list[dict[str, Any]], wanted: Filter) -> Document:
    if not found:
        return Document(
            ["No record matches." if wanted != Filter() else "There are no records yet."]
        )
    headings = ["Id", "Status", "Date", "Review", "Owner", "Chosen", "Title"]
    keys = ("id", "status", "date", "review_date", "owner", "chosen", "title")
    remarks = []
    for row in found:
        if row["superseded_by"]:
            remarks.append(f"{row['id']} is superseded by {row['superseded_by']}.")
        if row["override_reason"]:
            remarks.append(f"{row['id']} was accepted by override: {row['override_reason']}")
    rows = [[row[key] or "" for key in keys] for row in found]
    return Document([Table(headings, rows, figures=()), Lines(remarks)])


def summarise(page: Page, decision: Decision | None) -> dict[str, Any]:
    """A draft may hold anything, so whatever is not plain text is left out."""
    data = decision.in_force.as_data() if decision else page.data

    def value(*keys: str) -> Any:
        found: Any = data
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def text(*keys: str) -> str | None:
        return tidy(found) if isinstance(found := value(*keys), str) else None

    workloads, status = value("scope", "workloads") or [], (text("status") or "draft").lower()
    return {
        "id": text("id") or page.name,
        "title": tidy(page.title),
        "status": decision.status if decision else status if status in _OWN_WORD else "proposed",
        **{key: text(key) for key in ("date", "owner", "review_date", "chosen", "supersedes")},
        "superseded_by": decision.superseded_by if decision else None,
        "workloads": list(map(str, workloads)) if isinstance(workloads, list) else [str(workloads)],
        **{key: text("capacity", key) for key in ("provider", "region", "hardware_family")},
        "override_reason": decision.override_reason if decision else None,
        "file": page.name,
    }
