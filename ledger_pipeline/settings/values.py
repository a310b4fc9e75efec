"""The kinds of value that offers share with a decision's record."""

import re
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from ledger_pipeline.files.text import tidy


def _filled(text: str) -> str:
    if not (text := tidy(text)):
        raise ValueError("it is blank")
    if re.fullmatch(r"(todo|tbd|fixme)(:.*)?|\?+|\.{3}", text, re.IGNORECASE):
        raise ValueError(f"{text!r} is a placeholder; fill it in")
    return text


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


Text = Annotated[str, AfterValidator(_filled)]
Number = Annotated[Decimal, Field(gt=-(10**15), lt=10**15), AfterValidator(_storable)]
Hours = Annotated[Decimal, Field(ge=0, lt=10**10), AfterValidator(_storable)]
Price = Annotated[Decimal, Field(ge=0, lt=10**9), AfterValidator(_storable)]
Devices = Annotated[int, Field(ge=1, le=1_000_000)]
Fraction = Annotated[Number, BeforeValidator(_fraction)]
"""`0.1` or `10%`."""
