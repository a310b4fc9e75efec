"""Which rented work each offer could serve. Unlike devices are added only through a ratio."""

from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from functools import cached_property

import numpy as np

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.forecast.outlook import RECENT_DAYS, RentedModels
from ledger_pipeline.planning.advice.futures import Futures, Strand
from ledger_pipeline.planning.costs import Contract, Holding, contract_of
from ledger_pipeline.planning.queue.answer import QueueAnswer
from ledger_pipeline.planning.replay import ONE
from ledger_pipeline.planning.signed import (
    holdings_of,
    is_left_idle,
    models_meant,
    notes_on,
    signed_for,
)
from ledger_pipeline.planning.standing import Standing
from ledger_pipeline.planning.usage import Usage
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, is_same_model, ratio_of
from ledger_pipeline.settings.terms import ZERO, Change, Offer, Terms
from ledger_pipeline.trigger.licence import NO_LEDGER, Licence
from ledger_pipeline.warehouse.commitments import Signed


@dataclass(frozen=True)
class Situation:
    """All that advice is made from."""

    terms: Terms
    standing: Standing
    rented: dict[str, Usage]
    owned: dict[str, Usage] = field(default_factory=dict)
    licence: Licence = NO_LEDGER
    is_from_file: bool = False
    saturated: list[str] = field(default_factory=list)
    """The models of the owned clusters that have lately been full."""
    queues: list[QueueAnswer] = field(default_factory=list)
    """Of those clusters."""
    unreplayed: list[str] = field(default_factory=list)
    """Why each other saturated cluster has none."""

    @property
    def day(self) -> date:
        return self.standing.day

    @cached_property
    def _rented(self) -> RentedModels:
        return RentedModels(self.terms, {model: own.daily for model, own in self.rented.items()})

    @property
    def models(self) -> list[str]:
        return self._rented.names

    def meant_by(self, name: str) -> list[str]:
        return self._rented.meant_by(name)

    def ratio(self, model: str) -> Decimal | None:
        return ratio_of(model, self.terms.device_ratios)

    def rate(self, model: str) -> Decimal | None:
        """What an hour on demand costs now."""
        offer = self.terms.on_demand_offer(model)
        if offer and (offer.model or len(self.models) == 1):
            return offer.rent
        if offer and (ratio := self.ratio(model)):
            return offer.rent * ratio
        known = self.standing.on_demand_rates.get(model)
        return (
            known.price
            if known
            else self.standing.on_demand_rate(None if model == UNKNOWN_MODEL else model)
        )

    @property
    def notes(self) -> list[str]:
        return notes_on(self.standing.commitments, self.models)

    def unplaced(self, commitments: list[Signed]) -> list[Signed]:
        """Those with a size that could be for several of the models rented."""
        return [one for one in commitments if one.devices and models_meant(one, self.models)[1:]]

    def signed_for(self, model: str, commitments: list[Signed]) -> list[Signed]:
        """One for a model that is not rented is kept for the work that the outlook gives it.
        Failing any, the rented models share it by their work."""
        found: list[Signed] = []
        for one in commitments:
            if not self._takes_other_work(one):
                found += signed_for(model, [one], self.models, {})
            elif share := self._share_of_work(model):
                part = replace(one, devices=one.devices and one.devices * share)
                found += signed_for(model, [part], self.models, self.terms.device_ratios)
        return found

    def _takes_other_work(self, one: Signed) -> bool:
        name = one.device_model
        if not name or models_meant(one, self.models) or is_left_idle(one) or not self.ratio(name):
            return False
        return not any(change.add_devices for change in self._rented.changes_for(name))

    def _share_of_work(self, model: str) -> Decimal:
        work = {
            name: Decimal(np.nansum(self.rented[name].daily.values[-RECENT_DAYS:]))
            * (self.ratio(name) or ZERO)
            for name in self.models
        }
        return work.get(model, ZERO) / (sum(work.values()) or ONE)

    def changes_for(self, model: str) -> list[Change]:
        for number, change in enumerate(self.terms.outlook, 1):
            if self._rented.is_unplaced(change):
                raise self.needs_model(f"`outlook[{number}]`", ". Name one exactly")
        return self._rented.changes_for(model)

    def needs_model(self, subject: str, otherwise: str = "") -> LedgerError:
        return LedgerError(
            f"{subject} needs a `model`, because several were rented: "
            f"{', '.join(self.models)}{otherwise}"
        )


@dataclass(frozen=True)
class Pool:
    """Offers for one model, with the work that they could serve, in devices of that model."""

    model: str
    offers: list[Offer]
    contracts: list[Contract]
    futures: Futures
    standing: list[Holding]
    rate_paid: Decimal
    cheaper: Offer | None
    """An on-demand offer below that rate. A commitment must beat it too."""
    model_to_sign: str | None = None
    """The name under which a decision's devices will be found to serve this work."""

    @property
    def rate(self) -> Decimal:
        return self.cheaper.rent if self.cheaper else self.rate_paid

    @property
    def serves(self) -> set[str]:
        return {strand.model for strand in self.futures.strands}


def pools_of(situation: Situation) -> tuple[list[Pool], list[str]]:
    """With a note for each offer that is left out."""
    groups: dict[str, list[Offer]] = {}
    notes = []
    for number, offer in enumerate(situation.terms.offers, 1):
        if offer.unavailable:
            notes.append(f"The offer {offer.name} is ruled out: {offer.unavailable}")
        elif offer.kind != "on-demand":
            held = contract_of(offer, offer.kind, situation.day).signed(situation.day, 1)
            if held.holds_on(held.starts_on or situation.day):
                groups.setdefault(_model_of(offer, number, situation), []).append(offer)
            else:
                notes.append(f"The offer {offer.name} is left out: it ends in {offer.to}.")
    pools = []
    for model, offers in groups.items():
        if strands := _strands(model, situation):
            pools.append(_pool(model, offers, strands, situation))
        else:
            notes.append(
                f"No rented work is known to fit {', '.join(offer.name for offer in offers)}, for "
                f"{model}. Give `device_ratios` for it and for {', '.join(situation.models)}, or "
                "add its work to the `outlook`."
            )
    return pools, notes


ANY_MODEL = "devices of ratio 1"


def _model_of(offer: Offer, number: int, situation: Situation) -> str:
    meant = situation.meant_by(offer.model) if offer.model else situation.models
    if len(meant) == 1 or not meant:
        return meant[0] if meant else offer.model or UNKNOWN_MODEL
    if not offer.model and all(situation.ratio(model) is not None for model in meant):
        return ANY_MODEL
    exact = ". Name one exactly" if offer.model else ". Or give each of them `device_ratios`"
    raise situation.needs_model(f"`offers[{number}]` ({offer.name})", exact)


def _strands(model: str, situation: Situation) -> list[Strand]:
    """Work stays on its model, unless the offer is for another and ratios say what that is worth."""

    def strand(name: str, weight: Decimal) -> Strand:
        changes = situation.changes_for(name)
        return Strand(name, float(weight), situation.rented.get(name), changes)

    if model in situation.models:
        return [strand(model, ONE)]
    own = ONE if model == ANY_MODEL else situation.ratio(model)
    ratios = {name: situation.ratio(name) for name in situation.models}
    found = [strand(name, ratio / own) for name, ratio in ratios.items() if ratio and own]
    coming = strand(model, ONE)
    return found + [coming] * any(change.add_devices for change in coming.changes)


def _pool(model: str, offers: list[Offer], strands: list[Strand], situation: Situation) -> Pool:
    served = {strand.model for strand in strands}
    for one in situation.unplaced(situation.standing.commitments):
        if served.intersection(models_meant(one, situation.models)):
            hint = ". Give it one exactly, under that name in `commitments`"
            raise situation.needs_model(f"the commitment {one.name}", hint)
    standing = [
        replace(held, devices=held.devices * Decimal(str(strand.weight)))
        for strand in strands
        for held in holdings_of(situation.signed_for(strand.model, situation.standing.commitments))
    ]
    rate = _rate(strands, situation) or next((offer.rent for offer in offers if offer.rent), None)
    if not rate:
        raise LedgerError(
            f"{offers[0].name} cannot be costed, because nothing shows what its work costs on "
            "demand. Add an offer of `kind: on-demand` with an `on_demand_rate`"
            + " and its `model`"
            * (model not in situation.models or len(situation.models) > 1)
        )
    rivals = [
        offer
        for offer in situation.terms.offers
        if offer.kind == "on-demand" and not offer.unavailable and offer.rent < rate
        if (is_same_model(offer.model, model) if offer.model else situation.models == [model])
    ]
    contracts = [contract_of(offer, offer.kind, situation.day) for offer in offers]
    cheaper = min(rivals, key=lambda offer: offer.rent, default=None)
    units = [name for name, ratio in situation.terms.device_ratios.items() if ratio == ONE]
    names = units if model == ANY_MODEL else [model, *(o.model for o in offers if o.model)]
    name = next((name for name in names if name != UNKNOWN_MODEL), None)
    return Pool(model, offers, contracts, Futures(strands), standing, rate, cheaper, name)


def _rate(strands: list[Strand], situation: Situation) -> Decimal | None:
    """What the work that one of the pool's devices does in an hour costs where it runs now."""
    rates, shares = [], []
    for strand in [strand for strand in strands if strand.usage] or strands:
        if (rate := situation.rate(strand.model)) is None:
            return None
        hours = np.nansum(strand.usage.daily.values[-RECENT_DAYS:]) if strand.usage else 0
        rates.append(rate / Decimal(str(strand.weight)))
        shares.append(Decimal(round(hours * strand.weight) + 1))
    return sum(r * share for r, share in zip(rates, shares, strict=True)) / sum(shares, Decimal(0))
