"""`observe`."""

from datetime import date
from decimal import Decimal
from typing import Annotated

import typer

from ledger_pipeline.cli.common import JsonFlag, day, number, open_ledger, print_json, warn
from ledger_pipeline.core.errors import UsageError
from ledger_pipeline.core.jsontext import plain_decimal

app = typer.Typer()


# Unknown options pass as arguments, so that a value may be negative.
@app.command(context_settings={"ignore_unknown_options": True})
def observe(
    context: typer.Context,
    metric: Annotated[str | None, typer.Argument(metavar="[METRIC]")] = None,
    value: Annotated[Decimal | None, typer.Argument(parser=number, metavar="[VALUE]")] = None,
    event: Annotated[
        str | None, typer.Option(metavar="NAME", help="An event, in place of a measurement.")
    ] = None,
    on: Annotated[
        date | None,
        typer.Option("--date", parser=day, metavar="YYYY-MM-DD", help="Default: today."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Record a measurement or an event that no source collects, for review triggers to read."""
    from ledger_pipeline.decisions import observations
    from ledger_pipeline.journal.records import Event, Observation

    record: Event | Observation
    if event is not None and metric is None:
        ledger = open_ledger(context)
        record = observations.observe_event(ledger, event, on)
        what = f"the event {record.name}"
    elif event is None and metric is not None and value is not None:
        ledger = open_ledger(context)
        record = observations.observe(ledger, metric, value, on)
        what = f"{record.metric} = {plain_decimal(value)}"
    else:
        raise UsageError("give either METRIC VALUE or --event NAME")
    if caution := observations.why_unwatched(ledger, record):
        warn(caution)
    if as_json:
        print_json(record.as_json())
    else:
        print(f"Recorded {what} on {record.date}. The next run alerts on whatever it fires.")
