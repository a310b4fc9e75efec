"""From a survey of files to the settings that read them."""

import re
from collections import Counter
from pathlib import Path

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import MONTH_PATTERN, this_month
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.onboarding.draft import Draft, DraftSource, Question
from ledger_pipeline.onboarding.guessing import Guess
from ledger_pipeline.onboarding.patterns import patterns_for
from ledger_pipeline.onboarding.survey import Survey
from ledger_pipeline.onboarding.trial import try_total
from ledger_pipeline.render import display
from ledger_pipeline.settings.kinds import KINDS
from ledger_pipeline.sources.registry import Recognised

_EXAMPLES = {
    "timezone": "America/Chicago",
    "date_order": "dmy",
    "decimal_mark": '"."',
    "columns": "[FIRST, SECOND]",
    "path": "[FILE, FILE]",
    "rate": "PRICE",
}


def propose(ledger: Ledger, survey: Survey, fleet: str, start: str | None) -> Draft:
    """One source for each kind of file. Without `start`, the earliest month in any of them."""
    left_out = {ledger.name_of(path): why for path, why in sorted(survey.left_out.items())}
    if not survey.found:
        raise LedgerError(
            "\n  ".join(
                [
                    "no export could be read, so nothing was written. Check the paths, or start "
                    "without --from; a table whose columns could not be guessed needs a `map`",
                    *(display.one_line(f"{name}: {why}") for name, why in left_out.items()),
                ]
            )
        )
    everything = [found.learned for found in survey.found.values()]
    draft = Draft(fleet, start or min([*_months(everything), this_month()]), left_out=left_out)
    counts = Counter(learned.currency for learned in everything if learned.currency)
    codes = [code.upper() for code, _ in counts.most_common() if re.fullmatch("[A-Za-z]{3}", code)]
    draft.currency, *draft.foreign_currencies = list(dict.fromkeys(codes)) or [draft.currency]
    for name, files in survey.groups().items():
        draft.sources[name] = _source(ledger, survey, files, draft.start)
        if guessed := survey.found[files[0]].guess:
            _mark_guesses(draft, draft.sources[name], guessed, files)
    _ask_about_overlaps(draft)
    return draft


def _mark_guesses(draft: Draft, source: DraftSource, guessed: Guess, files: list[Path]) -> None:
    """The total lets a person check the guesses against an invoice or the scheduler's own sum."""
    stand_in = {"rate": 0} if "rate" in guessed.unknown else {}
    source.guesses = guessed.grounds
    if total := try_total(draft, source.settings | stand_in, files):
        has_money = "spend" in source.settings["map"]
        source.total = {"device_hours": total[0], "spend": total[1] if has_money else None}


def _months(learned: list[Recognised]) -> list[str]:
    ends = [end for one in learned for end in (one.first_month, one.last_month)]
    return sorted(end for end in ends if end and re.fullmatch(MONTH_PATTERN, end))


def _source(ledger: Ledger, survey: Survey, files: list[Path], start: str) -> DraftSource:
    first = survey.found[files[0]]
    learned = [survey.found[path].learned for path in files]
    unknown = {key: why for one in learned for key, why in one.unknown.items()}
    questions = [Question(key, why, _EXAMPLES.get(key, "VALUE")) for key, why in unknown.items()]
    months = _months(learned)
    if not months:
        why = "its months could not be read, so make sure that `start` is early enough"
        questions.append(Question("since", why, start))
    elif months[0] > start:
        # Files that begin late do not show that nothing was used before.
        why = f"its files begin in {months[0]}; earlier months are incomplete unless it was unused"
        owes_months = first.kind.family != "typed" or first.guess is not None
        questions += [Question("since", why, months[0])] * owes_months
    span = " to ".join(dict.fromkeys(months[:1] + months[-1:]))
    paths = patterns_for(ledger, survey, files)
    return DraftSource(
        {"kind": first.kind.name, "path": paths if len(paths) > 1 else paths[0]}
        | first.learned.settings,
        display.counted(len(files), "file") + (f", {span}" if span else ""),
        questions,
    )


def _ask_about_overlaps(draft: Draft) -> None:
    """No file says whether another source saw the same devices, yet an hour must count once."""

    kinds = {name: KINDS[source.settings["kind"]] for name, source in draft.sources.items()}

    def named(family: str) -> list[str]:
        return [name for name, kind in kinds.items() if kind.family == family]

    schedulers, bills = named("scheduler"), named("bill")
    native = [name for name in bills if kinds[name].provider]
    holders = schedulers + bills
    payers = bills + [name for name in named("typed") if draft.sources[name].guesses]
    for name in named("telemetry") if holders else []:
        why = f"if these GPUs are also in {' or '.join(holders)}, say so, or they count twice"
        draft.sources[name].questions.append(Question("observes", why, holders[0]))
    for name in schedulers if payers else []:
        why = f"if it runs on machines billed in {' or '.join(payers)}, say so, or they count twice"
        draft.sources[name].questions.append(Question("billed_by", why, payers[0]))
    for name in [name for name in bills if native and name not in native]:
        why = f"if it repeats the bill in {' or '.join(native)}, remove or end it"
        draft.sources[name].questions.append(Question("until", why, draft.start))
