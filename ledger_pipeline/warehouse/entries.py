"""The journal's entries as a table, with a Parquet snapshot to spare parsing years of JSON."""

import shutil
from contextlib import suppress
from pathlib import Path

from ledger_pipeline.core.disk import sha256_of
from ledger_pipeline.core.duck import Connection, file_literal, insert_rows, literal, parquet_sql
from ledger_pipeline.journal.commit import Commit
from ledger_pipeline.journal.entries import AMOUNTS, ROW_FIELDS
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.warehouse.project import project_digest

SNAPSHOT_AFTER_BYTES = 16 * 2**20
_FIELDS = ("id", "reverses", "reason", *ROW_FIELDS, "first_recorded_on")
_TYPES = dict.fromkeys(AMOUNTS, "decimal(38, 9)") | {
    "usage_date": "date",
    "first_recorded_on": "date",
}


def load_entries(db: Connection, ledger: Ledger, journal: Journal, scratch: Path) -> None:
    """Create `journal.commits` and `journal.entries`, with reversals as they are written: an id,
    `reverses` and a reason. The entries may be read from `scratch`, which must outlast `db`."""
    db.execute("create schema journal")
    db.execute("create table journal.commits (seq integer, recorded_at timestamp, reason varchar)")
    commits = [
        {"seq": c.seq, "recorded_at": c.recorded_at.replace(tzinfo=None), "reason": c.reason}
        for c in journal.commits
    ]
    insert_rows(db, "journal.commits", commits)
    snapshot = scratch / "entries.parquet"
    covered = _borrow_snapshot(ledger, journal, snapshot)
    recent = [commit for commit in journal.commits[covered:] if commit.has_rows]
    earlier = f"from {parquet_sql(snapshot)} union all " * bool(covered)
    if sum(commit.path.stat().st_size for commit in recent) > SNAPSHOT_AFTER_BYTES:
        renewed = scratch / "renewed.parquet"
        db.execute(f"copy ({earlier}{_parse_sql(recent)}) to {literal(renewed)} (format parquet)")
        _keep_snapshot(ledger, journal, renewed)
        entries = f"from {parquet_sql(renewed)}"
    else:
        db.execute(f"create table journal.recent_entries as {_parse_sql(recent)}")
        entries = f"{earlier}from journal.recent_entries"
    renames = [
        f"when {literal(old)} then {literal(new)}" for old, new in journal.source_names().items()
    ]
    source = f"case source {' '.join(renames)} else source end" if renames else "source"
    db.execute(
        f"create view journal.entries as select * replace ({source} as source) from ({entries})"
    )


def _parse_sql(commits: list[Commit]) -> str:
    names = ("type", *_FIELDS)
    if commits:
        files = ", ".join(file_literal(commit.path) for commit in commits)
        as_text = ", ".join(f"'{name}': 'varchar'" for name in names)
        options = "format = 'newline_delimited', hive_partitioning = false"
        lines = f"read_json([{files}], {options}, columns = {{{as_text}}})"
    else:
        lines = f"(select {', '.join(f'null::varchar as {name}' for name in names)})"
    typed = ", ".join(f"{name}::{_TYPES.get(name, 'varchar')} as {name}" for name in _FIELDS)
    return f"""
        select split_part(id[2:], '.', 1)::integer as seq, {typed}
        from {lines} where type in ('entry', 'reversal')
    """


def _snapshot_name(commit: Commit, sha256: str) -> str:
    """It names the commit that it runs up to and its own content, so it cannot be stale or damaged
    without that showing."""
    return f"{commit.seq}-{commit.sha256[:16]}-{project_digest()}-{sha256}"


def _borrow_snapshot(ledger: Ledger, journal: Journal, copy: Path) -> int:
    """Copy out a snapshot of this journal's beginning, and give how many commits it covers."""
    for path in (ledger.cache / "entries").glob("*"):
        with suppress(OSError, ValueError, IndexError):
            commit = journal.commits[int(path.name.partition("-")[0]) - 1]
            shutil.copyfile(path, copy)
            if path.name == _snapshot_name(commit, sha256_of(copy)):
                return commit.seq
    return 0


def _keep_snapshot(ledger: Ledger, journal: Journal, snapshot: Path) -> None:
    folder = ledger.cache / "entries"
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
        shutil.copyfile(snapshot, folder / _snapshot_name(journal.commits[-1], sha256_of(snapshot)))
