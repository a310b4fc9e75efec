"""Dagster definitions: thin callers, and the only modules that import Dagster."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagster import Definitions


def ledger_definitions(folder: str | Path, key_prefix: str | Sequence[str] = ()) -> "Definitions":
    """The assets, checks, jobs, schedules, sensors and resources of the ledger in this folder,
    to merge with others. A prefix goes before every asset key, and before every name."""
    # Late, since a run with nothing new comes through this package and must not import Dagster.
    from ledger_pipeline.defs.assembly import build_definitions
    from ledger_pipeline.defs.names import Names
    from ledger_pipeline.journal.ledger import Ledger

    ledger = Ledger.find(Path(folder))
    return build_definitions(ledger, Names(ledger, key_prefix))
