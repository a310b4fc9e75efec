"""The `decision` commands."""

from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ledger_pipeline.cli.common import (
    JsonFlag,
    TargetOption,
    day,
    open_ledger,
    print_json,
    reason_text,
    require_page,
    show,
    warn,
    write_page,
)
from ledger_pipeline.core.errors import UsageError, located

app = typer.Typer(
    name="decision", help="Write, cost, accept and review capacity decisions.", no_args_is_help=True
)

Id = Annotated[str, typer.Argument(metavar="ID", help="Such as CDR-0001.")]


class Kind(StrEnum):
    ON_DEMAND = "on-demand"
    RESERVATION = "reservation"
    DEDICATED = "dedicated"
    SOFTWARE_REDUCTION = "software-reduction"
    QUEUEING = "queueing"
    MOVE = "move"


def _text(help_: str, metavar: str = "NAME") -> Any:
    return typer.Option(metavar=metavar, help=help_)


def _reason(help_: str) -> Any:
    return typer.Option(parser=reason_text, metavar="REASON", help=help_)


def _day(help_: str) -> Any:
    return typer.Option(parser=day, metavar="YYYY-MM-DD", help=help_)


@app.command()
def new(
    context: typer.Context,
    title: Annotated[str | None, typer.Argument(metavar="[TITLE]")] = None,
    owner: Annotated[str | None, _text("Who answers for it, and gets its alerts.")] = None,
    option: Annotated[
        list[Kind] | None, typer.Option(help="A kind to weigh against the status quo; repeatable.")
    ] = None,
    months: Annotated[
        str | None, _text("The months to measure. Default: the last six closed.", "A..B")
    ] = None,
    supersedes: Annotated[str | None, _text("The accepted record that it replaces.", "ID")] = None,
    target_p95: TargetOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Start a page, filled in with what the ledger knows."""
    from ledger_pipeline.core.months import Window
    from ledger_pipeline.decisions.draft import new_draft
    from ledger_pipeline.decisions.measuring import Given

    window = Window.parse(months) if months else None
    kinds = [kind.value for kind in option or []]
    ledger = open_ledger(context)
    given = Given(target_p95_hours=target_p95)
    draft = new_draft(
        ledger, title, owner=owner, kinds=kinds, window=window, supersedes=supersedes, given=given
    )
    for note in draft.measured.demand.notes:
        warn(note)
    if as_json:
        print_json({"id": draft.id, "file": draft.page.name})
    else:
        show(draft.document())


@app.command()
def check(
    context: typer.Context,
    decision_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Default: every record not rejected.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List all that a record still needs, with line numbers. Exits 1 if there is anything."""
    from ledger_pipeline.decisions.inspection import check_pages

    results = check_pages(open_ledger(context), decision_id)
    if as_json:
        print_json([vars(result) for result in results])
    for result in [] if as_json else results:
        for fault in result.faults:
            print(located(fault["cause"], result.file, fault["line"]))
        for warning in result.warnings:
            warn(f"{result.id}: {warning}")
        print(f"{result.id}: {result.verdict}.")
    if not (results or as_json):
        print("There are no records to check. Start one with `decision new TITLE`.")
    if any(result.faults for result in results):
        raise typer.Exit(1)


@app.command()
def accept(
    context: typer.Context,
    decision_id: Id,
    override: Annotated[
        str | None, _reason("Accept a purchase that the gate refuses. Shown with the record.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Freeze a complete record and its evidence in the journal, and start watching it."""
    from ledger_pipeline.decisions import acceptance

    accepted = acceptance.accept(open_ledger(context), decision_id, override)
    decision = accepted.decision
    for warning in accepted.warnings:
        warn(warning)
    if as_json:
        keys = ("file", "override_reason", "overridden", "evidence")
        outcome = {"id": decision.id, "answers_trigger": accepted.is_answer, "head": accepted.head}
        print_json(outcome | {key: getattr(decision.acceptance, key) for key in keys})
    else:
        show(accepted.document())


@app.command(name="list")
def list_(
    context: typer.Context,
    workload: Annotated[str | None, _text("Only records that cover it.")] = None,
    provider: Annotated[str | None, _text("Only this provider.")] = None,
    region: Annotated[str | None, _text("Only this region.")] = None,
    hardware_family: Annotated[str | None, _text("Only this hardware family.")] = None,
    status: Annotated[
        Literal["draft", "proposed", "accepted", "rejected", "superseded"] | None,
        typer.Option(case_sensitive=False, help="Only this status."),
    ] = None,
    review_by: Annotated[date | None, _day("Only review dates up to this day.")] = None,
    search: Annotated[str | None, _text("Only pages with all of these words.", "TEXT")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List and search the records."""
    from ledger_pipeline.decisions.index import Filter, index_document, list_decisions

    wanted = Filter(workload, provider, region, hardware_family, status, review_by, search)
    found, unread = list_decisions(open_ledger(context), wanted)
    for cause in unread:
        warn(cause)
    if as_json:
        print_json(found)
    else:
        show(index_document(found, wanted))


@app.command(name="show")
def show_one(
    context: typer.Context,
    decision_id: Id,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE.html]", help="For --page.")] = None,
    page: Annotated[
        bool,
        typer.Option("--page", help="Also write one web page: FILE, or reports/decisions/ID.html."),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show a record, its frozen evidence, its triggers and its reviews."""
    from ledger_pipeline.decisions.dossier import show_record

    if file and not page:
        raise UsageError(f"give one ID; to write a page, say --page {file}")
    require_page(file, example="decision")
    ledger = open_ledger(context)
    shown, document = show_record(ledger, decision_id)
    if page:
        from ledger_pipeline.decisions.one_page import OnePage
        from ledger_pipeline.reports.page import decision_file

        drawn = OnePage.find(ledger, decision_id)
        file = file or ledger.reports_folder / decision_file(drawn.record.id)
        write_page(file, drawn.document(ledger.stamp()))
    if as_json:
        print_json(shown)
    else:
        show(document)


@app.command()
def sign(
    context: typer.Context,
    decision_id: Id,
    role: Annotated[
        Literal["workload", "budget", "service"], typer.Option("--as", help="What you vouch for.")
    ],
    name: Annotated[str, _text("Who signs.")],
    as_json: JsonFlag = False,
) -> None:
    """Journal a reviewer's sign-off on the page as it is now."""
    from ledger_pipeline.decisions import signatures
    from ledger_pipeline.render.document import Document, Listing

    if not any(map(str.isalnum, name)):
        raise UsageError("--name cannot be blank")
    record, signed = signatures.sign(open_ledger(context), decision_id, role, name)
    if as_json:
        print_json({"id": record.id, "signatures": [one.as_json() for one in signed]})
    else:
        show(Document([Listing(f"Sign-off on {record.id}:", list(map(str, signed)))]))


@app.command()
def compare(context: typer.Context, decision_id: Id, as_json: JsonFlag = False) -> None:
    """Cost every option, month by month, under the same demand cases."""
    from ledger_pipeline.decisions.dossier import cost_record
    from ledger_pipeline.render.display import Money

    ledger = open_ledger(context)
    costed = cost_record(ledger, decision_id)
    for name, cause in costed.bundle.faults.items():
        warn(f"evidence.{name}: {cause}")
    if as_json:
        print_json(costed.as_json())
    else:
        show(costed.document(Money(ledger.settings.currency)))


@app.command()
def review(
    context: typer.Context,
    decision_id: Id,
    outcome: Annotated[
        Literal["retain", "amend", "supersede"] | None, typer.Option(help="Close the review.")
    ] = None,
    reason: Annotated[str | None, _reason("Why this outcome.")] = None,
    review_date: Annotated[date | None, _day("The next review, with --outcome.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Reproduce the original figures, set today's beside them, and write a review page."""
    from ledger_pipeline.decisions import reviews
    from ledger_pipeline.decisions.review_text import review_json

    done = reviews.review(open_ledger(context), decision_id, outcome, reason, review_date)
    if not done.findings.is_reproduced:
        warn("this version does not reproduce the figures that were accepted")
    if as_json:
        print_json(review_json(done.findings) | {"file": done.file, "outcome": done.outcome})
    else:
        show(done.document())
