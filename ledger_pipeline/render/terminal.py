"""Writing a document to a terminal. Piped output is never wrapped or cut."""

import shutil
import sys
import textwrap
from typing import TextIO

from ledger_pipeline.render.display import printable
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

_WIDEST_PARAGRAPH = 100
_UNLIMITED = 100_000


def terminal_stream() -> TextIO:
    """The process's own standard error, whatever a library has since put in its place."""
    return sys.__stderr__ or sys.stderr


def show(document: Document) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    print(write(document, width), flush=True)


def write(document: Document, width: int | None = None) -> str:
    text, before = "", None
    for part in [*document.parts, document.stamp]:
        written = _table(part, width) if isinstance(part, Table) else printable(_text(part, width))
        if written:
            is_close = isinstance(before, Heading) or type(before) is type(part) is Bullet
            text += ("\n" if is_close else "\n\n") * bool(text) + written
            before = part
    return text


def _text(part: Part, width: int | None) -> str:
    match part:
        case Heading(text):
            return f"{text}\n{'=' * len(text)}"
        case Bullet(text):
            return _wrapped(f"- {text}", width, indent="  ")
        case Verbatim(text):
            return text
        case Lines(lines):
            return "\n".join(lines)
        case Listing(title, items):
            return "\n  ".join([title, *(item.replace("\n", "\n    ") for item in items)])
        case Figure(caption=caption):
            return _wrapped(caption, width)
    return _wrapped(str(part), width)


def _wrapped(text: str, width: int | None, indent: str = "") -> str:
    if width is None:
        return text
    return textwrap.fill(
        text,
        min(width, _WIDEST_PARAGRAPH),
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _table(table: Table, width: int | None) -> str:
    footnote = table.footnote and f"  {printable(table.footnote)}"
    return "\n".join(filter(None, [printable(table.title), _grid(table, width), footnote]))


def _grid(table: Table, width: int | None) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading, is_figure in zip(table.headings, table.is_figure, strict=True):
        grid.add_column(
            Text(printable(heading)), justify="right" if is_figure else "left", overflow="fold"
        )
    for row in table.rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=width or _UNLIMITED)
    with console.capture() as capture:
        console.print(grid)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())
