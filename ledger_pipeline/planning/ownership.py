"""The use above which owning devices beats renting them."""

from dataclasses import dataclass
from decimal import Decimal

from ledger_pipeline.core.months import HOURS_PER_MONTH
from ledger_pipeline.settings.base import Positive
from ledger_pipeline.settings.equipment import Equipment

WEEKS_PER_MONTH = Decimal(52) / 12
HOURS_PER_WEEK = 168


@dataclass(frozen=True)
class BreakEven:
    """The use, over all the devices bought, at which owning and renting cost the same."""

    hours_per_week: Decimal
    hours_per_month: Decimal
    rented_spend_per_month: Decimal
    utilisation: Decimal
    """The share of all hours that the devices must work. Above 1 no use is enough."""


class Purchase(Equipment):
    """The inputs of `breakeven`."""

    rental_rate: Positive
    """The price of renting one such device for an hour."""

    def hours_to_repay(self) -> BreakEven | None:
        """The use needed, even if no week is that long; None if an hour's use saves nothing."""
        margin = self.rental_rate - self.cost_per_used_hour
        if margin <= 0:
            return None
        hours = self.fixed_cost_per_month / margin
        return BreakEven(
            hours_per_week=hours / WEEKS_PER_MONTH,
            hours_per_month=hours,
            rented_spend_per_month=hours * self.rental_rate,
            utilisation=hours / (self.devices * HOURS_PER_MONTH),
        )

    def break_even(self) -> BreakEven | None:
        """None if owning never pays."""
        needed = self.hours_to_repay()
        return needed if needed and needed.utilisation <= 1 else None
