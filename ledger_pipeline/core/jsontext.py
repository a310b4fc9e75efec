"""JSON for records: compact, with decimals as exact text and times in ISO 8601."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any


def plain_decimal(value: Decimal) -> str:
    """`12.5`, never `12.500000000` or `1.25E+1`."""
    text = format(value, "f")
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return "0" if text == "-0" else text


def spell(value: Any) -> str:
    """The text of a value that JSON has no type for."""
    if isinstance(value, Decimal):
        return plain_decimal(value)
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    if isinstance(value, date):
        return value.isoformat()
    return str(value)


to_json = json.JSONEncoder(default=spell, ensure_ascii=False, separators=(",", ":")).encode
