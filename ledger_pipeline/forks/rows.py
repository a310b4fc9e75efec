"""Carrying over the other side's logged rows and their corrections.

Collected rows are not carried: they are posted again from the merged facts.
"""

from dataclasses import dataclass, replace
from itertools import zip_longest

from ledger_pipeline.core import clock
from ledger_pipeline.journal.commit import Commit
from ledger_pipeline.journal.entries import rows_holding
from ledger_pipeline.journal.records import Entry, Reversal, Row
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting.logbook import logged_entries, standing_logged_entries
from ledger_pipeline.posting.row_doubts import content_of


@dataclass
class RowCarrier:
    ours: Journal
    theirs: Journal
    shared: int
    """How many commits the two have in common."""
    names: dict[str, str]
    notes: list[str]

    def __post_init__(self) -> None:
        self.logged = {entry.id for entry in logged_entries(self.theirs)}
        standing = standing_logged_entries(self.ours)
        self.own = {content_of(entry): entry.id for entry in standing if entry.seq > self.shared}

    def rows(self, commit: Commit) -> list[Row]:
        reversals: list[Row] = []
        entries = []
        for reversal, entry in _corrections(self.theirs, commit, self.logged):
            if reversal and (target := self._standing(reversal.reverses)):
                reversals.append(replace(reversal, reverses=target))
            elif reversal:
                self._give_way(reversal, entry)
                continue
            if entry:
                first = entry.first_recorded_on or str(min(entry.recorded_at.date(), clock.today()))
                entries.append(replace(entry, first_recorded_on=first))
        rows = [*reversals, *entries]
        for position, row in enumerate(rows, 1):
            self.names[row.id] = f"E{self.ours.seq + 1}.{position}"
        for entry in entries:
            self._note_doubts(entry)
        return rows

    def _our_id(self, entry_id: str) -> str | None:
        is_shared = int(entry_id[1:].partition(".")[0]) <= self.shared
        return entry_id if is_shared else self.names.get(entry_id)

    def _reversal_of(self, entry_id: str | None) -> Reversal | None:
        return next(rows_holding(self.ours, Reversal, f'"reverses":"{entry_id}"'), None)

    def _standing(self, entry_id: str) -> str | None:
        target = self._our_id(entry_id)
        return None if self._reversal_of(target) else target

    def _replacement_by(self, reversal: Reversal) -> Entry | None:
        logged = {entry.id for entry in logged_entries(self.ours)}
        pairs = _corrections(self.ours, self.ours.commits[reversal.seq - 1], logged)
        return next((entry for own, entry in pairs if own == reversal), None)

    def _give_way(self, reversal: Reversal, entry: Entry | None) -> None:
        """Both sides corrected one entry, and it can be reversed only once."""
        earlier = self._reversal_of(self._our_id(reversal.reverses))
        own = self._replacement_by(earlier) if earlier else None
        if own and entry and content_of(own) == content_of(entry):
            self.names[entry.id] = own.id
            return
        if earlier and not (own or entry):
            return
        theirs, ours = _describe(entry) if entry else "void", f" ({own.id})" if own else ""
        self.notes.append(
            f"both sides corrected {reversal.reverses}, and this side's correction{ours} stands. "
            f"The other's made it {theirs}, because: {reversal.reason}"
        )

    def _note_doubts(self, entry: Entry) -> None:
        new = self.names[entry.id]
        if twin := self.own.get(content_of(entry)):
            self.notes.append(
                f"both sides logged the same row, and both count: {twin} and {new}. If it is one "
                f"run, `compute-ledger correct {new} --void --reason duplicate`"
            )
        if entry.usage_date > str(clock.today()):
            self.notes.append(
                f"{new} is dated {entry.usage_date}, which is still to come: "
                f"`compute-ledger correct {new} --date YYYY-MM-DD --reason clock`"
            )


def _corrections(
    journal: Journal, commit: Commit, logged: set[str]
) -> list[tuple[Reversal | None, Entry | None]]:
    """A commit's reversals of logged rows, each with its replacement, which come in one order."""
    alone = Journal(journal.folder, [commit])
    found = rows_holding(alone, Reversal, '"type":"reversal"')
    reversals = [reversal for reversal in found if reversal.reverses in logged]
    return list(zip_longest(reversals[::-1], list(logged_entries(alone))[::-1]))


def _describe(entry: Entry) -> str:
    hours = entry.wall_hours or entry.busy_hours or entry.idle_hours
    return (
        f"{entry.usage_date}, {entry.project}, {entry.purpose}, {hours} hours, spend {entry.spend}"
    )
