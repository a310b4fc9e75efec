"""Recording the other side's commits after this side's, one for one.

Each new commit says which one it stands for, and the other side's files leave `journal/` last.
Until then the journal is still forked, so nothing else writes, and a join that was stopped goes on
from where it was.
"""

from dataclasses import dataclass, field, replace
from datetime import timedelta

from ledger_pipeline.core import clock
from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import this_month
from ledger_pipeline.forks.alerts import AlertCarrier
from ledger_pipeline.forks.decisions import DecisionCarrier, place_pages
from ledger_pipeline.forks.facts import FactMerge
from ledger_pipeline.forks.rows import RowCarrier
from ledger_pipeline.forks.sides import Side, read_sides, shared_length, this_side
from ledger_pipeline.journal.commit import Commit
from ledger_pipeline.journal.evidence import evidence_path, freeze
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import (
    Attestation,
    Coverage,
    Facts,
    Joined,
    OfDecision,
    OfOutbox,
    Record,
    Rename,
    SettingsChange,
    SourceState,
    Trigger,
)
from ledger_pipeline.journal.store import Journal, every_commit_file, joined_in

_CLOCK_DRIFT = timedelta(minutes=10)
_WORKED_OUT = Facts | Coverage | SourceState | SettingsChange | Joined
"""What posting records anew, from the merged facts and today's settings."""


@dataclass
class Join:
    kept: str | None = None
    """The head of the side that kept its numbers; None if there was nothing to join."""
    how_known: str = ""
    commits: int = 0
    renamed: dict[str, str] = field(default_factory=dict)
    """The new ids of the other side's entries and decisions."""
    notes: list[str] = field(default_factory=list)


def join_fork(ledger: Ledger, named: str | None = None, *, was_clock_ahead: bool = False) -> Join:
    """With `was_clock_ahead`, the commits dated after now are treated as another side's."""
    with ledger.lock("run"), ledger.lock():
        sides = read_sides(ledger) or [[]]
        kept, how = this_side(ledger, sides, named) if sides[1:] else (sides[0], "")
        if was_clock_ahead and kept and kept[-1].recorded_at > clock.now():
            kept = [commit for commit in kept if commit.recorded_at <= clock.now()]
            how = "its later commits are dated after now"
        if not (others := [side for side in sides if side is not kept]):
            return Join()
        ours = Journal(ledger.journal_folder, list(kept))
        if not kept:
            ours.preamble = [SettingsChange(settings=ledger.settings.figure_settings())]
        join, journals = Join(ours.head, how), [Journal(ours.folder, side) for side in others]
        for theirs in journals:
            _require_joinable(ledger, ours, theirs)
        _bring_back(ledger, kept)
        for theirs in journals:
            _Carrier(ledger, ours, theirs, join).carry()
            place_pages(ledger, ours, theirs)
        own = {commit.name for commit in ours.commits}
        for path in reversed(every_commit_file(ours.folder)):
            if path.name not in own:
                path.unlink()
        return join


def _require_joinable(ledger: Ledger, ours: Journal, theirs: Journal) -> None:
    for record in theirs.records(Record):
        for sha256 in getattr(record, "evidence", []):
            try:
                evidence_path(ledger, sha256)
            except LedgerError as error:
                cause = (
                    "a side cites it, but it is gone or changed. Copy the other clone's evidence/"
                )
                raise LedgerError(cause, file=error.file) from None
    lasts = (journal.last(SettingsChange) for journal in (ours, theirs))
    if len(currencies := {last.settings["currency"] for last in lasts if last}) > 1:
        files = ", ".join(
            c.name for c in theirs.commits[shared_length(ours.commits, theirs.commits) :]
        )
        raise LedgerError(
            f"the sides keep their money in {' and '.join(sorted(currencies))}, so they cannot be "
            f"joined. Move these out of journal/, and log their rows again: {files}"
        )


def _bring_back(ledger: Ledger, kept: Side) -> None:
    """Where each clone has joined the other, a merge of the two has removed commits of both."""
    for commit in kept:
        if not (path := ledger.journal_folder / commit.name).exists():
            write_atomically(path, commit.path.read_bytes())


class _Carrier:
    """Carries one side over. `names` turns its ids, keys and commit numbers into ours."""

    def __init__(self, ledger: Ledger, ours: Journal, theirs: Journal, join: Join) -> None:
        self.ledger, self.ours, self.theirs, self.join = ledger, ours, theirs, join
        self.shared = shared_length(ours.commits, theirs.commits)
        self.names: dict[str, str] = {}
        self.rows = RowCarrier(ours, theirs, self.shared, self.names, join.notes)
        self.alerts = AlertCarrier(ours, self.shared, self.names, ledger.settings.settle_days)
        self.decisions = DecisionCarrier(ledger, ours, theirs, self.names, join.notes)
        self.unmatched = [
            record
            for commit in ours.commits[self.shared :]
            if not joined_in([commit]).keys() & {c.sha256 for c in theirs.commits}
            for record in commit.records
        ]

    def carry(self) -> None:
        done, base = joined_in(self.ours.commits), self.shared
        for commit in self.theirs.commits[self.shared :]:
            if earlier := done.get(commit.sha256):
                self.names |= earlier.names
                base = commit.seq if earlier.is_last else base
                continue
            before = dict(self.names)
            self.names[str(commit.seq)] = str(self.ours.seq + 1)
            records = [] if self._is_here(commit, done) else self._records(commit)
            if is_last := commit is self.theirs.commits[-1]:
                records += self._facts(base, records)
            names = {old: new for old, new in self.names.items() if before.get(old, old) != new}
            self.ours.append([self._joined(commit, names, is_last), *records], commit.reason)
            self.join.commits += 1
        ids = self.rows.logged | {r.decision_id for r in self.theirs.records(OfDecision)}
        self.join.renamed |= {k: v for k, v in self.names.items() if k in ids and k != v}

    def _is_here(self, commit: Commit, done: dict[str, Joined]) -> bool:
        """Whether it stands for a commit that this side has, or has joined too."""
        for original, joined in joined_in([commit]).items():
            if original in done or any(own.sha256 == original for own in self.ours.commits):
                ours = done[original].names if original in done else {}
                self.names |= {new: ours.get(old, old) for old, new in joined.names.items()}
                return True
        return False

    def _joined(self, commit: Commit, names: dict[str, str], is_last: bool) -> Joined:
        file = freeze(self.ledger, commit.path.read_bytes())
        cited = {sha256 for record in commit.records for sha256 in getattr(record, "evidence", [])}
        times = [commit.recorded_at, *(one.written_at for one in joined_in([commit]).values())]
        return Joined(
            commit=commit.checkpoint,
            file=file,
            written_at=min(*times, clock.now()),
            names=names,
            is_last=is_last,
            evidence=sorted({file, *cited}),
        )

    def _records(self, commit: Commit) -> list[Record]:
        carried = (self._record(record, _is_ahead(commit)) for record in commit.records)
        return [*filter(None, carried), *self.rows.rows(commit)]

    def _record(self, record: Record, is_ahead: bool) -> Record | None:
        if isinstance(record, _WORKED_OUT):
            return None
        if isinstance(record, OfOutbox):
            return self.alerts.carry(record, is_ahead)
        if isinstance(record, OfDecision):
            return self.decisions.carry(record)
        if isinstance(record, Rename):
            return self._rename(record)
        if isinstance(record, Attestation) and record.month >= this_month():
            self.join.notes.append(f"{record.month} has not ended, so attest it again when it has")
            return None
        if isinstance(record, Trigger):
            record = replace(record, committed_on=min(record.committed_on, clock.today()))
        if twin := next((own for own in self.unmatched if _is_same(own, record)), None):
            self.unmatched.remove(twin)
            self.names[str(record.seq)] = str(twin.seq)
            return None
        if isinstance(record, Trigger) and any(isinstance(r, Trigger) for r in self.unmatched):
            self.join.notes.append(
                "both sides committed a trigger. The later is in force; see `trigger history`"
            )
        return record

    def _rename(self, record: Rename) -> Rename | None:
        """Whatever each side has called a source, it stays one, under the name in `ledger.yaml`."""
        names = self.ours.source_names()
        ours, theirs = (names.get(name, name) for name in (record.from_, record.to))
        if ours == theirs:
            return None
        is_ours_kept = ours in self.ledger.settings.sources
        return Rename(from_=theirs, to=ours) if is_ours_kept else Rename(from_=ours, to=theirs)

    def _facts(self, base: int, pending: list[Record]) -> list[Record]:
        """A source that is asked live notes when it was asked, so what it gave under a wrong clock
        would cover months to come. It is asked again instead."""
        sources = self.ledger.settings.sources
        is_ahead = any(map(_is_ahead, self.theirs.commits[base:]))
        live = {name for name, source in sources.items() if is_ahead and not source.is_local}
        tip = replace(self.theirs.commits[-1], records=pending)
        ours = Journal(self.ours.folder, [*self.ours.commits, tip])
        names = ours.source_names()
        then, theirs = (
            Journal(ours.folder, commits, pending_renames=names)
            for commits in (self.theirs.commits[:base], self.theirs.commits)
        )
        return FactMerge(self.ledger, then, ours, theirs).records(live)


def _is_ahead(commit: Commit) -> bool:
    return commit.recorded_at > clock.now() + _CLOCK_DRIFT


def _is_same(ours: Record, theirs: Record) -> bool:
    """One rule, committed on both sides, must not restart its own count."""
    if isinstance(ours, Trigger) and isinstance(theirs, Trigger):
        theirs = replace(theirs, reason=ours.reason, committed_on=ours.committed_on)
    return ours == theirs
