"""Carrying on: what the engine makes of recent months, and what idle owned devices could take."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from ledger_pipeline.core.months import Window
from ledger_pipeline.planning.advice.futures import Futures, Strand
from ledger_pipeline.planning.advice.pools import Situation
from ledger_pipeline.planning.carrying_on import OTHER_CHARGES, is_far_from, is_noticeable
from ledger_pipeline.planning.costs import HOURS_PER_TERM_MONTH, cost_by_month
from ledger_pipeline.planning.paid import RECENT_MONTHS
from ledger_pipeline.planning.replay import ONE
from ledger_pipeline.planning.signed import holdings_of
from ledger_pipeline.render.display import figure
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, is_same_model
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
        known_then = standing.known_commitments
        named = [one for one in known_then if one.device_model or len(situation.models) == 1]
        costs = cost_by_month(hours, holdings_of(situation.signed_for(model, named)), rate)
        modelled += sum(costs[month].total for month in months if month in costs)
        usual = standing.on_demand_rates.get(model)
        if paid and usual and is_noticeable(usual.price - rate, rate):
            reasons.append(
                f"the on-demand offer is at {figure(rate, 4)}, and the ledger shows "
                f"{figure(usual.price, 4)}" + f" for {model}" * (model != UNKNOWN_MODEL)
            )
    if not months:
        return StatusQuo([], standing.paid_per_month, None, [])
    spent, modelled = standing.paid_per_month, modelled / len(months)
    if spent is None or not is_far_from(spent, modelled):
        return StatusQuo(months, spent, modelled, [])
    if is_noticeable(credits := sum((p.credits for p in standing.paid.values()), ZERO), spent):
        reasons.append(f"promotional credits, which run out, took off {figure(credits)} a month")
    reasons += ["the demand is a file's, and not the ledger's"] * situation.is_from_file
    return StatusQuo(months, spent, modelled, reasons or [OTHER_CHARGES])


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
    held = sum(one.devices for one in signed if one.holds_on(situation.day))
    beyond = (hours - float(held)).clip(lower=0)
    if not (rate and beyond.any()):
        return None
    mine, theirs = situation.ratio(model), situation.ratio(rented)
    is_same = UNKNOWN_MODEL not in (model, rented) and is_same_model(model, rented)
    ratio = mine / theirs if mine is not None and theirs else ONE if is_same else None
    own = [
        Strand(name, 1, use) for name, use in situation.owned.items() if is_same_model(name, model)
    ]
    busy = Futures(own)
    is_hourly = busy.has_hours and usage.hourly is not None and (bool(own) or idle == devices)
    spare = float(idle)
    if is_hourly and own:
        spare = (float(devices) - busy.past_hours.reindex(beyond.index)).clip(lower=0).fillna(0)
    moved = np.minimum(beyond, spare * float(ratio or 0)).mean()
    return Move(model, rented, idle, ratio, moved * HOURS_PER_TERM_MONTH * float(rate), is_hourly)
