"""Everything that is missing from a record, or wrong in it, found in one pass.

The rules that span several keys read the front matter as written, not the model, so that a
mistyped date in one place hides no fault in another.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from ledger_pipeline.decisions import metrics
from ledger_pipeline.decisions.capacity import AT_ONCE, HOURS, contradictions
from ledger_pipeline.decisions.derived import with_derived
from ledger_pipeline.decisions.options import PRICE_KEYS, QUALITIES
from ledger_pipeline.decisions.record import Figures, Record
from ledger_pipeline.files.text import folded, tidy
from ledger_pipeline.settings.values import Hours, keyword
from ledger_pipeline.settings.yamltext import (
    Fault,
    ParsedYaml,
    Place,
    faults_in,
    spell_place,
    suggestion,
)

Data = dict[str, Any]
Found = Iterator[tuple[Place, str]]
Model = TypeVar("Model", bound=Figures)

REQUIRED_EVIDENCE = ("demand", "benchmark", "operations", "commercial")
LEDGER_EVIDENCE = ("demand", "operations")
_STAMPS = ("override", "superseded_by")
"""Keys that the ledger writes into a page, and never reads from it."""
_MISSING = "is missing"
_COUNTS = ("consecutive_months", "consecutive_days", "closes")
_COMPANIONS = ("complet|accepted|task|throughput", "fail", "queue")


def check_record(
    document: ParsedYaml, peak: Decimal | None = None
) -> tuple[Record | None, list[Fault]]:
    """The record, or all that it lacks. `peak` is the most devices that its evidence shows."""
    data = {key: value for key, value in document.data.items() if key not in _STAMPS}
    data = with_derived(data, check_figures(document)[0], peak)
    rules = (_costs, _identity, _evidence, _qualities, _assumptions, _triggers, _metrics)
    return _judge(Record, data, document, [found for rule in rules for found in rule(data)])


def check_figures(document: ParsedYaml) -> tuple[Figures | None, list[Fault]]:
    """As `check_record`, for only the keys that costing reads."""
    data = {key: value for key, value in document.data.items() if key in Figures.model_fields}
    evidence = _section(data, "evidence")
    read = (*LEDGER_EVIDENCE, "advice")
    data["evidence"] = {name: evidence[name] for name in read if evidence.get(name)}
    return _judge(Figures, data, document, list(_costs(data)))


def capacity_faults(document: ParsedYaml, figures: Figures) -> list[Fault]:
    """For a draft. A review must still be able to close on a record that was accepted with one."""
    written, stated = _section(document.data, "capacity"), {}
    for key, form in ((HOURS, Hours), (AT_ONCE, Hours), ("hardware_family", str)):
        with suppress(ValidationError):
            stated[key] = TypeAdapter[Any](form).validate_python(written.get(key))
    return [
        (document.line_of(("capacity", key)), f"`capacity.{key}` {cause}. Correct it, or drop it")
        for key, cause in (contradictions(figures.chosen_option, stated) if figures.chosen else ())
    ]


def _judge(
    model: type[Model], data: Data, document: ParsedYaml, found: list[tuple[Place, str]]
) -> tuple[Model | None, list[Fault]]:
    faults = [
        (document.line_of(place), f"`{spell_place(place)}` {cause}") for place, cause in found
    ]
    faults += document.split_numbers
    try:
        checked = model.model_validate(data)
    except ValidationError as error:
        faults += faults_in(error, model, document)
    return (None, sorted(set(faults))) if faults else (checked, [])


def _section(data: Data, key: str) -> Data:
    return data[key] if isinstance(data.get(key), dict) else {}


def _items(data: Data, key: str) -> list[tuple[Place, Data]]:
    listed = data[key] if isinstance(data.get(key), list) else []
    return [((key, index), item) for index, item in enumerate(listed) if isinstance(item, dict)]


def _names(data: Data, key: str) -> list[str]:
    return [tidy(str(item["name"])) for _, item in _items(data, key) if "name" in item]


def _absent(place: Place, item: Data, *keys: str) -> Found:
    return (((*place, key), _MISSING) for key in keys if key not in item)


def _repeated_names(data: Data, key: str) -> Found:
    seen = set()
    for place, item in _items(data, key):
        if "name" in item and (name := tidy(str(item["name"]))) in seen:
            yield (*place, "name"), f"repeats the name {name}"
        seen.add(tidy(str(item.get("name"))))


def _is_true(value: Any) -> bool:
    return str(value).strip().lower() in ("true", "yes", "on", "1", "t", "y")


def _spelled(name: Any) -> str:
    return str(keyword(str(name))).replace("-", "_")


def _identity(data: Data) -> Found:
    yield from _absent((), data, "review_date", "chosen", "limitations")
    if isinstance(data.get("scope"), dict) and not data["scope"].get("workloads"):
        yield ("scope", "workloads"), _MISSING
    if isinstance(reviewers := data.get("reviewers"), dict):
        others = [role for role in ("budget", "service") if role in reviewers]
        if not others:
            yield ("reviewers", "budget"), f"{_MISSING}; `service` may stand in for it"
        elif {folded(str(reviewers[role])) for role in others} == {
            folded(str(reviewers.get("workload", "")))
        }:
            yield ("reviewers", others[0]), "is the workload's reviewer too; name two people"


def _evidence(data: Data) -> Found:
    given = _section(data, "evidence")
    for name in REQUIRED_EVIDENCE:
        if name not in given:
            form = "{from: MONTH, to: MONTH}" if name in LEDGER_EVIDENCE else "{file: PATH}"
            yield ("evidence", name), f"{_MISSING}; give {form} or {{unavailable: REASON}}"
    for name, item in given.items():
        if name not in LEDGER_EVIDENCE and isinstance(item, dict) and "from" in item:
            yield ("evidence", name), "is not something that the ledger holds; give `file: PATH`"


def _costs(data: Data) -> Found:
    options = _items(data, "options")
    yield from _repeated_names(data, "options")
    if isinstance(data.get("options"), list):
        if sum(_is_true(item.get("status_quo")) for _, item in options) != 1:
            yield ("options",), "needs exactly one option with `status_quo: true`"
        if all(_is_true(item.get("status_quo")) for _, item in options):
            yield ("options",), "needs at least one option beside the status quo"
    chosen, names = tidy(str(data.get("chosen", ""))), _names(data, "options")
    if chosen and names and chosen not in names:
        yield ("chosen",), f"names no option{suggestion(chosen, names)}"
    for place, item in options:
        is_status_quo = _is_true(item.get("status_quo"))
        if "unavailable" not in item:
            yield from _prices(place, item)
        elif is_status_quo:
            yield place, "is the status quo, which savings are measured from; it needs its prices"
        elif chosen == tidy(str(item.get("name"))):
            yield ("chosen",), f"is {chosen}, which is ruled out as unavailable"
        if is_status_quo and {"from", "to"} & set(item):
            yield place, "is the status quo, which covers the whole period; drop `from` and `to`"
        for key in {"lead_weeks", "term_months", "upfront"} & set(item) if is_status_quo else ():
            yield (*place, key), "has no place in the status quo, which covers the whole period"


def _prices(place: Place, item: Data) -> Found:
    yield from _absent(place, item, "kind")
    if (kind := keyword(str(item.get("kind")))) not in PRICE_KEYS:
        return
    foreign = {key for keys in PRICE_KEYS.values() for key in keys} - set(PRICE_KEYS[kind])
    for key in foreign & set(item):
        yield (*place, key), f"has no bearing on the cost of an option of kind {kind}"
    if kind == "dedicated":
        rent = () if "on_demand_rate" in item else ("rental_rate",)
        yield from _absent(
            place, item, "price", "life_years", "power_kw", "electricity_price", *rent
        )
        return
    yield from _absent(place, item, "on_demand_rate")
    if kind == "software-reduction":
        yield from _absent(place, item, "reduction")
    if "upfront" in item and "to" not in item:
        yield from _absent(place, item, "term_months")
    sizes = {"committed_hours", "devices"} & set(item)
    is_committed = sizes or {"committed_rate", "usage_rate", "upfront"} & set(item)
    if kind == "reservation" or (kind == "queueing" and is_committed):
        yield from _absent(place, item, "committed_rate")
        if not sizes:
            yield (*place, "committed_hours"), f"{_MISSING}; `devices` may stand in for it"
        elif len(sizes) > 1:
            yield place, "gives its size twice; keep `committed_hours` or `devices`"


def _qualities(data: Data) -> Found:
    for place, item in _items(data, "options"):
        if "unavailable" not in item:
            is_bought = keyword(str(item.get("kind"))) == "dedicated"
            # A purchase's lead time is asked for in the form that is costed.
            asked = {"lead_time": "lead_weeks"} if is_bought and "lead_time" not in item else {}
            yield from _absent(place, item, *(asked.get(key, key) for key in QUALITIES))


def _assumptions(data: Data) -> Found:
    if data.get("assumptions") == []:
        yield ("assumptions",), "needs at least one assumption"
    yield from _repeated_names(data, "assumptions")
    triggers = _names(data, "review_triggers")
    for place, item in _items(data, "assumptions"):
        if keyword(item.get("kind")) == "fact" and "window" not in item:
            yield (*place, "window"), f"{_MISSING}; a fact names when it was measured"
        if "trigger" not in item and "expires" not in item:
            yield place, "needs `expires: DATE` or `trigger: NAME`, or nothing would reopen it"
        elif "trigger" in item and (name := tidy(str(item["trigger"]))) not in triggers:
            yield (*place, "trigger"), f"names no review trigger{suggestion(name, triggers)}"


def _triggers(data: Data) -> Found:
    if data.get("review_triggers") == []:
        yield ("review_triggers",), "needs at least one trigger"
    yield from _repeated_names(data, "review_triggers")
    for place, item in _items(data, "review_triggers"):
        if re.fullmatch("review-date|expires:.*", tidy(str(item.get("name")))):
            yield (*place, "name"), "is kept for the time triggers, which are always on"
        if cause := _why_unmeasurable(item):
            yield place, f"is not measurable: {cause}"


def _why_unmeasurable(trigger: Data) -> str | None:
    bounds, moves = {"above", "below"} & set(trigger), {"baseline", "moves_by"} & set(trigger)
    counts, metric = [key for key in _COUNTS if key in trigger], _spelled(trigger.get("metric"))
    if "event" in trigger:
        is_alone = not (bounds or moves or counts or "metric" in trigger)
        return None if is_alone else "an `event` takes no metric, bound or count"
    if "metric" not in trigger:
        return "it needs a `metric` or an `event`"
    if bool(bounds) == bool(moves) or len(moves) == 1:
        return "it needs either `above` or `below`, or both `baseline` and `moves_by`"
    if len(counts) > 1:
        return f"it counts in two ways; keep `{counts[0]}` or `{counts[1]}`"
    if metric in metrics.MONTHLY and counts == ["consecutive_days"]:
        return f"{metric} is monthly; count it with `consecutive_months` or `closes`"
    if metric in metrics.DAILY and counts not in ([], ["consecutive_days"]):
        return f"{metric} is daily; count it with `consecutive_days`"
    return None


def _metrics(data: Data) -> Found:
    defined = {_spelled(name) for name in _section(data, "metrics")}
    cited = set(defined)
    for place, item in _items(data, "review_triggers"):
        if "metric" in item:
            cited.add(name := _spelled(item["metric"]))
            if name not in defined and name not in metrics.BUILT_IN:
                hint = suggestion(name, [*metrics.BUILT_IN, *defined])
                cause = f"is {name}, which is not built in and has no definition under `metrics`"
                yield (*place, "metric"), cause + hint
    operations = _section(_section(data, "evidence"), "operations")
    has_companions = {"from", "file"} & set(operations) or all(
        any(re.search(pattern, name) for name in cited) for pattern in _COMPANIONS
    )
    if any(re.search("utili[sz]|(^|_)util($|_)", name) for name in cited) and not has_companions:
        cause = (
            "cites utilisation, which means nothing without completed work, failures and queue "
            "delay. Give `evidence.operations`, or define a metric for each of the three"
        )
        yield ("metrics",), cause
