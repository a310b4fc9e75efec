from typing import Annotated

import typer

from ledger_pipeline.cli.common import complain, open_ledger, warn

app = typer.Typer()


@app.command()
def run(
    context: typer.Context,
    months: str | None = None,
    source: Annotated[list[str] | None, typer.Option()] = None,
    through: str | None = None,
    repost: bool = False,
    reason: str | None = None,
) -> None:
    from ledger_pipeline import running
    from ledger_pipeline.months import Window

    request = running.Request(
        Window.parse(months) if months else None, tuple(source or ()), through, reason
    )
    posted = running.materialize(open_ledger(context), request)
    for warning in posted.warnings:
        warn(warning)
    for name, failure in posted.failures.items():
        complain(f"{name}: {failure}")
    raise typer.Exit(1 if posted.failures else 0)
