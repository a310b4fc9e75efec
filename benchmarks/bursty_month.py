"""Prints a synthetic month of bursty demand: 2,400 GPU-hours with a peak of 12.

python benchmarks/bursty_month.py > bursty.csv
"""

from datetime import datetime, timedelta

SATURDAY = 5


def devices_at(hour: datetime) -> int:
    """Two serve around the clock, training takes weekday afternoons, and a sweep Saturdays."""
    if hour.weekday() < SATURDAY and 13 <= hour.hour < 17:
        return 12
    if hour.weekday() == SATURDAY and 8 <= hour.hour < 18:
        return 4
    return 2


def bursty_month() -> str:
    hours = [datetime(2026, 6, 1) + timedelta(hours=count) for count in range(30 * 24)]
    return "time,devices\n" + "".join(f"{hour},{devices_at(hour)}\n" for hour in hours)


if __name__ == "__main__":
    print(bursty_month(), end="")
