"""What a comparison leaves out or assumes, in words."""

import re
from collections.abc import Iterator

from ledger_pipeline.decisions.comparison import Comparison
from ledger_pipeline.decisions.record import Figures
from ledger_pipeline.render.display import figure


def comparison_notes(comparison: Comparison) -> list[str]:
    figures, trace = comparison.figures, comparison.shape.trace
    notes, grounding = list(trace.notes), comparison.shape.grounding
    models = grounding.rented_models if grounding and not grounding.model else ()
    if comparison.shape.keeps_work_in_place:
        notes.append("Work stays where it ran: the share that ran on owned devices is not priced.")
    elif trace.total("owned_hours") and figures.owned_devices is None and not grounding:
        notes.append(
            "Part of the measured demand ran on owned devices, yet every hour of the demand cases "
            "is priced here. If they include that part, set `owned_devices`."
        )
    if comparison.shape.has_a_step:
        notes.append(
            "The months replayed differ widely in what was rented, so steady use may pass for "
            "bursts. If the latest level is to last, start `evidence.demand` where it began."
        )
    for option in figures.available:
        if option.shipped:
            notes.append(f"{option.name} has shipped, so its saving is already in the demand.")
        if option.kind == "queueing":
            notes.append(f"{option.name} lets work wait; no price is put on the waiting.")
        if option.kind == "dedicated":
            notes.append(f"{option.name} spreads its price, less salvage, over its whole life.")
        if option.lead_weeks is None and re.search(r"\d", option.lead_time or ""):
            notes.append(f"The lead time of {option.name} is not costed; `lead_weeks` would be.")
        if option.model and not option.ratio and len(models) > 1:
            notes.append(
                f"{option.name} is for {option.model}, yet serves {', '.join(models)} alike here. "
                "Give `evidence.demand` that `model`, and the demand cases its hours."
            )
        if option.term_months and figures.months[-1] > figures.scope.to:
            end = figures.holding(option).ends_on
            notes.append(f"{option.name} binds until {end}, and is costed to the end of its term.")
    return [*notes, *_move_notes(comparison)]


def _move_notes(comparison: Comparison) -> Iterator[str]:
    shape = comparison.shape
    moves = [option for option in comparison.figures.options if option.kind == "move"]
    for option in moves:
        if not (option.unavailable or shape.spares_for(option)):
            yield (
                f"{option.name} moves nothing. It needs owned `nodes` with their `devices`, no "
                "`owned_devices`, and across models a benchmarked `ratio` or `device_ratios`."
            )
    inventory = shape.grounding.inventory if shape.grounding else ()
    idle = [f"{figure(s.idle_devices, 1)} {s.model}" for s in inventory if s.idle_devices >= 1]
    if idle and not moves and shape.trace.total("rented_hours") and shape.owned_devices is None:
        yield (
            f"Owned devices sit idle on average ({', '.join(idle)}). To weigh using them for "
            "rented work, add an option of `kind: move`."
        )


def price_caveat(figures: Figures) -> str:
    return (
        "Actual prices vary. Only the prices in the record are counted, so tax, storage, network "
        "and the cost of switching are left out unless they include them."
        + (f" The record's own limits: {figures.limitations}" if figures.limitations else "")
    )
