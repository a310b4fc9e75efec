"""A small file of JSON records as a grid of cells, headed by their keys."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.jsontext import to_json
from ledger_pipeline.files import limits
from ledger_pipeline.files.cells import Cell, Line
from ledger_pipeline.files.grids import Grid
from ledger_pipeline.files.header import Header
from ledger_pipeline.files.text import tidy

Record = tuple[int, Any]
"""A value, after its place in the text."""

_START = re.compile(r'\s*(\[\s*(\]\s*$|\{)|\{\s*")')
_BETWEEN = re.compile(r"[\s,]*")
_decode = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, parse_constant=str).raw_decode


def is_json(text: str) -> bool:
    return bool(_START.match(text))


def json_header(text: str, name: str) -> Header | None:
    """Of a list of objects, one wrapped in an object, or JSON Lines; None without a record. A
    nested key is headed `outer.inner`. Records that share a line are numbered instead."""
    try:
        records = _records(text)
        numbers = _line_numbers(text, [at for at, _ in records])
        for number, (_, value) in zip(numbers, records, strict=True):
            if not isinstance(value, dict):
                raise LedgerError("this is not a JSON object", file=name, line=number)
        rows = [dict(_flat(value)) for _, value in records]
    except (ValueError, ArithmeticError, RecursionError) as error:
        cause = "the JSON is cut short or malformed. Download or copy it again"
        raise LedgerError(cause, file=name, line=getattr(error, "lineno", None)) from None
    keys = list(dict.fromkeys(key for row in rows for key in row))
    if len(keys) > limits.TABLE_COLUMNS:
        raise LedgerError(f"has more than {limits.TABLE_COLUMNS:,} keys, the limit", file=name)
    lines: Iterator[Line] = (
        (number, [row.get(key, "") for key in keys])
        for number, row in zip(numbers, rows, strict=True)
    )
    return Header(Grid(name, lines), 0, keys) if rows else None


def _values(text: str, at: int, until: str = "") -> Iterator[Record]:
    """One after another, up to the end of the text or a closing bracket."""
    while (gap := _BETWEEN.match(text, at)) and text[gap.end() : gap.end() + 1] != until:
        value, at = _decode(text, gap.end())
        yield gap.end(), value


def _records(text: str) -> list[Record]:
    values = list(_values(text, 0))
    if len(values) == 1 and isinstance(reply := values[0][1], dict):
        values = _wrapped(text, reply) or values
    return [
        record
        for at, value in values
        for record in (_values(text, at + 1, "]") if isinstance(value, list) else [(at, value)])
    ]


def _wrapped(text: str, reply: dict[str, Any]) -> list[Record]:
    """The one list of objects in a reply such as `{"data": [...]}`."""
    keys = [key for key, value in reply.items() if _is_records(value)]
    pattern = rf"{re.escape(to_json(keys[0]))}\s*:\s*(?=\[)" if len(keys) == 1 else "(?!)"
    places = (found.end() for found in re.finditer(pattern, text))
    return [(at, reply[keys[0]]) for at in places if _decode(text, at)[0] == reply[keys[0]]][:1]


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _line_numbers(text: str, places: list[int]) -> list[int]:
    numbers, line = [], 1
    for last, place in zip([0, *places], places, strict=False):
        numbers.append(line := line + text.count("\n", last, place))
    return numbers if len(set(numbers)) == len(numbers) else list(range(1, len(places) + 1))


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Cell]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, Decimal):
            yield prefix + key, value
        else:
            text = "" if value is None else value if isinstance(value, str) else to_json(value)
            yield prefix + key, tidy(text.encode(errors="replace").decode())
