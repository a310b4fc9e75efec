"""Synthetic demand, and the flags that several tests share."""

import pandas as pd

RESERVE = "--on-demand-rate 3 --committed-rate 2.20"
# 16 devices cost 7,280 a month to own, which is 0.625 a device-hour, and 0.125 for an hour's use.
BUY_16 = (
    "--devices 16 --price 272080 --salvage 10000 --life-years 3 --rental-rate 2 "
    "--power-kw 10 --electricity-price 0.20"
)


def series(levels, start="2026-01-01"):
    return pd.Series(levels, pd.date_range(start, periods=len(levels), freq="h"), dtype=float)


def demand_text(levels, start="2026-01-01", **columns):
    frame = series(levels, start).to_frame("devices").assign(**columns)
    return frame.to_csv(index_label="time", float_format="%g")
