"""What rented use cost, by model."""

from dataclasses import dataclass
from decimal import Decimal

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL
from ledger_pipeline.settings.terms import ZERO

RECENT_MONTHS = 3

# Money that names no model, such as a host machine's, goes to its source's models by their spend.
_PAID = f"""
with rented as (
    select source, strftime(usage_date, '%Y-%m') as month,
        coalesce(device_model, '{UNKNOWN_MODEL}') as model,
        coalesce(sum(device_hours), 0) as hours, sum(spend) as spend,
        coalesce(sum(credits), 0) as credits
    from ledger_rows where ownership = 'rented' and list_contains(?::varchar[], month) group by all
),
marked as (
    select *, model = '{UNKNOWN_MODEL}' and hours = 0 and coalesce(
        sum(spend + credits) filter (model != '{UNKNOWN_MODEL}') over bill > 0, false
    ) as is_shared from rented window bill as (partition by source, month)
),
shared as (
    select *, (spend + credits) / sum(spend + credits) filter (not is_shared) over bill as share,
        sum(spend) filter (is_shared) over bill as more_spend,
        sum(credits) filter (is_shared) over bill as more_credits
    from marked window bill as (partition by source, month)
)
select source, month, model, hours,
    spend + coalesce(more_spend * share, 0)::decimal(38, 9) as spend,
    credits + coalesce(more_credits * share, 0)::decimal(38, 9) as credits
from shared where not is_shared and (hours != 0 or spend != 0) order by all
"""


@dataclass(frozen=True)
class Paid:
    """Rented use and its cost. `spend` is after promotional credits."""

    hours: Decimal = ZERO
    spend: Decimal = ZERO
    credits: Decimal = ZERO

    def __add__(self, other: "Paid") -> "Paid":
        return Paid(
            self.hours + other.hours, self.spend + other.spend, self.credits + other.credits
        )


def paid_lines(db: Connection, months: list[str]) -> list[dict]:
    """Rented `hours`, `spend` and `credits` by `source`, `month` and `model`."""
    return fetch_dicts(db, _PAID, [months])


def paid_by_model(lines: list[dict], months: int = 1) -> dict[str, Paid]:
    return {
        model: Paid(
            *(
                sum((line[key] for line in lines if line["model"] == model), ZERO) / months
                for key in ("hours", "spend", "credits")
            )
        )
        for model in sorted({line["model"] for line in lines})
    }
