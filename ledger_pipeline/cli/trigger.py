"""`trigger commit`, `trigger serving` and `trigger history`."""

from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import typer

from ledger_pipeline.cli.common import (
    JsonFlag,
    day,
    number,
    open_ledger,
    print_json,
    reason_text,
    warn,
)
from ledger_pipeline.cli.logbook import Clock
from ledger_pipeline.render import display

app = typer.Typer(
    name="trigger", help="Commit the purchase trigger, and see its history.", no_args_is_help=True
)


def _threshold(what: str) -> Any:
    return typer.Option(parser=number, metavar="N", help=f"A monthly threshold on {what}.")


@app.command()
def commit(
    context: typer.Context,
    months: Annotated[int, typer.Option(metavar="K", help="How many months in a row fire it.")],
    rented_spend: Annotated[Decimal | None, _threshold("rented spend")] = None,
    device_hours: Annotated[Decimal | None, _threshold("owned plus rented hours")] = None,
    rented_hours: Annotated[Decimal | None, _threshold("rented hours")] = None,
    queued_hours: Annotated[Decimal | None, _threshold("queued device-hours")] = None,
    clock: Clock = None,
    before_credits: Annotated[
        bool, typer.Option("--before-credits", help="Read spend before promotional credits.")
    ] = False,
    committed_on: Annotated[
        date | None,
        typer.Option(
            parser=day, metavar="YYYY-MM-DD", help="An earlier date, for a first trigger only."
        ),
    ] = None,
    reason: Annotated[
        str | None,
        typer.Option(parser=reason_text, metavar="TEXT", help="Needed to change a trigger."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Commit the purchase trigger to the journal."""
    from ledger_pipeline.trigger.rule import Rule, commit_trigger
    from ledger_pipeline.trigger.verdict import describe_rule

    rule = Rule(
        months, rented_spend, device_hours, rented_hours, queued_hours, clock, before_credits
    )
    ledger = open_ledger(context)
    record = commit_trigger(ledger, rule, committed_on, reason)
    if as_json:
        print_json(record.as_json())
        return
    print(
        f"Committed on {record.committed_on}: {describe_rule(rule.as_row(), ledger.settings.currency)}."
    )
    print(
        "It judges the months that begin on or after that day; earlier ones are only a back-test."
    )


@app.command()
def serving(
    context: typer.Context,
    hours_per_month: Annotated[
        Decimal, typer.Option(parser=number, metavar="H", help="Device-hours a month; 0 ends it.")
    ],
    evidence: Annotated[
        Path, typer.Option(metavar="FILE", help="The contract or capacity test behind it.")
    ],
    as_json: JsonFlag = False,
) -> None:
    """Record an always-on serving commitment."""
    from ledger_pipeline.journal.records import Trigger
    from ledger_pipeline.trigger.rule import record_serving

    ledger = open_ledger(context)
    record = record_serving(ledger, hours_per_month, evidence)
    trigger = ledger.journal().last(Trigger)
    if trigger is None or trigger.device_hours is None:
        warn("no trigger with --device-hours is committed, so this commitment cannot fire one")
    if as_json:
        print_json(record.as_json())
    else:
        print(
            f"Recorded a serving commitment of {display.hours(hours_per_month)} device-hours a month."
        )


@app.command()
def history(context: typer.Context, as_json: JsonFlag = False) -> None:
    """List every trigger that was committed."""
    from ledger_pipeline.core.duck import fetch_value
    from ledger_pipeline.trigger.verdict import describe_history, read_verdict
    from ledger_pipeline.warehouse.queries import open_warehouse

    with open_warehouse(open_ledger(context)) as db:
        triggers = read_verdict(db).triggers
        currency = fetch_value(db, "select currency from ledger_settings")
    if as_json:
        print_json(triggers)
    else:
        print("\n".join(describe_history(triggers, currency)) or "No trigger has been committed.")
