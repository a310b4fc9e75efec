"""What an hour on demand costs, as the ledger shows it."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.core.months import Window
from ledger_pipeline.planning.paid import RECENT_MONTHS
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, is_same_model
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.warehouse.commitments import Signed


@dataclass(frozen=True)
class Rate:
    """For a device-hour on demand, before promotional credits, which run out."""

    price: Decimal
    basis: str
    """`on-demand` lines of a bill, its `list` price, or the `mean` of rows that do not say."""
    months: tuple[str, ...]


def read_rates(
    db: Connection, settings: Settings, months: list[str], lines: list[dict], signed: list[Signed]
) -> dict[str, Rate]:
    """Of the best basis in the last three months; failing any there, in the last that has one."""
    quotes = [*_billed_quotes(db, months), *_unlabelled_quotes(settings, lines, signed)]
    rates = {}
    for model in sorted({quote["model"] for quote in quotes}):
        own = [quote for quote in quotes if quote["model"] == model]
        since = min(max(quote["month"] for quote in own), months[-RECENT_MONTHS:][0])
        own = [quote for quote in own if quote["month"] >= since]
        basis = min((quote["basis"] for quote in own), key=("on-demand", "list", "mean").index)
        own = [quote for quote in own if quote["basis"] == basis]
        cost, hours = (sum(quote[key] for quote in own) for key in ("cost", "hours"))
        rates[model] = Rate(cost / hours, basis, tuple(sorted({quote["month"] for quote in own})))
    return rates


def _billed_quotes(db: Connection, months: list[str]) -> list[dict]:
    return fetch_dicts(
        db,
        f"""select month, coalesce(device_model, '{UNKNOWN_MODEL}') as model, basis, hours, cost
        from on_demand_prices where list_contains(?::varchar[], month) order by all""",
        [months],
    )


def _unlabelled_quotes(settings: Settings, lines: list[dict], signed: list[Signed]) -> list[dict]:
    """Typed rows do not say how an hour was bought, so a month with a commitment tells nothing."""

    def is_committed(line: dict) -> bool:
        month = Window(line["month"], line["month"])
        return any(
            one.source in (None, line["source"])
            and (line["model"] == UNKNOWN_MODEL or is_same_model(one.device_model, line["model"]))
            and (one.starts_on or date.min) < month.end_day
            and (one.ends_on or date.max) >= month.start_day
            for one in signed
        )

    bills = {name for name, source in settings.sources.items() if source.family == "bill"}
    return [
        line | {"basis": "mean", "cost": cost}
        for line in lines
        if line["source"] not in bills and line["hours"] > 0 and not is_committed(line)
        if (cost := line["spend"] + line["credits"]) > 0
    ]
