"""A few plain ways to carry a series forward. Each sees only the periods that it is given."""

from collections.abc import Callable

import numpy as np

Method = Callable[[np.ndarray, int, float], np.ndarray]
"""From the past, the periods ahead and the periods in a month, to a value for each period."""

KEPT_PER_MONTH = 0.99
"""The share of a trend that lasts into the next month."""


def periods(months: float, per_month: float) -> int:
    return max(round(months * per_month), 1)


def last_month(past: np.ndarray, ahead: int, per_month: float) -> np.ndarray:
    return np.full(ahead, past[-periods(1, per_month) :].mean())


def smoothed_level(past: np.ndarray, ahead: int, per_month: float) -> np.ndarray:
    return np.full(ahead, _level(past, per_month, months=4))


def damped_trend(past: np.ndarray, ahead: int, per_month: float) -> np.ndarray:
    slope = _slope(past, per_month)
    level = _level(past + slope * np.arange(len(past))[::-1], per_month, months=1)
    steps = np.cumsum(KEPT_PER_MONTH ** (np.arange(ahead) / per_month))
    return np.maximum(level + slope * steps, 0)


def yearly_season(past: np.ndarray, ahead: int, per_month: float) -> np.ndarray:
    """Last year again, in proportion to how the last quarter compares with a year before."""
    year, quarter = periods(12, per_month), periods(3, per_month)
    before = past[-year - quarter : -year]
    if not before.any():
        return damped_trend(past, ahead, per_month)
    return np.resize(past[-year:], ahead) * past[-len(before) :].sum() / before.sum()


METHODS: dict[str, Method] = {
    "damped trend": damped_trend,
    "smoothed level": smoothed_level,
    "same as last month": last_month,
    "yearly season": yearly_season,
}


def _level(past: np.ndarray, per_month: float, months: float) -> float:
    """Smoothing averages noise away, but must not lag behind a step that noise cannot explain."""
    from coreforecast.exponentially_weighted import exponentially_weighted_mean

    weight = min(2 / (months * per_month + 1), 1)
    smooth = exponentially_weighted_mean(np.ascontiguousarray(past), weight)[-1]
    recent = past[-periods(0.7, per_month) :].mean()
    noise = _noise(past, per_month)
    return float(np.clip(smooth, recent - noise, recent + noise))


def _noise(past: np.ndarray, per_month: float) -> float:
    # A step falls within a period, and so makes two moves that are not noise.
    moves = np.sort(np.abs(np.diff(past[-periods(12, per_month) :])))[:-2]
    return float(1.5 * moves.mean()) if len(moves) else 0.0


def fresh_step(past: np.ndarray, level: float, per_month: float) -> float:
    """How far the last period lies from a level, if noise cannot explain that. It may be a step
    too recent for any method or trial to have seen, or it may pass."""
    gap = float(past[-1] - level)
    return gap if abs(gap) > 3 * _noise(past, per_month) else 0.0


def _slope(past: np.ndarray, per_month: float) -> float:
    """The median change over the last year. A step is in too few of the changes to move it."""
    from coreforecast.differences import diff

    year = np.ascontiguousarray(past[-periods(12, per_month) :])
    if len(year) < periods(4, per_month):
        return 0.0
    lag = max(len(year) // 4, 1)
    changes = diff(year, lag)[lag:] / lag
    slope = float(np.median(changes))
    # What noise alone could have made of it is taken off.
    doubt = 2 * float(np.median(np.abs(changes - slope))) / np.sqrt(len(changes))
    return slope * max(1 - (doubt / slope) ** 2, 0) if slope else 0.0
