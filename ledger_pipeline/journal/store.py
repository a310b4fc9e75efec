"""The chain of commits: opening it, reading it as of an earlier point, and appending."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from ledger_pipeline.core import clock
from ledger_pipeline.core.disk import PARTIAL_PREFIX, write_atomically
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.jsontext import to_json
from ledger_pipeline.journal.commit import (
    FILE_NAME,
    NO_PREVIOUS,
    RESTORE,
    Commit,
    encode_commit,
    read_commit,
)
from ledger_pipeline.journal.records import Joined, OfSource, Record, Rename, Row, SettingsChange

R = TypeVar("R", bound=Record)


def every_commit_file(folder: Path) -> list[Path]:
    """In order, without reading them. Hidden files are not part of the journal."""
    paths = sorted(folder.glob("[!.]*"))
    for path in paths:
        if not FILE_NAME.fullmatch(path.name):
            cause = "this is not a commit. Move it out of the journal"
            raise LedgerError(cause, file=f"{folder.name}/{path.name}")
    return paths


def commit_files(folder: Path) -> list[Path]:
    """The same, of a journal that must not have forked."""
    paths = every_commit_file(folder)
    for other, path in pairwise(paths):
        if other.name.partition("-")[0] == path.name.partition("-")[0]:
            raise _forked(path, f"{other.name} has the same number")
    return paths


def _forked(path: Path, sign: str) -> LedgerError:
    return LedgerError(
        f"the journal has forked: {sign}, so two clones have written. Join them, losing nothing, "
        "with `compute-ledger join-fork`",
        file=f"{path.parent.name}/{path.name}",
    )


def joined_in(commits: list[Commit]) -> dict[str, Joined]:
    """The other clones' commits that these stand for, by their seals."""
    records = (r for commit in commits for r in commit.records if isinstance(r, Joined))
    return {record.commit.partition(":")[2]: record for record in records}


@dataclass
class Journal:
    folder: Path
    commits: list[Commit]
    preamble: list[Record] = field(default_factory=list)
    """Records that open an empty journal, ahead of whatever is appended first."""
    pending_renames: dict[str, str] = field(default_factory=dict)
    """Old and new names of sources whose renaming is about to be recorded."""

    @classmethod
    def open(cls, folder: Path) -> "Journal":
        commits: list[Commit] = []
        for seq, path in enumerate(commit_files(folder), 1):
            commit, name = read_commit(path), f"{folder.name}/{path.name}"
            is_astray = commits and commit.previous != commits[-1].sha256
            if is_astray and (joined_in(commits).keys() & {commit.sha256, commit.previous}):
                raise _forked(path, "this commit is of a side that was joined before")
            if commit.seq != seq:
                raise LedgerError(f"commit {seq} is missing before it. {RESTORE}", file=name)
            if commit.previous != (commits[-1].sha256 if commits else NO_PREVIOUS):
                raise LedgerError(
                    f"the chain is broken: commit {seq - 1} is not the one it was written "
                    f"after. {RESTORE}",
                    file=name,
                )
            commits.append(commit)
        return cls(folder, commits)

    @property
    def seq(self) -> int:
        return len(self.commits)

    @property
    def head(self) -> str:
        """`SEQ:HASH`, the form that `verify --checkpoint` takes."""
        return self.commits[-1].checkpoint if self.commits else f"0:{NO_PREVIOUS}"

    def as_of(self, point: date | int) -> "Journal":
        """The journal as it stood after a commit, or at the end of a UTC day."""
        if isinstance(point, date):
            return Journal(self.folder, [c for c in self.commits if c.recorded_at.date() <= point])
        if point > self.seq:
            raise LedgerError(f"there is no commit {point}; the journal ends at {self.seq}")
        return Journal(self.folder, self.commits[:point])

    def records(self, kind: type[R]) -> list[R]:
        """Records of this type in order, with `source` under its present name. Rows are not read."""
        names = self.source_names()
        found = (r for commit in self.commits for r in commit.records if isinstance(r, kind))
        return [_renamed(record, names) for record in found]

    def last(self, kind: type[R]) -> R | None:
        found = self.records(kind)
        return found[-1] if found else None

    def source_names(self) -> dict[str, str]:
        """Each former name of a source, with its present one."""
        recorded = [
            (record.from_, record.to)
            for commit in self.commits
            for record in commit.records
            if isinstance(record, Rename)
        ]
        names: dict[str, str] = {}
        for old, new in [*recorded, *self.pending_renames.items()]:
            names = {was: new if now == old else now for was, now in names.items()} | {old: new}
            names.pop(new, None)
        return names

    def append(self, records: Sequence[Record], reason: str | None = None) -> Commit | None:
        """Write one commit, or nothing if there is nothing to record. Hold the ledger's lock."""
        if not records:
            return None
        now = clock.now()
        if self.commits and now < self.commits[-1].recorded_at:
            raise LedgerError(
                f"the system clock ({now:%Y-%m-%d %H:%M:%S} UTC) is behind the journal's last "
                f"commit ({self.commits[-1].recorded_at:%Y-%m-%d %H:%M:%S} UTC). Set the clock. If "
                "it is right now and was ahead then, run `compute-ledger join-fork --clock-was-ahead`"
            )
        if not any(isinstance(record, SettingsChange) for record in records):
            records = [*self.preamble, *records]
        lines = "".join(to_json(line) + "\n" for line in self._lines(records)).encode()
        previous = self.head.partition(":")[2]
        name, parts = encode_commit(self.seq + 1, previous, now, reason, lines)
        for leftover in self.folder.glob(f"{PARTIAL_PREFIX}*"):
            leftover.unlink()
        write_atomically(self.folder / name, parts)
        self.commits.append(read_commit(self.folder / name))
        self.preamble = []
        return self.commits[-1]

    def _lines(self, records: Sequence[Record]) -> Iterator[dict[str, Any]]:
        yield from ({"type": r.type} | r.as_json() for r in records if not isinstance(r, Row))
        for position, row in enumerate((r for r in records if isinstance(r, Row)), 1):
            yield {"type": row.type} | row.as_json() | {"id": f"E{self.seq + 1}.{position}"}


def _renamed(record: R, names: dict[str, str]) -> R:
    if isinstance(record, OfSource) and record.source in names:
        return replace(record, source=names[record.source])
    return record
