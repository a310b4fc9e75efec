"""`demo`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ledger_pipeline.cli.common import JsonFlag
from ledger_pipeline.cli.runs import finish

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Delete an earlier demo in that folder first.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Build a synthetic lab in real file formats, and run everything on it."""
    from ledger_pipeline.onboarding.demo.story import play

    def tell(line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    tell("Playing out a year and a half of a synthetic lab. This takes about a minute.")
    ledger, outcome = play(folder, replace, tell)
    tell("")
    finish(ledger, outcome, as_json, every_month=True)
