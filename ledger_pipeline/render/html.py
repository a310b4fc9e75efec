"""Writing a document as one page in the report's style, which opens offline and has no scripts."""

import re
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ledger_pipeline import __version__
from ledger_pipeline.core.disk import cache_home
from ledger_pipeline.render import display
from ledger_pipeline.render.document import Document, Figure

if TYPE_CHECKING:
    from jinja2 import Environment

_TEMPLATES = Path(__file__).with_name("templates")


def write(document: Document) -> str:
    runs = [(kind.__name__, list(parts)) for kind, parts in groupby(document.parts, type)]
    styles = dict.fromkeys(part.style for part in document.parts if isinstance(part, Figure))
    page = environment().get_template("document.html")
    return page.render(document=document, runs=runs, styles=styles)


def environment(*folders: Path) -> "Environment":
    """For templates in these folders, which may include `page.css`. It escapes all text."""
    from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
    from markupsafe import Markup, escape

    def with_commands(text: str) -> Markup:
        return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(_printable(text)))))

    found = Environment(
        loader=FileSystemLoader([*folders, _TEMPLATES]),
        # Compiling the templates takes longer than filling them in.
        bytecode_cache=FileSystemBytecodeCache(str(cache_home()), f"{__version__}-%s.template"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=_printable,
    )
    found.filters.update(with_commands=with_commands, printable=display.printable)
    return found


def _printable(value: Any) -> Any:
    """Markup, which is the templates' own, is a subclass of `str` and passes as it is."""
    return display.one_line(value) if type(value) is str else value
