"""Starting a decision record from advice."""

import json
from dataclasses import asdict
from decimal import Decimal

import numpy as np

from ledger_pipeline.core import clock
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.jsontext import spell
from ledger_pipeline.core.months import Window, add_months, month_of
from ledger_pipeline.decisions.beside_advice import KEY, Advised
from ledger_pipeline.decisions.draft import Draft, new_draft
from ledger_pipeline.decisions.layout import Inline
from ledger_pipeline.decisions.measuring import Data, Given
from ledger_pipeline.forecast.months import demand_cases
from ledger_pipeline.forecast.outlook import RECENT_DAYS, in_words
from ledger_pipeline.journal.evidence import freeze
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.advice.answer import Advice
from ledger_pipeline.planning.advice.as_json import advice_json
from ledger_pipeline.planning.advice.futures import SHAPE_MONTHS
from ledger_pipeline.planning.advice.pools import Pool
from ledger_pipeline.planning.advice.wording import Wording
from ledger_pipeline.planning.costs import Holding
from ledger_pipeline.render import display
from ledger_pipeline.render.markdown import escape
from ledger_pipeline.settings.terms import Offer
from ledger_pipeline.warehouse.queries import open_warehouse

_LEAST_MONTHS = 6
_WHOLE_PURCHASE = (
    *("price", "salvage", "power_kw", "idle_power_kw"),
    *("hosting_per_month", "support_per_month", "staff_per_month"),
)


def draft_advice(ledger: Ledger, words: Wording, owner: str | None) -> list[Draft]:
    """A record chooses one option, so each thing to sign gets its own."""
    advice = words.advice
    if not advice.pools:
        raise LedgerError("no offer fits the work that is rented, so there is nothing to decide")
    terms = advice.situation.terms.model_dump(mode="json", by_alias=True, exclude_none=True)
    drafted = {h.contract.name: asdict(_advised(advice, h)) for h in advice.outcome.holdings}
    told = advice_json(words) | {"terms": terms, KEY: drafted}
    content = json.dumps(told, default=spell, indent=2).encode()
    with ledger.lock():
        sha256 = freeze(ledger, content)
    frozen = {"file": f"evidence/{sha256}", "sha256": sha256}
    drafts = []
    chosen: list[Holding | None] = [*advice.outcome.holdings]
    for held in chosen or [None]:
        title = f"Sign {held.contract.name} for {words.size(held)}" if held else "Sign nothing"
        drafts.append(
            new_draft(ledger, title, owner=owner, given=_given(ledger, words, held, frozen))
        )
    return drafts


def _advised(advice: Advice, held: Holding) -> Advised:
    choices = advice.choices_of(held)
    expected, as_forecast = (
        display.rounded(choices.outcome([held], only).per_month, 2) for only in (False, True)
    )
    pool, first = choices.pool, held.starts_on or advice.situation.day
    return Advised(
        on=advice.situation.day,
        expected=expected,
        as_forecast=as_forecast,
        against=pool.cheaper.name if pool.cheaper else None,
        has_hours=pool.futures.has_hours,
        is_alone=len(advice.outcome.holdings) == 1,
        signed_already=[h.contract.name for h in pool.standing if (h.ends_on or first) >= first],
    )


def _ratio(pool: Pool) -> Decimal:
    """A record counts the hours that are rented: so many to an hour of the pool's own model."""
    recent = [
        (strand.weight, np.nansum(strand.usage.daily.values[-RECENT_DAYS:]) + 1)
        for strand in pool.futures.strands
        if strand.usage
    ] or [(1, 1)]
    ratio = sum(hours for _, hours in recent) / sum(weight * hours for weight, hours in recent)
    return Decimal(f"{ratio:.6g}")


def _rate(rate: Decimal, pool: Pool) -> Decimal:
    return display.rounded(rate / _ratio(pool), 4)


def _given(ledger: Ledger, words: Wording, chosen: Holding | None, frozen: Data) -> Given:
    advice, day = words.advice, words.advice.situation.day
    choices = advice.choices_of(chosen) if chosen else advice.taken[0]
    sizes = [held for one in (*choices.alone, choices.best) for held in one.holdings]
    options = [_option(advice, held) for held in {h.contract.name: h for h in sizes}.values()]
    usual = _status_quo(advice, choices.pool, [option["name"] for option in options])
    soonest = add_months(month_of(max(day, clock.today())), _LEAST_MONTHS - 1)
    last = month_of(chosen.ends_on) if chosen and chosen.ends_on else soonest
    told = [
        words.headline,
        words.part_of_advice(chosen)
        if chosen and advice.outcome.holdings[1:]
        else words.by_the_month,
        *words.what_would_change_it(),
        words.carrying_on,
        words.track_record,
    ]
    # One rate cannot price several models, so the record is about the one that its offers serve.
    pool, rented = choices.pool, advice.situation.models
    model = pool.model if len(rented) > 1 and pool.model in rented else None
    return Given(
        options=[usual, *_cheaper(pool), *options, *_ruled_out(advice), *_moves(advice)],
        chosen=chosen.contract.name if chosen else usual["name"],
        cases=_cases(ledger, advice, Window(month_of(day), last).months(), model),
        model=model,
        cases_source="advice",
        most_months=SHAPE_MONTHS,
        assumptions=_outlook(words),
        evidence={"advice": frozen, "commercial": frozen},
        last_month=max(last, month_of(clock.today())),
        review_date=advice.review_on,
        target_p95_hours=advice.situation.terms.target_p95_hours
        if advice.situation.queues
        else None,
        rationale="\n\n".join(escape(text) for text in told if text),
    )


def _written(offer: Offer) -> Data:
    data = offer.model_dump(by_alias=True, exclude_defaults=True, exclude={"status_quo"})
    return data | ({"quote": Inline(data["quote"])} if offer.quote else {})


def _status_quo(advice: Advice, pool: Pool, taken: list[str]) -> Data:
    rate = pool.rate_paid
    offers = [o for o in advice.situation.terms.offers if o.kind == "on-demand" and o.rent == rate]
    own = _written(offers[0]) if offers else {"name": "carry-on" if "as-is" in taken else "as-is"}
    own = {key: value for key, value in own.items() if key not in ("rental_rate", "from", "to")}
    return own | {
        "kind": "on-demand",
        "status_quo": True,
        "on_demand_rate": _rate(rate, pool),
    }


def _cheaper(pool: Pool) -> list[Data]:
    if not pool.cheaper:
        return []
    known = {"lead_time": "none", "workload_fit": "as now", "operational_burden": "none added"}
    own = {key: value for key, value in _written(pool.cheaper).items() if key != "rental_rate"}
    return [known | own | {"on_demand_rate": _rate(pool.rate, pool)}]


def _option(advice: Advice, held: Holding) -> Data:
    """An offer prices a lot or a node, and an option the whole size."""
    pool = advice.choices_of(held).pool
    offer = advice.offer_of(held).model_copy(update={"model": pool.model_to_sign})
    data = {
        key: value
        for key, value in _written(offer).items()
        if key not in ("node_size", "rental_rate", "on_demand_rate")
    }
    data["on_demand_rate"] = _rate(pool.rate, pool)
    if (ratio := _ratio(pool)) != 1:
        data["ratio"] = ratio
    if not (offer.term_months or offer.lead_weeks):
        # Without either, an option runs from the first of the month and not from signing.
        data["lead_weeks"] = 0
    if not offer.committed_hours:
        data["devices"] = held.devices
    if offer.kind == "dedicated":
        lots = held.devices / held.contract.node_size
        data |= {key: data[key] * lots for key in _WHOLE_PURCHASE if key in data}
    elif offer.upfront:
        data |= {
            "upfront": display.rounded(held.outlay, 2),
            "committed_rate": offer.committed_rate or 0,
        }
    lead = f"{display.figure(offer.lead_weeks)} weeks" if offer.lead_weeks else "none"
    is_same = pool.serves == {pool.model}
    known = {
        "lead_time": lead,
        "workload_fit": "the model that is rented now" if is_same else None,
    }
    return data | {key: data.get(key, value) for key, value in known.items()}


def _ruled_out(advice: Advice) -> list[Data]:
    return [
        {"name": offer.name, "kind": offer.kind, "unavailable": offer.unavailable}
        for offer in advice.situation.terms.offers
        if offer.unavailable
    ]


def _moves(advice: Advice) -> list[Data]:
    if not any(move.saving_per_month >= 1 for move in advice.moves):
        return []
    return [{"name": "move-to-owned", "kind": "move"}]


def _cases(ledger: Ledger, advice: Advice, months: list[str], model: str | None) -> Data:
    with open_warehouse(ledger) as db:
        cases = demand_cases(db, advice.situation.terms, advice.situation.day, months, model)
    return {
        name: Inline({month: display.rounded(hours, 0) for month, hours in case.items()})
        for name, case in cases.items()
    }


def _outlook(words: Wording) -> list[Data]:
    return [
        {
            "name": f"outlook-{number}",
            "kind": "forecast",
            "value": change.scale if change.add_devices is None else change.add_devices,
            "unit": "times demand" if change.add_devices is None else "devices",
            "source": f"the outlook: {in_words(change)}",
            "confidence": "medium",
            "trigger": "forecast-miss",
        }
        for number, change in enumerate(words.advice.situation.terms.outlook, 1)
    ]
