"""Where a lab stands on a day: what it pays, at what rate, what it has signed, and what is idle."""

from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from operator import attrgetter

from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.months import month_of
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.on_order import Deliveries
from ledger_pipeline.planning.owned import Owned, read_owned
from ledger_pipeline.planning.paid import RECENT_MONTHS, Paid, paid_by_model, paid_lines
from ledger_pipeline.planning.rates import Rate, read_rates
from ledger_pipeline.planning.signed import models_meant
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, meant_by
from ledger_pipeline.settings.terms import ZERO, Terms
from ledger_pipeline.warehouse.commitments import PURCHASE, Signed, read_signed

_RATE_MONTHS = 12
"""How far back a rate is looked for."""


@dataclass(frozen=True)
class Standing:
    day: date
    months: list[str] = field(default_factory=list)
    """The last closed months before the day."""
    paid: dict[str, Paid] = field(default_factory=dict)
    """In a mean one of those months, by model. Rows without one are under `UNKNOWN_MODEL`."""
    on_demand_rates: dict[str, Rate] = field(default_factory=dict)
    """By model; absent where the ledger cannot tell."""
    known_commitments: list[Signed] = field(default_factory=list)
    """Ended ones too. Each has a model if only one was rented."""
    owned: list[Owned] = field(default_factory=list)

    @property
    def paid_per_month(self) -> Decimal | None:
        return sum((paid.spend for paid in self.paid.values()), ZERO) if self.months else None

    @property
    def commitments(self) -> list[Signed]:
        """Those that have not ended, whether or not they have begun."""
        return [one for one in self.known_commitments if (one.ends_on or self.day) >= self.day]

    @property
    def models(self) -> list[str]:
        """Those rented in the recent months."""
        return [name for name, paid in self.paid.items() if paid.hours > 0]

    def on_demand_rate(self, model: str | None = None) -> Decimal | None:
        """Of one model, or of the recent mix. None unless each model in it has a rate."""
        rates, mix = self.on_demand_rates, self._mix(model)
        if not mix:
            return None
        cost = sum(rates[name].price * hours for name, hours in mix.items())
        return cost / sum(mix.values(), ZERO)

    def rate_months(self, model: str | None = None) -> list[str]:
        """Those in which `on_demand_rate` was paid."""
        return sorted({m for name in self._mix(model) for m in self.on_demand_rates[name].months})

    def _mix(self, model: str | None) -> dict[str, Decimal]:
        rates = self.on_demand_rates
        mix = {name: paid.hours for name, paid in self.paid.items() if paid.hours > 0}
        mix = mix or dict.fromkeys(rates, Decimal(1))
        if model:
            mix = {name: mix.get(name, Decimal(1)) for name in meant_by(model, rates)}
        return {} if mix.keys() - rates.keys() else mix


def read_standing(
    db: Connection, ledger: Ledger, day: date, terms: Terms | None = None
) -> Standing:
    """It sees no usage from that day's month on. `terms` replace those of the settings."""
    settings, terms = ledger.settings, terms or ledger.settings
    query = "select month from monthly_rollup where state = 'closed' and month < ? order by 1"
    closed = [month for (month,) in db.execute(query, [month_of(day)]).fetchall()]
    months, lines = closed[-RECENT_MONTHS:], paid_lines(db, closed[-_RATE_MONTHS:])
    signed = [_with_model(one, lines) for one in read_signed(db, terms.commitments, day)]
    bought = sorted((one for one in signed if one.kind == PURCHASE), key=attrgetter("known_on"))
    rented = [one for one in signed if one.kind != PURCHASE]
    deliveries = Deliveries(db, ledger, terms, closed, day)
    pending = [part for one in bought for part in deliveries.pending(one)]
    return Standing(
        day=day,
        months=months,
        paid=paid_by_model([line for line in lines if line["month"] in months], len(months)),
        on_demand_rates=read_rates(db, settings, closed[-_RATE_MONTHS:], lines, rented),
        known_commitments=[
            *rented,
            *(one for one in pending if one.holds_on(one.starts_on or day)),
        ],
        owned=read_owned(db, settings, months, month_of(day), deliveries.set_aside),
    )


def _with_model(one: Signed, lines: list[dict]) -> Signed:
    """As the ledger spells it, where only one model that was rented can be meant."""
    meant = models_meant(one, {line["model"] for line in lines})
    is_plain = len(meant) == 1 and meant != [UNKNOWN_MODEL]
    return replace(one, device_model=meant[0]) if is_plain else one
