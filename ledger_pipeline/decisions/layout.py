"""Writing front matter that a person can finish."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from ledger_pipeline.core.jsontext import plain_decimal
from ledger_pipeline.decisions.pages import scalar


class Raw(str):
    """YAML to be written as it is."""


class Inline(dict[str, Any]):
    """A mapping to be written on one line."""


def front_matter(data: dict[str, Any], hints: Mapping[str, str]) -> str:
    """None leaves a blank. A hint is a comment beside a blank, or beside a key of the top level."""
    return "\n".join(["---", *_block(data, hints, ""), "---"])


def _block(data: dict[str, Any], hints: Mapping[str, str], indent: str) -> Iterator[str]:
    for key, value in data.items():
        hint = f"   # {hints[key]}" if key in hints and (value is None or not indent) else ""
        if type(value) is dict and value:
            yield f"{indent}{scalar(key)}:{hint}"
            yield from _block(value, hints, f"{indent}  ")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield f"{indent}{key}:{hint}"
            for item in value:
                is_inline = isinstance(item, Inline)
                lines = [_flow(item)] if is_inline else list(_block(item, hints, f"{indent}    "))
                yield from [f"{indent}  - {lines[0].lstrip()}", *lines[1:]]
        else:
            yield f"{indent}{scalar(key)}: {_flow(value)}".rstrip() + hint


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{scalar(k)}: {_flow(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if isinstance(value, Decimal):
        return plain_decimal(value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else value if isinstance(value, Raw) else scalar(value)
