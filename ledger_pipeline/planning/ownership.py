"""The full cost of owning devices, and the use above which it beats renting them."""

from dataclasses import dataclass
from decimal import Decimal

from ledger_pipeline.settings.base import Positive
from ledger_pipeline.settings.terms import ZERO, Equipment

WEEKS_PER_MONTH = Decimal(52) / 12
HOURS_PER_WEEK = 168
HOURS_PER_MONTH = HOURS_PER_WEEK * 52 // 12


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

    @property
    def depreciation_per_month(self) -> Decimal:
        return (self.price - self.salvage) / (self.life_years * 12)

    @property
    def capital_per_month(self) -> Decimal:
        """What the equivalent annual cost adds to straight-line depreciation."""
        discount = (1 + self.cost_of_capital) ** -self.life_years
        if discount == 1:
            return ZERO
        yearly = (self.price - self.salvage * discount) * self.cost_of_capital / (1 - discount)
        return yearly / 12 - self.depreciation_per_month

    @property
    def idle_power_per_month(self) -> Decimal:
        return self.idle_power_kw * self.pue * self.electricity_price * HOURS_PER_MONTH

    @property
    def fixed_cash_per_month(self) -> Decimal:
        """What is paid out every month after the purchase, whether or not anything runs."""
        services = self.hosting_per_month + self.support_per_month + self.staff_per_month
        return services + self.idle_power_per_month

    @property
    def fixed_cost_per_month(self) -> Decimal:
        return self.depreciation_per_month + self.capital_per_month + self.fixed_cash_per_month

    @property
    def cost_per_used_hour(self) -> Decimal:
        """The electricity of one device-hour, beyond the idle draw that is paid anyway."""
        extra_kw = (self.power_kw - self.idle_power_kw) / self.devices
        return extra_kw * self.pue * self.electricity_price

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
