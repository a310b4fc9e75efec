"""The kinds of value in a record's front matter."""

import re
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from ledger_pipeline.decisions.metrics import metric_name
from ledger_pipeline.settings.values import Number, keyword

ID_PATTERN = r"[A-Za-z0-9][\w.-]{0,63}"


def _identifier(text: str) -> str:
    if not re.fullmatch(ID_PATTERN, text):
        raise ValueError(f"{text!r} is not an id; use letters, digits and dashes, as in CDR-0001")
    return text


def _recent(day: date) -> date:
    if not 2000 <= day.year <= 2200:
        raise ValueError(f"{day} is not between 2000 and 2200")
    return day


def _span(value: Any) -> list[Any]:
    ends = value if isinstance(value, list) else [value]
    if len(ends) not in (1, 2):
        raise ValueError("give a number, or a range as [low, high]")
    return ends


def _ordered(ends: list[Decimal]) -> list[Decimal]:
    if ends[0] > ends[-1]:
        raise ValueError("the range ends below where it starts")
    return ends


Identifier = Annotated[str, AfterValidator(_identifier)]
Name = Annotated[str, AfterValidator(metric_name)]
Day = Annotated[date, AfterValidator(_recent)]
Count = Annotated[int, Field(ge=1, le=1000)]
NumberOrRange = Annotated[list[Number], BeforeValidator(_span), AfterValidator(_ordered)]
Confidence = Annotated[Literal["low", "medium", "high"], BeforeValidator(keyword)]
