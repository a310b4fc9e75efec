"""Where a lab stands on a day: what it pays, at what rate, what it has signed, and what is idle."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.core.months import Window, month_of
from ledger_pipeline.planning.costs import Contract, Holding
from ledger_pipeline.render.display import figure
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, is_same_model, model_key
from ledger_pipeline.settings.model import Node, Settings
from ledger_pipeline.settings.terms import ZERO, Terms
from ledger_pipeline.warehouse.commitments import Signed, read_commitments

RECENT_MONTHS = 3
ON_ORDER = "purchase"
"""The `kind` of a purchase that was accepted and is not yet at work."""
_RATE_MONTHS = 12
"""How far back a rate is looked for."""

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
_OWNED_USE = """
select source, lower(node_class) as node_class, device_model, sum(device_hours) as hours
from ledger_rows
where ownership = 'owned' and list_contains(?::varchar[], strftime(usage_date, '%Y-%m'))
group by all having hours > 0 order by all
"""


@dataclass(frozen=True)
class Paid:
    """Rented use and its cost. `spend` is after promotional credits."""

    hours: Decimal = ZERO
    spend: Decimal = ZERO
    credits: Decimal = ZERO


@dataclass(frozen=True)
class Rate:
    """For a device-hour on demand, before promotional credits, which run out."""

    price: Decimal
    basis: str
    """`on-demand` lines of a bill, its `list` price, or the `mean` of rows that do not say."""


@dataclass(frozen=True)
class Owned:
    """A line of the inventory that is in service."""

    node_class: str
    model: str
    devices: Decimal
    idle_devices: Decimal
    """On average over the recent months."""
    source: str | None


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

    def holdings(self, model: str | None = None) -> list[Holding]:
        """The commitments that can serve a model, or all of them, for the costing engine."""
        wanted = None if model == UNKNOWN_MODEL else model
        meant = [one for one in self.commitments if is_same_model(one.device_model, wanted)]
        return holdings_of(one for one in meant if not (wanted and self._is_unplaced(one)))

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


def holdings_of(commitments: Iterable[Signed]) -> list[Holding]:
    """One of unknown size serves nothing, and one of unknown price costs the same whatever is
    decided. `doubts_about` names both."""
    return [
        Holding(
            Contract(one.name, one.committed_rate or ZERO, one.usage_rate),
            one.devices,
            one.starts_on,
            one.ends_on,
            is_standing=True,
        )
        for one in commitments
        if one.devices
    ]


def describe(one: Signed) -> str:
    """`8 A100 (spring, until 2027-02-28)`."""
    size = f"{figure(one.devices) if one.devices else 'some'} {one.device_model or 'devices'}"
    return f"{size} ({one.name}{f', until {one.ends_on}' if one.ends_on else ''})"


def doubts_about(one: Signed) -> list[str]:
    if one.kind == ON_ORDER:
        return [
            f"The purchase of {describe(one)} is taken to serve rented work from {one.starts_on}. "
            "Once it is installed, list it under `nodes` with its `since`."
        ]
    lacks = {
        "to": (one.ends_on, "has no known end, so it is taken to stand"),
        "devices": (one.devices, "has no known size, so it serves nothing here"),
        "committed_rate": (one.committed_rate, "has no known price, so its cost is left out"),
    }
    return [
        f"The commitment of {describe(one)} {effect}. Give its `{key}` under `commitments` in "
        "ledger.yaml."
        for key, (value, effect) in lacks.items()
        if value is None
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
        on_demand_rates=_rates(db, settings, closed, lines, signed),
        known_commitments=signed,
        owned=_owned(db, settings, months, month_of(day)),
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


def _with_model(one: Signed, lines: list[dict]) -> Signed:
    """As the ledger spells it, where only one model that was rented can be meant."""
    rented = {line["model"] for line in lines} - {UNKNOWN_MODEL}
    meant = [model for model in rented if is_same_model(model, one.device_model)]
    return replace(one, device_model=meant[0]) if len(meant) == 1 else one


def _rates(
    db: Connection, settings: Settings, months: list[str], lines: list[dict], signed: list[Signed]
) -> dict[str, Rate]:
    """Of the best basis in the last three months; failing any there, in the last that has one."""
    quotes = [*_billed_quotes(db, months), *_unlabelled_quotes(settings, lines, signed)]
    rates = {}
    for model in sorted({quote["model"] for quote in quotes}):
        own = [quote for quote in quotes if quote["model"] == model]
        since = min(max(quote["month"] for quote in own), months[-RECENT_MONTHS:][0])
        own = [quote for quote in own if quote["month"] >= since]
        basis = min((quote["basis"] for quote in own), key=("on-demand", "list", "mean").index)
        cost, hours = (sum(q[key] for q in own if q["basis"] == basis) for key in ("cost", "hours"))
        rates[model] = Rate(cost / hours, basis)
    return rates


def _billed_quotes(db: Connection, months: list[str]) -> list[dict]:
    return fetch_dicts(
        db,
        f"""select month, coalesce(device_model, '{UNKNOWN_MODEL}') as model, basis, hours, cost
        from on_demand_prices where list_contains(?::varchar[], month) order by all""",
        [months],
    )


def _unlabelled_quotes(settings: Settings, lines: list[dict], signed: list[Signed]) -> list[dict]:
    """Typed rows do not say how an hour was bought, so a month with a commitment tells nothing."""

    def is_committed(line: dict) -> bool:
        month = Window(line["month"], line["month"])
        return any(
            one.source in (None, line["source"])
            and (line["model"] == UNKNOWN_MODEL or is_same_model(one.device_model, line["model"]))
            and (one.starts_on or date.min) < month.end_day
            and (one.ends_on or date.max) >= month.start_day
            for one in signed
        )

    bills = {name for name, source in settings.sources.items() if source.family == "bill"}
    return [
        line | {"basis": "mean", "cost": cost}
        for line in lines
        if line["source"] not in bills and line["hours"] > 0 and not is_committed(line)
        if (cost := line["spend"] + line["credits"]) > 0
    ]


def _owned(db: Connection, settings: Settings, months: list[str], month: str) -> list[Owned]:
    """Use that could be several lines' is shared among them by their size."""
    nodes = [
        n for n in settings.nodes if n.devices and (n.since or month) <= month <= (n.until or month)
    ]
    hours = sum((Window(m, m).end_day - Window(m, m).start_day).days * 24 for m in months)
    used, seen = [ZERO] * len(nodes), [set[str]() for _ in nodes]
    for line in fetch_dicts(db, _OWNED_USE, [months]):
        places = _nodes_behind(line, nodes, settings)
        size = sum(nodes[place].devices or ZERO for place in places)
        for place in places:
            used[place] += line["hours"] * nodes[place].devices / size / hours
            seen[place].add(line["device_model"] or UNKNOWN_MODEL)
    return [
        Owned(
            node.class_,
            node.model or (min(models) if len(models) == 1 else UNKNOWN_MODEL),
            node.devices,
            max(node.devices - busy, ZERO) if months else ZERO,
            node.source,
        )
        for node, busy, models in zip(nodes, used, seen, strict=True)
        if node.devices
    ]


def _nodes_behind(line: dict, nodes: list[Node], settings: Settings) -> list[int]:
    source = settings.sources.get(line["source"])
    names = {line["source"], *([None] if source is None or source.family == "typed" else [])}
    own = [place for place, node in enumerate(nodes) if node.source in names]
    model = model_key(line["device_model"] or UNKNOWN_MODEL)
    return (
        [place for place in own if model_key(nodes[place].model or "") == model]
        or [place for place in own if nodes[place].class_.lower() == line["node_class"]]
        or own
    )
