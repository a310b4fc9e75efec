"""Finding the local files that a source's `path` names."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ledger_pipeline.core.disk import digest_of, stamp_of
from ledger_pipeline.journal.ledger import SCHEMA_NAME, SETTINGS_NAME, Ledger
from ledger_pipeline.settings.base import Source

# Editors' and file managers' litter, and a download still in progress.
_LITTER_PREFIXES = (".", "~$")
_LITTER_SUFFIXES = ("~", ".swp", ".tmp", ".part", ".crdownload", "Thumbs.db", "desktop.ini")


def find_files(ledger: Ledger, patterns: Iterable[str]) -> list[Path]:
    """Every file under the files, folders and globs, sorted, and once however it is reached."""
    found: dict[Path, Path] = {}
    for pattern in patterns:
        named = Path(os.path.normpath(ledger.folder / Path(pattern).expanduser()))
        if named.is_file():
            found.setdefault(named.resolve(), named)
            continue
        matches = [named] if named.exists() else _matches(ledger, pattern)
        for path in sorted(path for match in matches for path in _walk(ledger, match)):
            found.setdefault(path.resolve(), path)
    return sorted(found.values())


def stamps_of(ledger: Ledger, source: Source) -> str | None:
    """A digest that changes with the source's files; None if it has to be asked for its news."""
    if not source.is_local:
        return None
    try:
        return digest_of([(str(path), stamp_of(path)) for path in find_files(ledger, source.path)])
    except OSError:
        return None


def _matches(ledger: Ledger, pattern: str) -> list[Path]:
    names = glob.glob(str(Path(pattern).expanduser()), root_dir=ledger.folder, recursive=True)  # noqa: PTH207
    return [Path(os.path.normpath(ledger.folder / name)) for name in names]


def _walk(ledger: Ledger, path: Path, seen: frozenset[Path] = frozenset()) -> Iterator[Path]:
    own = (
        ledger.journal_folder,
        ledger.evidence_folder,
        ledger.reports_folder,
        ledger.decisions_folder,
        ledger.folder / SETTINGS_NAME,
        ledger.folder / SCHEMA_NAME,
    )
    if any(path.is_relative_to(part) for part in own):
        return
    if path.is_dir() and path.resolve() not in seen:
        for child in path.iterdir():
            if not child.name.startswith("."):
                yield from _walk(ledger, child, seen | {path.resolve()})
    elif path.is_file() and not is_litter(path.name):
        yield path


def is_litter(name: str) -> bool:
    return name.startswith(_LITTER_PREFIXES) or name.endswith(_LITTER_SUFFIXES)
