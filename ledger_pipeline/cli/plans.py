"""`breakeven`, `plan` and `size`. They use a ledger if there is one, and need none."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ledger_pipeline.cli import plan_flags as flags
from ledger_pipeline.cli.common import (
    JsonFlag,
    open_ledger,
    print_json,
    require_page,
    show,
    warn,
    write_page,
)
from ledger_pipeline.cli.plan_flags import Figure, factor, flag, positive
from ledger_pipeline.core.errors import LedgerError, UsageError

if TYPE_CHECKING:
    from ledger_pipeline.journal.ledger import Ledger

app = typer.Typer()

DecimalMark = Annotated[
    Literal[".", ","] | None, typer.Option(help="Settles a number such as 1,234 in the file.")
]


@app.command()
def breakeven(
    context: typer.Context,
    price: flags.Price = None,
    salvage: flags.Salvage = None,
    life_years: flags.LifeYears = None,
    rental_rate: flags.RentalRate = None,
    power_kw: flags.PowerKw = None,
    electricity_price: flags.ElectricityPrice = None,
    devices: Annotated[int, typer.Option(metavar="N", help="Devices in the purchase.")] = 1,
    idle_power_kw: flags.IdlePowerKw = None,
    pue: flags.Pue = None,
    hosting_per_month: flags.Hosting = None,
    support_per_month: flags.Support = None,
    staff_per_month: flags.Staff = None,
    cost_of_capital: flags.CostOfCapital = None,
    months: Annotated[
        int, typer.Option(min=1, metavar="K", help="Months in a row, for the trigger line.")
    ] = 3,
    as_json: JsonFlag = False,
) -> None:
    """Derive the use above which owning beats renting, and the trigger to match.

    Needs --price, --life-years, --rental-rate, --power-kw and --electricity-price.
    """
    from ledger_pipeline.planning.breakeven_answer import (
        breakeven_document,
        breakeven_json,
        recent_use,
    )
    from ledger_pipeline.render.display import Money

    purchase = flags.purchase_from(context.params)
    ledger = ledger_if_any(context)
    owns_devices = bool(ledger and ledger.settings.nodes)
    recent = recent_use(ledger) if ledger else []
    if as_json:
        print_json(breakeven_json(purchase, months, owns_devices, recent))
    else:
        money = Money(ledger.settings.currency if ledger else None)
        show(breakeven_document(purchase, months, owns_devices, money, recent))


@app.command()
def plan(
    context: typer.Context,
    demand: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Hourly demand, in place of the ledger's."),
    ] = None,
    on_demand_rate: Annotated[Figure, flag("The rent of a device-hour.", positive)] = None,
    committed_rate: Annotated[Figure, flag("A reserved device-hour, used or not.", factor)] = None,
    usage_rate: Annotated[Figure, flag("On top, for each reserved hour used.", factor)] = None,
    node_size: Annotated[
        int, typer.Option(min=1, max=flags.LARGEST_FACTOR, metavar="N", help="Devices in a node.")
    ] = 1,
    devices: Annotated[
        Figure, flag("The size proposed: what --price buys, or else a reservation.", positive)
    ] = None,
    price: flags.Price = None,
    salvage: flags.Salvage = None,
    life_years: flags.LifeYears = None,
    rental_rate: Annotated[Figure, flag("The same as --on-demand-rate.", positive)] = None,
    power_kw: flags.PowerKw = None,
    electricity_price: flags.ElectricityPrice = None,
    idle_power_kw: flags.IdlePowerKw = None,
    pue: flags.Pue = None,
    hosting_per_month: flags.Hosting = None,
    support_per_month: flags.Support = None,
    staff_per_month: flags.Staff = None,
    cost_of_capital: flags.CostOfCapital = None,
    low_demand: Annotated[Figure, flag("The low case, as a multiple. Default: 0.75.")] = None,
    high_demand: Annotated[Figure, flag("The high case, as a multiple. Default: 1.25.")] = None,
    owned: Annotated[Figure, flag("Devices already owned. Default: the inventory.", factor)] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Plan this model only.")] = None,
    ratio: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL=N", help="One such device does the work of N that are priced."),
    ] = None,
    months: Annotated[
        str | None, typer.Option(metavar="A..B", help="Replay only these months.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="For the file's times. Default: UTC.")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="Settles a date such as 03/04/2026.")
    ] = None,
    decimal_mark: DecimalMark = None,
    charts: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the plan and its charts as an HTML page."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Replay hourly demand against renting, reserving and buying, and find the best size."""
    from ledger_pipeline.core.months import Window
    from ledger_pipeline.planning.grounds import gather_grounds
    from ledger_pipeline.planning.plan import make_plan
    from ledger_pipeline.planning.plan_json import plan_json
    from ledger_pipeline.planning.plan_text import grounding_notes, plan_document
    from ledger_pipeline.render.display import Money

    question = flags.question_from(context.params)
    choice, window = flags.choice_from(model, ratio or []), Window.parse(months) if months else None
    require_page(charts, "--charts", "plan")
    ledger = ledger_if_any(context)
    file = flags.demand_file_from(demand, timezone, date_order, decimal_mark)
    grounds = gather_grounds(ledger, file, window, choice, owned)
    answer = make_plan(grounds.demand, question, grounds.inventory, grounds.bills)
    if charts:
        from ledger_pipeline.planning.charts import plan_figures

        write_page(charts, plan_document(answer, grounds, plan_figures(answer, grounds.currency)))
    if as_json:
        for note in [*grounding_notes(answer, Money(grounds.currency)), *answer.notes]:
            warn(note)
        print_json(plan_json(answer, grounds.licence))
    else:
        show(plan_document(answer, grounds))


@app.command()
def size(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="One line per configuration.")],
    min_throughput: Annotated[Figure, flag("Of the whole configuration.")] = None,
    max_latency: Annotated[Figure, flag("In seconds.")] = None,
    max_cost: Annotated[Figure, flag("In the unit of the file's cost column.")] = None,
    decimal_mark: DecimalMark = None,
    as_json: JsonFlag = False,
) -> None:
    """Pick the smallest benchmarked configuration that clears a target, and freeze the result."""
    from ledger_pipeline.planning.results_file import read_candidates
    from ledger_pipeline.planning.sizing import Target, choose, record_sizing, sizing_document

    target = Target(min_throughput, max_latency, max_cost)
    if not target.stated():
        raise UsageError("state the target with --min-throughput, --max-latency or --max-cost")
    sizing = choose(read_candidates(file, target, decimal_mark), target)
    evidence, kept = [], "There is no ledger here, so nothing was frozen as evidence."
    if ledger := ledger_if_any(context):
        evidence = record_sizing(ledger, ledger.name_of(file.resolve()), file.read_bytes(), sizing)
        kept = f"Frozen as evidence/{evidence[0]} (results) and evidence/{evidence[1]} (outcome)."
    if as_json:
        told = {"message": sizing.message, "notes": sizing.notes, "evidence": evidence}
        print_json(sizing.outcome() | told)
    else:
        show(sizing_document(sizing, kept))


def ledger_if_any(context: typer.Context) -> "Ledger | None":
    """Planning needs no ledger, but someone who named one should know that it was not used."""
    from ledger_pipeline.journal.ledger import FOLDER_VARIABLE

    try:
        return open_ledger(context)
    except LedgerError:
        if context.find_root().obj or os.environ.get(FOLDER_VARIABLE):
            warn("the folder that was named has no ledger.yaml, so no ledger is used")
        return None
