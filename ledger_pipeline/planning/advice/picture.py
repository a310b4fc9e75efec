"""The memo's chart: past and expected demand against what would be held.

It is drawn with boxes, whose labels stay readable on a phone.
"""

from dataclasses import replace
from math import ceil, floor, log10

import numpy as np

from ledger_pipeline.core.months import Window, add_months, first_day, month_of
from ledger_pipeline.forecast import LEVEL
from ledger_pipeline.planning.advice.choices import Choices
from ledger_pipeline.planning.advice.prospects import devices_held
from ledger_pipeline.render import display
from ledger_pipeline.render.document import Figure
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL

_BEFORE, _AHEAD, _LABELS, _TICKS = 9, 12, 5, 5
_STYLE = """
.months { display: flex; height: 11em; margin: 1.2em 0 1.7em 2.6em; position: relative; }
.months > p { position: absolute; left: 0; right: 0; margin: 0; border-top: 1px solid var(--rule); }
.months small { position: absolute; right: 100%; top: -.8em; padding-right: .5em; white-space: nowrap; }
.months > div { flex: 1; position: relative; }
.months i { position: absolute; left: 15%; right: 15%; bottom: 0; }
.months span { position: absolute; top: 103%; left: 50%; transform: translateX(-50%); }
.months span { font-size: .8em; white-space: nowrap; color: var(--dim); }
.past { background: var(--rented); } .ahead { background: var(--pale); }
.months .reach { left: 0; right: 0; } .reach { background: #8894a040; }
.months .held, .months .signed { left: 0; right: 0; }
.held { border-top: 3px solid var(--good); } .signed { border-top: 2px dashed var(--warn); }
.keys { display: flex; flex-wrap: wrap; gap: 0 1.2em; font-size: .8em; color: var(--dim); }
.keys i { display: inline-block; width: 1em; height: .7em; margin-right: .4em; }
.keys .held, .keys .signed { height: .35em; }
@media screen and (max-width: 40rem) { .name { min-width: 7em; } td.n { white-space: normal; overflow-wrap: normal; } }
@media print {
  body { font-size: 8.5pt; line-height: 1.35; }
  h2 { margin-top: .8em; padding-top: .4em; }
}
"""
_KEYS = {
    "past": "used",
    "ahead": "forecast",
    "reach": f"{display.percent(LEVEL)} range",
    "signed": "committed already",
    "held": "held with this advice",
}

Box = tuple[str, float, float]
"""A style, a bottom and a top."""


def demand_figure(choices: Choices) -> Figure:
    columns = _columns(choices)
    ticks = _ticks(max(high for boxes in columns.values() for _, _, high in boxes) or 1)
    top = ticks[-1]
    axis = "".join(
        f'<p style="bottom:{tick / top:.1%}"><small>{display.figure(tick, 3)}</small></p>'
        for tick in ticks
    )
    every = -(-len(columns) // _LABELS)
    drawn = "".join(
        _column(month, boxes, top, place % every == every // 3)
        for place, (month, boxes) in enumerate(columns.items())
    )
    styles = {style for boxes in columns.values() for style, _, _ in boxes}
    keys = "".join(
        f'<span><i class="{k}"></i>{name}</span>' for k, name in _KEYS.items() if k in styles
    )
    model = choices.pool.model
    caption = "Devices rented, on average in each month" + f" ({model})" * (model != UNKNOWN_MODEL)
    return Figure(
        f'<div class="months">{axis}{drawn}</div><div class="keys">{keys}</div>', caption, _STYLE
    )


def _ticks(highest: float) -> list[float]:
    """Round figures from 0 that reach it."""
    unit = 10.0 ** floor(log10(highest / _TICKS))
    step = next(unit * n for n in (1, 2, 5, 10) if unit * n * _TICKS >= highest)
    return [step * count for count in range(ceil(highest / step) + 1)]


def _columns(choices: Choices) -> dict[str, list[Box]]:
    pool, day = choices.pool, choices.situation.day
    hours, now = pool.futures.past_hours, month_of(day)
    means = hours.groupby(hours.index.to_numpy().astype("datetime64[M]").astype(str)).mean()
    before = Window(max(add_months(now, -_BEFORE), min(means.index, default=now)), now).months()[
        :-1
    ]
    columns: dict[str, list[Box]] = {
        m: [("past", 0, means[m])] if m in means else [] for m in before
    }
    months = [add_months(now, count) for count in range(max(_AHEAD, round(choices.best.months)))]
    steps = [(max(first_day(month), day), first_day(add_months(month, 1))) for month in months]
    load, usual = (replace(pool.futures, is_as_forecast=only).over(steps) for only in (False, True))
    edges = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
    low, high = np.quantile(np.maximum(load.levels + load.added, 0), edges, axis=0)
    base = np.maximum(usual.levels[0] + usual.added, 0)
    signed, new = devices_held(pool.standing, steps), devices_held(choices.best.holdings, steps)
    for place, month in enumerate(months):
        columns[month] = [("ahead", 0, base[place]), ("reach", low[place], high[place])]
        columns[month] += [("signed", signed[place], signed[place])] * bool(signed[place])
        columns[month] += [("held", *[signed[place] + new[place]] * 2)] * bool(new[place])
    return columns


def _column(month: str, boxes: list[Box], top: float, is_labelled: bool) -> str:
    marks = "".join(
        f'<i class="{style}" style="bottom:{low / top:.1%};height:{(high - low) / top:.1%}"></i>'
        for style, low, high in boxes
    )
    level = boxes[0][2] if boxes else 0
    figure = display.figure(float(level), 0 if level >= 10 else 1) if boxes else "?"
    marks = marks or "<i>?</i>"
    return f'<div title="{month}: {figure}">{marks}{f"<span>{month}</span>" * is_labelled}</div>'
