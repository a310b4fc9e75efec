"""What decides a source's figures, apart from its evidence.

Its *reading* decides which facts are taken from it, and its *basis* what they come to. A new
reading has the source read again. A new basis only has the stored facts modelled again.
"""

from typing import Any

from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.journal.records import SettingsChange
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting.state import state_of
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.sources.registry import reader_for
from ledger_pipeline.warehouse.project import project_digest


def basis_of(settings: Settings, name: str) -> str:
    """A digest of the source's settings, the shared ones that it uses, and the product's rules."""
    figures, source = settings.figure_settings(), settings.sources[name]
    # What a node costs bears on no row.
    for node in figures["nodes"]:
        node.pop("cost_per_month", None)
    shared = {key: figures[key] for key in ("start", "api_only", *source.ledger_keys)}
    return digest_of([figures["sources"][name], shared, project_digest()])


def is_rebased(settings: Settings, journal: Journal, name: str) -> bool:
    """Whether the source was last posted on another basis."""
    has_new_basis = state_of(journal, name).basis not in (None, basis_of(settings, name))
    return has_new_basis or needs_rereading(settings, journal, name)


def reading_of(settings: Settings, name: str) -> str:
    """A digest of the settings that the source's reader looks at, and of its revision."""
    return _reading(settings.figure_settings(), name, _revision(settings, name))


def posted_reading(journal: Journal, name: str) -> str | None:
    """The first release recorded none, so for its ledgers the journalled settings stand in."""
    state, last = state_of(journal, name), journal.last(SettingsChange)
    if state.reading or not (state.basis and last):
        return state.reading
    return _reading(last.settings, name, 0)


def needs_rereading(settings: Settings, journal: Journal, name: str) -> bool:
    return posted_reading(journal, name) not in (None, reading_of(settings, name))


def is_revised(settings: Settings, journal: Journal, name: str) -> bool:
    """Whether the source needs rereading for more than a change of its settings."""
    if not (needs_rereading(settings, journal, name) and (last := journal.last(SettingsChange))):
        return False
    return posted_reading(journal, name) != _reading(last.settings, name, _revision(settings, name))


def _revision(settings: Settings, name: str) -> int:
    return getattr(reader_for(settings.sources[name].kind), "REVISION", 0)


def _reading(figures: dict[str, Any], name: str, revision: int) -> str:
    source = figures["sources"].get(name, {})
    attributes = sorted({attribute for rule in figures["rules"] for attribute in rule["when"]})
    kept_lines = [figures["accelerators"], figures["prepaid"]] * (source.get("family") == "bill")
    return digest_of([source, figures["start"], attributes, kept_lines, revision])
