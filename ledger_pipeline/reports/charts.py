"""Column charts, reduced to the shares that a template draws with plain boxes.

Boxes rather than pictures keep their labels readable at any width, and need no plotting library.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

from ledger_pipeline.render.display import Number

STATES = {
    "idle": "idle: known to be unused",
    "incomplete": "incomplete: at least this",
    "open": "open: so far",
    "unknown": "unknown",
}


@dataclass(frozen=True)
class Line:
    """A level drawn across a column."""

    value: Number
    style: str
    name: str


@dataclass
class Column:
    label: str
    state: str
    """`closed`, or a key of `STATES`."""
    parts: dict[str, Number]
    """From the bottom up, by a key of the chart's `series`."""
    tip: str
    lines: list[Line] = field(default_factory=list)
    is_met: bool = False
    year: str = ""


@dataclass
class Chart:
    title: str
    series: dict[str, str]
    """The name of each part, by its style."""
    columns: list[Column]

    @cached_property
    def ticks(self) -> list[float]:
        """Round levels that span every column and line, and zero."""
        levels = [0.0, *(float(line.value) for column in self.columns for line in column.lines)]
        for column in self.columns:
            levels += [end for _, *ends in _stacked(column) for end in ends]
        low, high = min(levels), max(levels)
        rough = (high - low or 5) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 2.5, 5, 10) if size * power >= rough)
        first = math.floor(low / step)
        return [step * n for n in range(first, max(math.ceil(high / step), first + 1) + 1)]

    def height(self, value: Number) -> float:
        """How far up the plot a value lies, in percent."""
        low, high = self.ticks[0], self.ticks[-1]
        return round((float(value) - low) / (high - low) * 100, 2)

    def boxes(self, column: Column) -> list[tuple[str, float, float]]:
        """The style, bottom and height of each part."""
        return [
            (style, self.height(low), round(self.height(high) - self.height(low), 2))
            for style, low, high in _stacked(column)
        ]

    def labels(self, most: int) -> dict[int, tuple[str, str]]:
        """Evenly spaced labels by column, each with its year where that is news."""
        named = [index for index, column in enumerate(self.columns) if column.label]
        shown, year = {}, ""
        for index in named[:: math.ceil(len(named) / most) or 1]:
            column = self.columns[index]
            shown[index], year = (column.label, column.year * (column.year != year)), column.year
        return shown

    def legend(self) -> list[tuple[str, str]]:
        """The style and name of all that is drawn, and of nothing else."""
        columns = self.columns
        drawn = {style for column in columns for style, _, _ in _stacked(column)}
        lines = {line.name: line.style for column in reversed(columns) for line in column.lines}
        states = {column.state for column in columns}
        return [
            *((style, name) for style, name in self.series.items() if style in drawn),
            *((f"level {style}", name) for name, style in lines.items()),
            *([("met", "threshold met")] if any(column.is_met for column in columns) else []),
            *((state, name) for state, name in STATES.items() if state in states),
        ]


def tick_label(value: float) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"


def _stacked(column: Column) -> list[tuple[str, float, float]]:
    """Each part with its two ends. A refund can make one negative, and it hangs below zero."""
    boxes, top, bottom = [], 0.0, 0.0
    for style, amount in column.parts.items():
        if amount > 0:
            boxes.append((style, top, top := top + float(amount)))
        elif amount < 0:
            boxes.append((style, bottom + float(amount), bottom))
            bottom += float(amount)
    return boxes
