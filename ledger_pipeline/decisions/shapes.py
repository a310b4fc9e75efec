"""How a month's device-hours fall on its hours, and which of them are left to be paid for."""

from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property

import pandas as pd

from ledger_pipeline.core.months import HOURS_PER_MONTH
from ledger_pipeline.decisions.grounding import Grounding, Spare, grounding_of
from ledger_pipeline.decisions.options import Option
from ledger_pipeline.decisions.record import Figures
from ledger_pipeline.decisions.traces import Trace
from ledger_pipeline.planning.costs import Spread
from ledger_pipeline.planning.owned import work_moved
from ledger_pipeline.planning.paid import RECENT_MONTHS
from ledger_pipeline.planning.replay import ONE, LoadCurve, by_month, exact
from ledger_pipeline.settings.terms import ZERO

REPLAYED, MONTHLY_TOTALS = "replayed", "monthly-totals"


@dataclass(frozen=True)
class Shape:
    trace: Trace
    owned_devices: Decimal | None = None
    """These serve all demand first. With None, work stays where it ran."""
    hourly: pd.Series | None = None
    month: str | None = None
    length: int | None = None
    _curves: dict[Decimal, LoadCurve] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, figures: Figures, trace: Trace, month: str | None = None) -> "Shape":
        """Of the whole trace, or of one month in it."""
        hourly = trace.hourly
        if month and hourly is not None:
            hourly = by_month(hourly).get(month)
        is_usable = hourly is not None and hourly.sum() > 0
        return cls(trace, figures.owned_devices, hourly if is_usable else None, month)

    @property
    def basis(self) -> str:
        return MONTHLY_TOTALS if self.hourly is None else REPLAYED

    @cached_property
    def grounding(self) -> Grounding | None:
        return grounding_of(self.trace)

    @property
    def has_a_step(self) -> bool:
        """Whether one month of the replay had over twice the rented hours of another."""
        rows = [
            row for row in self.trace.rows("months") if row["month"] in self.trace.hourly_months
        ]
        rented = [Decimal(row["rented_hours"]) for row in rows] or [ZERO]
        return self.hourly is not None and max(rented) > 2 * min(rented)

    @cached_property
    def month_length(self) -> Decimal:
        """In hours. Unless given: the mean of the months replayed, if whole, else 52/12 weeks."""
        if self.length:
            return Decimal(self.length)
        if self.hourly is not None:
            lengths = [len(hours) for hours in by_month(self.hourly).values()]
            if min(lengths) >= 28 * 24:
                return Decimal(sum(lengths)) / len(lengths)
        return Decimal(HOURS_PER_MONTH)

    def spread(self, hours: Decimal, basis: str = MONTHLY_TOTALS) -> Spread:
        """What owned devices leave of a month of so many device-hours."""
        if self.hourly is None:
            return Spread(self.month_length, hours - self._owned_without_a_shape(hours))
        curve, left = self._left(hours)
        return Spread(self.month_length, left, curve if basis == REPLAYED else None)

    def movable(self, option: Option, hours: Decimal, committed: Decimal) -> Decimal:
        """The most rented hours that idle owned devices could take. Those within so many committed
        devices are paid anyway."""
        spares = self.spares_for(option)
        traced = [spare for spare in spares if spare.has_hours and self.hourly is not None]
        idle = sum(
            ((s.devices if s in traced else s.idle_devices) * (s.ratio or ZERO) for s in spares),
            ZERO,
        )
        most = idle
        if option.devices:
            best = max((spare.ratio or ZERO for spare in spares), default=ZERO)
            most = min(idle, option.devices * best)
        if self.hourly is None:
            return most * self.month_length
        # The trace does not say which line was busy, so it is taken to be the most capable.
        weight = float(max((spare.ratio or ZERO for spare in traced), default=ZERO))
        owned, rented = self._as_it_ran(hours)
        room = (float(idle) - owned * weight).clip(0, float(most))
        return exact(work_moved(rented, committed, room).sum()) / self._months

    def spares_for(self, option: Option) -> list[Spare]:
        """With `owned_devices` the inventory serves everything already, so nothing can move."""
        if not self.grounding or self.owned_devices is not None:
            return []
        spares = self.grounding.inventory
        given = [replace(spare, ratio=option.ratio) for spare in spares]
        return [spare for spare in (spares if option.ratio is None else given) if spare.ratio]

    @cached_property
    def _months(self) -> Decimal:
        return self._curve.hours / self.month_length

    @cached_property
    def _curve(self) -> LoadCurve:
        return LoadCurve.of(self.hourly)

    def _left(self, hours: Decimal) -> tuple[LoadCurve, Decimal]:
        if self.keeps_work_in_place:
            if hours not in self._curves:
                self._curves[hours] = LoadCurve.of(self._as_it_ran(hours)[1])
            return self._curves[hours], self._curves[hours].total / self._months
        scale = hours * self._months / self._curve.total
        curve = replace(self._curve, owned=self.owned_devices or ZERO, scale=scale)
        return curve, max(hours - curve.served_by_inventory / self._months, ZERO)

    @property
    def keeps_work_in_place(self) -> bool:
        return self.owned_devices is None and bool(self.grounding and self.levels[1])

    @cached_property
    def levels(self) -> tuple[Decimal, Decimal]:
        """The device-hours of a recent month, and the part of them that ran on owned devices."""
        rows = [row for row in self.trace.rows("months") if self.month in (None, row["month"])]
        rows, grounding = rows[-RECENT_MONTHS:], self.grounding or Grounding()
        total, owned = (
            sum((Decimal(row[key]) for row in rows), ZERO) / max(len(rows), 1)
            for key in ("device_hours", "owned_hours")
        )
        if grounding.model and self.hourly is not None and not self.trace.is_narrowed:
            total, owned = (
                exact(hours.sum()) / self._months for hours in (self.hourly, self._ran_owned)
            )
        most = grounding.most_owned_hours
        return total, owned if most is None else min(owned, most)

    @cached_property
    def _ran_owned(self) -> pd.Series:
        assert self.hourly is not None
        rows = self.trace.rows("owned_hours")
        hours = pd.DatetimeIndex([row["hour_at"] for row in rows])
        owned = pd.Series([float(row["devices"]) for row in rows], hours, dtype=float)
        return owned.reindex(self.hourly.index, fill_value=0.0)

    @cached_property
    def _others_owned(self) -> pd.Series:
        """What workloads outside the record held. It takes room, but does not grow with a case."""
        owned = self._ran_owned
        if not (self.trace.is_narrowed and owned.any()):
            return owned * 0
        months = [self.month] if self.month else self.trace.hourly_months
        rows = (row for row in self.trace.rows("months") if row["month"] in months)
        return owned * max(1 - sum(float(row["owned_hours"]) for row in rows) / owned.sum(), 0)

    def _as_it_ran(self, hours: Decimal) -> tuple[pd.Series, pd.Series]:
        """Owned and rented devices by the hour. Each keeps its recent share and its own shape, and
        owned work that outgrows the inventory is rented."""
        assert self.hourly is not None and self.grounding
        total, on_owned = self.levels
        scale, others = hours / total if total else ONE, self._others_owned
        owned = self._ran_owned - others
        if self.grounding.most_owned_hours is not None and owned.any():
            owned = owned * min(float(on_owned * self._months) / owned.sum(), 1)
        rented = (self.hourly - owned - others).clip(lower=0).round(6)
        rented = rented if rented.any() else self.hourly
        rented = rented * float((hours - on_owned * scale) * self._months) / rented.sum()
        listed = sum(spare.devices for spare in self.grounding.inventory if spare.has_hours)
        room, grown = max(float(listed), (owned + others).max()), owned * float(scale) + others
        return grown.clip(upper=room), rented + (grown - room).clip(lower=0)

    def _owned_without_a_shape(self, hours: Decimal) -> Decimal:
        """Bursts keep an inventory from ever being full, so it is credited with what it really
        served: its share of lower demand, and no more than before of higher demand."""
        if self.keeps_work_in_place:
            total, owned = self.levels
            return owned * min(hours / total, ONE)
        most = min(hours, (self.owned_devices or ZERO) * self.month_length)
        if not (most and self.trace.mean_hours):
            return most
        share = self.trace.total("owned_hours") / self.trace.total("device_hours")
        return min(most, share * min(hours, self.trace.mean_hours))
