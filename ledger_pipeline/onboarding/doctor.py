"""Trying every source and alert target, without posting or sending anything."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ledger_pipeline.alerts.targets import Target, all_targets
from ledger_pipeline.core import clock
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.onboarding.folder import missing_attributes
from ledger_pipeline.posting.batches import explain_failure, months_still_owed, open_collection
from ledger_pipeline.posting.state import present_journal, require_known_sources
from ledger_pipeline.render.display import counted
from ledger_pipeline.sources.registry import reader_for
from ledger_pipeline.warehouse.project import CATALOGUE_CHECKED_ON

_OLD_CATALOGUE_DAYS = 180


@dataclass(frozen=True)
class Finding:
    subject: str
    is_ok: bool
    detail: str
    is_warning: bool = False
    """Nothing fails yet."""


def examine(ledger: Ledger) -> Iterator[Finding]:
    trials: dict[str, Callable[[], str]] = {"journal": partial(_try_journal, ledger)}
    for name in ledger.settings.sources:
        trials[f"source {name}"] = partial(_try_source, ledger, name)
    for target_id, target in all_targets(ledger.settings).items():
        trials[f"target {target_id}"] = partial(_try_target, target)
    for subject, trial in trials.items():
        try:
            yield Finding(subject, True, trial())
        except Exception as error:  # One finding must not hide the next.
            yield Finding(subject, False, explain_failure(ledger, error))
    yield _catalogue_age(ledger)
    if missing := missing_attributes(ledger.folder):
        lines = ", ".join(f"`{line}`" for line in missing)
        detail = f"git may change the line ends of hashed files in a clone. Add the lines {lines}"
        yield Finding(".gitattributes", True, detail, is_warning=True)


def _catalogue_age(ledger: Ledger) -> Finding:
    days = max((clock.today() - CATALOGUE_CHECKED_ON).days, 0)
    detail = f"its accelerators are as of {CATALOGUE_CHECKED_ON}, {counted(days, 'day')} old"
    has_bills = any(source.family == "bill" for source in ledger.settings.sources.values())
    if is_old := has_bills and days > _OLD_CATALOGUE_DAYS:
        detail += ". Upgrade, or declare newer ones under `accelerators` as a run names them"
    return Finding("catalogue", True, detail, is_warning=is_old)


def _try_journal(ledger: Ledger) -> str:
    journal = ledger.journal()
    require_known_sources(ledger, journal)
    return f"its chain holds, up to {journal.head}"


def _try_source(ledger: Ledger, name: str) -> str:
    try:
        with open_collection(ledger, Journal(ledger.journal_folder, []), name) as collection:
            found = reader_for(collection.source.kind).probe(collection)
    except LedgerError as error:
        if months_still_owed(ledger, present_journal(ledger, ledger.journal()), name, error) != []:
            raise
        return "it is retired, and owes no month"
    return "; ".join([found, *collection.warnings])


def _try_target(target: Target) -> str:
    found = [
        f"{address.notifier().service_name}: "
        + ("it accepts connections" if address.is_reachable() else "its address is well formed")
        for address in target.addresses()
    ]
    return f"{'; '.join(found)}. `alerts test` sends it a message"
