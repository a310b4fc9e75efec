"""Whether accepted pages still say what was accepted, and adding to them without doubt."""

from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.decisions.log import Decision, read_decisions
from ledger_pipeline.decisions.pages import is_named_for, page_files, page_text, read_pages
from ledger_pipeline.journal.evidence import evidence_path
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import Journal


def page_faults(ledger: Ledger, journal: Journal) -> list[str]:
    decisions = list(read_decisions(journal).values())
    return list(map(str, edits(ledger, decisions))) if decisions else []


def edits(ledger: Ledger, decisions: list[Decision]) -> list[LedgerError]:
    """A page may be renamed, and its line ends and encoding may change."""
    texts, (pages, _) = _texts(ledger), read_pages(ledger)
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
    for name in _intact_files(ledger, decision, _texts(ledger)):
        write_atomically(ledger.folder / name, text.encode())


def _texts(ledger: Ledger) -> dict[str, str]:
    texts = {}
    for path in page_files(ledger):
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
