"""The kinds of value in a record's front matter."""

import re
from datetime import date
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from ledger_pipeline.decisions.metrics import metric_name
from ledger_pipeline.files.text import tidy

ID_PATTERN = r"[A-Za-z0-9][\w.-]{0,63}"


def _filled(text: str) -> str:
    if not (text := tidy(text)):
        raise ValueError("it is blank")
    if re.fullmatch(r"(todo|tbd|fixme)(:.*)?|\?+|\.{3}", text, re.IGNORECASE):
        raise ValueError(f"{text!r} is a placeholder; fill it in")
    return text


def _identifier(text: str) -> str:
    if not re.fullmatch(ID_PATTERN, text):
        raise ValueError(f"{text!r} is not an id; use letters, digits and dashes, as in CDR-0001")
    return text


def _recent(day: date) -> date:
    if not 2000 <= day.year <= 2200:
        raise ValueError(f"{day} is not between 2000 and 2200")
    return day


def keyword(value: Any) -> Any:
    """`On demand` is `on-demand`."""
    return re.sub(r"[\s_]+", "-", value.strip().lower()) if isinstance(value, str) else value


def _fraction(value: Any) -> Any:
    if isinstance(value, str) and value.strip().endswith("%"):
        try:
            return Decimal(value.strip()[:-1]) / 100
        except (InvalidOperation, ArithmeticError):
            return value
    return value


def _storable(value: Decimal) -> Decimal:
    if value and abs(value) < Decimal("1e-9"):
        raise ValueError(f"{value} is finer than the nine decimal places that the ledger keeps")
    return value


def _span(value: Any) -> list[Any]:
    ends = value if isinstance(value, list) else [value]
    if len(ends) not in (1, 2):
        raise ValueError("give a number, or a range as [low, high]")
    return ends


def _ordered(ends: list[Decimal]) -> list[Decimal]:
    if ends[0] > ends[-1]:
        raise ValueError("the range ends below where it starts")
    return ends


Text = Annotated[str, AfterValidator(_filled)]
Identifier = Annotated[str, AfterValidator(_identifier)]
Name = Annotated[str, AfterValidator(metric_name)]
Day = Annotated[date, AfterValidator(_recent)]
Number = Annotated[Decimal, Field(gt=-(10**15), lt=10**15), AfterValidator(_storable)]
Hours = Annotated[Decimal, Field(ge=0, lt=10**10), AfterValidator(_storable)]
Price = Annotated[Decimal, Field(ge=0, lt=10**9), AfterValidator(_storable)]
Count = Annotated[int, Field(ge=1, le=1000)]
Fraction = Annotated[Number, BeforeValidator(_fraction)]
"""`0.1` or `10%`."""
NumberOrRange = Annotated[list[Number], BeforeValidator(_span), AfterValidator(_ordered)]
Confidence = Annotated[Literal["low", "medium", "high"], BeforeValidator(keyword)]
