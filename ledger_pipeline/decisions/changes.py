"""The inputs that a reviewer restates in a review page's front matter, laid over the record."""

from typing import Any

from ledger_pipeline.decisions.capacity import moved_capacity
from ledger_pipeline.decisions.checks import check_record
from ledger_pipeline.decisions.pages import Page
from ledger_pipeline.decisions.record import Record
from ledger_pipeline.settings.yamltext import Fault, ParsedYaml, Place, refusal, suggestion

Data = dict[str, Any]

_LISTS = ("options", "assumptions", "review_triggers")
_MAPPINGS = ("demand_cases", "metrics")
KEYS = (*_LISTS, *_MAPPINGS, "owner", "owned_devices", "confidence", "limitations")


def with_changes(record: Record, page: Page) -> Record:
    """The result must be as complete as an accepted record. Faults point at the review page."""
    given, data = page.document, record.as_data()
    merged = ParsedYaml(page.name, given.first_line, data, dict(given.lines), given.split_numbers)
    faults: list[Fault] = []
    for key, value in given.data.items():
        if key not in KEYS:
            cause = f"a review cannot change `{key}`{suggestion(key, list(KEYS))}"
            faults.append((given.line_of((key,)), cause))
        elif key in _LISTS and isinstance(value, list):
            faults += _merge_list(merged, given, key)
        elif key in _MAPPINGS and isinstance(value, dict):
            data[key] = data.get(key, {}) | value
        else:
            data[key] = value
    # Neither of these is the reviewer's fault: the period may be over, and finding that the
    # chosen option is no longer to be had is one of the things that a review is for.
    data |= {"review_date": record.date.isoformat(), "chosen": record.status_quo.name}
    changed, found = check_record(merged)
    if changed and record.chosen not in [option.name for option in changed.options]:
        faults.append((given.line_of(("options",)), f"the chosen {record.chosen} must stay listed"))
    if changed is None or faults:
        raise refusal(page.name, sorted([*faults, *found]))
    changed = changed.model_copy(
        update={"review_date": record.review_date, "chosen": record.chosen}
    )
    moved = moved_capacity(record.chosen_option, changed.chosen_option)
    return changed.model_copy(update={"capacity": changed.capacity.model_copy(update=moved)})


def _merge_list(merged: ParsedYaml, given: ParsedYaml, key: str) -> list[Fault]:
    """An item changes the one of its name, or is added. A blank value takes that key away, and
    `remove: true` the whole item."""
    items: dict[str, Data] = {item["name"]: item for item in merged.data[key]}
    origins: dict[str, int] = {}
    faults = []
    for index, change in enumerate(given.data[key]):
        name = change.get("name") if isinstance(change, dict) else None
        if not isinstance(name, str):
            faults.append((given.line_of((key, index)), f"each of `{key}` needs a `name`"))
        elif str(change.get("remove")).lower() in ("true", "yes"):
            if items.pop(name, None) is None:
                cause = f"there is no {name} to remove{suggestion(name, list(items))}"
                faults.append((given.line_of((key, index)), cause))
        else:
            before = items.get(name, {})
            items[name] = {k: v for k, v in before.items() if (key, index, k) not in given.lines}
            if "lead_weeks" in change:
                items[name].pop("lead_time", None)
            items[name] |= change
            origins[name] = index
    merged.data[key] = list(items.values())
    moved = {origins[name]: index for index, name in enumerate(items) if name in origins}
    lines: dict[Place, int] = {
        p: n for p, n in merged.lines.items() if p[:1] != (key,) or not p[1:]
    }
    for place, line in given.lines.items():
        if place[:1] == (key,) and place[1:] and isinstance(place[1], int) and place[1] in moved:
            lines[(key, moved[place[1]], *place[2:])] = line
    merged.lines = lines
    return faults
