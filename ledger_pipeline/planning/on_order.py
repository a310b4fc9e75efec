"""Accepted purchases, which serve rented work at no rent until the history shows it moved."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from functools import cached_property

from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.months import Window, first_day, month_of
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.owned import use_of_nodes
from ledger_pipeline.planning.paid import paid_lines
from ledger_pipeline.planning.signed import IN_INVENTORY, signed_for
from ledger_pipeline.settings.terms import ZERO, Terms
from ledger_pipeline.warehouse.commitments import Signed
from ledger_pipeline.warehouse.inventory import claim

_SETTLING_MONTHS = 2
"""Devices that were mostly at work in so many months are inventory like any other."""


@dataclass
class Deliveries:
    """Follows purchases into the inventory, the oldest first."""

    db: Connection
    ledger: Ledger
    terms: Terms
    closed: list[str]
    day: date
    set_aside: dict[int, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    """By line of `nodes`: devices that count here, and so are not also idle inventory."""
    _claimed: dict[int, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    _moved: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))

    def pending(self, bought: Signed) -> Iterator[Signed]:
        """Its part that is still on order, and its part that is listed but has taken no work."""
        due = bought.starts_on or self.day
        bought = replace(bought, committed_rate=ZERO, usage_rate=ZERO, starts_on=max(due, self.day))
        lines = claim(bought, self.ledger.settings.nodes, self.ledger.journal(), self._claimed)
        listed = sum(lines.values(), ZERO)
        if on_order := (bought.devices or ZERO) - listed:
            yield replace(bought, devices=on_order)
        if not listed:
            return
        since = min(self.ledger.settings.nodes[at].since or month_of(due) for at in lines)
        taken = self._taken(bought, lines, since)
        if sum(devices > listed / 2 for devices in taken) >= _SETTLING_MONTHS:
            return
        for place, devices in lines.items():
            self.set_aside[place] += devices
        if (left := round(listed - max(taken, default=ZERO), 2)) > 0:
            start = max(due if since == month_of(due) else first_day(since), self.day)
            yield replace(bought, kind=IN_INVENTORY, devices=left, starts_on=start)

    def _taken(self, bought: Signed, lines: dict[int, Decimal], since: str) -> list[Decimal]:
        """In each month in service, the devices' worth of work that it has taken since the decision:
        what its lines ran, or what left the rent, since not every lab records owned use."""
        base = [month for month in self.closed if month < month_of(bought.known_on or self.day)]
        months = [month for month in self.closed if month >= since]
        busy = {month: self._busy(lines, month) for month in (*base[-1:], *months)}
        rented = {month: self._rented(bought, month) for month in busy}
        taken, first = {}, min(busy, default="")
        for month in months:
            fall = rented[first] - rented[month] - (self._moved[month] - self._moved[first])
            gain = busy[month] - (busy[first] if base else ZERO)
            taken[month] = min(max(fall, gain, ZERO), sum(lines.values(), ZERO))
        for month, devices in taken.items():
            self._moved[month] += devices
        return list(taken.values())

    def _busy(self, lines: dict[int, Decimal], month: str) -> Decimal:
        used = use_of_nodes(self.db, self.ledger.settings, month)
        hours = sum((hours for place in lines for hours in used[place].values()), ZERO)
        return hours / (Window(month, month).days * 24)

    def _rented(self, bought: Signed, month: str) -> Decimal:
        """The work that it could serve, in its own devices."""
        one, models = replace(bought, devices=Decimal(1)), {line["model"] for line in self._paid}
        hours = (
            line["hours"] / served.devices
            for line in self._paid
            if line["month"] == month
            for served in signed_for(line["model"], [one], models, self.terms.device_ratios)
        )
        return sum(hours, ZERO) / (Window(month, month).days * 24)

    @cached_property
    def _paid(self) -> list[dict]:
        return paid_lines(self.db, self.closed)
