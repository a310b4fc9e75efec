"""Checking the chain, the evidence and accepted decisions."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ledger_pipeline.core.errors import LedgerError, UsageError
from ledger_pipeline.journal.commit import NO_PREVIOUS, Commit, read_commit
from ledger_pipeline.journal.evidence import evidence_path
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Record
from ledger_pipeline.journal.store import Journal, joined_in


@dataclass(frozen=True)
class Verification:
    head: str | None
    commits: int
    evidence_files: int
    faults: list[str]


def verify(
    ledger: Ledger,
    page_faults: Callable[[Ledger, Journal], list[str]],
    checkpoint: str | None = None,
) -> Verification:
    """`page_faults` checks the pages that the journal froze, once its evidence is known to be sound."""
    wanted = re.fullmatch(r"(\d{1,18}):([0-9a-f]{12,64})", (checkpoint or "").strip().lower())
    if checkpoint is not None and not wanted:
        raise UsageError("a checkpoint is SEQ:HASH, as alerts and reports print it")
    try:
        journal = ledger.journal()
    except LedgerError as error:
        return Verification(None, 0, 0, [str(error)])
    cited = {
        sha256 for record in journal.records(Record) for sha256 in getattr(record, "evidence", [])
    }
    # A crash can leave a file that nothing cites. That is harmless while it is what its name says.
    stored = {path.name for path in ledger.evidence_folder.glob("[!.]*")}
    faults = []
    for sha256 in sorted(cited | stored):
        try:
            evidence_path(ledger, sha256)
        except LedgerError as error:
            stray = (
                f"evidence/{sha256}: no commit cites it, and its name is not its hash. Move it out"
            )
            faults.append(str(error) if sha256 in cited else stray)
    joined = []
    if not faults:
        joined = _joined_checkpoints(ledger, journal.commits, faults)
        faults += page_faults(ledger, journal)
    if wanted and not any(one.startswith(f"{int(wanted[1])}:{wanted[2]}") for one in joined):
        faults += _checkpoint_faults(journal, int(wanted[1]), wanted[2])
    return Verification(journal.head, journal.seq, len(cited), faults)


def _joined_checkpoints(ledger: Ledger, commits: list[Commit], faults: list[str]) -> list[str]:
    """Those of other clones' commits, each checked against its seal and the commit before it."""
    known, waiting = {commit.sha256: commit for commit in commits}, list(commits)
    found = []
    while waiting:
        for joined in joined_in([waiting.pop()]).values():
            commit = read_commit(evidence_path(ledger, joined.file), is_evidence=True)
            if commit.checkpoint != joined.commit:
                faults.append(f"evidence/{joined.file}: it is not the commit {joined.commit}")
            elif known.setdefault(commit.sha256, commit) is commit and commit not in found:
                found.append(commit)
                waiting.append(commit)
    faults += [
        f"the joined commit {commit.checkpoint} follows one that is missing"
        for commit in found
        if commit.previous not in (*known, NO_PREVIOUS)
    ]
    return [commit.checkpoint for commit in found]


def _checkpoint_faults(journal: Journal, seq: int, sha256: str) -> list[str]:
    if seq > journal.seq:
        return [
            f"the checkpoint names commit {seq}, but the journal ends at {journal.seq}: its tail was cut"
        ]
    if not journal.as_of(seq).head.startswith(f"{seq}:{sha256}"):
        return [f"commit {seq} is not the one in the checkpoint: the journal was rewritten"]
    return []
