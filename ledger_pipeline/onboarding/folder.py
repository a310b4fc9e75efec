"""Laying out a new ledger in a folder that may hold other files."""

import shlex
import shutil
import sys
from pathlib import Path

from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import this_month
from ledger_pipeline.journal.ledger import SCHEMA_NAME, SETTINGS_NAME, Ledger
from ledger_pipeline.onboarding.draft import Draft
from ledger_pipeline.onboarding.schema import schema_text

_IGNORED = ("# Rebuilt by the next run.", ".cache/", ".locks/")
_ATTRIBUTES = (
    "# These files are hashed, so git must leave their line ends alone.",
    "journal/** -text",
    "evidence/** -text",
    "decisions/** -text",
)


def start_ledger(
    ledger: Ledger, paths: list[Path], start: str | None, *, is_api_only: bool = False
) -> Draft:
    """Write a first `ledger.yaml`, with a source for each kind of file under `paths`."""
    _require_no_ledger(ledger)
    fleet = ledger.folder.name.strip() or "lab"
    if paths:
        from ledger_pipeline.onboarding.proposal import propose
        from ledger_pipeline.onboarding.sifting import sift
        from ledger_pipeline.onboarding.survey import take_survey

        sift(survey := take_survey(ledger, paths))
        draft = propose(ledger, survey, fleet, start)
    else:
        draft = Draft(fleet, start or this_month(), is_api_only=is_api_only)
    write_git_files(ledger.folder)
    write_atomically(ledger.folder / SCHEMA_NAME, schema_text().encode())
    # The settings come last, so that a start that fails halfway can be repeated.
    write_atomically(ledger.settings_file, draft.text().encode())
    return draft


def _require_no_ledger(ledger: Ledger) -> None:
    if ledger.folder.exists() and not ledger.folder.is_dir():
        raise LedgerError("this is a file; name a folder for the ledger", file=ledger.folder)
    if ledger.settings_file.exists() or ledger.settings_file.is_symlink():
        cause = "there is a ledger here already. Edit this file, or name another folder"
        raise LedgerError(cause, file=ledger.settings_file)
    if any(ledger.journal_folder.glob("[!.]*")):
        cause = (
            f"a ledger keeps its record here. Restore its {SETTINGS_NAME}, or name another folder"
        )
        raise LedgerError(cause, file=ledger.journal_folder)


def folders_taken_over(ledger: Ledger) -> list[str]:
    """Folders that the user has filled under names that a new ledger will take for its own."""
    if ledger.settings_file.exists():
        return []
    own = (ledger.reports_folder, ledger.evidence_folder, ledger.decisions_folder)
    return [folder.name for folder in own if any(folder.glob("[!.]*"))]


def write_git_files(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _add_lines(folder / ".gitignore", *_IGNORED)
    _add_lines(folder / ".gitattributes", *_ATTRIBUTES)


def missing_attributes(folder: Path) -> list[str]:
    """The lines that the folder's `.gitattributes` lacks."""
    path = folder / ".gitattributes"
    return _lacking(path, _ATTRIBUTES[1:]) if _lacking(path, ("* -text",)) else []


def _lacking(path: Path, lines: tuple[str, ...]) -> list[str]:
    present = [line.split() for line in path.read_bytes().splitlines()] if path.exists() else []
    return [line for line in lines if line.encode().split() not in present]


def _add_lines(path: Path, comment: str, *lines: str) -> None:
    present = path.read_bytes() if path.exists() else b""
    missing = _lacking(path, lines)
    if missing:
        gap = "" if not present else "\n" if present.endswith(b"\n") else "\n\n"
        with path.open("ab") as stream:
            stream.write((gap + "\n".join([comment, *missing]) + "\n").encode())


def cron_line(ledger: Ledger) -> str:
    """A daily run. Cron has a short PATH, mails whatever is printed, and ends a line at `%`."""
    installed = shutil.which("compute-ledger", path=Path(sys.executable).parent)
    program = [installed] if installed else [sys.executable, "-m", "ledger_pipeline"]
    command = shlex.join([*program, "-C", str(ledger.folder), "run"]).replace("%", "\\%")
    return f"15 6 * * * {command} >/dev/null"
