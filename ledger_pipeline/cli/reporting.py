"""`report` and `explain`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ledger_pipeline.cli.common import AsOfOption, JsonFlag, open_ledger, print_json
from ledger_pipeline.months import Window

app = typer.Typer()


class Format(StrEnum):
    md = "md"
    html = "html"
    xlsx = "xlsx"


@app.command()
def report(
    context: typer.Context,
    formats: Annotated[
        list[Format] | None, typer.Option("--format", help="May be repeated. Default: all three.")
    ] = None,
    months: Annotated[
        str | None, typer.Option(metavar="A..B", help="Show only these months.")
    ] = None,
    as_of: AsOfOption = None,
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", file_okay=False, help="Write here, where no run replaces the files."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write reports/LEDGER.md, ledger.html and ledger.xlsx."""
    from ledger_pipeline.reports.writing import write_reports
    from ledger_pipeline.warehouse.reading import parse_as_of

    window, point = None if months is None else Window.parse(months), parse_as_of(as_of)
    names = tuple(map(str, formats or Format))
    paths = write_reports(open_ledger(context), names, window, point, output)
    if as_json:
        print_json({"reports": paths})
    else:
        print(*paths, sep="\n")
