"""Writing a document as Markdown."""

import html
import re
from functools import lru_cache

from ledger_pipeline.render import display
from ledger_pipeline.render.document import (
    Bullet,
    Document,
    Figure,
    Heading,
    Lines,
    Listing,
    Part,
    Table,
    Verbatim,
)

# An underscore inside a word is no markup, and account names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~<>]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")

# Where a backslash keeps the start of a line from opening a heading, a list or a rule.
_OPENING = re.compile(r"^(?=(#{1,6}|[-+])( |$)|[-=][-= ]*$)|^\d{1,9}(?=[.)]( |$))")
_ESCAPED = re.compile(r"\\([!-/:-@[-`{-~])|&(?:lt|gt|amp);")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


@lru_cache(maxsize=4096)
def escape(text: str | None) -> str:
    """Text that no Markdown reader takes for markup, a tag or the end of a cell."""
    return _MARKUP.sub(lambda m: _ENTITIES.get(m[0], "\\" + m[0]), display.one_line(text or ""))


def paragraphs(text: str) -> list[str]:
    """What someone wrote, as plain text. Escapes are undone, and other markup stays as typed."""
    blocks = re.split(r"\n\s*\n|\n(?=\s*(?:[-*+|]|\d+[.)]) )", text)
    lines = (re.sub(r"^#+ ", "", " ".join(block.split())) for block in blocks)
    return [_ESCAPED.sub(lambda m: m[1] or html.unescape(m[0]), line) for line in lines if line]


def write(document: Document) -> str:
    text, before = f"# {escape(document.title)}" if document.title else "", None
    for part in [document.stamp, *document.parts]:
        if written := _part(part):
            gap = "\n" if type(before) is type(part) is Bullet else "\n\n"
            text += gap * bool(text) + written
            before = part
    return text


def _part(part: Part) -> str:
    match part:
        case Heading(text):
            return f"## {escape(text)}"
        case Bullet(text):
            return f"- {_line(text)}"
        case Verbatim(text):
            fence = "```" + max(re.findall("`+", text), key=len, default="")
            return f"{fence}\n{display.printable(text)}\n{fence}"
        case Lines(lines):
            return "\\\n".join(map(_line, lines))
        case Listing(title, items):
            return "\n".join([_line(title), *(f"- {_line(item)}" for item in items)])
        case Table(title=title, footnote=footnote):
            return "\n\n".join(filter(None, [_line(title), grid(part), _line(footnote)]))
        case Figure(caption=caption):
            return _line(caption)
    return _line(part)


def _line(text: str) -> str:
    return _OPENING.sub(lambda found: found[0] + "\\", escape(text).lstrip(" "), count=1)


def grid(table: Table) -> str:
    rules = ["---:" if is_figure else "---" for is_figure in table.is_figure]
    rows = [map(escape, table.headings), rules, *(map(escape, row) for row in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
