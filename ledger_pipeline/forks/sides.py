"""The sides of a forked journal, and which of them is this clone's."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from ledger_pipeline.core.disk import read_cached
from ledger_pipeline.core.errors import LedgerError, UsageError
from ledger_pipeline.journal.commit import NO_PREVIOUS, RESTORE, Commit, read_commit
from ledger_pipeline.journal.evidence import evidence_path
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import every_commit_file, joined_in

Side = list[Commit]
"""A whole chain, from commit 1 to its tip."""

_MOST_GIT_STATES = 50


def read_sides(ledger: Ledger) -> list[Side]:
    """Every chain that ends in `journal/`. It may pass through commits that a join has put away."""
    present = [read_commit(path) for path in every_commit_file(ledger.journal_folder)]
    known, waiting = {commit.sha256: commit for commit in present}, list(present)
    while waiting:
        for sha256, joined in joined_in([waiting.pop()]).items():
            if sha256 not in known:
                known[sha256] = read_commit(evidence_path(ledger, joined.file), is_evidence=True)
                waiting.append(known[sha256])
    chains = [_chain(ledger, commit, known) for commit in _tips(present)]
    return [
        chain
        for chain in chains
        if not any(len(other) > len(chain) == shared_length(chain, other) for other in chains)
    ]


def _tips(commits: list[Commit]) -> list[Commit]:
    followed = {commit.previous for commit in commits}
    return [commit for commit in commits if commit.sha256 not in followed]


def _chain(ledger: Ledger, tip: Commit, known: dict[str, Commit]) -> Side:
    chain = [tip]
    while (commit := chain[-1]).previous != NO_PREVIOUS:
        if commit.previous not in known:
            cause = f"the commit that it was written after is missing. {RESTORE}"
            raise LedgerError(cause, file=ledger.name_of(commit.path))
        chain.append(known[commit.previous])
    return chain[::-1]


def shared_length(one: Side, other: Side) -> int:
    return sum(left.sha256 == right.sha256 for left, right in zip(one, other, strict=False))


def this_side(ledger: Ledger, sides: list[Side], named: str | None) -> tuple[Side, str]:
    """The side that keeps its numbers, and how that is known."""
    joiners = [side for side in sides if _has_joined_another(side, sides)]
    if len(joiners) == 1:
        if named and _named(sides, named) is not joiners[0]:
            raise LedgerError("the other side has already begun to join that one. Leave out --this")
        return joiners[0], "it has already joined commits of the other"
    if named:
        return _named(sides, named), "--this names it"
    for files, how in _witnesses(ledger):
        if len(found := [side for side in sides if files & _own_files(side, sides)]) == 1:
            return found[0], how
    longest = min(sides, key=lambda side: (-len(side), side[-1].recorded_at, side[-1].sha256))
    return longest, "nothing shows which this clone wrote, so the longer or else older was taken"


def _has_joined_another(side: Side, sides: list[Side]) -> bool:
    joined = joined_in(side)
    return any(commit.sha256 in joined for other in sides if other is not side for commit in other)


def _own_files(side: Side, sides: list[Side]) -> set[str]:
    shared = max(shared_length(side, other) for other in sides if other is not side)
    return {commit.name for commit in side[shared:]}


def _named(sides: list[Side], named: str) -> Side:
    digits = re.search("[0-9a-f]{12}", Path(named).name.lower())
    found = [side for side in sides if digits and any(c.sha256[:12] == digits[0] for c in side)]
    if len(found) != 1:
        tips = " or ".join(side[-1].name for side in sides)
        raise UsageError(f"--this takes a file or checkpoint that only one side has: {tips}")
    return found[0]


def _witnesses(ledger: Ledger) -> Iterator[tuple[set[str], str]]:
    """Names of commits that this clone had before the other side came, surest first."""
    yield {read_cached(ledger.last_written).get("file", "")}, "this folder wrote its commits"
    branch = _git(ledger, "symbolic-ref", "-q", "HEAD") or ["HEAD"]
    for state in _git(ledger, "rev-list", "-g", f"-{_MOST_GIT_STATES}", *branch):
        files = _git(ledger, "ls-tree", "--name-only", state, "journal/")
        yield {Path(name).name for name in files}, f"git had only that side here at {state[:7]}"


def _git(ledger: Ledger, *arguments: str) -> list[str]:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=ledger.folder, capture_output=True, text=True, check=False
        )
    except OSError:
        return []
    return done.stdout.splitlines()
