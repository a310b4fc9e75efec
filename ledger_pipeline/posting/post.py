"""Comparing and appending, under one lock and in one commit."""

import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from ledger_pipeline.core.duck import Connection, connect, fetch_value, literal
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.ledger import SETTINGS_NAME, Ledger
from ledger_pipeline.journal.outbox import figures_head
from ledger_pipeline.journal.records import Entry, Record, Reversal, SettingsChange, SourceState
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting import inbox, observed_rows
from ledger_pipeline.posting.basis import basis_of, is_rebased
from ledger_pipeline.posting.difference import compare_rows
from ledger_pipeline.posting.observed_rows import Modelled
from ledger_pipeline.posting.source import SourcePosting
from ledger_pipeline.posting.state import (
    API_ONLY_REFUSAL,
    new_renames,
    present_journal,
    state_of,
)
from ledger_pipeline.sources.memory import memorise, recall
from ledger_pipeline.warehouse import dbt
from ledger_pipeline.warehouse.entries import load_entries


@dataclass
class Posted:
    entries: int = 0
    reversals: int = 0
    failures: dict[str, str] = field(default_factory=dict)
    """Why each source of this run failed or is held."""
    warnings: list[str] = field(default_factory=list)
    head: str = ""


def post(ledger: Ledger, folder: Path, repost_reason: str | None = None) -> Posted:
    """Post what the model stage left in `folder`, modelling again if the journal has moved on."""
    with ledger.writing() as journal:
        modelled = Modelled.load(folder)
        if modelled is None or modelled.inputs != observed_rows.inputs_digest(ledger, journal):
            dbt.require_sound(observed_rows.model(ledger, folder))
        return commit_modelled(ledger, journal, folder, repost_reason)


def commit_modelled(
    ledger: Ledger,
    journal: Journal,
    folder: Path,
    repost_reason: str | None = None,
    reason: str | None = None,
    restated: tuple[str, str] | None = None,
) -> Posted:
    """Append the difference in one commit. The caller holds the lock. `restated` is a source and
    month that the user asked to replace, which is therefore never held."""
    modelled = Modelled.load(folder)
    assert modelled is not None
    present, posted = present_journal(ledger, journal), Posted()
    reason = reason or repost_reason
    with connect(folder / dbt.DATABASE_NAME) as db:
        load_entries(db, ledger, present, folder)
        plan = _Plan(
            ledger, present, db, folder, modelled, repost_reason is not None, reason, restated
        )
        records = [*new_renames(ledger, journal), *plan.settings_records()]
        for name in ledger.settings.sources:
            records += plan.source_records(name, posted)
    known = {
        name: recall(ledger, present, name, batch.basis)
        for name, batch in modelled.latest_batches().items()
    }
    journal.append(records, reason)
    posted.head = figures_head(journal)
    posted.reversals = sum(isinstance(record, Reversal) for record in records)
    posted.entries = sum(isinstance(record, Entry) for record in records)
    for batch in modelled.batches:
        posted.warnings += [f"{batch.source}: {warning}" for warning in batch.warnings]
        if batch.source in plan.accepted:
            known[batch.source] |= batch.learned
            memorise(ledger, journal, batch.source, batch.basis, known[batch.source])
    posted.warnings = list(dict.fromkeys(posted.warnings))
    inbox.discard(ledger, modelled.batches)
    shutil.rmtree(folder, ignore_errors=True)
    return posted


@dataclass
class _Plan:
    """Works out the records of one commit."""

    ledger: Ledger
    journal: Journal
    db: Connection
    folder: Path
    modelled: Modelled
    is_repost: bool
    reason: str | None
    restated: tuple[str, str] | None
    accepted: set[str] = field(default_factory=set)
    """The sources whose new facts go into the commit."""

    def __post_init__(self) -> None:
        self.changes = compare_rows(self.db, self.modelled.scope)
        self.batches = self.modelled.latest_batches()

    def settings_records(self) -> list[Record]:
        record = SettingsChange(settings=self.ledger.settings.figure_settings())
        last = self.journal.last(SettingsChange)
        was = last.settings["currency"] if last else self.ledger.settings.currency
        if was != self.ledger.settings.currency and self._any_standing("spend != 0"):
            cause = f"the journal's money is in {was}, and one ledger has one currency"
            raise LedgerError(f"{cause}. Set `currency: {was}` and add `rates`", file=SETTINGS_NAME)
        if self.ledger.settings.api_only and self._any_standing(
            "wall_hours != 0 or busy_hours != 0"
        ):
            raise LedgerError(f"{API_ONLY_REFUSAL}, yet it has some", file=SETTINGS_NAME)
        if last and not self.is_repost:
            self._require_rows_kept(last.settings["start"])
        return [] if last == record else [record]

    def _require_rows_kept(self, was: str) -> None:
        """A later start takes months out of the rollup and the verdict, whoever posted them."""
        start = self.ledger.settings.start
        dropped = f"month >= {literal(was)} and month < {literal(start)}"
        if start > was and self._any_standing(dropped):
            raise LedgerError(
                f"moving `start` from {was} to {start} would drop months that have rows, so posting "
                "is held. Undo the change, or accept it with `compute-ledger run --repost --reason "
                "REASON`",
                file=SETTINGS_NAME,
            )

    def _any_standing(self, condition: str) -> bool:
        return bool(fetch_value(self.db, f"select count(*) from standing where {condition}"))

    def source_records(self, name: str, posted: Posted) -> list[Record]:
        """A source that was not collected in this run is still compared, since an attestation or
        its observer may have changed its rows; but one that last failed is left as it is."""
        was = state_of(self.journal, name)
        records: list[Record] = []
        if name not in self.batches and was.failure and not was.held:
            return records
        if failure := self._failure_of(name):
            state = replace(was, failure=failure)
        else:
            records, state = self._post_source(name, was)
            self.accepted.add(name)
        if state.failure:
            posted.failures[name] = state.failure
        return records if state == was else [*records, state]

    def _failure_of(self, name: str) -> str | None:
        """Its own failure, or its observer's failed check: what that offered is not kept, so it
        must not reach this source's rows either."""
        if name in self.batches and self.batches[name].failure:
            return self.batches[name].failure
        faults = "select string_agg(message, '; ' order by message) from observed_faults"
        if fault := fetch_value(self.db, f"{faults} where source = ?", [name]):
            return str(fault)
        has_news = {change["source"] for change in self.modelled.changes}
        for observer in self._observers(name):
            if observer in has_news and self._failure_of(observer):
                return f"it waits for {observer}, which observes it and has failed"
        return None

    def _observers(self, name: str) -> list[str]:
        return [n for n, source in self.ledger.settings.sources.items() if source.observes == name]

    def _post_source(self, name: str, was: SourceState) -> tuple[list[Record], SourceState]:
        changes = [change for change in self.changes if change.source == name]
        posting = SourcePosting(
            self.ledger,
            self.journal,
            self.db,
            self.folder,
            name,
            changes,
            self.modelled.scope.first_month_of(name),
        )
        bearing = [name, *self._observers(name)]
        has_new_basis = any(is_rebased(self.ledger.settings, self.journal, n) for n in bearing)
        if not self.is_repost:
            changing = [
                m for m in posting.closed_months_that_change() if (name, m) != self.restated
            ]
            posting.held = [month for month in changing if has_new_basis or month in was.held]
        cause = "the settings changed" if has_new_basis else f"{name} now reports other figures"
        records: list[Record] = [
            *(posting.facts_record(c) for c in self.modelled.changes if c["source"] == name),
            *posting.measure_records(),
            *posting.coverage_records(),
            *posting.row_records(self.reason or cause),
        ]
        # Settings may change what is read, so a new basis counts only once the source was read.
        is_read = (name in self.batches and not self.restated) or was.basis is None
        return records, SourceState(
            source=name,
            basis=basis_of(self.ledger.settings, name) if is_read else was.basis,
            failure=posting.hold_message() if posting.held else None,
            held=posting.held,
        )
