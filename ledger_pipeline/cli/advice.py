"""`forecast` and `advise`. They use a ledger if there is one, and need none with `--demand`."""

import sys
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ledger_pipeline.cli.common import (
    JsonFlag,
    day,
    open_ledger,
    print_json,
    require_page,
    show,
    warn,
    write_page,
)
from ledger_pipeline.cli.plan_flags import demand_file_from
from ledger_pipeline.cli.plans import DecimalMark, ledger_if_any
from ledger_pipeline.core import clock
from ledger_pipeline.core.errors import UsageError

if TYPE_CHECKING:
    pass

app = typer.Typer()

DemandOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Hourly demand, in place of the ledger's.")
]
TermsOption = Annotated[
    Path | None,
    typer.Option("--terms", metavar="FILE", help="Offers, commitments and the outlook, as YAML."),
]
OnOption = Annotated[
    date | None,
    typer.Option(parser=day, metavar="DATE", help="Answer as on that day, seeing no later usage."),
]
ZoneOption = Annotated[
    str | None, typer.Option(metavar="ZONE", help="For the file's times. Default: UTC.")
]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None, typer.Option(help="Settles a date such as 03/04/2026.")
]


@app.command()
def forecast(
    context: typer.Context,
    ahead: Annotated[int, typer.Option(min=1, max=60, metavar="N", help="Months.")] = 12,
    by: Annotated[
        Literal["project", "model"] | None, typer.Option(help="Also forecast each one.")
    ] = None,
    demand: DemandOption = None,
    terms_file: TermsOption = None,
    on: OnOption = None,
    timezone: ZoneOption = None,
    date_order: DateOrder = None,
    decimal_mark: DecimalMark = None,
    as_json: JsonFlag = False,
) -> None:
    """Forecast device-hours and rented spend, with a range and a track record."""
    from ledger_pipeline.planning.forecast_answer import file_forecast, ledger_forecast
    from ledger_pipeline.settings.load import load_terms

    file = demand_file_from(demand, timezone, date_order, decimal_mark)
    ledger = ledger_if_any(context) if file else open_ledger(context)
    terms = load_terms(terms_file, ledger.settings if ledger else None, warn)
    if file:
        answer = file_forecast(file, terms, on, ahead, by)
    elif ledger:
        from ledger_pipeline.warehouse.queries import open_warehouse

        with open_warehouse(ledger) as db:
            answer = ledger_forecast(db, ledger, terms, on or clock.today(), ahead, by)
    if as_json:
        print_json(answer.as_json())
    else:
        currency, stamp = (ledger.settings.currency, ledger.stamp()) if ledger else (None, "")
        show(answer.document(currency, stamp))


@app.command()
def advise(
    context: typer.Context,
    demand: DemandOption = None,
    terms_file: TermsOption = None,
    on: OnOption = None,
    page: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a one-page memo.")
    ] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Also start a decision record.")] = False,
    owner: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who answers for the draft.")
    ] = None,
    timezone: ZoneOption = None,
    date_order: DateOrder = None,
    decimal_mark: DecimalMark = None,
    as_json: JsonFlag = False,
) -> None:
    """Say what to sign today, of the offers on file, and when to look again."""
    from ledger_pipeline.planning.advice.answer import Advice, read_situation
    from ledger_pipeline.planning.advice.as_json import advice_json
    from ledger_pipeline.planning.advice.memo import advice_document
    from ledger_pipeline.planning.advice.wording import Wording
    from ledger_pipeline.settings.load import load_terms

    require_page(page)
    if owner and not draft:
        raise UsageError("--owner goes with --draft")
    if draft and demand:
        raise UsageError(
            "a decision is reviewed on the ledger's own use; give --draft without --demand"
        )
    file = demand_file_from(demand, timezone, date_order, decimal_mark)
    ledger = ledger_if_any(context) if file else open_ledger(context)
    terms = load_terms(terms_file, ledger.settings if ledger else None, warn)
    advice = Advice.on(read_situation(ledger, file, terms, on))
    currency, stamp = (ledger.settings.currency, ledger.stamp()) if ledger else (None, "")
    words = Wording(advice, currency)
    stamp = "; ".join(filter(None, [stamp, f"Demand from {demand.name}" if demand else ""]))
    if as_json:
        print_json(advice_json(words))
    else:
        show(advice_document(words, stamp))
    if page:
        write_page(page, advice_document(words, stamp, is_page=True))
    if draft and ledger:
        from ledger_pipeline.decisions.advised import draft_advice

        for started in draft_advice(ledger, words, owner):
            if as_json:
                print(f"Wrote {started.page.name}", file=sys.stderr)
            else:
                show(started.document())
