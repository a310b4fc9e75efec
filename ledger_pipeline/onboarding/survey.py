"""Telling by their content what the files under some paths are."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path

import duckdb

from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.core.errors import LedgerError, located
from ledger_pipeline.files.archives import is_parquet, is_workbook
from ledger_pipeline.files.saved import SavedFile
from ledger_pipeline.files.text import folded, head_text
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.onboarding.columns import Cells, read_cells
from ledger_pipeline.onboarding.guessing import Guess, guess
from ledger_pipeline.onboarding.trial import try_reading
from ledger_pipeline.settings.kinds import KINDS, SourceKind
from ledger_pipeline.settings.sheets import Sheet
from ledger_pipeline.sources.bills import manifests
from ledger_pipeline.sources.local import find_files
from ledger_pipeline.sources.registry import Recognised, reader_for
from ledger_pipeline.sources.sheet.reader import describe
from ledger_pipeline.sources.stores.folder import LocalStore

EMPTY = "it is empty"
UNKNOWN = "its content is of no kind of source"


@dataclass(frozen=True)
class Found:
    kind: SourceKind
    learned: Recognised
    guess: Guess | None = None
    """For a table that no reader knows."""


@dataclass
class Survey:
    roots: list[Path]
    """The files and folders that the user named."""
    found: dict[Path, Found] = field(default_factory=dict)
    left_out: dict[Path, str] = field(default_factory=dict)
    """Each with the reason."""

    def groups(self) -> dict[str, list[Path]]:
        """The files of each source. Those of one kind part ways only for different settings."""
        alike: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
        for path, found in sorted(self.found.items()):
            name = found.guess.name if found.guess else found.kind.source_name or found.kind.name
            alike[name][digest_of(found.learned.settings)].append(path)
        return {
            name if number == 1 else f"{name}-{number}": files
            for name, groups in sorted(alike.items())
            for number, files in enumerate(groups.values(), 1)
        }


def take_survey(ledger: Ledger, paths: list[Path]) -> Survey:
    survey = Survey([_located(path) for path in paths])
    files = find_files(ledger, map(str, survey.roots))
    parts = {path: _parts(ledger, path) for path in files if manifests.is_manifest(path.as_posix())}
    previous: tuple[Path, Found] | None = None
    for path in sorted(set(files).union(*parts.values()) - set(parts)):
        if found := _identify(path, previous):
            survey.found[path], previous = found, (path, found)
        else:
            survey.left_out[path] = _why_unknown(path)
    _guess_the_rest(survey)
    for manifest, named in parts.items():
        if kind := _kind_delivered(survey, manifest, named):
            survey.found[manifest] = Found(kind, Recognised(None, None))
        else:
            survey.left_out[manifest] = "it is a manifest, but of no bill that was found"
    return survey


def _guess_the_rest(survey: Survey) -> None:
    """Files with the same headings get one guess. Text that a reader half knows is damaged."""
    alike: dict[frozenset[str], dict[Path, Cells]] = defaultdict(dict)
    for path, why in survey.left_out.items():
        with suppress(LedgerError, OSError, duckdb.Error):
            if why == UNKNOWN or is_workbook(path) or is_parquet(SavedFile.at(path)):
                cells = read_cells(path)
                alike[frozenset(map(folded, cells))][path] = cells
    for tables in alike.values():
        if guessed := guess(list(tables.values())):
            for path in tables:
                survey.found[path] = Found(KINDS[guessed.kind], _learn(path, guessed), guessed)
                del survey.left_out[path]


def _learn(path: Path, guessed: Guess) -> Recognised:
    """Whatever is amiss in it shows when it is tried."""
    learned = Recognised(None, None)
    if guessed.kind == "sheet":
        with suppress(LedgerError):
            sheet = Sheet(kind="sheet", path=[path.name], rate=Decimal(0), **guessed.settings)
            learned = describe(path, sheet)
    return replace(learned, settings=guessed.settings, unknown=learned.unknown | guessed.unknown)


def _located(path: Path) -> Path:
    """A link to a file keeps its own name, since it may later point at a newer one."""
    if not path.exists():
        cause = "there is no such file or folder. A bucket or a server is added in ledger.yaml"
        raise LedgerError(cause, file=path)
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _parts(ledger: Ledger, manifest: Path) -> list[Path]:
    """The files that a manifest names; none if any is amiss, which a run will explain."""
    with suppress(LedgerError):
        if listed := LocalStore(ledger).find(manifest.as_posix()):
            found = manifests.find_parts(manifests.read_manifest(listed), {})
            return [Path(part.key) for part in found]
    return []


def _identify(path: Path, previous: tuple[Path, Found] | None) -> Found | None:
    if previous and _is_next_part(path, *previous):
        return previous[1]
    # Neighbours tend to be alike. A sheet asks least of a file, so it is always tried last.
    likely = previous[1].kind if previous else None
    for kind in sorted(KINDS.values(), key=lambda kind: (kind.family == "typed", kind != likely)):
        with suppress(LedgerError, OSError):
            if learned := reader_for(kind.name).recognise(path):
                return Found(kind, learned)
    return None


def _why_unknown(path: Path) -> str:
    """If it has a heading of some kind of source, that reader says what is amiss."""
    try:
        head = None if is_workbook(path) else head_text(SavedFile.at(path))
    except LedgerError as error:
        return error.cause
    except OSError as error:
        return f"it cannot be opened: {error.strerror}"
    if head is not None and not head.strip():
        return EMPTY
    top = folded((head or "")[:4096])
    for kind in KINDS.values():
        signs = getattr(reader_for(kind.name), "SIGNS", {})
        is_alike = kind.name == "sheet" if head is None else any(folded(s) in top for s in signs)
        if is_alike and (refusal := try_reading(kind, {}, [path]).refusal):
            return reason_of(kind, refusal)
    return UNKNOWN


def reason_of(kind: SourceKind, refusal: LedgerError) -> str:
    return f"as `{kind.name}`, {located(refusal.cause, line=refusal.line)}"


def _is_next_part(path: Path, last: Path, found: Found) -> bool:
    """One part of a delivery speaks for the others, which may be gigabytes."""
    return (
        found.kind.is_delivered
        and found.learned.first_month is not None
        and manifests.month_in(path.as_posix()) is not None
        and (path.parent, _without_digits(path.name)) == (last.parent, _without_digits(last.name))
    )


def _without_digits(name: str) -> str:
    return "".join(character for character in name if not character.isdigit())


def _kind_delivered(survey: Survey, manifest: Path, named: list[Path]) -> SourceKind | None:
    """The kind of the files that it names, else of the bills in its export's folder. A broken
    delivery must keep its manifest, or its parts would pass for the whole."""
    home = export_folder(manifest) or manifest.parent
    near = named or [path for path in survey.found if path.is_relative_to(home)]
    kinds = Counter(survey.found[path].kind for path in near if path in survey.found)
    is_a_bills = bool(named or export_folder(manifest)) or _lists_parts(manifest)
    delivered = [kind for kind, _ in kinds.most_common() if kind.is_delivered]
    return delivered[0] if delivered and is_a_bills else None


def _lists_parts(manifest: Path) -> bool:
    with suppress(OSError), manifest.open("rb") as stream:
        head = stream.read(1 << 20)
        return any(key in head for key in (b'"reportKeys"', b'"dataFiles"', b'"blobs"'))
    return False


def export_folder(path: Path) -> Path | None:
    """The folder into which the provider delivers every period of this file's export."""
    if not manifests.month_in(path.as_posix()):
        return None
    folder = Path(manifests.split_at_period(path.as_posix())[0] or "/")
    return folder.parent if folder.name in ("data", "metadata") else folder
