"""The parts of a written answer, which the terminal and the page of charts both lay out."""

from dataclasses import dataclass
from decimal import Decimal

from ledger_pipeline.render import display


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


@dataclass(frozen=True)
class Money:
    """Spells amounts in a ledger's currency, or bare where there is no ledger to name one."""

    currency: str | None = None

    def __call__(self, amount: Decimal) -> str:
        """Always with cents, so that columns line up."""
        return self._spelled(amount, f"{abs(display.rounded(amount, 2)):,f}")

    def rate(self, amount: Decimal) -> str:
        digits = f"{abs(display.rounded(amount, 4)):,f}"
        return self._spelled(amount, digits.removesuffix("0").removesuffix("0"))

    def _spelled(self, amount: Decimal, digits: str) -> str:
        sign = "-" if amount < 0 and digits.strip("0.") else ""
        return sign + display.money(0, self.currency or "").strip().replace("0", digits)


def figure(value: Decimal, places: int = 2) -> str:
    """`16`, `2.5` or `1,024`."""
    return f"{display.rounded(value, places).normalize():,f}"


def devices(count: Decimal) -> str:
    return f"{figure(count)} device{'' if count == 1 else 's'}"


def percent(share: Decimal, places: int = 0) -> str:
    return f"{display.rounded(share * 100, places):,f}%"
