"""The flags of `breakeven`, `plan` and `size`, and turning them into checked values."""

from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ledger_pipeline.cli.common import number
from ledger_pipeline.core.errors import UsageError

if TYPE_CHECKING:
    from ledger_pipeline.planning.demand_file import DemandFile
    from ledger_pipeline.planning.device_models import ModelChoice
    from ledger_pipeline.planning.ownership import Purchase
    from ledger_pipeline.planning.question import Question

SMALLEST = Decimal("0.000001")
LARGEST_FACTOR = 1_000_000


def amount(text: str) -> Decimal:
    value = number(text)
    if value < 0:
        raise typer.BadParameter(f"{text} is negative; it must be 0 or more")
    if 0 < value < SMALLEST:
        raise typer.BadParameter(f"{text} is too small; the least above 0 is {SMALLEST:f}")
    return value


def factor(text: str) -> Decimal:
    """A rate, count or ratio, which is multiplied by hours and so has a lower limit than a sum."""
    if (value := amount(text)) > LARGEST_FACTOR:
        raise typer.BadParameter(f"{text} is too large; the limit is {LARGEST_FACTOR:,}")
    return value


def positive(text: str) -> Decimal:
    if not (value := factor(text)):
        raise typer.BadParameter("it must be above 0, not zero")
    return value


def flag(help: str, parser: Any = amount) -> Any:
    return typer.Option(parser=parser, metavar="N", help=help)


Figure = Decimal | None
Price = Annotated[Figure, flag("The price of the whole purchase.")]
Salvage = Annotated[Figure, flag("What it sells for at the end of its life. Default: 0.")]
LifeYears = Annotated[Figure, flag("Years in service.", positive)]
RentalRate = Annotated[Figure, flag("The rent of one such device for an hour.", positive)]
PowerKw = Annotated[Figure, flag("The whole purchase's draw at work, in kW.", factor)]
ElectricityPrice = Annotated[Figure, flag("The price of a kWh.", factor)]
IdlePowerKw = Annotated[Figure, flag("The whole purchase's draw when idle, in kW.", factor)]
Pue = Annotated[Figure, flag("The facility's power over the equipment's, such as 1.4.")]
Hosting = Annotated[Figure, flag("Rack space for the whole purchase, a month.")]
Support = Annotated[Figure, flag("Warranty and support for the whole purchase, a month.")]
Staff = Annotated[Figure, flag("Staff time for the whole purchase, a month.")]
CostOfCapital = Annotated[Figure, flag("A yearly fraction: 0.08 is 8%.")]


def spelled(name: object) -> str:
    return "--" + str(name).replace("_", "-")


def purchase_from(flags: Mapping[str, Any]) -> "Purchase":
    from pydantic import ValidationError

    from ledger_pipeline.planning.ownership import Purchase

    given = {name: flags[name] for name in Purchase.model_fields if flags.get(name) is not None}
    required = [name for name, field in Purchase.model_fields.items() if field.is_required()]
    if missing := [spelled(name) for name in required if name not in given]:
        raise UsageError(f"to cost a purchase, also give {', '.join(missing)}")
    try:
        return Purchase(**given)
    except ValidationError as error:
        raise UsageError("; ".join(map(_problem, error.errors()))) from None


def _problem(problem: Mapping[str, Any]) -> str:
    cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    if not problem["loc"]:
        return cause
    name = problem["loc"][0]
    hint = ", a fraction: write 8% as 0.08" if name == "cost_of_capital" else ""
    return f"{spelled(name)} {problem['input']} is impossible: {cause}{hint}"


def question_from(flags: Mapping[str, Any]) -> "Question":
    from ledger_pipeline.planning.costs import Contract
    from ledger_pipeline.planning.ownership import Purchase
    from ledger_pipeline.planning.question import DEMAND_CASES, Question

    rate = _on_demand_rate(flags["on_demand_rate"], flags["rental_rate"])
    about_buying = set(Purchase.model_fields) - {"devices", "rental_rate"}
    is_buying = any(flags[name] is not None for name in about_buying)
    committed, usage = flags["committed_rate"], flags["usage_rate"]
    if committed is None and usage is not None:
        raise UsageError("--usage-rate belongs to a reservation; also give --committed-rate")
    if committed is None and not is_buying:
        raise UsageError(
            "give something to weigh against renting: --committed-rate for a reservation, or "
            "--price and the other inputs of `breakeven` for a purchase"
        )
    if committed == 0 and not usage:
        raise UsageError("--committed-rate 0 with no --usage-rate would make devices free")
    multiples = {"low": flags["low_demand"], "high": flags["high_demand"]}
    cases = DEMAND_CASES | {name: m for name, m in multiples.items() if m is not None}
    if not cases["low"] <= 1 <= cases["high"] <= 100:
        raise UsageError(
            "--low-demand and --high-demand are multiples of the demand replayed: the first "
            "from 0 to 1, such as 0.75, and the second from 1 to 100"
        )
    return Question(
        on_demand_rate=rate,
        reservation=None
        if committed is None
        else Contract("reserved", committed, usage or Decimal()),
        purchase=purchase_from({**flags, "rental_rate": rate}) if is_buying else None,
        node_size=flags["node_size"],
        devices=flags["devices"],
        demand_cases=cases,
    )


def _on_demand_rate(on_demand_rate: Figure, rental_rate: Figure) -> Decimal:
    rates = {rate for rate in (on_demand_rate, rental_rate) if rate is not None}
    if not rates:
        raise UsageError("give --on-demand-rate, the rent of one device for an hour")
    if len(rates) > 1:
        raise UsageError("--on-demand-rate and --rental-rate name one price, but differ; give one")
    return rates.pop()


def choice_from(model: str | None, ratios: list[str]) -> "ModelChoice":
    from ledger_pipeline.planning.device_models import ModelChoice
    from ledger_pipeline.settings.device_names import model_key

    if model and ratios:
        raise UsageError("--model plans one model and --ratio adds several; give one or the other")
    found: dict[str, Decimal] = {}
    for text in ratios:
        name, _, value = text.rpartition("=")
        if not name.strip():
            raise UsageError(f"--ratio {text}: write it as MODEL=N, such as H100=2.2")
        if model_key(name) in map(model_key, found):
            raise UsageError(f"--ratio names {name} twice")
        try:
            found[name.strip()] = factor(value)
        except typer.BadParameter as error:
            raise UsageError(f"--ratio {text}: {error.message}") from None
    return ModelChoice(model, found)


def demand_file_from(
    path: Path | None, timezone: str | None, date_order: str | None, decimal_mark: str | None
) -> "DemandFile | None":
    from zoneinfo import ZoneInfo

    from pydantic import TypeAdapter, ValidationError

    from ledger_pipeline.planning.demand_file import DemandFile
    from ledger_pipeline.settings.base import Zone

    if path is None:
        if timezone or date_order or decimal_mark:
            raise UsageError("--timezone, --date-order and --decimal-mark go with --demand FILE")
        return None
    try:
        zone = ZoneInfo(TypeAdapter(Zone).validate_python(timezone)) if timezone else None
    except ValidationError as error:
        raise UsageError(f"--timezone: {_problem(error.errors()[0])}") from None
    return DemandFile(path, zone, date_order, decimal_mark)
