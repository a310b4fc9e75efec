"""A user's ledger folder: where its parts are, its settings and its lock."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.jsontext import to_json
from ledger_pipeline.journal.records import SettingsChange
from ledger_pipeline.journal.store import Journal

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from ledger_pipeline.settings.model import Settings

SETTINGS_NAME = "ledger.yaml"
SCHEMA_NAME = "ledger.schema.json"
FOLDER_VARIABLE = "COMPUTE_LEDGER_DIR"


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.settings_file = self.folder / SETTINGS_NAME
        self.journal_folder = self.folder / "journal"
        self.evidence_folder = self.folder / "evidence"
        self.decisions_folder = self.folder / "decisions"
        self.reports_folder = self.folder / "reports"
        self.cache = self.folder / ".cache"
        # Named for the folder, so that another clone's note, copied here, is not taken for ours.
        self.last_written = self.folder / ".locks" / f"written-{digest_of(self.folder)}.json"
        self.warn: Callable[[str], None] | None = None
        """Told of a doubt about `ledger.yaml`, when that is read."""

    @classmethod
    def find(cls, folder: Path | None = None) -> "Ledger":
        """The folder given, else the one in the environment, else the nearest one upward."""
        named = folder or os.environ.get(FOLDER_VARIABLE)
        candidates = [Path(named)] if named else [Path.cwd(), *Path.cwd().parents]
        for candidate in candidates:
            if (candidate / SETTINGS_NAME).is_file():
                return cls(candidate)
        place = str(named) if named else "this folder or above it"
        raise LedgerError(
            f"there is no {SETTINGS_NAME} in {place}. Start a ledger with "
            "`compute-ledger init DIR`, or name one with -C DIR"
        )

    @cached_property
    def settings(self) -> "Settings":
        from ledger_pipeline.settings.load import load_settings

        return load_settings(self.settings_file, self.warn)

    def journal(self) -> Journal:
        """The journal as it stands, checked against its hash chain."""
        return Journal.open(self.journal_folder)

    def stamp(self) -> str:
        """What an answer rests on, for its foot."""
        label = " (synthetic data)" if self.settings.synthetic else ""
        return f"Ledger {self.settings.fleet}{label}, journal head {self.journal().head}"

    def lock(self, name: str = "journal") -> "BaseFileLock":
        """A lock shared by all processes, which one thread may take again while holding it.

        It lives outside `.cache/`, which may be deleted while a run holds it.
        """
        from filelock import FileLock

        (self.folder / ".locks").mkdir(exist_ok=True)
        return FileLock(self.folder / ".locks" / f"{name}.lock", is_singleton=True)

    @contextmanager
    def writing(self) -> Iterator[Journal]:
        """The journal under its lock. Compare and append inside one such block."""
        with self.lock():
            journal = self.journal()
            if not journal.commits:
                journal.preamble = [SettingsChange(settings=self.settings.figure_settings())]
            before = journal.seq
            yield journal
            if journal.seq > before:
                # It only tells `join-fork` which side is this clone's.
                with suppress(OSError):
                    self.last_written.write_text(to_json({"file": journal.commits[-1].name}))

    def name_of(self, path: Path) -> str:
        """How messages and the journal name a file: relative to the folder, where it is inside."""
        return path.relative_to(self.folder).as_posix() if self.holds(path) else str(path)

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self.folder)
