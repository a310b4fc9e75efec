from datetime import date, timedelta

import numpy as np
import pytest

from ledger_pipeline.forecast.months import make_forecast, months_from
from ledger_pipeline.forecast.series import Daily

END = date(2026, 1, 1)
DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


def forecast(values, is_lumpy=False):
    daily = Daily(END - timedelta(len(values)), np.asarray(values, float), is_lumpy)
    return make_forecast(daily, None, months_from(END, 12))


def per_day(made, key="device_hours"):
    return np.array([float(row[key]) for row in made.rows]) / DAYS


@pytest.mark.parametrize("is_lumpy", [False, True])
@pytest.mark.parametrize(
    ("before", "after"), [(50, 50), (0, 50), (10, 50), (50, 10), (50, 0), (0, 0)]
)
def test_a_step_is_no_trend(before, after, is_lumpy):
    made = forecast([before] * 243 + [after] * 122, is_lumpy)
    assert per_day(made) == pytest.approx([after] * 12, abs=0.01)


def test_a_step_in_noise_is_no_trend_either():
    for seed in range(10):
        noise = np.random.default_rng(seed).normal(0, 10, 365)
        made = forecast(np.r_[[40] * 243, [100] * 122] + noise)
        assert per_day(made)[-1] == pytest.approx(100, rel=0.15)


def test_growth_goes_on_and_beats_last_month():
    made = forecast(100 + np.arange(730) / 2)
    assert per_day(made)[5] == pytest.approx(100 + (730 + 166) / 2, rel=0.02)
    assert made.track_record["error"] < made.track_record["naive_error"] / 2


def test_a_yearly_season_is_found():
    def level(days):
        return 100 + 50 * np.sin(days / 365.25 * 2 * np.pi)

    made = forecast(level(np.arange(1096)))
    assert made.hours.method == "yearly season"
    assert per_day(made) == pytest.approx(level(1096 + DAYS.cumsum() - 15), rel=0.05)


def test_the_range_holds_about_as_often_as_it_says_on_bursts():
    held = []
    for seed in range(30):
        random = np.random.default_rng(seed)
        days = random.exponential(100, 915) * (random.random(915) < 0.3)
        made = forecast(days[:550])
        actual = np.add.reduceat(days[550:], DAYS.cumsum() - DAYS) / DAYS
        held += list((per_day(made, "low") <= actual) & (actual <= per_day(made, "high")))
    assert 0.7 <= np.mean(held) <= 0.93


def test_a_short_history_says_so_and_has_a_wide_range():
    made = forecast([50] * 31)
    assert "too little history" in made.track_record["message"]
    assert per_day(made, "low")[5] < 30 < 70 < per_day(made, "high")[5]


def test_unknown_days_are_not_low():
    assert per_day(
        forecast([50] * 200 + [np.nan] * 60 + [50] * 60 + [np.nan] * 45)
    ) == pytest.approx(50)
    assert forecast([np.nan] * 40) is None


@pytest.mark.parametrize(("before", "after"), [(32, 8), (8, 32)])
@pytest.mark.parametrize("days", [8, 15])
def test_the_range_holds_a_step_too_recent_to_be_sure_of(before, after, days):
    made = forecast([before] * 385 + [after] * days)
    assert (per_day(made, "low") - 0.01 <= after).all()
    assert (after <= per_day(made, "high") + 0.01).all()
