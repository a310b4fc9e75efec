"""A daily history as weeks or months, in which what is unknown is never low."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

DAYS_PER_MONTH = 365.25 / 12


@dataclass(frozen=True)
class Daily:
    """An amount for each day from `first_day` on; NaN where it is unknown."""

    first_day: date
    values: np.ndarray
    is_lumpy: bool = False
    """One row may stand for weeks of use, so that only whole months can be compared."""

    @property
    def days(self) -> np.ndarray:
        return np.datetime64(self.first_day) + np.arange(len(self.values))

    def before(self, day: date) -> "Daily":
        day = day.replace(day=1) if self.is_lumpy else day
        kept = self.values[: max((day - self.first_day).days, 0)]
        return Daily(self.first_day, kept, self.is_lumpy)


@dataclass(frozen=True)
class Series:
    """The mean day of each period, from the first use to the last known day."""

    values: np.ndarray
    """NaN where a period is unknown."""
    period_days: float
    end: date
    """The day after the last period."""

    @classmethod
    def of(cls, daily: Daily) -> "Series | None":
        """None if no day is known. The time before the first use says nothing of use since."""
        known = np.flatnonzero(~np.isnan(daily.values))
        if not len(known):
            return None
        values = daily.values[: known[-1] + 1]
        if daily.is_lumpy:
            period = daily.days[: len(values)].astype("datetime64[M]").astype(int)
        else:
            period = -(np.arange(len(values))[::-1] // 7)
        period -= period[0]
        counts = np.bincount(period, ~np.isnan(values))
        means = np.bincount(period, np.nan_to_num(values)) / np.where(counts, counts, np.nan)
        # The first week of use is seldom a whole one.
        first = int(np.argmax(means > 0)) if (means > 0).any() else int(np.argmax(counts > 0))
        first += not daily.is_lumpy and len(means) - first > 2 and counts[first + 1] > 0
        end = daily.first_day + timedelta(len(values))
        return cls(means[first:], DAYS_PER_MONTH if daily.is_lumpy else 7, end)

    @property
    def per_month(self) -> float:
        return DAYS_PER_MONTH / self.period_days

    def bridged(self) -> np.ndarray:
        """With a straight line across each gap, for the methods to run on."""
        places = np.arange(len(self.values))
        is_known = ~np.isnan(self.values)
        return np.interp(places, places[is_known], self.values[is_known])
