"""The advice in sentences, which the terminal, the memo, the JSON and a draft all share."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from ledger_pipeline.forecast import LEVEL
from ledger_pipeline.forecast.backtest import ENOUGH_MONTHS
from ledger_pipeline.forecast.outlook import has_happened, in_words
from ledger_pipeline.planning.advice.answer import Advice
from ledger_pipeline.planning.advice.choices import Choices, Outcome
from ledger_pipeline.planning.advice.futures import STEADY_TO_BURSTY, WORKING_HOURS
from ledger_pipeline.planning.advice.status_quo import Move
from ledger_pipeline.planning.costs import Holding
from ledger_pipeline.planning.forecast_answer import PAST_ALONE
from ledger_pipeline.planning.signed import describe
from ledger_pipeline.render import display
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL

_STALE_DAYS = 70


def chance(share: float) -> str:
    """A hundred scenarios cannot show that something never happens."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else display.percent(share)


def by_shape(outcome: Outcome) -> tuple[float, float]:
    """Without hours: the expected saving if use is at its burstiest, and at its steadiest."""
    is_bursty = np.arange(len(outcome.savings)) % (STEADY_TO_BURSTY + 1) == STEADY_TO_BURSTY
    return float(outcome.savings[is_bursty].mean()), float(outcome.savings[~is_bursty].mean())


@dataclass(frozen=True)
class Wording:
    advice: Advice
    currency: str | None

    def money(self, amount: float | Decimal) -> str:
        return display.whole_money(amount, self.currency)

    def rate(self, amount: Decimal) -> str:
        return display.Money(self.currency).rate(amount)

    def size(self, held: Holding) -> str:
        model = self.advice.offer_of(held).model or self.advice.choices_of(held).pool.model
        if (
            model in self.advice.situation.rented.keys() - {UNKNOWN_MODEL}
            or self.advice.offer_of(held).model
        ):
            return f"{display.figure(held.devices)} × {model}"
        return display.devices(held.devices)

    def named(self, outcome: Outcome) -> str:
        return " and ".join(f"{h.contract.name}, {self.size(h)}" for h in outcome.holdings)

    @property
    def headline(self) -> str:
        outcome, again = self.advice.outcome, f"Look again on {self.advice.review_on}."
        if not outcome.holdings:
            return f"Sign nothing today: {self._why_nothing}. {again}"
        what = " and ".join(
            f"{held.contract.name} for {self.size(held)} from {held.starts_on} to {held.ends_on}"
            for held in outcome.holdings
        )
        low, high = map(self.money, outcome.range)
        return (
            f"Sign {what}: it should save {self.money(outcome.expected)} "
            f"({display.percent(LEVEL)} range {low} to {high}), and the chance of a loss is "
            f"{chance(outcome.loss_probability)}. {again}"
        )

    def in_brief(self) -> list[str]:
        """The headline, and what must not be left out beside it."""
        advice, day = self.advice, self.advice.situation.day
        offers = [advice.offer_of(held) for held in advice.outcome.holdings]
        doubts = [f"The price of {o.name} is hypothetical." for o in offers if o.quote_fault(day)]
        due = sum(held.outlay for held in advice.outcome.holdings)
        cash = [f"{self.money(due)} would be due on signing."] * bool(due)
        shape = ["It rests on daily totals, without hourly demand."] * (not advice.has_hours)
        more = " ".join([*cash, *doubts, *shape, "`compute-ledger advise` gives the reasons."])
        return [self.headline, *self.better_unsigned(), more]

    @property
    def by_the_month(self) -> str:
        """Ties the expected saving to the one that a decision's base case shows."""
        advice = self.advice
        if not advice.outcome.holdings:
            return ""
        return self._by_the_month(advice.outcome, advice.as_forecast)

    def _by_the_month(self, expected: Outcome, as_forecast: Outcome) -> str:
        steady = " and at its steadiest" * (not self.advice.has_hours)
        return (
            f"That is {self.money(expected.per_month)} a month, as the mean over all "
            f"scenarios of demand. With demand just as forecast{steady}, which is a decision's "
            f"base case, it is {self.money(as_forecast.per_month)}."
        )

    def part_of_advice(self, held: Holding) -> str:
        """For the record of one of several things to sign."""
        choices = self.advice.choices_of(held)
        own, as_forecast = (choices.outcome([held], only) for only in (False, True))
        return (
            f"This record is for {self.named(own)} alone, which should save "
            f"{self.money(own.expected)}. {self._by_the_month(own, as_forecast)}"
        )

    @property
    def _why_nothing(self) -> str:
        advice = self.advice
        if not advice.pools:
            return "no offer fits the work that is rented"
        if any(one.if_licensed for one in advice.pools):
            return "only a purchase would pay, and it is not licensed"
        if any(o.expected > 0 and advice.is_licensed(o) for o in advice.alternatives):
            return "what would pay is better signed at a later review"
        if any(
            held.holds_on(advice.situation.day)
            for one in advice.pools
            for held in one.pool.standing
        ):
            return "beyond what is already committed, no offer is expected to beat renting"
        return "no offer is expected to beat renting on demand"

    def what_would_change_it(self) -> Iterator[str]:
        """For each pool in which nothing is to be signed."""
        for one in self.advice.taken:
            if not one.best.holdings and (changes := list(self._changes(one))):
                scope = f" for {one.pool.model}" * (len(self.advice.taken) > 1)
                yield f"The answer{scope} would change with {', or with '.join(changes)}."

    def better_unsigned(self) -> Iterator[str]:
        """What signing would stand in the way of."""
        for one in self.advice.taken:
            other = one.if_licensed
            if one.best.holdings and other and other.per_month > one.best.per_month:
                yield (
                    f"A purchase ({self.named(other)}) would save more, but only a fired purchase "
                    "trigger licenses one. Signing this takes the work that it would serve."
                )
        saved = self.advice.outcome.per_month
        for move in self.advice.moves:
            if move.saving_per_month > max(saved, 1) and not move.is_saturated:
                yield (
                    f"First consider moving work to the idle {move.owned_model} already owned, "
                    f"which could save {self.money(move.saving_per_month)} a month."
                )

    def _changes(self, one: Choices) -> Iterator[str]:
        if one.if_licensed:
            yield "a fired purchase trigger"
        if cheaper := one.rate_to_sign:
            now = next(c for c in one.allowed if c.name == cheaper.name).committed_rate
            yield (
                f"{cheaper.name} at {self.rate(cheaper.committed_rate)} or less for each "
                f"device-hour held (it comes to {self.rate(now)})"
            )
        if more := one.devices_to_sign:
            yield f"{display.counted(more, 'more device')} busy around the clock"
        elif one.allowed and not cheaper and not self._pays_later(one):
            yield "work that lasts through the term, at a price below renting"

    def _pays_later(self, one: Choices) -> bool:
        return any(own.expected > 0 and self.advice.is_licensed(own) for own in one.alone)

    @property
    def carrying_on(self) -> str:
        now = self.advice.status_quo
        pools = [one.pool for one in self.advice.taken]
        rates = [self.rate(p.rate_paid) + f" for {p.model}" * (len(pools) > 1) for p in pools]
        rent = f" An hour on demand costs {' and '.join(rates)}." * bool(rates)
        if now.modelled is None:
            return rent.strip()
        span, modelled = display.span(now.months), self.money(now.modelled)
        if now.paid is None:
            return f"Carrying on costs {modelled} a month, as modelled on {span}.{rent}"
        gap = f" They differ because {'; '.join(now.gap_reasons)}." * bool(now.gap_reasons)
        paid = f"{self.money(now.paid)} a month was paid in {display.span(self.advice.situation.standing.months)}"
        return f"{paid}, and the model of carrying on gives {modelled}.{gap}{rent}"

    @property
    def signed_already(self) -> str:
        signed = self.advice.situation.standing.commitments
        if not signed:
            return "Nothing is committed already."
        return f"Already committed, and serving first: {'; '.join(map(describe, signed))}."

    def move(self, move: Move) -> str:
        idle = (
            f"{display.figure(move.idle_devices, 1)} owned {move.owned_model} are idle on average"
        ) + ", but jobs already queue for them, and moved work would too" * move.is_saturated
        if move.ratio is None:
            return (
                f"{idle}. With `device_ratios` for {move.owned_model} and {move.rented_model}, "
                "moving rented work to them would be costed too."
            )
        bound = "about" if move.is_hourly and not move.is_saturated else "at most"
        return (
            f"{idle}. Moving rented {move.rented_model} work to them would save "
            f"{bound} {self.money(move.saving_per_month)} a "
            "month, before power. The advice leaves work where it ran: if it is to move, put that "
            "in the `outlook` and ask again before signing."
        )

    @property
    def track_record(self) -> str:
        if not (record := self.advice.track_record):
            return "There is too little history, or nothing licensed, to replay this advice on."
        return (
            f"Followed at {display.counted(record.reviews, 'review')} since {record.first_review}, "
            "at today's prices and starting with nothing signed, this advice would have saved "
            f"{self.money(record.advice)} so far against renting everything on demand. "
            f"Topping up to the best size for the last 30 days would have saved "
            f"{self.money(record.thirty_day_rule)}, and hindsight {self.money(record.hindsight)}."
        ) + " That takes use to have been at its steadiest." * (not self.advice.has_hours)

    def notes(self) -> list[str]:
        advice, situation = self.advice, self.advice.situation
        found = [*self._shapes(), *self._history(), *self._prices()]
        found += [self.move(m) for m in advice.moves if m.ratio is None or m.saving_per_month >= 1]
        found += [*situation.notes, *situation.unreplayed, *advice.left_out, *self._outlook()]
        return list(dict.fromkeys([*found, PAST_ALONE]))

    def _shapes(self) -> Iterator[str]:
        advice = self.advice
        if advice.has_hours:
            return
        outcome = advice.outcome if advice.outcome.holdings else advice.alternatives[0]
        burstiest, steadiest = map(self.money, by_shape(outcome))
        yield (
            f"There are only daily or typed rows, and no hourly demand. {self.named(outcome)} "
            f"saves between {steadiest} at the steadiest use that they allow and {burstiest} at "
            f"the burstiest, taken as each row's hours within {WORKING_HOURS} hours of its day. "
            f"One scenario in {STEADY_TO_BURSTY + 1} is bursty. Check which is true before signing."
        )

    def _history(self) -> Iterator[str]:
        advice = self.advice
        for strand in (strand for one in advice.taken for strand in one.pool.futures.strands):
            if projection := strand.projection:
                if projection.is_untried:
                    yield (
                        f"There is too little history to test the forecast, which takes "
                        f"{ENOUGH_MONTHS} months of use, so its range is wide."
                    )
                if (advice.situation.day - projection.series.end).days > _STALE_DAYS:
                    yield f"No usage is known from {projection.series.end} on."
        served = {model for one in advice.pools for model in one.pool.serves}
        if others := [model for model in advice.situation.models if model not in served]:
            yield f"No offer is for the rented work on {', '.join(others)}."

    def _prices(self) -> Iterator[str]:
        advice, day = self.advice, self.advice.situation.day
        offers = [offer for one in advice.pools for offer in one.pool.offers]
        if doubts := [f"{o.name} ({fault})" for o in offers if (fault := o.quote_fault(day))]:
            yield f"These prices are hypothetical: {', '.join(doubts)}."
        for one in advice.taken:
            if cheaper := one.pool.cheaper:
                yield (
                    f"{cheaper.name} rents at {self.rate(cheaper.rent)}, below the "
                    f"{self.rate(one.pool.rate_paid)} paid now. Savings are counted against that."
                )
        yield (
            "Actual prices vary. Today's are taken to hold at later reviews, and tax, storage, "
            "data transfer and the work of moving are left out."
        )

    def _outlook(self) -> Iterator[str]:
        strands = [strand for one in self.advice.pools for strand in one.pool.futures.strands]
        for change in self.advice.situation.terms.outlook:
            own = [strand for strand in strands if change in strand.changes]
            if not own:
                yield f"This outlook bears on no offer: {in_words(change)}."
            elif has_happened(change, own[0].known_until):
                yield f"This outlook has begun, and is taken to be in the history: {in_words(change)}."
            else:
                yield f"The outlook is counted as certain: {in_words(change)}."
