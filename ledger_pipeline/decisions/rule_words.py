"""A review trigger as a budget holder would say it."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from ledger_pipeline.render import display

# What is said of each metric, around "over 10" or "under 10".
_PHRASES = {
    "device_hours": "use{of} is {bound} device-hours",
    "forecast_error": "use{of} misses the base case by {bound}",
    "owned_hours": "use of owned devices{of} is {bound} hours",
    "rented_hours": "rented use{of} is {bound} hours",
    "rented_spend": "rent{of} is {bound}",
    "credits": "promotional credits{of} are {bound}",
    "idle_hours": "{bound} reserved hours go unused",
    "queued_hours": "{bound} device-hours of work wait in the queue",
    "running_count": "the purchase trigger's count is {bound}",
    "row_count": "the ledger has {bound} rows",
    "jobs_started": "{bound} jobs start",
    "jobs_completed": "{bound} jobs complete",
    "jobs_failed": "{bound} jobs fail",
    "queue_delay_p50_seconds": "the typical job waits {bound}",
    "queue_delay_p95_seconds": "the slowest 5% of jobs wait {bound}",
}
_COUNTS = {
    "consecutive_months": "for {} months in a row",
    "consecutive_days": "for {} days in a row",
    "closes": "in any {} months",
}
_UNITS = (("a day", "days", 86400), ("an hour", "hours", 3600), ("a minute", "minutes", 60))


def rule_in_words(trigger: Mapping[str, Any], currency: str) -> str:
    """From a trigger's keys, with the `device_model` and `workloads` that it is narrowed to."""
    if event := trigger.get("event"):
        return f"someone reports “{event.replace('_', ' ')}”"
    metric = trigger["metric"]
    spell = _speller(metric, currency)
    bound = " or ".join(
        f"{word} {spell(Decimal(trigger[key]))}"
        for key, word in (("above", "over"), ("below", "under"))
        if trigger.get(key) is not None
    )
    if not bound:
        share = display.figure(Decimal(trigger["moves_by"]) * 100)
        bound = f"{share}% or more away from {spell(Decimal(trigger['baseline']))}"
    model, workloads = trigger.get("device_model"), ", ".join(trigger.get("workloads") or ())
    is_of_model = model and metric in ("device_hours", "forecast_error")
    of = f" on {model}" * bool(is_of_model) + f" for {workloads}" * bool(workloads)
    phrase = _PHRASES.get(metric, "{name} is {bound}")
    said = phrase.format(name=metric.replace("_", " "), of=of, bound=bound)
    counts = [how.format(trigger[k]) for k, how in _COUNTS.items() if (trigger.get(k) or 1) > 1]
    period = {"month": ["in a month"], "day": ["on any day"]}.get(trigger["grain"], [])
    return " ".join([said, *(counts or period)])


def reading_in_words(trigger: Mapping[str, Any], observed: Decimal | None, currency: str) -> str:
    if observed is None or "metric" not in trigger:
        return ""
    return _speller(trigger["metric"], currency)(observed)


def _speller(metric: str, currency: str) -> Callable[[Decimal], str]:
    if metric in ("rented_spend", "credits"):
        return lambda amount: display.money(amount, currency)
    if metric == "forecast_error":
        return lambda share: f"{display.figure(share * 100)}%"
    if metric in _PHRASES and metric.endswith("_seconds"):
        return _wait
    return lambda value: display.figure(value, 2 if abs(value) >= 100 else 4)


def _wait(seconds: Decimal) -> str:
    for one, several, length in _UNITS:
        count = seconds / length
        if count >= 2 or (count >= 1 and count == display.rounded(count, 1)):
            return one if count == 1 else f"{display.figure(count, 1)} {several}"
    return f"{display.figure(seconds, 1)} seconds"
