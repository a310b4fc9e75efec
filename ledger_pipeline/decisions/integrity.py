"""Whether accepted pages and closed reviews still say what was frozen, and adding to them without doubt."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.decisions.log import Decision, read_decisions
from ledger_pipeline.decisions.pages import is_named_for, page_files, page_text, read_pages
from ledger_pipeline.journal.evidence import evidence_path
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import Journal


def page_faults(ledger: Ledger, journal: Journal) -> list[str]:
    decisions = list(read_decisions(journal).values())
    if not decisions:
        return []
    return list(map(str, [*edits(ledger, decisions), *_review_edits(ledger, decisions)]))


def _review_edits(ledger: Ledger, decisions: list[Decision]) -> Iterator[LedgerError]:
    """A closed review's page may be renamed too."""
    texts = _texts(ledger, (ledger.decisions_folder / "reviews").glob("[!.]*.md"))
    for review in (review for decision in decisions for review in decision.reviews):
        frozen = evidence_path(ledger, review.review_page).read_bytes().decode().rstrip("\n")
        what = f"this closed review of {review.decision_id}"
        restore = f"Restore it from evidence/{review.review_page}"
        if review.file in texts and texts[review.file] != frozen:
            line = _first_difference(texts[review.file], frozen)
            yield LedgerError(f"{what} was edited. {restore}", file=review.file, line=line)
        elif frozen not in texts.values():
            yield LedgerError(f"{what} is gone. {restore}", file=review.file)


def edits(ledger: Ledger, decisions: list[Decision]) -> list[LedgerError]:
    """A page may be renamed, and its line ends and encoding may change."""
    texts, (pages, _) = _texts(ledger, page_files(ledger)), read_pages(ledger)
    faults = []
    for decision in decisions:
        claimants = [page.name for page in pages if page.data.get("id") == decision.id]
        intact = _intact_files(ledger, decision, texts)
        if not intact and not claimants:
            claimants = [name for name in texts if is_named_for(name, decision.id)]
        restore = f"Restore it from evidence/{decision.pages[-1]}"
        if not intact and not claimants:
            cause = f"the page of the accepted decision {decision.id} is gone. {restore}"
            faults.append(LedgerError(cause, file=decision.acceptance.file))
        for name in claimants:
            if name not in intact:
                cause = (
                    f"{decision.id} was edited after it was accepted. {restore}, and make changes "
                    f"with `decision review {decision.id}`"
                )
                line = _first_difference(texts[name], decision.page(ledger).text)
                faults.append(LedgerError(cause, file=name, line=line))
    return faults


def rewrite_page(ledger: Ledger, decision: Decision, text: str) -> None:
    """Call this after the commit that cites the text. A page edited by hand is left for `verify`
    to report, so that nobody's words are overwritten."""
    for name in _intact_files(ledger, decision, _texts(ledger, page_files(ledger))):
        write_atomically(ledger.folder / name, text.encode())


def _texts(ledger: Ledger, paths: Iterable[Path]) -> dict[str, str]:
    texts = {}
    for path in paths:
        name = ledger.name_of(path)
        try:
            texts[name] = page_text(path, name).rstrip("\n")
        except LedgerError:
            texts[name] = ""
    return texts


def _intact_files(ledger: Ledger, decision: Decision, texts: dict[str, str]) -> list[str]:
    """Any version that the ledger wrote will do: a crash can leave the one before the last."""
    versions = {
        evidence_path(ledger, sha256).read_bytes().decode().rstrip("\n")
        for sha256 in decision.pages
    }
    return [name for name, text in texts.items() if text in versions]


def _first_difference(text: str, frozen: str) -> int:
    pairs = list(zip(text.split("\n"), frozen.split("\n"), strict=False))
    return next((n for n, (new, old) in enumerate(pairs, 1) if new != old), len(pairs))
