"""What all commands share: finding the ledger, reading flags and printing."""

import json
import sys
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ledger_pipeline.core.jsontext import spell

if TYPE_CHECKING:
    from ledger_pipeline.journal.ledger import Ledger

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
    return Ledger.find(folder)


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


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], right: Iterable[str] = ()
) -> None:
    """Cells are printed as they are. Piped output is never wrapped or cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    aligned = set(right)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        table.add_column(
            Text(heading), justify="right" if heading in aligned else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else 100_000)
    with console.capture() as capture:
        console.print(table)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def complain(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
