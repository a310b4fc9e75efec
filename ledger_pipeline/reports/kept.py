"""The slow parts of the page, the advice and the decisions' pages, kept in `.cache/`.

Each is worked out by the first report of a state of the ledger, which is usually a run's. Later
reports of that state import neither the planner nor pandas.
"""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from ledger_pipeline.core.disk import digest_of, read_cached, write_cached
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.reports.contents import Report, Row
from ledger_pipeline.warehouse.publication import published_contents


def advice(ledger: Ledger, report: Report) -> list[str]:
    """What `advise` leads with. Nothing without an offer to sign."""
    return list(_kept(ledger, report, "advice", lambda: _advise(ledger), is_of_figures=True))


def decision_pages(ledger: Ledger, report: Report) -> dict[str, Row]:
    """By id: the `html` of its page, unless its evidence is damaged, and its card's `brief`."""
    pages = dict(_kept(ledger, report, "decision-pages", lambda: _draw(ledger, report)))
    if not all("html" in page for page in pages.values()):
        # Evidence is restored without a commit, so the lack of it is not kept.
        (ledger.cache / "decision-pages.json").unlink(missing_ok=True)
    return pages


def _kept(
    ledger: Ledger, report: Report, name: str, work: Callable[[], Any], is_of_figures: bool = False
) -> Any:
    """What rests on figures alone outlasts a commit that only concerns alerts or signatures."""
    contents = published_contents(ledger)
    if not (contents and contents.is_at(report.head["seq"])):
        return work()
    path = ledger.cache / f"{name}.json"
    key = digest_of(asdict(replace(contents, head_file="") if is_of_figures else contents))
    if (saved := read_cached(path)).get("key") != key:
        saved = {"key": key, "value": work()}
        write_cached(path, saved)
    return saved["value"]


def _advise(ledger: Ledger) -> list[str]:
    if all(offer.kind == "on-demand" for offer in ledger.settings.offers):
        return []
    from ledger_pipeline.planning.advice.answer import Advice, read_situation
    from ledger_pipeline.planning.advice.wording import Wording
    from ledger_pipeline.settings.load import load_terms

    try:
        terms = load_terms(None, ledger.settings)
        situation = read_situation(ledger, None, terms, None, with_queues=False)
        return Wording(Advice.on(situation), ledger.settings.currency).in_brief()
    except LedgerError as error:
        return [f"None can be given: {error.cause.splitlines()[0]}"]


def _draw(ledger: Ledger, report: Report) -> dict[str, Row]:
    from ledger_pipeline.decisions.log import read_decisions
    from ledger_pipeline.decisions.one_page import OnePage
    from ledger_pipeline.render import html

    journal, pages = ledger.journal().as_of(report.head["seq"]), {}
    for name, decision in read_decisions(journal).items():
        try:
            page = OnePage.of_accepted(ledger, journal, report.db, decision)
            written = html.write(page.document(ledger.stamp()))
            pages[name] = {"html": written, "brief": page.in_brief()}
        except LedgerError as error:
            pages[name] = {"brief": [f"Its page cannot be drawn: {error}"]}
    return pages
