"""A record's `capacity`, which is that of its chosen option."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from math import ceil
from typing import Any

from ledger_pipeline.core.months import HOURS_PER_MONTH
from ledger_pipeline.decisions.options import Option
from ledger_pipeline.decisions.record import Figures
from ledger_pipeline.render.display import figure, rounded
from ledger_pipeline.settings.device_names import is_same_model

HOURS, AT_ONCE = "gpu_hours_per_month", "simultaneous_accelerators"
OWNED = {"provider": "self-hosted", "region": "on premises", "service_tier": "owned"}


@dataclass(frozen=True)
class Size:
    """What an option holds, busy or idle."""

    hours: Decimal
    """A month."""
    devices: Decimal | None
    """None for a commitment that is given in hours."""

    @classmethod
    def of(cls, option: Option) -> "Size | None":
        if option.committed_hours:
            return cls(option.committed_hours, None)
        if option.kind == "dedicated" or (option.devices and option.kind != "move"):
            devices = Decimal(option.devices or 1)
            return cls(devices * HOURS_PER_MONTH, devices)
        return None

    def agrees_with(self, hours: Decimal) -> bool:
        """People count a month of devices as anything from 28 to 31 days."""
        if self.devices:
            return 28 * 24 <= hours / self.devices <= 31 * 24
        return abs(hours - self.hours) < 1

    def as_capacity(self) -> dict[str, Decimal]:
        at_once = self.devices or Decimal(ceil(self.hours / HOURS_PER_MONTH))
        return {HOURS: self.hours, AT_ONCE: at_once}


def derived_capacity(figures: Figures, peak: Decimal | None) -> dict[str, Any]:
    """The keys that follow from the choice. One that holds nothing gives the demand it expects."""
    option = figures.chosen_option
    size = Size.of(option)
    found: dict[str, Any] = {HOURS: rounded(figures.base_hours, 1), AT_ONCE: peak}
    found |= size.as_capacity() if size else {}
    found |= {"service_tier": "reserved" if size else "on-demand", "hardware_family": option.model}
    if option.kind == "dedicated":
        found |= OWNED | {
            "node_shape": "single-GPU node" if found[AT_ONCE] == 1 else "multi-GPU node"
        }
    return {key: value for key, value in found.items() if value is not None}


def moved_capacity(before: Option, after: Option) -> dict[str, Any]:
    """The keys that change when the chosen option is amended."""
    size = Size.of(after)
    moved: dict[str, Any] = size.as_capacity() if size and size != Size.of(before) else {}
    if after.model and after.model != before.model:
        moved["hardware_family"] = after.model
    return moved


def contradictions(option: Option, stated: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each key of a `capacity` that its option belies, and how. More accelerators at once than the
    option holds are no contradiction, since bursts are rented."""
    if not is_same_model(family := stated.get("hardware_family"), option.model):
        yield "hardware_family", f"is {family}, but the chosen {option.name} is for {option.model}"
    if not (size := Size.of(option)):
        return
    hours, at_once = stated.get(HOURS), stated.get(AT_ONCE)
    holds = f"but the chosen {option.name} holds"
    if hours is not None and not size.agrees_with(hours):
        yield HOURS, f"is {figure(hours)}, {holds} {figure(size.hours)} hours a month"
    if at_once is not None and size.devices and at_once < size.devices:
        yield AT_ONCE, f"is {figure(at_once)}, {holds} {figure(size.devices)}"
