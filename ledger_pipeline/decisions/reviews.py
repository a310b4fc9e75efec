"""Writing a review's page, and closing the review in the journal."""

from dataclasses import dataclass
from datetime import date, timedelta

from ledger_pipeline.core import clock
from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.core.errors import LedgerError, UsageError
from ledger_pipeline.core.months import Window
from ledger_pipeline.decisions.changes import KEYS
from ledger_pipeline.decisions.demand_bounds import with_bounds_moved
from ledger_pipeline.decisions.draft import new_draft
from ledger_pipeline.decisions.findings import Findings, find
from ledger_pipeline.decisions.gate import is_purchase
from ledger_pipeline.decisions.integrity import rewrite_page
from ledger_pipeline.decisions.log import Decision, named, read_decisions
from ledger_pipeline.decisions.pages import Page, find_page, parse_page, read_page, read_pages
from ledger_pipeline.decisions.record import Record
from ledger_pipeline.decisions.review_text import review_parts
from ledger_pipeline.journal.evidence import freeze
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Reviewed
from ledger_pipeline.render import markdown
from ledger_pipeline.render.display import Money
from ledger_pipeline.render.document import Document, Heading, Listing, Part
from ledger_pipeline.render.markdown import escape
from ledger_pipeline.warehouse.queries import open_warehouse

NEXT_REVIEW = timedelta(days=91)
_NOTES = "\n## Notes\n"
_BLANK_PAGE = f"""---
# Restate here what the ledger cannot measure, then run `decision review` again. An item changes
# the one of the same name, or is added. `--outcome amend` makes it all part of the record.
#
# demand_cases: {{low: 1500, base: 1800, high: 2400}}
# options:
#   - {{name: NAME, on_demand_rate: 2.80}}
# review_triggers:
#   - {{name: NAME, below: 1500}}
---
{_NOTES}
<!-- The front matter and these notes are yours. The rest is rewritten until the review closes. -->
"""


@dataclass(frozen=True)
class Review:
    findings: Findings
    parts: list[Part]
    file: str
    outcome: str | None

    def document(self) -> Document:
        wrote = f"Wrote {self.file}."
        if self.outcome:
            return Document([*self.parts, f"{wrote} The review is closed."])
        close = f"decision review {self.findings.decision.id} --outcome retain|amend|supersede"
        again = "Put new prices or options in its front matter and run this again, or close it:"
        return Document([*self.parts, wrote, Listing(again, [f"compute-ledger {close}"])])


def review(
    ledger: Ledger,
    wanted: str,
    outcome: str | None = None,
    reason: str | None = None,
    review_date: date | None = None,
) -> Review:
    """Without an outcome, only the page is written, and it may be written again."""
    if not outcome and (reason or review_date):
        raise UsageError("--reason and --review-date go with --outcome, which closes the review")
    if review_date and not clock.today() < review_date < date(2200, 1, 1):
        raise UsageError(f"--review-date {review_date} is not a day to come")
    with ledger.writing() as journal:
        decision = _accepted(ledger, read_decisions(journal), wanted)
        page = _open_page(ledger, decision)
        with open_warehouse(ledger) as db:
            found = find(ledger, db, decision, page)
        parts = review_parts(found, Money(ledger.settings.currency))
        if outcome is None:
            write_atomically(ledger.folder / page.name, _page_text(page, decision, parts).encode())
            return Review(found, parts, page.name, None)
        record = _terms_after(found, outcome, review_date)
        verdict = _verdict(ledger, found, outcome, reason, record)
        parts += [Heading("Outcome"), verdict]
        text = _page_text(page, decision, parts)
        number = len(decision.reviews) + 1
        link = f"[the review]({page.name.removeprefix('decisions/')})"
        addition = f"## Review {number}, {clock.today()}\n\n{escape(verdict)} See {link}.\n"
        extended = f"{decision.page(ledger).text.rstrip()}\n\n{addition}"
        closed = Review(found, parts, page.name, outcome)
        write_atomically(ledger.folder / page.name, text.encode())
        journal.append([_review_record(ledger, closed, reason, record, text, extended)], reason)
        rewrite_page(ledger, decision, extended)
        return closed


def _accepted(ledger: Ledger, decisions: dict[str, Decision], wanted: str) -> Decision:
    if decision := named(decisions, wanted):
        return decision
    page = find_page(ledger, wanted)
    raise LedgerError("it is not accepted, so there is nothing to review yet", file=page.name)


def _open_page(ledger: Ledger, decision: Decision) -> Page:
    name = f"{decision.id}-review-{len(decision.reviews) + 1}.md"
    path = ledger.decisions_folder / "reviews" / name
    return (
        read_page(ledger, path) if path.exists() else parse_page(_BLANK_PAGE, ledger.name_of(path))
    )


def _page_text(page: Page, decision: Decision, parts: list[Part]) -> str:
    header = "\n".join(page.text.split("\n")[: page.closing_fence + 1])
    record = decision.in_force
    title = f"Review {len(decision.reviews) + 1} of {record.id}: {record.title}"
    body = markdown.write(Document(parts, title, f"Written on {clock.today()}."))
    notes = page.text.partition(_NOTES)[2].strip()
    return f"{header}\n\n{body}\n{_NOTES}\n{notes}\n"


def _terms_after(found: Findings, outcome: str, review_date: date | None) -> Record | None:
    """The record as it stands once the review is closed; None if it is no longer in force."""
    decision, today = found.decision, clock.today()
    if decision.superseded_by:
        if outcome != "supersede":
            raise LedgerError(f"{decision.id} is superseded; review {decision.superseded_by}")
        return None
    record, was, now = (
        decision.in_force,
        decision.in_force.chosen_option,
        found.record.chosen_option,
    )
    if outcome == "amend":
        # Otherwise an amendment would be a way round the purchase gate.
        same = ("kind", "status_quo", "unavailable", *["devices"] * is_purchase(record))
        if differing := [key for key in same if getattr(was, key) != getattr(now, key)]:
            raise LedgerError(
                f"an amendment cannot change the `{differing[0]}` of the chosen option {was.name}: "
                "that is another decision. Close the review with --outcome supersede"
            )
        record, _ = with_bounds_moved(record, found.record)
    if review_date is None and record.review_date and record.review_date > today:
        review_date = record.review_date
    elif review_date is None and record.scope.window.end_day > today:
        review_date = today + NEXT_REVIEW
    return record.model_copy(update={"review_date": review_date})


def _verdict(
    ledger: Ledger, found: Findings, outcome: str, reason: str | None, record: Record | None
) -> str:
    sentences = [f"Outcome: {outcome}.", f"{reason.rstrip('.')}." if reason else None]
    if outcome == "amend":
        before, after = found.decision.in_force, found.record
        keys = [key for key in KEYS if getattr(before, key) != getattr(after, key)]
        sentences.append(f"Amended to today's inputs: {', '.join(keys) or 'none differed'}.")
        sentences += with_bounds_moved(before, after)[1]
    if outcome == "supersede":
        sentences.append(_successor(ledger, found))
    if record and record.review_date:
        sentences.append(f"The next review is on {record.review_date}.")
    elif record:
        sentences.append("Its period is over, so no further review date is set.")
    return " ".join(filter(None, sentences))


def _successor(ledger: Ledger, found: Findings) -> str:
    """Draft one, unless there is one."""
    decision = found.decision
    if decision.superseded_by:
        return f"{decision.superseded_by} has superseded it."
    drafts = [
        page
        for page in read_pages(ledger)[0]
        if page.data.get("supersedes") == decision.id and page.data.get("status") != "rejected"
    ]
    months = list(found.recent.monthly_hours)
    window = Window(months[0], months[-1]) if months else None
    page = drafts[0] if drafts else new_draft(ledger, window=window, supersedes=found.record).page
    return f"Its successor, {page.name}, takes over when it is accepted."


def _review_record(
    ledger: Ledger,
    closed: Review,
    reason: str | None,
    record: Record | None,
    text: str,
    extended: str,
) -> Reviewed:
    assert closed.outcome
    found = closed.findings
    page, review_page = freeze(ledger, extended.encode()), freeze(ledger, text.encode())
    traces = {"recent": found.recent, "period": found.lived, "operations": found.operations}
    frozen = {name: freeze(ledger, trace.content) for name, trace in traces.items() if trace.data}
    return Reviewed(
        decision_id=found.decision.id,
        firings=[{k: f[k] for k in ("trigger_name", "first", "last")} for f in found.firings],
        record=record.as_terms() if record else None,
        page=page,
        review_page=review_page,
        traces=frozen,
        evidence=sorted({page, review_page, *frozen.values()}),
        outcome=closed.outcome,
        reason=reason,
        file=closed.file,
    )
