"""Recording measurements and events that no source collects."""

from datetime import date
from decimal import Decimal

from ledger_pipeline.core import clock
from ledger_pipeline.core.errors import UsageError
from ledger_pipeline.core.jsontext import spell
from ledger_pipeline.decisions.log import read_decisions
from ledger_pipeline.decisions.metrics import BUILT_IN, metric_name
from ledger_pipeline.journal.commit import Record
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.settings.yamltext import suggestion


def observe(ledger: Ledger, metric: str, value: Decimal, day: date | None = None) -> Record:
    """A later value for the same metric and day takes the earlier one's place."""
    if (name := _name(metric)) in BUILT_IN:
        raise UsageError(f"the ledger measures {name} itself; give this metric another name")
    if value and abs(value) < Decimal("1e-9"):
        raise UsageError(f"{value} is finer than the nine decimal places that the ledger keeps")
    return _record(ledger, {"type": "observation", "metric": name, "date": _day(day)}, value=value)


def observe_event(ledger: Ledger, name: str, day: date | None = None) -> Record:
    return _record(ledger, {"type": "event", "name": _name(name), "date": _day(day)})


def why_unwatched(ledger: Ledger, observed: Record) -> str | None:
    """A misspelt name, or a day before the record's, would otherwise fire nothing in silence."""
    key = "event" if observed["type"] == "event" else "metric"
    name = observed.get("metric") or observed["name"]
    since: dict[str, str] = {}
    for decision in read_decisions(ledger.journal()).values():
        record = decision.in_force
        for trigger in [] if decision.superseded_by else record.review_triggers:
            if (watched := getattr(trigger, key)) and watched not in BUILT_IN:
                since[watched] = min(since.get(watched, "9999"), record.date.isoformat())
    if name not in since:
        return f"no accepted decision watches the {key} {name}{suggestion(name, list(since))}"
    if observed["date"] < since[name]:
        return f"{name} is watched only from {since[name]}, the date of its record"
    return None


def _name(text: str) -> str:
    try:
        return metric_name(text)
    except ValueError as error:
        raise UsageError(str(error)) from None


def _day(day: date | None) -> str:
    if day and day > clock.today():
        raise UsageError(f"--date {day} is in the future")
    return (day or clock.today()).isoformat()


def _record(ledger: Ledger, subject: Record, **figures: Decimal) -> Record:
    written = subject | {key: spell(value) for key, value in figures.items()}
    with ledger.writing() as journal:
        earlier = [r for r in journal.records(subject["type"]) if subject.items() <= r.items()]
        if not (earlier and written.items() <= earlier[-1].items()):
            journal.append([written])
    return subject | figures
