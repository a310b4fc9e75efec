"""A record's options as they were written: their terms, dates and quotes."""

from datetime import date

from ledger_pipeline.decisions.options import PRICE_KEYS, QUALITIES, Option
from ledger_pipeline.decisions.record import Figures
from ledger_pipeline.render.display import figure
from ledger_pipeline.render.document import Table


def option_label(figures: Figures, option: Option) -> str:
    roles = ["status quo"] * option.status_quo + ["chosen"] * (option.name == figures.chosen)
    return option.name + (f" ({', '.join(roles)})" if roles else "")


def describe_option(figures: Figures, option: Option, day: date) -> str:
    name = option_label(figures, option) + (f", {option.kind}" if option.kind else "")
    if option.unavailable:
        return f"{name}: unavailable. {option.unavailable}"
    facts = (f"{key}: {value}" for key, value in _facts(figures, option, day).items())
    return f"{name}. {'; '.join(facts)}."


def options_table(figures: Figures, day: date) -> Table:
    """What `describe_option` says of those that are available, side by side."""
    columns = [_facts(figures, option, day) for option in figures.available]
    keys = dict.fromkeys(key for facts in columns for key in facts)
    rows = [[key.capitalize(), *(facts.get(key, "") for facts in columns)] for key in keys]
    return Table(["", *(option_label(figures, option) for option in figures.available)], rows, ())


def _facts(figures: Figures, option: Option, day: date) -> dict[str, str]:
    facts = {key.replace("_", " "): value for key in QUALITIES if (value := getattr(option, key))}
    terms = option.model_dump(include=set(PRICE_KEYS[option.kind or ""]), exclude_none=True)
    facts["terms"] = ", ".join(
        f"{key.replace('_', ' ')} {figure(value, 4)}"
        for key, value in terms.items()
        if not isinstance(value, bool)
    )
    if option.lead_weeks is not None or option.term_months:
        held = figures.holding(option)
        facts["costed"] = f"from {held.starts_on}" + f" to {held.ends_on}" * bool(held.ends_on)
    elif option.from_ or option.to:
        scope = figures.scope
        facts["applies"] = f"{option.from_ or scope.from_}..{option.to or scope.to}"
    if (fault := option.quote_fault(day)) or not (quote := option.quote):
        facts["price"] = f"hypothetical ({fault})"
    else:
        facts["price"] = (
            f"quote {quote.id} of {quote.date}, valid until {quote.valid_until}, "
            f"approved by {quote.approver}"
        )
    return facts
