"""A series carried forward: its expected days, their range, and scenarios that fill that range."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from math import ceil
from statistics import NormalDist

import numpy as np

from ledger_pipeline.core.months import Window, month_of
from ledger_pipeline.forecast import LEVEL
from ledger_pipeline.forecast.backtest import ENOUGH_MONTHS, Backtest
from ledger_pipeline.forecast.methods import METHODS, fresh_step
from ledger_pipeline.forecast.series import Daily, Series

SCENARIOS = 100
_EDGE = NormalDist().inv_cdf((1 + LEVEL) / 2)


@dataclass(frozen=True)
class Estimate:
    low: float
    base: float
    high: float


@dataclass(frozen=True)
class Projection:
    series: Series
    so_far: float = 0
    """The total of the days gone by, where the history ends within a month."""

    @cached_property
    def backtest(self) -> Backtest:
        return Backtest(self.series)

    @cached_property
    def _method(self) -> int:
        return self.backtest.best(len(self.series.values))

    @property
    def method(self) -> str:
        return list(METHODS)[self._method]

    @property
    def is_untried(self) -> bool:
        return len(self.series.values) < ENOUGH_MONTHS * self.series.per_month

    def _ahead(self, end: date) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each period until then: the expected day, and the reach below and above it."""
        ahead = max(ceil((end - self.series.end).days / self.series.period_days), 0) + 1
        past = self.backtest.past
        point = METHODS[self.method](past, ahead, self.series.per_month)
        scale = np.maximum(point, self.backtest.usual(len(past)))
        down, up = self.backtest.spread(self._method, len(past), ahead) * scale
        step = fresh_step(past, point[0], self.series.per_month)
        return point, np.maximum(down, -step), np.maximum(up, step)

    def _periods_of(self, start: date, end: date) -> np.ndarray:
        days = np.arange((start - self.series.end).days, (end - self.series.end).days)
        return (np.maximum(days + 0.5, 0) / self.series.period_days).astype(int)

    def months(self, months: list[str]) -> list[Estimate]:
        """The total of each month's days to come."""
        point, down, up = self._ahead(Window(months[-1], months[-1]).end_day)
        edges = np.array([np.maximum(point - down, 0), point, point + up])
        spans = (self._periods_of(*days_to_come(month, self.series.end)) for month in months)
        return [Estimate(*edges[:, span].sum(axis=1).tolist()) for span in spans]

    def expected(self, steps: list[tuple[date, date]]) -> np.ndarray:
        """The mean day of each step."""
        point = self._ahead(steps[-1][1])[0]
        return np.array([point[self._periods_of(*step)].mean() for step in steps])

    def scenarios(self, steps: list[tuple[date, date]]) -> np.ndarray:
        """The mean day of each step, a row to a scenario. Each wanders as a random walk does.
        The seed is fixed and every walk has its mirror image, so the answer never varies."""
        point, down, up = self._ahead(steps[-1][1])
        moves = np.random.RandomState(0).standard_normal((len(point), SCENARIOS // 2)).T
        walks = moves.cumsum(axis=1)
        walks = np.concatenate([walks, -walks]) / np.sqrt((walks**2).mean(axis=0)) / _EDGE
        paths = np.maximum(point + walks * np.where(walks < 0, down, up), 0)
        return np.array([paths[:, self._periods_of(*step)].mean(axis=1) for step in steps]).T


def days_to_come(month: str, known_until: date | None) -> tuple[date, date]:
    """A month's first day and the day after its last, less those that the history has."""
    window = Window(month, month)
    if known_until and month_of(known_until) == month:
        return known_until, window.end_day
    return window.start_day, window.end_day


def project(daily: Daily | None) -> Projection | None:
    if not (daily and (series := Series.of(daily))):
        return None
    gone = series.end.day - 1
    days = daily.values[daily.days >= np.datetime64(series.end.replace(day=1))]
    return Projection(series, float(np.nanmean(days)) * gone if gone else 0)
