"""`run`, `restate`, `attest` and `ui`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ledger_pipeline.cli.common import (
    JsonFlag,
    complain,
    number,
    open_ledger,
    print_json,
    reason_text,
    show,
    warn,
)
from ledger_pipeline.cli.logbook import Reason
from ledger_pipeline.core.errors import UsageError
from ledger_pipeline.core.months import Window, parse_month
from ledger_pipeline.render import display

if TYPE_CHECKING:
    from ledger_pipeline.defs.request import Outcome
    from ledger_pipeline.journal.ledger import Ledger
    from ledger_pipeline.journal.outbox import Alert
    from ledger_pipeline.render.document import Part

app = typer.Typer()

MonthArgument = Annotated[str, typer.Argument(help="YYYY-MM")]
SourceName = Annotated[
    str, typer.Option("--source", metavar="NAME", help="Its name in ledger.yaml.")
]


@app.command()
def run(
    context: typer.Context,
    months: Annotated[
        str | None,
        typer.Option(metavar="A..B", help="Collect only these months, such as 2026-01..2026-03."),
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Collect only this source; may be repeated."),
    ] = None,
    through: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="End the rollup here until the next run.")
    ] = None,
    repost: Annotated[
        bool, typer.Option("--repost", help="Let changed settings alter closed months.")
    ] = False,
    reason: Annotated[
        str | None,
        typer.Option(parser=reason_text, metavar="TEXT", help="Why; goes with --repost."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Collect, post, roll up, evaluate, alert and render."""
    from ledger_pipeline.defs import runs
    from ledger_pipeline.defs.request import Request

    if repost != (reason is not None):
        raise UsageError("--repost and --reason go together")
    request = Request(
        months=None if months is None else Window.parse(months),
        sources=tuple(dict.fromkeys(source or ())),
        through=None if through is None else parse_month(through),
        repost_reason=reason,
    )
    ledger = open_ledger(context)
    finish(ledger, runs.run(ledger, request), as_json)


@app.command()
def restate(
    context: typer.Context,
    month: MonthArgument,
    source: SourceName,
    reason: Reason,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Go ahead even if that loses coverage, or facts whose file is gone."
        ),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Read a month of a source again, in place of the facts collected so far."""
    from ledger_pipeline.alerts.delivery import dispatch
    from ledger_pipeline.defs.request import Outcome
    from ledger_pipeline.posting import restatement
    from ledger_pipeline.reports.formats import write_reports

    month, ledger = parse_month(month), open_ledger(context)
    posted = restatement.restate(ledger, source, month, reason, force=force)
    outcome = Outcome.of(posted, dispatch(ledger))
    write_reports(ledger)
    finish(ledger, outcome, as_json)


@app.command()
def attest(
    context: typer.Context,
    month: MonthArgument,
    source: SourceName,
    reason: Reason,
    invoice_total: Annotated[
        Decimal | None,
        typer.Option(
            parser=number,
            metavar="X",
            help="What the whole bill must come to, in its own currency. Until it does, the month "
            "is incomplete.",
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """State that what a source gave for a month is all there is."""
    from ledger_pipeline.posting import attestation

    month = parse_month(month)
    is_new = attestation.attest(open_ledger(context), source, month, reason, invoice_total)
    if as_json:
        given = {"source": source, "month": month, "reason": reason, "invoice_total": invoice_total}
        print_json(given | {"is_new": is_new})
    else:
        done = "Attested" if is_new else "Already attested:"
        print(f"{done} {month} for {source}. It takes effect with the next `compute-ledger run`.")


@app.command()
def ui(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535, help="On 127.0.0.1.")] = 3000,
) -> None:
    """Start the Dagster UI and its daemon, with the schedules and sensors on."""
    from ledger_pipeline.defs.instance import serve

    serve(open_ledger(context), port)


def finish(
    ledger: "Ledger",
    outcome: "Outcome",
    as_json: bool,
    every_month: bool = False,
    more_keys: dict[str, Any] | None = None,
    more_parts: Sequence["Part"] = (),
) -> None:
    """Print what a run did and where the ledger stands, and end with the right status."""
    from ledger_pipeline.render.document import Document, Listing
    from ledger_pipeline.reports.formats import FILE_NAMES
    from ledger_pipeline.reports.overview import notes_by_span, read_overview

    overview = read_overview(ledger)
    reports = [ledger.reports_folder / name for name in FILE_NAMES.values()]
    if as_json:
        shown = ("entries", "reversals", "failures", "warnings", "alerts")
        result = {name: getattr(outcome, name) for name in shown}
        print_json(result | overview.as_json() | {"reports": reports} | (more_keys or {}))
        for alert in _raised(ledger, outcome):
            if alert.kind == "month-restated":
                warn(f"{alert.subject}\n{alert.body}")
    else:
        written = Listing("Reports:", list(map(str, reports)))
        standing = overview.document(every_month).parts
        show(Document([*_news(ledger, outcome), *standing, written, *more_parts]))
    incomplete = [m if m["state"] == "incomplete" else m | {"notes": None} for m in overview.months]
    for message in [*outcome.warnings, *outcome.undelivered]:
        warn(message)
    for message in overview.broken_models:
        warn(f"not published: {message}")
    for message in [] if every_month and not as_json else notes_by_span(incomplete):
        warn(f"incomplete: {message}")
    for name, failure in outcome.failures.items():
        complain(f"source {name}: {failure}")
    if outcome.failures and _is_nothing_readable(ledger):
        warn(
            "no source could be read, and the journal has recorded that. In a clone that is only "
            "for looking, use `compute-ledger status`, `report` or `query`, which add no commit"
        )
    raise typer.Exit(1 if outcome.failures else 0)


def _is_nothing_readable(ledger: "Ledger") -> bool:
    """As in a clone that has neither the files nor the credentials."""
    from ledger_pipeline.posting.state import failing_sources
    from ledger_pipeline.sources.local import find_files

    sources = ledger.settings.sources
    with suppress(OSError):
        if any(find_files(ledger, one.path) for one in sources.values() if one.is_local):
            return False
    failing = {state.source for state in failing_sources(ledger.journal()) if not state.held}
    return failing >= set(sources)


def _raised(ledger: "Ledger", outcome: "Outcome") -> list["Alert"]:
    from ledger_pipeline.journal.outbox import read_outbox

    outbox = read_outbox(ledger.journal()) if outcome.alerts else {}
    return [outbox[key] for key in outcome.alerts]


def _news(ledger: "Ledger", outcome: "Outcome") -> Iterator["Part"]:
    from ledger_pipeline.journal.outbox import describe
    from ledger_pipeline.render.document import Verbatim

    entries = display.counted(outcome.entries, "entry", "entries")
    posted = f"Posted {entries} and {display.counted(outcome.reversals, 'reversal')}."
    yield posted if outcome.entries or outcome.reversals else "No new rows."
    for alert in _raised(ledger, outcome):
        if alert.kind not in ("month-incomplete", "run-failed"):
            yield Verbatim(f"ALERT: {describe(alert)}")
