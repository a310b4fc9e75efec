"""The same advice, given at past reviews, beside a simple rule and beside hindsight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd
from dateutil.relativedelta import relativedelta

from ledger_pipeline.planning.advice.ladder import Ladder
from ledger_pipeline.planning.advice.pools import Pool
from ledger_pipeline.planning.advice.prospects import Foreseen, Prospect, Repeated, savings
from ledger_pipeline.planning.costs import DAY, Contract, Holding

MOST_REVIEWS = 8
LEAST_DAYS = 84
_LOOK_BACK_HOURS = 30 * 24


@dataclass(frozen=True)
class Replayed:
    """What each way of choosing would have saved over renting, from the first review until now."""

    first_review: date
    reviews: int
    advice: float
    thirty_day_rule: float
    hindsight: float


def replay_advice(pool: Pool, offered: Sequence[Contract], review_months: int) -> Replayed | None:
    """With today's prices and nothing signed at the start. None with too little history."""
    hourly = pool.futures.past_hours
    if hourly.empty or not offered:
        return None
    end = hourly.index[-1].date() + DAY
    days = [end - relativedelta(months=n * review_months) for n in range(MOST_REVIEWS, 0, -1)]
    days = [day for day in days if (hourly.index < pd.Timestamp(day)).sum() >= LEAST_DAYS * 24]
    if not days:
        return None
    contracts = [_timeless(contract) for contract in offered]
    # An unknown month is taken to be like the hours before it, not idle.
    whole = hourly.asfreq("h")
    while whole.isna().any():
        whole = whole.fillna(whole.shift(7 * 24)).fillna(whole.ffill(limit=1))
    actual = Foreseen(whole)

    def saved(seen_on: Callable[[date], Prospect], until: date | None = None) -> float:
        held: list[Holding] = []
        for day in days:
            held += Ladder(
                seen_on(day), contracts, held, pool.rate, day, review_months, until
            ).sign_now()
        return float(savings(actual, held, [], pool.rate, (days[0], end))[0])

    def last_month(day: date) -> Prospect:
        return Repeated(hourly[hourly.index < pd.Timestamp(day)].to_numpy()[-_LOOK_BACK_HOURS:])

    advice, rule = saved(pool.futures.before), saved(last_month)
    return Replayed(
        days[0], len(days), advice, rule, max(saved(lambda _: actual, end), advice, rule)
    )


def _timeless(contract: Contract) -> Contract:
    """As if it had been on offer then."""
    term = contract.term_months or 12
    return replace(contract, first_day=None, last_day=None, term_months=term)
