"""`${NAME}` in settings: reading it from the environment at the moment of use, and keeping
what it held out of messages."""

import os
import re
from typing import Any

from ledger_pipeline.core.errors import LedgerError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_URL_USER = re.compile(r"(?<=://)[^/\s@]+@")
_URL_SECRET = re.compile(r"(?i)([?&](?:sig|signature|token|key|password|x-amz-[a-z-]+)=)[^&\s]+")
_SHORTEST_SECRET = 4


def expand(value: Any) -> Any:
    """Fill in every `${NAME}` in a text, or in the texts of a list or mapping."""
    if isinstance(value, list):
        return [expand(item) for item in value]
    if isinstance(value, dict):
        return {key: expand(item) for key, item in value.items()}
    return _VARIABLE.sub(_read_variable, value) if isinstance(value, str) else value


def _read_variable(match: re.Match[str]) -> str:
    if not os.environ.get(match[1]):
        raise LedgerError(f"{match[0]} is not set in the environment", file="ledger.yaml")
    return os.environ[match[1]]


def redact(message: str, settings_text: str) -> str:
    """Put `${NAME}` back for each variable that the settings use, and drop URL credentials."""
    values = {os.environ.get(name, ""): name for name in _VARIABLE.findall(settings_text)}
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET:
            message = message.replace(value, f"${{{values[value]}}}")
    return _URL_SECRET.sub(r"\1…", _URL_USER.sub("…@", message))
