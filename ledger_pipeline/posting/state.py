"""What the journal says about sources: their names, coverage and failures."""

from dataclasses import replace

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.ledger import SETTINGS_NAME, Ledger
from ledger_pipeline.journal.records import (
    Attestation,
    Coverage,
    Facts,
    OfSource,
    Rename,
    SettingsChange,
    SourceState,
)
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.settings.yamltext import suggestion

API_ONLY_REFUSAL = "this ledger is API-only (`api_only: true`), so it cannot hold device-hours"


def new_renames(ledger: Ledger, journal: Journal) -> list[Rename]:
    """Records for the `renamed_from` claims that the journal does not have yet."""
    journalled = _journalled_sources(journal)
    return [
        Rename(from_=source.renamed_from, to=name)
        for name, source in ledger.settings.sources.items()
        if source.renamed_from and source.renamed_from in journalled and name not in journalled
    ]


def present_journal(ledger: Ledger, journal: Journal) -> Journal:
    """The journal with sources under the names that `ledger.yaml` gives them now."""
    renames = {record.from_: record.to for record in new_renames(ledger, journal)}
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
    owed = ledger.settings.window_of(name)
    if month not in owed.months():
        raise LedgerError(
            f"{name} runs from {owed.first} to {owed.last or 'now'}, so not in {month}"
        )


def _journalled_sources(journal: Journal) -> set[str]:
    return {r.source for r in journal.records(OfSource) if isinstance(r, Facts | Coverage)}


def posted_coverage(journal: Journal) -> dict[tuple[str, str], Coverage]:
    """The standing coverage record of each source and month."""
    return {(r.source, r.month): r for r in journal.records(Coverage)}


def pending_attestations(journal: Journal) -> list[Attestation]:
    """Those that no run has posted yet."""
    posted_at = {key: record.seq for key, record in posted_coverage(journal).items()}
    attested = journal.records(Attestation)
    return [r for r in attested if r.seq > posted_at.get((r.source, r.month), 0)]


def state_of(journal: Journal, name: str) -> SourceState:
    """A source's standing record: the basis that it was last posted on, and its failure."""
    own = [state for state in journal.records(SourceState) if state.source == name]
    return own[-1] if own else SourceState(source=name, basis=None, failure=None, held=[])


def failing_sources(journal: Journal) -> list[SourceState]:
    """The sources that are failing or held now."""
    last = journal.last(SettingsChange)
    states = (state_of(journal, name) for name in (last.settings["sources"] if last else ()))
    return [state for state in states if state.failure]
