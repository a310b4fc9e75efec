"""The settings' `outlook`: which rented work each change is about, and what it does to it."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from ledger_pipeline.forecast.history import Measures
from ledger_pipeline.forecast.projection import Estimate, days_to_come, project
from ledger_pipeline.forecast.series import Daily
from ledger_pipeline.render import display
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, meant_by, model_key
from ledger_pipeline.settings.terms import Change, Terms

RECENT_DAYS = 92


def has_happened(change: Change, known_until: date | None) -> bool:
    """Then it is in the history, and must not count twice. Nothing ends twice."""
    return known_until is not None and change.from_ < known_until and change.scale != 0


def effect_on(
    changes: Sequence[Change], known_until: date | None, day: date
) -> tuple[float, float]:
    """What the changes multiply the forecast by, and the devices that they add."""
    scale, added = 1.0, 0.0
    for change in sorted(changes, key=lambda change: change.from_):
        power = _applies(change, day)
        if known_until and has_happened(change, known_until):
            power -= _applies(change, known_until - timedelta(1))
        factor = 1.0 if change.scale is None else float(change.scale) ** power
        scale, added = scale * factor, added * factor + power * float(change.add_devices or 0)
    return scale, added


def _applies(change: Change, day: date) -> int:
    return int(change.from_ <= day <= (change.to or day))


def in_words(change: Change) -> str:
    effect = f"demand × {display.figure(change.scale or 0)}"
    effect = f"{change.add_devices:+} devices" if change.add_devices is not None else effect
    until = f" to {change.to}" * bool(change.to)
    model, reason = f" of {change.model}" * bool(change.model), f" ({change.reason})"
    return f"{effect}{model} from {change.from_}{until}{reason * bool(change.reason)}"


@dataclass(frozen=True)
class RentedModels:
    """The models that were rented, as the terms speak of them."""

    terms: Terms
    hours: dict[str, Daily]

    @cached_property
    def names(self) -> list[str]:
        """Those rented lately, or failing that ever."""
        for days in (slice(-RECENT_DAYS, None), slice(None)):
            if used := [m for m, own in self.hours.items() if np.nansum(own.values[days]) > 0]:
                return used
        return list(self.hours)[:1]

    def meant_by(self, name: str) -> list[str]:
        """Those that someone's spelling can mean. Work that names none could be any."""
        alike = meant_by(name, self.names)
        named = {model_key(offer.model) for offer in self.terms.offers if offer.model}
        return self.names if self.names == [UNKNOWN_MODEL] and len(named) <= 1 else alike

    def is_unplaced(self, change: Change) -> bool:
        """It adds devices, and could mean those of several models."""
        meant = self.meant_by(change.model) if change.model else self.names
        return bool(change.add_devices) and len(meant) > 1

    def changes_for(self, model: str) -> list[Change]:
        def is_about(change: Change) -> bool:
            if change.model:
                is_named = model_key(model) == model_key(change.model)
                return is_named or model in self.meant_by(change.model)
            return model in self.names or change.scale is not None

        return [c for c in self.terms.outlook if is_about(c) and not self.is_unplaced(c)]


@dataclass(frozen=True)
class Outlook:
    """It changes rented use. Each model's part of a forecast goes by its own projection."""

    terms: Terms
    by_model: dict[str, Measures]
    only: str | None = None
    """The model whose own forecast it is laid over."""

    @cached_property
    def rented(self) -> RentedModels:
        return RentedModels(
            self.terms, {m: own["rented_hours"] for m, own in self.by_model.items()}
        )

    @cached_property
    def known_until(self) -> date | None:
        projection = project(next(iter(self.rented.hours.values()), None))
        return projection.series.end if projection else None

    @cached_property
    def strands(self) -> dict[str, list[Change]]:
        """By model, those yet to be rented too. Devices that name no one model are under ""."""
        rented, changes = self.rented, self.terms.outlook
        coming = [c.model for c in changes if c.model and not rented.meant_by(c.model)]
        names = {model_key(name): name for name in (*coming, *self.by_model)}
        found = {name: rented.changes_for(name) for name in {*names.values(), *self.by_model}}
        if unplaced := list(filter(rented.is_unplaced, changes)):
            found[""] = unplaced + rented.changes_for("")
        return {name: found[name] for name in sorted(found) if self.only in (None, name)}

    def price(self, model: str, measure: str = "spend_before_credits") -> float | None:
        """Of an added hour: the on-demand offer, else what a rented hour has cost lately."""
        offer = self.terms.on_demand_offer(model)
        if offer and (offer.model or len(self.rented.names) == 1):
            return float(offer.rent)
        own = [m for name, m in self.by_model.items() if model in (name, "") and measure in m]
        spend, hours = (
            sum(float(np.nansum(m[key].values[-RECENT_DAYS:])) for m in own)
            for key in (measure, "rented_hours")
        )
        return spend / hours if hours else None

    def applied(self, plain: list[Estimate], months: list[str], measure: str) -> list[Estimate]:
        """To the forecast of one of the history's measures."""
        if not any(self.strands.values()):
            return plain
        is_money = measure.startswith("spend")
        rented_part = measure if is_money or measure.startswith("rented") else f"rented_{measure}"
        before, after, more = np.zeros((3, len(months)))
        for model, changes in self.strands.items():
            scale, hours = np.array([self._effect_in(changes, month) for month in months]).T
            more += hours * ((self.price(model) or 0) if is_money else 1)
            if own := self.by_model.get(model):
                rest = replace(own[measure], values=own[measure].values - own[rented_part].values)
                moved, kept = _expected(own[rented_part], months), _expected(rest, months)
                before, after = before + moved + kept, after + moved * scale + kept
        factor = np.divide(after, before, out=np.ones_like(after), where=before > 0)
        changed = np.array(list(map(astuple, plain))) * factor[:, None] + more[:, None]
        return [Estimate(*row) for row in np.maximum(changed, 0).tolist()]

    def _effect_in(self, changes: list[Change], month: str) -> tuple[float, float]:
        """The mean scale, and the device-hours added."""
        start, end = days_to_come(month, self.known_until)
        days = [start + timedelta(n) for n in range((end - start).days)]
        scale, added = np.mean([effect_on(changes, self.known_until, day) for day in days], axis=0)
        return scale, added * 24 * len(days)

    def notes(self) -> list[str]:
        found = []
        for change in self.terms.outlook:
            models = [model for model, changes in self.strands.items() if change in changes]
            if has_happened(change, self.known_until):
                told = "This outlook has begun, and is taken to be in the history"
            elif change.scale is not None and not set(models) & set(self.rented.names):
                told = "This outlook names no model that is rented"
            elif change.add_devices and not all(map(self.price, models)):
                told = (
                    "This outlook is in the hours but not the spend; add an on-demand offer for it"
                )
            else:
                told = "The outlook is counted as certain"
            found.append(f"{told}: {in_words(change)}.")
        return found


def _expected(daily: Daily, months: list[str]) -> np.ndarray:
    if not (np.nansum(daily.values) > 0 and (projection := project(daily))):
        return np.zeros(len(months))
    return np.array([month.base for month in projection.months(months)])
