"""`init` and `schema`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ledger_pipeline.cli.common import JsonFlag, print_json
from ledger_pipeline.errors import UsageError
from ledger_pipeline.months import parse_month, this_month

if TYPE_CHECKING:
    from ledger_pipeline.starting.draft import Draft

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="It may hold other files.")],
    start: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="The first month. Default: this one.")
    ] = None,
    api_only: Annotated[
        bool, typer.Option("--api-only", help="For a project that uses only managed APIs.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Start a ledger."""
    from ledger_pipeline.ledger import Ledger
    from ledger_pipeline.starting.draft import Draft
    from ledger_pipeline.starting.folder import cron_line, lay_out, require_no_ledger

    first = None if start is None else parse_month(start)
    if first and first > this_month():
        raise UsageError(f"--start {first} has not begun yet")
    ledger = Ledger(folder)
    require_no_ledger(ledger)
    draft = Draft(ledger.folder.name.strip() or "lab", first or this_month(), is_api_only=api_only)
    lay_out(ledger, draft)
    if as_json:
        print_json(
            {"settings": ledger.settings_file, "start": draft.start, "cron": cron_line(ledger)}
        )
        return
    print(f"Wrote {ledger.settings_file}, starting in {draft.start}.")
    _print_next_steps(folder, draft, cron_line(ledger))


def _print_next_steps(folder: Path, draft: "Draft", cron: str) -> None:
    command = shlex.join(["compute-ledger", *(["-C", str(folder)] if folder != Path() else [])])
    if not draft.is_api_only:
        print("\nFirst commit a purchase trigger, before the figures can sway it. For example:")
        print(f"  {command} trigger commit --months 3 --rented-spend 5000")
    needs_sources = not (draft.sources or draft.is_api_only)
    print(
        "\nThen add your sources to ledger.yaml, or `log` rows, and run:"
        if needs_sources
        else "\nTo run:"
    )
    print(f"  {command} run")
    print(f"\nTo run every day without a daemon, add this line with `crontab -e`:\n  {cron}")


@app.command()
def schema() -> None:
    """Print the JSON Schema of ledger.yaml."""
    from ledger_pipeline.starting.schema import schema_text

    print(schema_text(), end="")
