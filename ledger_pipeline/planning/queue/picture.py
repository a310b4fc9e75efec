"""The page's chart: p95 wait and cost against size.

Its bars are placed in percent of the width, so that its labels stay readable on a phone.
"""

from html import escape

from ledger_pipeline.planning.queue.wording import QueueWording
from ledger_pipeline.render import display
from ledger_pipeline.render.display import duration
from ledger_pipeline.render.document import Figure
from ledger_pipeline.settings.terms import ZERO

_ROW, _LEFT, _LONGEST = 28, 13, 62
_STYLE = """
.panels { display: grid; grid-template-columns: repeat(auto-fit, minmax(18em, 1fr)); gap: .8em 2em; }
.panels p { font-size: .87em; margin: .5em 0 .2em; }
.panels svg { display: block; width: 100%; overflow: visible; }
.panels text { font-size: 13px; fill: var(--ink); dominant-baseline: middle; }
.panels text { paint-order: stroke; stroke: var(--paper); stroke-width: 5px; }
.panels .today { font-weight: 700; }
.panels line { stroke: var(--warn); stroke-width: 2; stroke-dasharray: 5 3; }
.panels .long { fill: var(--dim); background: var(--dim); }
.panels .met { fill: var(--good); background: var(--good); }
.panels .added { fill: var(--owned); background: var(--owned); }
.panels .overflow { fill: var(--rented); background: var(--rented); }
.legend { display: flex; flex-wrap: wrap; gap: 0 1.2em; font-size: .8em; color: var(--dim); }
.legend i { display: inline-block; width: 1em; height: .7em; margin-right: .4em; }
.legend .objective { height: .35em; border-top: 2px dashed var(--warn); }
"""
_KEYS = {
    "met": "meets the objective",
    "objective": "the objective",
    "added": "added devices",
    "overflow": "renting the overflow",
}

Bar = tuple[dict[str, float], str]
"""Lengths by their style, end to end, and a label."""


def sizes_figure(words: QueueWording) -> Figure:
    answer, objective = words.answer, words.answer.objective
    waits: list[Bar] = []
    costs: list[Bar] = []
    for devices, size in answer.sizes.items():
        is_met = objective is not None and answer.study.meets(devices, objective)
        label = "jobs too large" if size.replayed.jobs_too_large else duration(size.scaled_p95)
        length = 0 if size.replayed.jobs_too_large else size.scaled_p95 or 0
        waits.append(({"met" if is_met else "long": length}, label))
        amounts = {"added": size.added_cost} if answer.prices.contracts else {}
        amounts |= {"overflow": size.overflow_cost} if answer.prices.on_demand_rate else {}
        known = {style: amount for style, amount in amounts.items() if amount is not None}
        total = words.money(sum(known.values(), ZERO) if known == amounts else None)
        costs.append(({style: float(amount) for style, amount in known.items()}, total))
    panels = _panel(words, "Scaled p95 wait, without renting", waits, objective)
    if words.costs:
        named = [_KEYS[style] for style in costs[0][0] | costs[-1][0]]
        panels += _panel(words, f"Cost a month: {' and '.join(named)}", costs)
    caption = f"Wait{' and cost' * bool(words.costs)} against size, in devices"
    return Figure(f'<div class="panels">{panels}</div>', caption, _STYLE)


def _panel(words: QueueWording, title: str, bars: list[Bar], mark: float | None = None) -> str:
    unit = _LONGEST / (max(mark or 0, *(sum(lengths.values()) for lengths, _ in bars)) or 1)
    height, drawn = len(bars) * _ROW, ""
    if mark is not None:
        at = f"{_LEFT + mark * unit:.2f}%"
        drawn = f'<line x1="{at}" x2="{at}" y1="0" y2="{height}"/>'
    for row, (devices, (lengths, label)) in enumerate(zip(words.answer.sizes, bars, strict=True)):
        y, x = row * _ROW + _ROW // 2, float(_LEFT)
        own = ' class="today"' * (devices == words.answer.study.size_today)
        drawn += (
            f'<text{own} x="{x - 2}%" y="{y}" text-anchor="end">{display.figure(devices)}</text>'
        )
        for style, length in lengths.items():
            box = f'x="{x:.2f}%" y="{y - 9}" width="{length * unit:.2f}%" height="16"'
            drawn += f'<rect class="{style}" {box}/>'
            x += length * unit
        drawn += f'<text{own} x="{x + 1.5:.2f}%" y="{y}">{escape(label)}</text>'
    styles = {style for lengths, _ in bars for style in lengths if lengths[style]}
    styles |= set() if mark is None else {"objective"}
    keys = "".join(
        f'<span><i class="{k}"></i>{name}</span>' for k, name in _KEYS.items() if k in styles
    )
    svg = f'<svg role="img" aria-label="{title}" style="height:{height}px">{drawn}</svg>'
    return f'<div><p>{title}</p>{svg}<div class="legend">{keys}</div></div>'
