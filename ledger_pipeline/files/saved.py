"""A file as somebody saved it, and which of a source's files are new."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar


@dataclass(frozen=True)
class Spelling:
    """The settings that settle what a file leaves open."""

    columns: list[str] | None = None
    date_order: str | None = None
    decimal_mark: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class SavedFile:
    path: Path
    name: str
    """What messages call it. `path` may be a download or a copy."""
    spelling: Spelling = field(default_factory=Spelling)
    warn: Callable[[str], None] | None = field(default=None, compare=False)
    """Is told what had to be assumed in reading it."""

    @classmethod
    def at(cls, path: Path) -> "SavedFile":
        """A file that belongs to no source."""
        return cls(path, str(path))


class Stamped(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def stamp(self) -> str: ...


class StampMemory(Protocol):
    def is_unchanged(self, name: str, stamp: str) -> bool: ...

    def remember(self, name: str, stamp: str) -> None: ...


F = TypeVar("F", bound=Stamped)


def changed_files(files: Iterable[F], memory: StampMemory) -> list[F]:
    """Those that the journal does not yet reflect, which the caller must now read. They are noted
    as read at once, since that counts only when the whole reading has been posted."""
    changed = [file for file in files if not memory.is_unchanged(file.name, file.stamp)]
    for file in changed:
        memory.remember(file.name, file.stamp)
    return changed
