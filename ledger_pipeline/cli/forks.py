"""`join-fork`."""

from typing import Annotated

import typer

from ledger_pipeline.cli.common import JsonFlag, complain, open_ledger, print_json, warn
from ledger_pipeline.render import display

app = typer.Typer()


@app.command("join-fork")
def join_fork(
    context: typer.Context,
    this: Annotated[
        str | None,
        typer.Option(metavar="COMMIT", help="A file or checkpoint of the side to keep in place."),
    ] = None,
    clock_was_ahead: Annotated[
        bool, typer.Option("--clock-was-ahead", help="Record again what is dated after now.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Join a journal that two clones both wrote to, losing nothing."""
    from ledger_pipeline.forks import join
    from ledger_pipeline.journal.workspace import scratch_folder
    from ledger_pipeline.posting.closed_months import describe_moves
    from ledger_pipeline.posting.post import post

    ledger = open_ledger(context)
    joined = join.join_fork(ledger, this, was_clock_ahead=clock_was_ahead)
    if joined.kept is None:
        print_json(vars(joined)) if as_json else print("The journal has not forked.")
        return
    if not as_json:
        print(f"This side is {joined.kept}: {joined.how_known}.")
        print(f"Joined {display.counted(joined.commits, 'commit')} after it.")
        for old, new in joined.renamed.items():
            print(f"  The other side's {old} is now {new}.")
    for note in joined.notes:
        warn(note)
    with scratch_folder(ledger) as scratch:
        posted = post(ledger, scratch / "model")
    for warning in [*posted.warnings, *describe_moves(ledger, int(joined.kept.partition(":")[0]))]:
        warn(warning)
    for name, failure in posted.failures.items():
        complain(f"source {name}: {failure}")
    if as_json:
        print_json(vars(joined) | {"head": ledger.journal().head})
    else:
        print("Next: `compute-ledger run`; then commit the folder, for the other clone to pull.")
    raise typer.Exit(1 if posted.failures else 0)
