"""`report` and `explain`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ledger_pipeline.cli.common import AsOfOption, JsonFlag, open_ledger, print_json, show
from ledger_pipeline.core.errors import UsageError
from ledger_pipeline.core.months import MONTH_PATTERN, Window, parse_month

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
    from ledger_pipeline.reports.formats import write_reports
    from ledger_pipeline.warehouse.queries import parse_as_of

    window, point = None if months is None else Window.parse(months), parse_as_of(as_of)
    names = tuple(map(str, formats or Format))
    paths = write_reports(open_ledger(context), names, window, point, output)
    if as_json:
        print_json({"reports": paths})
    else:
        print(*paths, sep="\n")


@app.command()
def explain(
    context: typer.Context,
    subject: Annotated[
        str, typer.Argument(metavar="MONTH|ENTRY_ID", help="Such as 2026-03, or E12.1.")
    ],
    against: Annotated[
        str | None, typer.Option(metavar="MONTH", help="Say why spend differs from this month's.")
    ] = None,
    is_whole: Annotated[bool, typer.Option("--all", help="Cut no list short.")] = False,
    as_of: AsOfOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Trace a month's figures, or one entry, to entries, evidence and source files."""
    from ledger_pipeline.journal.entries import ENTRY_ID_PATTERN
    from ledger_pipeline.reports.explanation import Explanation
    from ledger_pipeline.reports.trace import explain_change, explain_entry, explain_month
    from ledger_pipeline.warehouse.queries import parse_as_of

    name, point = subject.strip().upper(), parse_as_of(as_of)
    if against is not None:
        months = parse_month(subject), parse_month(against)
        found, told = explain_change(open_ledger(context), *months, point), Explanation.of_change
    elif re.fullmatch(MONTH_PATTERN, name):
        found, told = explain_month(open_ledger(context), name, point), Explanation.of_month
    elif re.fullmatch(ENTRY_ID_PATTERN, name):
        found, told = explain_entry(open_ledger(context), name, point), Explanation.of_entry
    else:
        raise UsageError(f"{subject!r} is neither a month (2026-03) nor an entry's id (E12.1)")
    if as_json:
        print_json(found)
    else:
        show(told(Explanation(found, is_whole)))
