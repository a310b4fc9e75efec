"""What a table's cell can hold."""

from datetime import datetime, timedelta
from decimal import Decimal

# Text files hold only text, and an empty cell is "". A workbook's cells also come typed.
Cell = str | Decimal | datetime | timedelta
Line = tuple[int, list[Cell]]

NOTHING = frozenset({"", "-", "--", "–", "—", "n/a", "na", "null", "none", "nan", "unknown"})


def is_blank(cell: Cell) -> bool:
    """Whether a cell that should hold a number or a date says that there is none."""
    return isinstance(cell, str) and cell.strip().lower() in NOTHING


def quoted(cell: object) -> str:
    """A value for a message, cut if it is long."""
    text = str(cell)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
