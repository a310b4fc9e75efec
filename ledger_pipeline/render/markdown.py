"""Markdown."""

import re
from functools import lru_cache

from ledger_pipeline.render import display

# An underscore inside a word is no markup, and account names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~<>]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


@lru_cache(maxsize=4096)
def escape(text: str | None) -> str:
    """Text that no Markdown reader takes for markup, a tag or the end of a cell."""
    return _MARKUP.sub(lambda m: _ENTITIES.get(m[0], "\\" + m[0]), display.one_line(text or ""))
