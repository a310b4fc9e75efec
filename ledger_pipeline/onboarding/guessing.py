"""Guessing the settings that read an unknown table: a vendor's download, or a scheduler's jobs."""

import re
from dataclasses import dataclass, field
from typing import Any

from ledger_pipeline.onboarding.columns import (
    DAY,
    END,
    GPU_COUNT,
    START,
    Cells,
    Column,
    Picker,
    has_clock,
    is_duration,
    is_local,
    is_number,
    is_text,
    is_time,
    is_time_or_blank,
)
from ledger_pipeline.sources.resources import ACCELERATOR
from ledger_pipeline.sources.sheet.rows import DEVICE_COUNT

_PROJECT = "project|team|namespace|workspace|account|vc"
_UNIT_PRICE = r"rate|per|unit|hourly|hr|hour|cents?|list|tax|discount|balance|credits?"
_DURATIONS = {
    "device_hours": r"(gpu|device) (hours?|hrs?)",
    "milliseconds": "ms|millis|milliseconds",
    "seconds": "s|secs?|seconds",
    "minutes": "mins?|minutes",
    "hours": "h|hrs|hours|duration|runtime|uptime",
}


@dataclass(frozen=True)
class Guess:
    name: str
    """For the source."""
    kind: str
    settings: dict[str, Any]
    grounds: dict[str, str]
    """What each guess rests on, by its place in the settings, such as `map.spend`."""
    unknown: dict[str, str] = field(default_factory=dict)


def guess(tables: list[Cells]) -> Guess | None:
    """For files with the same headings. Money makes a download; a queue or a job's id, jobs."""
    download, jobs = _download(Picker.of(tables)), _jobs(Picker.of(tables))
    return download if download and not download.unknown else jobs or download


def _jobs(picker: Picker) -> Guess | None:
    picker.pick("submit", "submit(ted)?|submission|queued|qtime", test=is_time)
    picker.pick("start", "start(ed)?|scheduled|dispatch(ed)?|beg[ai]n", test=is_time)
    picker.pick("end", END, "deletion", test=is_time_or_blank)
    if "end" not in picker.picked:
        picker.pick("elapsed", "elapsed|duration|run ?time", test=is_number, but="ms|minutes|hours")
    if "submit" not in picker.picked:
        picker.pick("submit", "creat(ed|ion)", test=is_time)
    picker.pick("milli", "gpu milli", test=is_number)
    picker.pick("devices", GPU_COUNT, "^gpu$", test=is_number)
    is_of_jobs = (
        picker.pick("id", r"(job|task|submission) ?(id|number)|^job$") or "submit" in picker.picked
    )
    if "id" not in picker.picked:
        picker.pick("id", "^u?u?id$", "^(job |pod )?name$")
    found = picker.picked.keys()
    if not (is_of_jobs and found >= {"id", "start", "devices"} and found & {"end", "elapsed"}):
        return None
    picker.pick("state", "state|status|stat|phase", test=is_text)
    picker.pick("project", _PROJECT)
    picker.pick("model", "gpu (type|model|name)|^model$", test=_names_accelerators)
    picker.pick("hosts", "^(node|host)s?( ?(name|list))?$", test=is_text)
    picker.pick("partition", "^(partition|queue)$")
    picker.pick("user", "^user( ?name)?$")
    zone = {"timezone": "its times name no zone, and days are cut at UTC midnight"}
    unknown = zone if is_local(picker.picked["start"]) else {}
    return Guess("jobs", "job-table", {"map": picker.headings()}, picker.examples(), unknown)


def _download(picker: Picker) -> Guess | None:
    if not _pick_times(picker):
        return None
    money = ("total (cost|amount)", "amount|cost|spend|spent|charged?s?", "total|usd|eur|price")
    not_money = "|".join([_UNIT_PRICE, "usage amount|gb", *_DURATIONS.values()])
    has_money = picker.pick("spend", *money, test=is_number, but=not_money)
    only = _selection(picker)
    if "device_hours" not in picker.picked and not picker.pick(
        "devices", GPU_COUNT, test=is_number
    ):
        picker.pick("devices", "", test=lambda c: c.mostly(lambda x: DEVICE_COUNT.match(str(x))))
    is_named = picker.pick("model", "gpu|model|type|sku|product", "", test=_names_accelerators)
    if not (has_money or is_named or only or picker.picked.keys() & {"devices", "device_hours"}):
        return None
    rental = "(instance|pod|rental|contract|vm|machine) ?(id|ref)"
    picker.pick("id", rental, "^(id|instance|rental|pod)$")
    picker.pick("project", _PROJECT, but="id")
    picker.pick("currency", "currency")
    settings: dict[str, Any] = {"map": picker.headings()}
    grounds = picker.examples()
    if durations := picker.picked.keys() & _DURATIONS.keys():
        settings["defaults"] = {"clock": "wall-clock"}
        grounds["defaults.clock"] = "vendors bill the time held"
    if not picker.picked.keys() & {"devices", "device_hours"}:
        timed = min(durations, default="end")
        grounds[f"map.{timed}"] += "; no column counts GPUs, so each row is one"
    if only:
        settings["only"] = only
        grounds |= {f"only.{heading}": "the other lines are no accelerators" for heading in only}
    unpriced = {"rate": "no column holds money, so give the price of a device-hour"}
    return Guess("vendor", "sheet", settings, grounds, {} if has_money else unpriced)


def _pick_times(picker: Picker) -> bool:
    """Whether they give hours. Midnights alone are days, which must not pass for a rental's start."""
    if picker.pick("start", START, test=is_time):
        picker.pick("end", END, test=is_time_or_blank)
    elif not picker.pick("date", DAY, test=is_time):
        return False
    times = list(picker.picked.values())
    if "start" in picker.picked and "end" not in picker.picked and not has_clock(times[0]):
        picker.picked = {"date": times[0]}
    but = "rate|per|price|cost|amount"
    has_hours = any(
        picker.pick(k, words, test=is_duration, but=but) for k, words in _DURATIONS.items()
    )
    return has_hours or "end" in picker.picked


def _accelerator_in(cell: object) -> str | None:
    found = re.search(ACCELERATOR, str(cell).lower())
    return re.sub(r"^[\W_]|[\W_]$", "", found[0]) if found else None


def _names_accelerators(column: Column) -> bool:
    """Ids and host names hold such letters by chance, and differ from row to row."""
    is_label = not column.says("name|host|instance$|(?<!type )id") or column.says("gpu")
    return is_label and column.mostly(_accelerator_in)


def _selection(picker: Picker) -> dict[str, list[str]]:
    """Patterns for the accelerators in a column of products, if it has other things too."""
    words = "product|service|sku|item|description|resource|category|type"
    for column in (c for c in picker.columns if c.says(words) and not c.says("gpu|id")):
        found = {_accelerator_in(cell) for cell in set(column.cells)}
        if None in found and len(found) > 1:
            return {column.heading: [f"*{word}*" for word in sorted(filter(None, found))]}
    return {}
