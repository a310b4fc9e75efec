"""Leaving out of a survey the files that a run would refuse."""

from dataclasses import replace
from pathlib import Path

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.onboarding.survey import Found, Survey, export_folder, reason_of
from ledger_pipeline.onboarding.trial import Trial, try_reading
from ledger_pipeline.sources.bills import manifests

# Until these are set, a file that raises the question cannot be tried.
_NEEDED = {"columns", "date_order", "decimal_mark", "rate"}


def sift(survey: Survey) -> None:
    for files in survey.groups().values():
        ready = [path for path in files if _NEEDED.isdisjoint(survey.found[path].learned.unknown)]
        if not ready:
            continue
        if any(_is_delivered(path, survey.found[path]) for path in files):
            # Without one of its parts, a delivery would pass for whole.
            refusal = _try(survey, ready).refusal if ready == files else None
            _ask(survey, ready[0], refusal)
        else:
            _sift(survey, ready)


def _is_delivered(path: Path, found: Found) -> bool:
    is_placed = manifests.is_manifest(path.as_posix()) or export_folder(path) is not None
    return found.kind.is_delivered and is_placed


def _try(survey: Survey, files: list[Path]) -> Trial:
    first = survey.found[files[0]]
    return try_reading(first.kind, first.learned.settings, files)


def _sift(survey: Survey, files: list[Path]) -> list[Path]:
    """The files that can be read as they are. Halving finds a bad one among many in few trials."""
    trial = _try(survey, files)
    if not trial.refusal:
        _date(survey, files, trial)
        return files
    if len(files) == 1:
        if trial.refusal.open_settings:
            _ask(survey, files[0], trial.refusal)
        else:
            survey.left_out[files[0]] = reason_of(survey.found.pop(files[0]).kind, trial.refusal)
        return []
    middle = len(files) // 2
    one, other = _sift(survey, files[:middle]), _sift(survey, files[middle:])
    # Each may be sound, and yet disagree with another.
    if one and other:
        refusal = trial.refusal if one + other == files else _try(survey, one + other).refusal
        _ask(survey, one[0], refusal)
    return one + other


def _date(survey: Survey, files: list[Path], trial: Trial) -> None:
    """A glance does not tell the months of a log whose times were respelled."""
    for path in files:
        found = survey.found[path]
        if found.kind.family != "bill" and not (
            found.learned.first_month and found.learned.last_month
        ):
            learned = replace(
                found.learned, first_month=trial.first_month, last_month=trial.last_month
            )
            survey.found[path] = replace(found, learned=learned)


def _ask(survey: Survey, path: Path, refusal: LedgerError | None) -> None:
    if refusal:
        found = survey.found[path]
        asked = refusal.open_settings or {"path": f"a run refuses these files for now: {refusal}"}
        learned = replace(found.learned, unknown=found.learned.unknown | asked)
        survey.found[path] = replace(found, learned=learned)
