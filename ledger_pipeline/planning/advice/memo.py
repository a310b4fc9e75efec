"""The advice as a document: an answer in the terminal, and a memo for whoever holds the budget."""

from collections.abc import Iterator

from ledger_pipeline.forecast import LEVEL
from ledger_pipeline.planning.advice.choices import Outcome
from ledger_pipeline.planning.advice.picture import demand_figure
from ledger_pipeline.planning.advice.queues import queue_parts, queue_sentences
from ledger_pipeline.planning.advice.wording import Wording, chance
from ledger_pipeline.planning.costs import Holding
from ledger_pipeline.render import display
from ledger_pipeline.render.document import Bullet, Document, Heading, Part, Table


def advice_document(words: Wording, stamp: str, is_page: bool = False) -> Document:
    title = f"GPU capacity: advice of {words.advice.situation.day}"
    return Document([part for part in _parts(words, is_page) if part], title, stamp)


def _parts(words: Wording, is_page: bool) -> Iterator[Part]:
    advice = words.advice
    yield words.headline
    yield words.by_the_month
    yield from words.what_would_change_it()
    if advice.outcome.holdings:
        yield Heading("What you would approve")
        yield from (Bullet(_terms(words, held)) for held in advice.outcome.holdings)
    yield from words.better_unsigned()
    yield from queue_sentences(advice.situation, words.currency)
    yield Heading("Where things stand")
    yield f"{words.carrying_on} {words.signed_already}".strip()
    if is_page:
        yield from (demand_figure(one) for one in advice.taken)
    if advice.pools:
        yield Heading("The choices")
        yield _choices(words)
    if any(contract.is_purchase for one in advice.pools for contract in one.pool.contracts):
        yield advice.situation.licence.message
    yield from queue_parts(advice.situation, words.currency)
    yield Heading("How far to trust this")
    yield words.track_record
    yield from map(Bullet, words.notes())


def _terms(words: Wording, held: Holding) -> str:
    offer, contract = words.advice.offer_of(held), held.contract
    used = f", and {words.rate(contract.usage_rate)} more when used" * bool(contract.usage_rate)
    cost, outlay = words.money(held.cost_if_idle), words.money(held.outlay)
    terms = (
        f"reserve {words.size(held)} at {words.rate(contract.committed_rate)} a device-hour{used}. "
        f"Busy or idle, that costs {cost} by {held.ends_on}, which is the most that can be lost."
        + f" Of that, {outlay} is due on signing."
        * bool(held.outlay)
    )
    if contract.is_purchase:
        resold = words.money((offer.salvage or 0) * held.devices / contract.node_size)
        terms = (
            f"buy {words.size(held)} for {outlay}, due on ordering. Busy or idle, they cost {cost} "
            f"by {held.ends_on}, fixed running costs included"
            + f", if they then sell for {resold}" * bool(offer.salvage)
            + f". That is {words.rate(contract.committed_rate)} a device-hour{used}."
        )
    price = f"The price is hypothetical: {offer.quote_fault(words.advice.situation.day)}."
    if (quote := offer.quote) and not offer.quote_fault(words.advice.situation.day):
        price = f"Quote {quote.id} is valid until {quote.valid_until} (approver: {quote.approver})."
    rate = words.advice.choices_of(held).pool.rate
    needed = held.cost_if_idle / ((rate - contract.usage_rate) * held.devices * held.hours)
    pays = f"It beats renting at {words.rate(rate)} if busy over {display.percent(needed)} of the time."
    gate = " An order still needs a sizing pass and fresh quotes." * contract.is_purchase
    return f"{offer.name}: {terms} {pays} {price}{gate}"


def _choices(words: Wording) -> Table:
    advice = words.advice

    def row(outcome: Outcome, remark: str) -> list[str]:
        low, high = (words.money(end / outcome.months) for end in outcome.range)
        term = display.counted(round(outcome.months), "month")
        name = f"{words.named(outcome)}, {term}{remark}"
        return [
            name,
            words.money(outcome.per_month),
            f"{low} to {high}",
            chance(outcome.loss_probability),
        ]

    rows = [row(advice.outcome, " (advised)")] if advice.outcome.holdings else []
    rows.append(["Carry on" + " (advised)" * (not rows), words.money(0), "", ""])
    rows += [
        row(one, "" if advice.is_licensed(one) else " (not licensed)")
        for one in advice.alternatives
    ]
    rows += [
        [
            f"Move work to idle {move.owned_model}" + " (saturated)" * move.is_saturated,
            words.money(move.saving_per_month),
            "",
            "",
        ]
        for move in advice.moves
        if move.saving_per_month >= 1
    ]
    is_outdone = any(
        advice.is_licensed(one) and one.per_month > advice.outcome.per_month
        for one in advice.alternatives
    )
    return Table(
        ["Choice", "Saves a month", f"{display.percent(LEVEL)} range", "Chance of a loss"],
        rows,
        footnote="A choice that saves more here is not advised, because waiting or a shorter term "
        "is worth more: more can be signed at a review, and nothing can be given back."
        * is_outdone,
    )
