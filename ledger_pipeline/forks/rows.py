"""Carrying over the other side's logged rows and their corrections.

Collected rows are not carried: they are posted again from the merged facts.
"""

from dataclasses import dataclass, replace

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
        """A commit holds one logged row, or one reversal with or without its replacement."""
        alone = Journal(self.theirs.folder, [commit])
        entries = list(logged_entries(alone))[::-1]
        reversals = rows_holding(alone, Reversal, '"type":"reversal"')
        rows: list[Row] = []
        for reversal in (one for one in reversals if one.reverses in self.logged):
            target = self._standing(reversal.reverses)
            if target is None:
                self._give_way(reversal, entries)
                return []
            rows.append(replace(reversal, reverses=target))
        for entry in entries:
            first = entry.first_recorded_on or str(min(entry.recorded_at.date(), clock.today()))
            rows.append(replace(entry, first_recorded_on=first))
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

    def _give_way(self, reversal: Reversal, entries: list[Entry]) -> None:
        """Both sides corrected one entry, and it can be reversed only once."""
        earlier = self._reversal_of(self._our_id(reversal.reverses))
        replacements = [e for e in logged_entries(self.ours) if earlier and e.seq == earlier.seq]
        if earlier and list(map(content_of, entries)) == list(map(content_of, replacements)):
            self.names |= {old.id: new.id for old, new in zip(entries, replacements, strict=True)}
            return
        theirs = _describe(entries[0]) if entries else "void"
        ours = f" ({replacements[0].id})" if replacements else ""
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


def _describe(entry: Entry) -> str:
    hours = entry.wall_hours or entry.busy_hours or entry.idle_hours
    return (
        f"{entry.usage_date}, {entry.project}, {entry.purpose}, {hours} hours, spend {entry.spend}"
    )
