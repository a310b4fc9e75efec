"""`alerts list`, `alerts ack` and `alerts test`."""

from typing import Annotated

import typer

from ledger_pipeline.cli.common import JsonFlag, open_ledger, print_json, show
from ledger_pipeline.core.errors import LedgerError, UsageError
from ledger_pipeline.render import display

app = typer.Typer(name="alerts", help="List, acknowledge and test alerts.", no_args_is_help=True)


@app.command("list")
def list_alerts(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Show the outbox."""
    from ledger_pipeline.journal.outbox import read_outbox
    from ledger_pipeline.reports.outbox import outbox_document

    alerts = read_outbox(open_ledger(context).journal()).values()
    if as_json:
        print_json([alert.as_row() | {"waiting_for": alert.waiting} for alert in alerts])
    else:
        show(outbox_document(alerts))


@app.command()
def ack(
    context: typer.Context,
    keys: Annotated[list[str] | None, typer.Argument(help="Keys from `alerts list`.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Acknowledge every alert.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Acknowledge alerts."""
    from ledger_pipeline.alerts.delivery import acknowledge

    if every == bool(keys):
        raise UsageError("give either the keys of alerts, as `alerts list` shows them, or --all")
    acknowledged = acknowledge(open_ledger(context), keys)
    if as_json:
        print_json({"acknowledged": acknowledged})
    else:
        print(f"Acknowledged {display.counted(len(acknowledged), 'alert')}.")


@app.command("test")
def send_test_message(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Send a test message to every target."""
    from ledger_pipeline.alerts.delivery import send_test

    if not (problems := send_test(open_ledger(context))):
        raise LedgerError(
            "there is no target; add one under `alerts: {targets: [...]}`", file="ledger.yaml"
        )
    if as_json:
        print_json([{"target": t, "is_sent": p is None, "problem": p} for t, p in problems.items()])
    else:
        for target, problem in problems.items():
            print(f"{target}: {problem or 'sent'}")
    raise typer.Exit(1 if any(problems.values()) else 0)
