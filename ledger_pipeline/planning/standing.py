"""Where a lab stands on a day: what it pays, at what rate, what it has signed, and what is idle."""

from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.months import month_of
from ledger_pipeline.planning.owned import Owned, read_owned
from ledger_pipeline.planning.paid import RECENT_MONTHS, Paid, paid_by_model, paid_lines
from ledger_pipeline.planning.rates import Rate, read_rates
from ledger_pipeline.planning.signed import describe, doubts_about
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, is_same_model
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.settings.terms import ZERO, Terms
from ledger_pipeline.warehouse.commitments import Signed, read_commitments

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

    def _is_unplaced(self, one: Signed) -> bool:
        """It could be for several of the models rented, and must not serve each of them."""
        rented = self.paid.keys() - {UNKNOWN_MODEL}
        meant = [name for name in rented if is_same_model(name, one.device_model)]
        return one.device_model not in rented and len(meant) > 1

    def on_demand_rate(self, model: str | None = None) -> Decimal | None:
        """Of one model, or of the recent mix. None unless each model in it has a rate."""
        rates = {name: rate.price for name, rate in self.on_demand_rates.items()}
        mix = {name: paid.hours for name, paid in self.paid.items() if paid.hours > 0}
        mix = mix or dict.fromkeys(rates, Decimal(1))
        if model:
            mix = {name: mix.get(name, Decimal(1)) for name in rates if is_same_model(name, model)}
        if not mix or mix.keys() - rates.keys():
            return None
        return sum(rates[name] * hours for name, hours in mix.items()) / sum(mix.values(), ZERO)

    @property
    def notes(self) -> list[str]:
        return [note for one in self.commitments for note in doubts_about(one)] + [
            f"The commitment of {describe(one)} could be for several models, so it serves none "
            "here. Give its `model`."
            for one in filter(self._is_unplaced, self.commitments)
        ]


def read_standing(
    db: Connection, settings: Settings, day: date, terms: Terms | None = None
) -> Standing:
    """It sees no usage from that day's month on. `terms` replace those of the settings."""
    query = "select month from monthly_rollup where state = 'closed' and month < ? order by 1"
    closed = [month for (month,) in db.execute(query, [month_of(day)]).fetchall()][-_RATE_MONTHS:]
    months, lines = closed[-RECENT_MONTHS:], paid_lines(db, closed)
    signed = read_commitments(db, (terms or settings).commitments, day)
    signed = [_with_model(one, lines) for one in signed]
    return Standing(
        day=day,
        months=months,
        paid=paid_by_model([line for line in lines if line["month"] in months], len(months)),
        on_demand_rates=read_rates(db, settings, closed, lines, signed),
        known_commitments=signed,
        owned=read_owned(db, settings, months, month_of(day)),
    )


def _with_model(one: Signed, lines: list[dict]) -> Signed:
    """As the ledger spells it, where only one model that was rented can be meant."""
    rented = {line["model"] for line in lines} - {UNKNOWN_MODEL}
    meant = [model for model in rented if is_same_model(model, one.device_model)]
    return replace(one, device_model=meant[0]) if len(meant) == 1 else one
