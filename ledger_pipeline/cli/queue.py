"""`queue`."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated

import typer

from ledger_pipeline.cli.advice import OnOption, TermsOption
from ledger_pipeline.cli.common import (
    JsonFlag,
    TargetOption,
    number,
    open_ledger,
    print_json,
    require_page,
    show,
    warn,
    write_page,
)
from ledger_pipeline.core import clock
from ledger_pipeline.core.errors import UsageError

app = typer.Typer()

_MOST_SIZES = 50


@app.command()
def queue(
    context: typer.Context,
    devices: Annotated[
        str | None,
        typer.Option(metavar="N[,N...]", help="Sizes. Default: today's, and a few larger."),
    ] = None,
    target_p95: TargetOption = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="The scheduler, if there are several.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The device model, if there are several.")
    ] = None,
    months: Annotated[
        str | None, typer.Option(metavar="A..B", help="Replay only these months.")
    ] = None,
    node_size: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Devices in a node. Default: by `nodes` or an offer."
        ),
    ] = None,
    terms_file: TermsOption = None,
    on: OnOption = None,
    page: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with a chart.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Replay a scheduler's jobs on other sizes, and say what each does to the wait."""
    from ledger_pipeline.core.months import Window
    from ledger_pipeline.planning.queue.answer import Question, answer_queue
    from ledger_pipeline.planning.queue.as_json import queue_json
    from ledger_pipeline.planning.queue.page import queue_document
    from ledger_pipeline.planning.queue.wording import QueueWording
    from ledger_pipeline.settings.load import load_terms

    require_page(page)
    sizes, window = _sizes(devices), Window.parse(months) if months else None
    ledger = open_ledger(context)
    terms = load_terms(terms_file, ledger.settings, warn)
    target = terms.target_p95_hours if target_p95 is None else target_p95
    question = Question(sizes, target, Decimal(node_size) if node_size else None)
    answer = answer_queue(
        ledger, terms, question, source=source, model=model, window=window, day=on or clock.today()
    )
    words, stamp = QueueWording(answer, ledger.settings.currency), ledger.stamp()
    if as_json:
        print_json(queue_json(words))
    else:
        show(queue_document(words, stamp))
    if page:
        write_page(page, queue_document(words, stamp, is_page=True))


def _sizes(text: str | None) -> list[Decimal]:
    sizes = [] if text is None else [number(word) for word in text.split(",")]
    if len(sizes) > _MOST_SIZES or not all(0 < size <= 10**7 for size in sizes):
        raise UsageError(
            f"--devices takes up to {_MOST_SIZES} sizes above 0 and up to ten million, such as "
            "32,40,1024"
        )
    return sizes
