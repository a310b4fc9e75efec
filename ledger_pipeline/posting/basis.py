"""The basis of a source's figures: all that decides them, apart from its evidence."""

from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting.state import state_of
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.warehouse.project import project_digest


def basis_of(settings: Settings, name: str) -> str:
    """A digest of the source's settings, the shared ones that it uses, and the product's rules."""
    figures, source = settings.figure_settings(), settings.sources[name]
    shared = {key: figures[key] for key in ("start", "api_only", *source.ledger_keys)}
    return digest_of([figures["sources"][name], shared, project_digest()])


def is_rebased(settings: Settings, journal: Journal, name: str) -> bool:
    """Whether the source was last posted on another basis."""
    return state_of(journal, name).basis not in (None, basis_of(settings, name))
