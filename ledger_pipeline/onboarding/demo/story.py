"""Playing the synthetic lab's year and a half through the pipeline, with the clock set back."""

import shutil
from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from importlib.resources import files
from pathlib import Path
from string import Template

from ledger_pipeline.alerts.delivery import acknowledge, dispatch
from ledger_pipeline.core import clock
from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import first_day, this_month
from ledger_pipeline.decisions.acceptance import accept
from ledger_pipeline.decisions.reviews import review
from ledger_pipeline.defs import runs
from ledger_pipeline.defs.request import Outcome, Request
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.workspace import scratch_folder
from ledger_pipeline.onboarding.demo import lab
from ledger_pipeline.onboarding.demo.exports import write_exports
from ledger_pipeline.onboarding.demo.lab import Calendar
from ledger_pipeline.onboarding.folder import write_git_files
from ledger_pipeline.planning.advice.answer import Advice, read_situation
from ledger_pipeline.planning.advice.wording import Wording
from ledger_pipeline.posting.batches import collect
from ledger_pipeline.posting.post import post
from ledger_pipeline.settings.load import load_terms
from ledger_pipeline.trigger.rule import Rule, commit_trigger

_EVENTS = {
    lab.UNLOGGED: "nobody logs anything.",
    lab.IDLE: "every GPU is idle.",
    lab.FRANTIC: "one frantic week meets the threshold, and fires nothing.",
    lab.RESERVED: "a reservation is accepted as CDR-0001.",
    lab.SAGGING: "an earlier bill is restated. Demand sags, and the reservation sits idle.",
    lab.REVIEWED: "a review trigger fires, and CDR-0002 lets the reservation lapse.",
    lab.SUSTAINED: "demand is high, and stays high.",
}
_QUOTES_HOLD = timedelta(days=30)
_BENCHMARK = """configuration,devices,accepted_tasks_per_gpu_hour,p95_latency_seconds,quality_gate
synthetic eight-GPU node,8,50,1.8,pass
synthetic four-GPU node,4,52,3.4,pass
"""


def play(folder: Path, replace: bool, tell: Callable[[str], None]) -> tuple[Ledger, Outcome]:
    ledger, calendar = Ledger(folder), Calendar(this_month())
    _lay_out(ledger, calendar, replace)
    runs.relax_collector()
    with clock.pinned(calendar.moment(0)):
        tell(f"{calendar.month(0)}: the trigger is committed, before any demand is known.")
        commit_trigger(
            ledger,
            Rule(months=3, rented_spend=Decimal(15_000), device_hours=Decimal(12_000)),
            None,
            None,
        )
    untold = dict(_EVENTS)
    for moment in calendar.recordings(until=clock.now()):
        for number in [number for number in untold if calendar.moment(number) < moment]:
            tell(f"{calendar.month(number)}: {untold.pop(number)}")
        with clock.pinned(moment):
            _record(ledger, calendar)
            if moment == calendar.settled(lab.RESERVED):
                dispatch(ledger)
                _reserve(ledger, calendar)
            elif moment == calendar.settled(lab.REVIEWED):
                dispatch(ledger)
                _supersede(ledger, calendar)
                acknowledge(ledger, None)
    write_exports(ledger.folder, calendar, clock.now())
    return ledger, runs.run(ledger, Request())


def advise(ledger: Ledger) -> Wording:
    """What `advise` says of the lab today."""
    situation = read_situation(ledger, None, load_terms(None, ledger.settings), None)
    return Wording(Advice.on(situation), ledger.settings.currency)


def _template(name: str) -> Template:
    return Template(files(__package__).joinpath(name).read_text(encoding="utf-8"))


def _lay_out(ledger: Ledger, calendar: Calendar, replace: bool) -> None:
    settings = _template("ledger.yaml").substitute(
        start=calendar.month(0),
        collected=calendar.month(lab.FIRST_COLLECTED),
        watched=calendar.month(lab.FIRST_WATCHED),
        quoted=clock.today(),
        valid_until=clock.today() + _QUOTES_HOLD,
    )
    marker = settings.partition("start:")[0].encode()
    is_demo = ledger.settings_file.is_file() and ledger.settings_file.read_bytes().startswith(
        marker
    )
    if is_demo and replace:
        shutil.rmtree(ledger.folder)
    elif ledger.folder.exists() and any(ledger.folder.iterdir()):
        advice = "Add --replace to build it anew" if is_demo else "Name a new folder for the demo"
        raise LedgerError(f"it is not empty. {advice}", file=ledger.folder)
    write_atomically(ledger.settings_file, settings.encode())
    write_atomically(ledger.folder / "inputs" / "benchmark.csv", _BENCHMARK.encode())
    write_git_files(ledger.folder)


def _record(ledger: Ledger, calendar: Calendar) -> None:
    """A run's steps as far as the journal. Nobody would read that day's rollup and reports."""
    write_exports(ledger.folder, calendar, clock.now())
    with scratch_folder(ledger) as folder:
        for name, source in ledger.settings.sources.items():
            if not source.since or first_day(source.since) < clock.today():
                collect(ledger, name, None, folder)
        for name, failure in post(ledger, folder).failures.items():
            raise LedgerError(f"the demo's source {name} failed in {this_month()}: {failure}")


def _reserve(ledger: Ledger, calendar: Calendar) -> None:
    terms = {
        "title": "Reserve one machine for the base load",
        "supersedes": "",
        "chosen": "reserve",
        "watch": "low-demand",
        "bound": "below: 3500",
        "rationale": "Rented demand has held near 4,600 hours a month, apart from one frantic "
        "week. A reserved machine pays from 3,500, and a short term bounds the loss.",
    }
    _decide(ledger, calendar, "CDR-0001", lab.RESERVED, (5800, 6400, 7000), terms)


def _supersede(ledger: Ledger, calendar: Calendar) -> None:
    review(ledger, "CDR-0001", "supersede", "Demand fell below the commitment for two months.")
    for draft in ledger.decisions_folder.glob("CDR-0002-*.md"):
        draft.unlink()
    terms = {
        "title": "Let the reservation lapse and rent on demand",
        "supersedes": "CDR-0001",
        "chosen": "on-demand",
        "watch": "high-demand",
        "bound": "above: 4000",
        "rationale": "The project behind the base load has ended, and most reserved hours would "
        "now lapse unused. Renting on demand costs less until demand returns.",
    }
    _decide(ledger, calendar, "CDR-0002", lab.REVIEWED, (2000, 2300, 2900), terms)


def _decide(
    ledger: Ledger,
    calendar: Calendar,
    decision_id: str,
    number: int,
    cases: tuple[int, int, int],
    terms: dict[str, str],
) -> None:
    page = _template("decision.md").substitute(
        terms | dict(zip(("low", "base", "high"), cases, strict=True)),
        id=decision_id,
        term=lab.RESERVED_MONTHS,
        date=clock.today(),
        review_date=calendar.moment(number + 9).date(),
        first=calendar.month(number),
        last=calendar.month(number + 8),
        measured_from=calendar.month(number - 2),
        measured_to=calendar.month(number - 1),
    )
    name = f"{decision_id}-{terms['title'].lower().replace(' ', '-')}.md"
    write_atomically(ledger.decisions_folder / name, page.encode())
    accept(ledger, decision_id)
