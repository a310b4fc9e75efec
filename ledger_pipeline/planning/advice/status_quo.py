"""Carrying on: what the engine makes of recent months, and what idle owned devices could take."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from ledger_pipeline.core.months import Window
from ledger_pipeline.planning.advice.futures import Futures, Strand
from ledger_pipeline.planning.advice.pools import Situation
from ledger_pipeline.planning.costs import HOURS_PER_TERM_MONTH, cost_by_month
from ledger_pipeline.planning.owned import work_moved
from ledger_pipeline.planning.paid import RECENT_MONTHS, Paid
from ledger_pipeline.planning.paid_gap import gap_reasons, rate_reasons
from ledger_pipeline.planning.signed import holdings_of
from ledger_pipeline.settings.device_names import is_same_model, worth_in
from ledger_pipeline.settings.terms import ZERO


@dataclass(frozen=True)
class StatusQuo:
    """A mean recent month."""

    months: list[str]
    paid: Decimal | None
    modelled: Decimal | None
    gap_reasons: list[str]


def status_quo(situation: Situation) -> StatusQuo:
    standing = situation.standing
    months = standing.months
    if situation.is_from_file:
        days = next(iter(situation.rented.values())).daily
        known = days.days[~np.isnan(days.values)].astype("datetime64[M]").astype(str)
        seen = zip(*np.unique(known, return_counts=True), strict=True)
        months = [str(m) for m, count in seen if count == Window(m, m).days][-RECENT_MONTHS:]
    modelled, reasons = ZERO, []
    for model in situation.models:
        rate, paid = situation.rate(model), standing.paid.get(model)
        if rate is None:
            reasons.append(f"nothing shows the on-demand rate of {model}, which is left out")
            continue
        hours = Futures([Strand(model, 1, situation.rented[model])]).past_hours
        hours = hours[hours.index >= months[0]] if months else hours[:0]
        held = holdings_of(situation.signed_for(model, standing.known_commitments))
        costs = cost_by_month(hours, held, rate)
        modelled += sum(costs[month].total for month in months if month in costs)
        if paid:
            reasons += rate_reasons(rate, standing.on_demand_rate(model), paid, bool(held), model)
    if not months:
        return StatusQuo([], standing.paid_per_month, None, [])
    spent, modelled = standing.paid_per_month, modelled / len(months)
    reasons += ["the demand is a file's, and not the ledger's"] * situation.is_from_file
    reasons = gap_reasons(sum(standing.paid.values(), Paid()), modelled, reasons, " a month")
    return StatusQuo(months, spent, modelled, [] if spent is None else reasons)


@dataclass(frozen=True)
class Move:
    """Rented work that idle owned devices could have done in the recent months."""

    owned_model: str
    rented_model: str
    idle_devices: Decimal
    ratio: Decimal | None
    """Rented devices to an owned one. None: no benchmark says."""
    saving_per_month: float
    is_hourly: bool
    """Otherwise the idle hours are taken to fall when they are needed."""
    is_saturated: bool
    """Jobs already queue for these devices, so those that look idle may be held for them."""


def moves(situation: Situation) -> Iterator[Move]:
    """For each owned model with a device to spare, the rented model that it saves most on."""
    owned = situation.standing.owned
    for model in sorted({line.model for line in owned}):
        idle = sum((line.idle_devices for line in owned if line.model == model), ZERO)
        devices = sum((line.devices for line in owned if line.model == model), ZERO)
        if idle >= Decimal("0.5"):
            found = (_move(situation, model, devices, idle, name) for name in situation.models)
            possible = [move for move in found if move]
            if possible:
                yield max(possible, key=lambda move: move.saving_per_month)


def _move(
    situation: Situation, model: str, devices: Decimal, idle: Decimal, rented: str
) -> Move | None:
    usage, rate = situation.rented[rented], situation.rate(rented)
    hours = Futures([Strand(rented, 1, usage)]).past_hours
    hours = hours[hours.index >= situation.standing.months[0]]
    signed = holdings_of(situation.signed_for(rented, situation.standing.commitments))
    held = sum((one.devices for one in signed if one.holds_on(situation.day)), ZERO)
    if not (rate and (hours > float(held)).any()):
        return None
    ratio = worth_in(model, rented, situation.terms.device_ratios)
    own = [
        Strand(name, 1, use) for name, use in situation.owned.items() if is_same_model(name, model)
    ]
    busy = Futures(own)
    is_hourly = busy.has_hours and usage.hourly is not None and (bool(own) or idle == devices)
    spare = float(idle)
    if is_hourly and own:
        spare = (float(devices) - busy.past_hours.reindex(hours.index)).fillna(0)
    moved = work_moved(hours, held, spare * float(ratio or 0)).mean()
    saving = moved * HOURS_PER_TERM_MONTH * float(rate)
    is_saturated = any(is_same_model(full, model) for full in situation.saturated)
    return Move(model, rented, idle, ratio, saving, is_hourly, is_saturated)
