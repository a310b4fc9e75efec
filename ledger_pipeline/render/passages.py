"""The parts of a written answer, which the terminal and the page of charts both lay out."""

from dataclasses import dataclass

from ledger_pipeline.render.display import Money, devices, figure, percent

__all__ = ["Money", "devices", "figure", "percent"]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[list[str]]
    text_columns: tuple[str, ...] = ()
    """Beside the first, which names the row. All others hold figures."""


@dataclass(frozen=True)
class Bullet:
    text: str


@dataclass(frozen=True)
class Command:
    """A line to copy, and so never wrapped."""

    text: str


Passage = str | Heading | Table | Bullet | Command
