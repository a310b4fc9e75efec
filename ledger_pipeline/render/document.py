"""An answer in sentences and tables, built once and written by `terminal`, `markdown` or `html`.

Every string in it is plain text, which each writer escapes. Only a `Figure` holds markup.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullet:
    text: str


@dataclass(frozen=True)
class Verbatim:
    """A command to copy or a page to quote, and so never wrapped."""

    text: str


@dataclass(frozen=True)
class Lines:
    """Statements that belong together, each on a line of its own."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Listing:
    """Items under a line that introduces them. An item's further lines are its details."""

    title: str
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    figures: Collection[str] | None = None
    """The headings of the columns that align right. By default, all but the first."""
    title: str = ""
    footnote: str = ""

    @property
    def is_figure(self) -> list[bool]:
        """For each column."""
        if self.figures is None:
            return [index > 0 for index in range(len(self.headings))]
        return [heading in self.figures for heading in self.headings]


@dataclass(frozen=True)
class Figure:
    """A chart. Only HTML draws it; the other formats give its caption."""

    markup: str
    """SVG or HTML, written as it is: whatever drew it must have escaped its labels."""
    caption: str = ""
    style: str = ""
    """CSS that the markup needs."""


Part = str | Heading | Bullet | Verbatim | Lines | Listing | Table | Figure
"""A `str` is a paragraph."""


@dataclass(frozen=True)
class Document:
    parts: Sequence[Part]
    title: str = ""
    """Of a page. A terminal leaves it out, since the command just typed says as much."""
    stamp: str = ""
    """Which ledger, at which commit: under a page's title, and last in a terminal."""
