"""The full cost of owning devices, and the use above which it beats renting them."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

from pydantic import Field, model_validator

from ledger_pipeline.settings.base import Amount, Positive, Section

WEEKS_PER_MONTH = Decimal(52) / 12
HOURS_PER_WEEK = 168
HOURS_PER_MONTH = HOURS_PER_WEEK * 52 // 12

ZERO = Decimal(0)


@dataclass(frozen=True)
class BreakEven:
    """The use, over all the devices bought, at which owning and renting cost the same."""

    hours_per_week: Decimal
    hours_per_month: Decimal
    rented_spend_per_month: Decimal
    utilisation: Decimal
    """The share of all hours that the devices must work. Above 1 no use is enough."""


class Purchase(Section):
    """The inputs of `breakeven`. All but the two rates are for the whole purchase."""

    price: Positive
    salvage: Amount = ZERO
    """What it sells for at the end of its life."""
    life_years: Annotated[Decimal, Field(ge=Decimal("0.01"), le=50)]
    rental_rate: Positive
    """The price of renting one such device for an hour."""
    power_kw: Amount
    """The draw with every device working."""
    electricity_price: Amount
    """Per kWh."""
    devices: int = Field(default=1, ge=1, le=1_000_000)
    idle_power_kw: Amount = ZERO
    """The draw with no device working."""
    pue: Annotated[Decimal, Field(ge=1, le=10)] = Decimal(1)
    """The facility's power over the equipment's."""
    hosting_per_month: Amount = ZERO
    support_per_month: Amount = ZERO
    staff_per_month: Amount = ZERO
    cost_of_capital: Annotated[Decimal, Field(ge=0, lt=1)] = ZERO
    """A yearly fraction: 0.08 is 8%."""

    @model_validator(mode="after")
    def _check_amounts(self) -> "Purchase":
        if self.salvage > self.price:
            raise ValueError(f"the salvage ({self.salvage}) is above the price ({self.price})")
        if self.idle_power_kw > self.power_kw:
            raise ValueError(
                f"the idle power ({self.idle_power_kw} kW) is above the working power "
                f"({self.power_kw} kW)"
            )
        return self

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
    def fixed_cost_per_device_hour(self) -> Decimal:
        return self.fixed_cost_per_month / (self.devices * HOURS_PER_MONTH)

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
