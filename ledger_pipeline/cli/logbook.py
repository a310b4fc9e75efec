"""`log`, `correct` and `observe`: what people record by hand."""

from datetime import date
from decimal import Decimal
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
from ledger_pipeline.core.errors import LedgerError, UsageError
from ledger_pipeline.core.jsontext import plain_decimal
from ledger_pipeline.render import display

app = typer.Typer()


def clock_name(text: str) -> str:
    from ledger_pipeline.sources.sheet.fields import parse_clock

    try:
        return parse_clock(text)
    except LedgerError as error:
        raise typer.BadParameter(str(error)) from None


Date = Annotated[
    date | None, typer.Option("--date", parser=day, metavar="YYYY-MM-DD", help="The UTC day.")
]
Project = Annotated[str | None, typer.Option(help="The milestone or project.")]
Node = Annotated[str | None, typer.Option(help="Such as 'rented, single-GPU node'.")]
Purpose = Annotated[
    str | None, typer.Option(help="Such as training or eval; NOT-RUN for an idle month.")
]
Hours = Annotated[Decimal | None, typer.Option(parser=number, metavar="H", help="Device-hours.")]
Clock = Annotated[
    str | None,
    typer.Option("--clock", parser=clock_name, metavar="CLOCK", help="wall-clock or device-busy."),
]
Spend = Annotated[
    Decimal | None,
    typer.Option(parser=number, metavar="S", help="What it cost, in the ledger's currency."),
]
Notes = Annotated[str | None, typer.Option(help="Anything worth remembering.")]
Reason = Annotated[
    str, typer.Option(parser=reason_text, metavar="TEXT", help="Why; kept in the journal.")
]


@app.command()
def log(
    context: typer.Context,
    usage_date: Date = None,
    project: Project = None,
    node: Node = None,
    purpose: Purpose = None,
    hours: Hours = None,
    clock: Clock = None,
    spend: Spend = None,
    notes: Notes = None,
    as_json: JsonFlag = False,
) -> None:
    """Append one row.

    The date defaults to today; project, node and clock to the last row logged; and spend to 0 on
    an owned node.
    """
    from ledger_pipeline.journal.entries import values_of
    from ledger_pipeline.posting import logbook

    ledger = open_ledger(context)
    typed = logbook.Typed(usage_date, project, node, purpose, hours, clock, spend, notes)
    row = logbook.log(ledger, typed)
    for caution in [*logbook.doubts_about(ledger, row), *logbook.moves_by(ledger, [row])]:
        warn(caution)
    record = values_of(row)
    if as_json:
        print_json(_as_json(record))
    else:
        print(f"Logged {_describe(record, ledger.settings.currency)}")


@app.command()
def correct(
    context: typer.Context,
    entry_id: Annotated[str, typer.Argument(help="Such as E12.1.")],
    reason: Reason,
    void: Annotated[bool, typer.Option("--void", help="Reverse it without a replacement.")] = False,
    usage_date: Date = None,
    project: Project = None,
    node: Node = None,
    purpose: Purpose = None,
    hours: Hours = None,
    clock: Clock = None,
    spend: Spend = None,
    notes: Notes = None,
    as_json: JsonFlag = False,
) -> None:
    """Reverse a logged entry and post its replacement."""
    from ledger_pipeline.journal.entries import values_of
    from ledger_pipeline.posting import logbook

    typed = logbook.Typed(usage_date, project, node, purpose, hours, clock, spend, notes)
    if void == (typed != logbook.Typed()):
        raise UsageError("give either --void or the fields to change, such as --hours")
    ledger = open_ledger(context)
    rows = logbook.correct(ledger, entry_id, reason, None if void else typed)
    for caution in [*logbook.doubts_about(ledger, rows[-1]), *logbook.moves_by(ledger, rows)]:
        warn(caution)
    reversal, *replacement = map(values_of, rows)
    if as_json:
        new = _as_json(replacement[0]) if replacement else None
        print_json({"reversal": _as_json(reversal), "replacement": new})
        return
    print(f"Reversed {reversal['reverses']} with {reversal['id']}")
    for record in replacement:
        print(f"Logged {_describe(record, ledger.settings.currency)}")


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


def _as_json(record: dict[str, Any]) -> dict[str, Any]:
    return {"entry_id": record["id"]} | {k: v for k, v in record.items() if k != "id"}


def _describe(record: dict[str, Any], currency: str) -> str:
    hours = display.clocked_hours(record.get("wall_hours"), record.get("busy_hours"))
    return (
        f"{record['id']}: {record['usage_date']}, {record['project']}, {record['ownership']} "
        f"{record['node_class']}, {record['purpose']}, {hours}, {display.money(record['spend'], currency)}"
    )
