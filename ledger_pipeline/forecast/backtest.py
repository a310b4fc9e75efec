"""Each method tried from many past days, which picks one and says how wrong it tends to be."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ledger_pipeline.forecast import LEVEL
from ledger_pipeline.forecast.methods import METHODS, periods
from ledger_pipeline.forecast.series import Series

ENOUGH_MONTHS = 6
"""Of history. With less, the range is at least `UNTRIED_SPREAD` wide."""
UNTRIED_SPREAD, DRIFT = 0.2, 0.1
"""Shares of the level after one month, growing as the root of time: with too little history,
and beyond the furthest horizon that was tested."""
_MONTHS_TESTED, _MONTHS_JUDGED, _MONTHS_OF_SEASON = 12, 6, 9
_CLEARLY_BETTER, _FAR_BETTER = 0.8, 0.5
_NAIVE = list(METHODS).index("same as last month")


@dataclass(frozen=True)
class TrackRecord:
    """Errors are shares of what was really used, one to six months ahead."""

    forecasts: int = 0
    error: float | None = None
    naive_error: float | None = None
    coverage: float | None = None


class Backtest:
    """Every table has a row for each origin and a column for each period ahead of it. A cell is
    the mean of the month that starts there."""

    def __init__(self, series: Series) -> None:
        self.per_month, self.past = series.per_month, series.bridged()
        self.span = periods(1, self.per_month)
        ahead = periods(_MONTHS_TESTED, self.per_month)
        places = np.arange(periods(2, self.per_month), len(self.past))
        places = places[::-1][: periods(36, self.per_month) : periods(0.5, self.per_month)][::-1]
        self.origins = places[~np.isnan(series.values[places - 1])]
        padded = np.concatenate([series.values, np.full(ahead, np.nan)])
        self.actual = self._monthly(sliding_window_view(padded, ahead)[self.origins])
        tried = [
            [method(self.past[:origin], ahead, self.per_month) for origin in self.origins]
            for method in METHODS.values()
        ]
        self.predicted = self._monthly(np.reshape(tried, (len(METHODS), -1, ahead)))
        self.ends = self.origins[:, None] + np.arange(self.actual.shape[1]) + self.span
        usual = np.array([self.usual(origin) for origin in self.origins])
        scale = np.maximum(self.predicted, usual[:, None])
        self.errors = np.clip((self.actual - self.predicted) / np.maximum(scale, 1e-9), -1, 3)
        self.misses = np.abs(self.actual - self.predicted) / np.maximum(
            np.fmax(self.actual, usual[:, None]), 1e-9
        )
        self.judged = periods(_MONTHS_JUDGED - 1, self.per_month) + 1

    def _monthly(self, values: np.ndarray) -> np.ndarray:
        return sliding_window_view(values, self.span, axis=-1).mean(axis=-1)

    def usual(self, now: int) -> float:
        """Errors are shares of the forecast or of this, so that a forecast of 0 has a range."""
        return float(self.past[:now][-periods(6, self.per_month) :].mean())

    def best(self, now: int) -> int:
        """On what was known by then. Few trials are noisy, so the first method must be beaten
        clearly."""
        is_seen = (self.ends <= now) & ~np.isnan(self.actual)
        if is_seen.any(axis=1).sum() < 3:
            return 0
        # The yearly season can only be judged where it had a year to look back on.
        has_year = is_seen & (self.origins >= periods(13, self.per_month))[:, None]
        scores = self.misses[:, is_seen].mean(axis=1)[:-1]
        best = int(np.argmin(scores * np.r_[_CLEARLY_BETTER, np.ones(len(scores) - 1)]))
        if has_year.any(axis=1).sum() * self._origin_months >= _MONTHS_OF_SEASON:
            scores = self.misses[:, has_year].mean(axis=1)
            if scores[-1] < _FAR_BETTER * scores[best]:
                return len(METHODS) - 1
        return best

    def spread(self, method: int, now: int, ahead: int) -> np.ndarray:
        """How far below and above the forecast its range reaches, as shares, in each period."""
        months = np.maximum((np.arange(ahead) + 0.5) / self.per_month, 1)
        errors = np.where(self.ends <= now, self.errors[method], np.nan)
        if list(METHODS)[method] == "yearly season":
            errors[self.origins < periods(13, self.per_month)] = np.nan
        tested, reaches = [], []
        for column in range(0, errors.shape[1], self.span):
            seen = errors[:, column][~np.isnan(errors[:, column])]
            if len(seen) >= 3:
                tested.append(column / self.per_month + 1)
                reaches.append(_reach(seen, tested[-1], len(seen) * self._origin_months))
        untried = np.tile(UNTRIED_SPREAD * np.sqrt(months), (2, 1))
        if not tested:
            return untried
        known = [np.interp(months, tested, side) for side in np.maximum.accumulate(reaches).T]
        found = np.sqrt(np.square(known) + DRIFT**2 * np.maximum(months - tested[-1], 0))
        return np.maximum(found, untried) if now < ENOUGH_MONTHS * self.per_month else found

    @property
    def _origin_months(self) -> float:
        return periods(0.5, self.per_month) / self.per_month

    def track_record(self) -> TrackRecord:
        """The whole procedure, choice of method and range included, as it would have run."""
        columns = np.arange(0, self.judged, self.span)
        trials = []
        for row in range(len(self.origins) - 1, -1, -periods(0.5, self.per_month)):
            now = int(self.origins[row])
            method = self.best(now)
            point = self.predicted[method, row, columns]
            reach = self.spread(method, now, self.judged + self.span)[:, columns + self.span // 2]
            down, up = reach * np.maximum(point, self.usual(now)) + 1e-9
            actual, naive = self.actual[row, columns], self.predicted[_NAIVE, row, columns]
            is_inside = (point - down <= actual) & (actual <= point + up)
            trial = np.array([actual, abs(point - actual), abs(naive - actual), is_inside])
            trials.append(trial[:, ~np.isnan(actual)])
        if len(self.past) < ENOUGH_MONTHS * self.per_month or not trials:
            return TrackRecord()
        actual, error, naive, inside = np.concatenate(trials, axis=1)
        if not actual.sum():
            return TrackRecord()
        shares = error.sum() / actual.sum(), naive.sum() / actual.sum(), inside.mean()
        return TrackRecord(len(actual), *(round(float(share), 4) for share in shares))


def _reach(errors: np.ndarray, months_ahead: float, months_seen: float) -> np.ndarray:
    """Past surprises that all went one way still allow the other, up to the untried spread.
    Trials that overlap are few in effect, and few trials understate an error."""
    low, high = np.quantile(errors, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    either = min(np.quantile(np.abs(errors), LEVEL), UNTRIED_SPREAD * np.sqrt(months_ahead))
    return np.maximum([-low, high], either) * np.sqrt(1 + min(months_ahead / months_seen, 1) / 2)
