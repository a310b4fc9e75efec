"""Recording measurements and events that no source collects."""

from datetime import date
from decimal import Decimal

from ledger_pipeline.core import clock
from ledger_pipeline.core.errors import UsageError
from ledger_pipeline.decisions.log import read_decisions
from ledger_pipeline.decisions.metrics import BUILT_IN, metric_name
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Event, Observation
from ledger_pipeline.settings.yamltext import suggestion


def observe(ledger: Ledger, metric: str, value: Decimal, day: date | None = None) -> Observation:
    """A later value for the same metric and day takes the earlier one's place."""
    if (name := _name(metric)) in BUILT_IN:
        raise UsageError(f"the ledger measures {name} itself; give this metric another name")
    if value and abs(value) < Decimal("1e-9"):
        raise UsageError(f"{value} is finer than the nine decimal places that the ledger keeps")
    observed = Observation(metric=name, date=_day(day), value=value)
    with ledger.writing() as journal:
        known = {(r.metric, r.date): r.value for r in journal.records(Observation)}
        if known.get((name, observed.date)) != value:
            journal.append([observed])
    return observed


def observe_event(ledger: Ledger, name: str, day: date | None = None) -> Event:
    event = Event(name=_name(name), date=_day(day))
    with ledger.writing() as journal:
        if event not in journal.records(Event):
            journal.append([event])
    return event


def why_unwatched(ledger: Ledger, observed: Observation | Event) -> str | None:
    """A misspelt name, or a day before the record's, would otherwise fire nothing in silence."""
    key, name = (
        ("event", observed.name) if isinstance(observed, Event) else ("metric", observed.metric)
    )
    since: dict[str, date] = {}
    for decision in read_decisions(ledger.journal()).values():
        record = decision.in_force
        for trigger in [] if decision.superseded_by else record.review_triggers:
            if (watched := getattr(trigger, key)) and watched not in BUILT_IN:
                since[watched] = min(since.get(watched, date.max), record.date)
    if name not in since:
        return f"no accepted decision watches the {key} {name}{suggestion(name, list(since))}"
    if observed.date < since[name]:
        return f"{name} is watched only from {since[name]}, the date of its record"
    return None


def _name(text: str) -> str:
    try:
        return metric_name(text)
    except ValueError as error:
        raise UsageError(str(error)) from None


def _day(day: date | None) -> date:
    if day and day > clock.today():
        raise UsageError(f"--date {day} is in the future")
    return day or clock.today()
