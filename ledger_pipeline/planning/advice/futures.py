"""The demand to come: the forecast's level, times the recent hourly shape, with the outlook."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from ledger_pipeline.forecast.outlook import effect_on
from ledger_pipeline.forecast.projection import SCENARIOS, Projection, project
from ledger_pipeline.forecast.series import Daily
from ledger_pipeline.planning.advice.prospects import Scenarios, Step
from ledger_pipeline.planning.costs import DAY
from ledger_pipeline.planning.usage import Usage
from ledger_pipeline.settings.terms import Change

WORKING_HOURS = 8
STEADY_TO_BURSTY = 3
"""Without hours, the scenarios in which a day's use is spread evenly, to each in which it is not."""
SHAPE_MONTHS = 3
_SHAPE_DAYS, _ALIKE = 28, 0.25


@dataclass(frozen=True)
class Strand:
    """One model's rented work, and how many of the devices on offer each of its devices takes."""

    model: str
    weight: float
    usage: Usage | None
    changes: Sequence[Change] = ()

    @cached_property
    def projection(self) -> Projection | None:
        return project(self.usage.daily) if self.usage else None

    @property
    def known_until(self) -> date | None:
        return self.projection.series.end if self.projection else None


@dataclass(frozen=True)
class Futures:
    strands: Sequence[Strand]
    more_devices: float = 0
    """For asking what would change the answer."""
    is_as_forecast: bool = False
    """One scenario: the forecast itself, at its steadiest."""

    @property
    def turns(self) -> list[date]:
        changes = [change for strand in self.strands for change in strand.changes]
        return [c.from_ for c in changes] + [
            c.to + DAY for c in changes if c.to and c.to < date.max
        ]

    def over(self, steps: list[Step]) -> Scenarios:
        levels, added = (
            np.zeros((1 if self.is_as_forecast else SCENARIOS, len(steps))),
            np.full(len(steps), float(self.more_devices)),
        )
        for strand in self.strands:
            effects = [effect_on(strand.changes, strand.known_until, day) for day, _ in steps]
            scale, more = np.array(effects).T * strand.weight
            added += more
            if ahead := strand.projection:
                days = ahead.expected(steps) if self.is_as_forecast else ahead.scenarios(steps)
                levels += days / 24 * scale
        return Scenarios(levels, added, self.shapes)

    def before(self, day: date) -> "Futures":
        """As it looked then, without the outlook."""
        past = [(s, s.usage.before(day)) for s in self.strands if s.usage]
        return Futures([replace(strand, usage=usage, changes=()) for strand, usage in past])

    @cached_property
    def usage(self) -> Usage | None:
        """All the strands together."""
        own = [(strand.weight, strand.usage) for strand in self.strands if strand.usage]
        if not own:
            return None
        days = min(len(usage.daily.values) for _, usage in own)
        values = np.sum([weight * usage.daily.values[:days] for weight, usage in own], axis=0)
        hours = [w * usage.hourly[:days] for w, usage in own if usage.hourly is not None]
        daily = Daily(own[0][1].daily.first_day, values, any(u.daily.is_lumpy for _, u in own))
        hourly = np.sum(hours, axis=0) if len(hours) == len(own) else None
        return Usage(daily, hourly, any(usage.is_typed for _, usage in own))

    @property
    def has_hours(self) -> bool:
        return self.usage is None or self.usage.hourly is not None

    @cached_property
    def past_hours(self) -> pd.Series:
        """Every known hour; where there are only rows, the steadiest that they allow."""
        if (usage := self.usage) is None:
            return pd.Series([], pd.DatetimeIndex([]), float)
        hours = np.repeat(_steadiest(usage)[:, None] / 24, 24, axis=1)
        if usage.hourly is not None:
            hours = np.where(np.isnan(usage.hourly), hours, usage.hourly)
        index = pd.date_range(usage.daily.first_day, periods=hours.size, freq="h")
        return pd.Series(hours.ravel(), index).dropna()

    @cached_property
    def shapes(self) -> list[np.ndarray]:
        """Without hours, the last is the burstiest and the others the steadiest."""
        if (usage := self.usage) is None:
            return [np.ones(1)]
        if usage.hourly is not None:
            return [_shape(usage.hourly)]
        days = usage.daily.values[:, None]
        bursts = np.c_[days, np.zeros_like(days) * np.ones(24 // WORKING_HOURS - 1)]
        return [_shape(_steadiest(usage)[:, None])] * STEADY_TO_BURSTY + [_shape(bursts)]


def _steadiest(usage: Usage) -> np.ndarray:
    """A typed row may stand for the days around it, unless most days have one of their own."""
    days = pd.Series(usage.daily.values)
    months = usage.daily.days.astype("datetime64[M]")
    is_sparse = (days > 0).groupby(months).transform("mean") < 0.5
    return days.mask(is_sparse & usage.is_typed, days.groupby(months).transform("mean")).to_numpy()


def is_alike(level: float, latest: float) -> bool:
    return abs(level - latest) <= _ALIKE * latest


def _shape(days: np.ndarray) -> np.ndarray:
    """The last four weeks with any use, and those before them that were at much the same level.
    Across a step, steady use would pass for bursts."""
    days = days[~np.isnan(days).any(axis=1)][::-1]
    blocks = [days[start : start + _SHAPE_DAYS] for start in range(0, len(days), _SHAPE_DAYS)]
    blocks = [block for block in blocks if block.sum() > 0][:SHAPE_MONTHS]
    alike = [b for b in blocks if is_alike(b.mean(), blocks[0].mean())]
    return np.sort(np.concatenate([b.ravel() / b.mean() for b in alike])) if alike else np.ones(1)
