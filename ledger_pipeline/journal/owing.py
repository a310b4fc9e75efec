"""From which month a source has to show that its months are whole."""

from typing import Any

from ledger_pipeline.core.months import add_months, last_settled_month
from ledger_pipeline.journal.records import SettingsChange
from ledger_pipeline.journal.store import Journal

NEVER = "9999-12"


def closed_unowed(journal: Journal) -> dict[str, str]:
    """For each vendor's download, the last month that closed under the first release, where it
    owed none. Those stay closed. That release is told by settings without `sporadic`."""
    names, found = journal.source_names(), {}
    settings: dict[str, Any] = {"sources": {}}
    for commit in journal.commits:
        changes = [record for record in commit.records if isinstance(record, SettingsChange)]
        settings = changes[-1].settings if changes else settings
        for name, source in settings["sources"].items():
            if source["family"] == "typed" and source.get("map") and "sporadic" not in source:
                day = commit.recorded_at.date()
                found[names.get(name, name)] = last_settled_month(day, settings["settle_days"])
    return found


def owed_from(source: dict[str, Any], last_unowed: str | None) -> str:
    """`source` is in its journalled form. A month here is still subject to `since` and `until`."""
    if source["family"] == "typed" and source.get("sporadic", True):
        return NEVER
    return add_months(last_unowed, 1) if last_unowed else ""
