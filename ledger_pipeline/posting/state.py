"""What the journal says about sources: their names, coverage and failures."""

from dataclasses import replace

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.commit import Record
from ledger_pipeline.journal.ledger import SETTINGS_NAME, Ledger
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.settings.yamltext import suggestion

API_ONLY_REFUSAL = "this ledger is API-only (`api_only: true`), so it cannot hold device-hours"


def new_renames(ledger: Ledger, journal: Journal) -> list[Record]:
    """Records for the `renamed_from` claims that the journal does not have yet."""
    journalled = _journalled_sources(journal)
    return [
        {"type": "rename", "from": source.renamed_from, "to": name}
        for name, source in ledger.settings.sources.items()
        if source.renamed_from in journalled and name not in journalled
    ]


def present_journal(ledger: Ledger, journal: Journal) -> Journal:
    """The journal with sources under the names that `ledger.yaml` gives them now."""
    renames = {record["from"]: record["to"] for record in new_renames(ledger, journal)}
    return replace(journal, pending_renames=renames)


def require_known_sources(ledger: Ledger, journal: Journal) -> None:
    """A source under a new name would post all its rows a second time, so refuse to post."""
    journal = present_journal(ledger, journal)
    sources = ledger.settings.sources
    if lost := sorted(_journalled_sources(journal) - set(sources)):
        raise LedgerError(
            f"the journal has the source {lost[0]!r}, which is no longer here, so nothing is "
            f"posted. Put it back (with `until` if it has ended), or add `renamed_from: {lost[0]}` "
            "to the source that took its place",
            file=SETTINGS_NAME,
        )
    if reused := sorted(set(journal.source_names()) & set(sources)):
        raise LedgerError(
            f"{reused[0]!r} is the former name of {journal.source_names()[reused[0]]!r}; give "
            "this source another name",
            file=SETTINGS_NAME,
        )


def require_source(ledger: Ledger, name: str) -> None:
    if name not in (known := list(ledger.settings.sources)):
        raise LedgerError(
            f"there is no source {name!r}{suggestion(name, known)}", file=SETTINGS_NAME
        )


def require_owed(ledger: Ledger, name: str, month: str) -> None:
    """Refuse a month that this source does not owe."""
    require_source(ledger, name)
    owed = ledger.settings.sources[name].window(ledger.settings.start)
    if month not in owed.months():
        raise LedgerError(
            f"{name} runs from {owed.first} to {owed.last or 'now'}, so not in {month}"
        )


def _journalled_sources(journal: Journal) -> set[str]:
    return {record["source"] for record in journal.records("facts", "coverage")}


def posted_coverage(journal: Journal) -> dict[tuple[str, str], Record]:
    """The standing coverage record of each source and month."""
    return {(r["source"], r["month"]): r for r in journal.records("coverage")}


def source_states(journal: Journal) -> dict[str, Record]:
    """Each source's standing record: the basis that it was last posted on, and its failure."""
    return {record["source"]: record for record in journal.records("source")}


def failures(journal: Journal) -> dict[str, str]:
    """Why each source that is failing or held now is so."""
    configured = (journal.last("settings") or {}).get("settings", {}).get("sources", {})
    states = source_states(journal)
    return {n: s["failure"] for n, s in states.items() if s["failure"] and n in configured}
