"""The prices of a purchase, and what they come to by the month and by the hour."""

from decimal import Decimal
from typing import Annotated

from pydantic import Field, model_validator

from ledger_pipeline.core.months import HOURS_PER_MONTH
from ledger_pipeline.settings.base import Amount, Positive, Section
from ledger_pipeline.settings.values import Devices


class Equipment(Section):
    """What owning devices costs. All but the price of electricity are for the whole purchase."""

    price: Positive
    salvage: Amount = Decimal(0)
    """What it sells for at the end of its life."""
    life_years: Annotated[Decimal, Field(ge=Decimal("0.01"), le=50)]
    power_kw: Amount
    """The draw with every device working."""
    electricity_price: Amount
    """Per kWh."""
    devices: Devices = 1
    idle_power_kw: Amount = Decimal(0)
    """The draw with no device working."""
    pue: Annotated[Decimal, Field(ge=1, le=10)] = Decimal(1)
    """The facility's power over the equipment's."""
    hosting_per_month: Amount = Decimal(0)
    support_per_month: Amount = Decimal(0)
    staff_per_month: Amount = Decimal(0)
    cost_of_capital: Annotated[Decimal, Field(ge=0, lt=1)] = Decimal(0)
    """A yearly fraction: 0.08 is 8%."""

    @model_validator(mode="after")
    def _check_amounts(self) -> "Equipment":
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
            return Decimal(0)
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
