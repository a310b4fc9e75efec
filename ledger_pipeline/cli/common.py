"""What all commands share: finding the ledger, reading flags and printing."""

import json
import sys
from datetime import date
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ledger_pipeline.core.errors import UsageError
from ledger_pipeline.core.jsontext import spell

if TYPE_CHECKING:
    from ledger_pipeline.journal.ledger import Ledger
    from ledger_pipeline.render.document import Document

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
AsOfOption = Annotated[
    str | None,
    typer.Option(
        metavar="DATE|SEQ", help="Read the ledger as it stood on a day, or after a commit."
    ),
]


def open_ledger(context: typer.Context) -> "Ledger":
    from ledger_pipeline.journal.ledger import Ledger

    folder: Path | None = context.find_root().obj
    ledger = Ledger.find(folder)
    ledger.warn = warn
    return ledger


def number(text: str) -> Decimal:
    """A `parser` for flags that take an exact, finite number."""
    try:
        value = Decimal(str(text))
    except InvalidOperation:
        raise typer.BadParameter(f"{text!r} is not a number; write it like 1234.50") from None
    if not value.is_finite() or abs(value) >= 10**15:
        raise typer.BadParameter(f"{text!r} is not a usable number")
    return value


def day(text: str) -> date:
    """A `parser` for flags that take a date."""
    try:
        return date.fromisoformat(str(text))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date; write it as YYYY-MM-DD") from None


def _objective(text: str) -> Decimal:
    if (hours := number(text)) < 0:
        raise typer.BadParameter("a wait cannot be negative")
    return hours


TargetOption = Annotated[
    Decimal | None,
    typer.Option(
        "--target-p95",
        parser=_objective,
        metavar="HOURS",
        help="The wait within which 95% of jobs should start. Default: `target_p95_hours`.",
    ),
]


def reason_text(text: str) -> str:
    """A `parser` for `--reason`, which goes into the journal for good."""
    if not text.strip():
        raise typer.BadParameter("a reason cannot be blank")
    return text.strip()


def print_json(value: Any) -> None:
    print(json.dumps(value, default=_as_json, ensure_ascii=False, indent=2))


def _as_json(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return spell(value)


def show(document: "Document") -> None:
    from ledger_pipeline.render import terminal

    terminal.show(document)


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def complain(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)


def require_page(page: Path | None, flag: str = "--page", example: str = "memo") -> None:
    if page and page.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{flag} writes a web page; name it like {page.stem or example}.html")


def write_page(page: Path, document: "Document") -> None:
    from ledger_pipeline.core.disk import write_atomically
    from ledger_pipeline.render import html

    write_atomically(page, html.write(document).encode())
    print(f"Wrote {page}", file=sys.stderr)
