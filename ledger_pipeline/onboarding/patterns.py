"""Paths for a source that take in next month's files too, and no file of another kind."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.onboarding.draft import escaped
from ledger_pipeline.onboarding.survey import EMPTY, Survey, export_folder
from ledger_pipeline.settings.kinds import SourceKind
from ledger_pipeline.sources.bills.deliveries import may_be_data
from ledger_pipeline.sources.local import find_files

_MONTH_NAME = (
    r"(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_IDENTIFIER = r"(?<![a-z0-9])[0-9a-f]{8,}(?:-[0-9a-f]{4,})*(?![a-z0-9])"
_VARYING = rf"(?:{_IDENTIFIER}|{_MONTH_NAME}|[0-9]+)"
# What changes from one export to the next: dates, counters and identifiers, with what joins them.
_CHANGES = re.compile(rf"{_VARYING}(?:[-_. :T]?{_VARYING})*", re.IGNORECASE)
_EXTENSION = re.compile(r"(?<=.)(\.[a-z][a-z0-9]{0,6}){1,2}$", re.IGNORECASE)


def patterns_for(ledger: Ledger, survey: Survey, files: list[Path]) -> list[str]:
    """For each file, the widest candidate that today matches nothing outside `files`."""
    own = {path.resolve() for path in files}
    kind = survey.found[files[0]].kind

    @cache
    def matched_if_safe(pattern: str) -> set[Path]:
        try:
            matches = find_files(ledger, [pattern])
        except OSError:
            return set()
        strangers = (path for path in matches if path.resolve() not in own)
        is_safe = all(_is_passed_over(survey, kind, path) for path in strangers)
        return set(matches) if is_safe else set()

    chosen: list[str] = []
    for path in files:
        if not any(path in matched_if_safe(pattern) for pattern in chosen):
            candidates = _candidates(ledger, survey, path)
            safe = (pattern for pattern in candidates if path in matched_if_safe(pattern))
            chosen.append(next(safe, _spelled(ledger, path)))
    return chosen


def _is_passed_over(survey: Survey, kind: SourceKind, path: Path) -> bool:
    """Whether it is among what the reader expects beside its files. A quiet day's log is empty."""
    if kind.is_delivered:
        return path in survey.left_out and not may_be_data(path.as_posix())
    return kind.family in ("scheduler", "telemetry") and survey.left_out.get(path) == EMPTY


def _candidates(ledger: Ledger, survey: Survey, path: Path) -> Iterator[str]:
    named = [root for root in survey.roots if root in path.parents]
    top = min(named, key=lambda root: len(root.parts), default=path.parent)
    folders = [folder for folder in reversed(path.parents) if named and folder.is_relative_to(top)]
    export = export_folder(path)
    # A folder named for its month gives way to a pattern that takes in the next month's.
    lasting = [f for f in folders if f == top or not _CHANGES.search(str(f.relative_to(top)))]
    for folder in sorted({*lasting, *filter(None, [export])}, key=lambda f: len(f.parts)):
        if not ledger.folder.is_relative_to(folder):
            yield _spelled(ledger, folder)
    *steps, name = path.relative_to(top).parts
    base = [] if top == ledger.folder else [_spelled(ledger, top)]
    widened = [*base, *map(_widened, steps)]
    if steps:
        yield "/".join(widened)
    for folder_steps in (widened, [*base, *map(escaped, steps)]):
        yield "/".join([*folder_steps, _widened_name(name)])


def _widened_name(name: str) -> str:
    extension = found[0] if (found := _EXTENSION.search(name)) else ""
    stem = _widened(name.removesuffix(extension))
    return (stem if "*" in stem else f"{stem}*") + extension


def _widened(name: str) -> str:
    first, *rest = map(escaped, _CHANGES.split(name))
    is_numbered = not first and re.match(r"(19|20)\d\d|\d\d?(?![0-9a-f])", name)
    return "*".join(["[0-9]" if is_numbered else first, *rest])


def _spelled(ledger: Ledger, path: Path) -> str:
    """Relative to the ledger, if it is near enough that the two would be moved together."""
    is_near = path.is_relative_to(ledger.folder.parent) and len(ledger.folder.parts) > 2
    return escaped(Path(os.path.relpath(path, ledger.folder) if is_near else path).as_posix())
