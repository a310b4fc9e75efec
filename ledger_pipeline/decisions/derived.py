"""What a page may leave out, because it follows from the rest."""

from decimal import Decimal
from typing import Any

from ledger_pipeline.decisions.capacity import AT_ONCE, HOURS, OWNED, derived_capacity
from ledger_pipeline.decisions.record import Figures
from ledger_pipeline.files.text import tidy
from ledger_pipeline.settings.values import keyword

Data = dict[str, Any]


def with_derived(data: Data, figures: Figures | None, peak: Decimal | None) -> Data:
    """The front matter as written wins, and may hold anything."""
    data, options = dict(data), data.get("options")
    if isinstance(options, list):
        data["options"] = options = [_with_lead_time(option) for option in options]
    if figures and figures.chosen:
        capacity = {key: str(value) for key, value in derived_capacity(figures, peak).items()}
        quote = figures.chosen_option.quote
        reason = quote and f"No file is attached; the record has the quote {quote.id}."
    else:
        capacity, reason = _for_now(options, data.get("chosen"))
    evidence = {"commercial": {"unavailable": reason}} if reason else {}
    for key, derived in (("capacity", capacity), ("evidence", evidence)):
        if isinstance(written := data.get(key, {}), dict):
            data[key] = written | {k: v for k, v in derived.items() if k not in written}
    return data


def _with_lead_time(option: Any) -> Any:
    if not (isinstance(option, dict) and "lead_weeks" in option):
        return option
    return {"lead_time": lead_time_of(option["lead_weeks"])} | option


def lead_time_of(weeks: object) -> str:
    return {"0": "none", "1": "1 week"}.get(str(weeks), f"{weeks} weeks")


def _for_now(options: Any, chosen: Any) -> tuple[Data, str | None]:
    """Stand-ins while the choice or its prices have faults of their own, which refuse the record:
    nobody is asked for what may yet follow from them."""
    listed = [one for one in options if isinstance(one, dict)] if isinstance(options, list) else []
    open_to = [one for one in listed if tidy(str(one.get("name"))) == tidy(str(chosen))] or listed
    may_buy = any(
        keyword(str(one.get("kind"))) == "dedicated" and "unavailable" not in one for one in open_to
    )
    capacity = {HOURS: "0", AT_ONCE: "0", "service_tier": "undecided"}
    bought = capacity | OWNED | {"node_shape": "undecided"}
    return (bought, "A quote is to come.") if may_buy else (capacity, None)
