"""The advice: what to sign in each pool, beside carrying on and the other ways."""

from dataclasses import asdict, dataclass
from datetime import date
from functools import cached_property
from typing import Any

from dateutil.relativedelta import relativedelta

from ledger_pipeline.core import clock
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.advice.choices import Choices, Outcome
from ledger_pipeline.planning.advice.pools import Situation, pools_of
from ledger_pipeline.planning.advice.status_quo import Move, StatusQuo, moves, status_quo
from ledger_pipeline.planning.advice.track_record import Replayed, replay_advice
from ledger_pipeline.planning.costs import Holding
from ledger_pipeline.planning.demand_file import DemandFile
from ledger_pipeline.planning.queue.saturated import saturated_models, saturated_queues
from ledger_pipeline.planning.standing import Standing, read_standing
from ledger_pipeline.planning.usage import file_usage, ledger_usage
from ledger_pipeline.settings.terms import Offer, Terms
from ledger_pipeline.trigger.licence import read_licence
from ledger_pipeline.warehouse.commitments import as_signed


def read_situation(
    ledger: Ledger | None,
    file: DemandFile | None,
    terms: Terms,
    day: date | None,
    with_queues: bool = True,
) -> Situation:
    """Replaying a full cluster's queue is slow, and changes nothing that is to be signed."""
    day, rented = file_usage(file, day) if file else (day or clock.today(), {})
    if ledger is None:
        standing = Standing(day, known_commitments=list(map(as_signed, terms.commitments)))
        return Situation(terms, standing, rented, is_from_file=True)

    from ledger_pipeline.warehouse.queries import open_warehouse

    settings = ledger.settings
    # Going back in the journal takes a rebuild, which only a purchase makes worth the wait.
    goes_back = (
        day < clock.today() and not file and any(o.kind == "dedicated" for o in terms.offers)
    )
    with open_warehouse(ledger, day if goes_back else None) as db:
        licence = read_licence(db)
    with open_warehouse(ledger) as db:
        standing = read_standing(db, ledger, day, terms)
        if file:
            return Situation(terms, standing, rented, {}, licence, is_from_file=True)
        if not standing.months:
            raise LedgerError(
                f"there is too little history: no month had closed before {day}. Advice needs at "
                "least one, or --demand FILE; `status` shows what each month lacks"
            )
        rented, owned = (ledger_usage(db, settings, day, side) for side in ("rented", "owned"))
        full = saturated_models(db, settings, standing)
        queues, notes = saturated_queues(db, ledger, terms, standing, full if with_queues else {})
    models = [model for some in full.values() for model in some]
    return Situation(
        terms, standing, rented, owned, licence, saturated=models, queues=queues, unreplayed=notes
    )


@dataclass(frozen=True)
class Advice:
    situation: Situation
    pools: list[Choices]
    left_out: list[str]
    """Why each offer that was not weighed was not."""

    @classmethod
    def on(cls, situation: Situation) -> "Advice":
        if all(offer.kind == "on-demand" for offer in situation.terms.offers):
            raise LedgerError(
                "there is nothing to sign under `offers`. Add one to ledger.yaml, or to a file "
                "given with --terms, like this:\noffers:\n  - {name: one-year, kind: reservation, "
                "committed_rate: 1.90, term_months: 12, node_size: 8}"
            )
        pools, notes = pools_of(situation)
        return cls(situation, [Choices(pool, situation) for pool in pools], notes)

    @cached_property
    def taken(self) -> list[Choices]:
        """Offers for different models may want the same work. The larger saving gets it."""
        taken: list[Choices] = []
        for one in sorted(self.pools, key=lambda one: -one.best.per_month):
            if not any(one.pool.serves & other.pool.serves for other in taken):
                taken.append(one)
        return taken

    @cached_property
    def outcome(self) -> Outcome:
        return Outcome.together([one.best for one in self.taken])

    @cached_property
    def as_forecast(self) -> Outcome:
        """The same, if demand goes just as forecast: a decision's base case."""
        return Outcome.together([one.outcome(one.best.holdings, True) for one in self.taken])

    @property
    def review_on(self) -> date:
        """The next review, or sooner if something signed runs out before it."""
        day = self.situation.day
        ends = [one.ends_on for one in self.situation.standing.commitments]
        ends += [held.ends_on for held in self.outcome.holdings]
        usual = day + relativedelta(months=self.situation.terms.review_months)
        return min([usual, *(end + relativedelta(days=1) for end in ends if end and end < usual)])

    @cached_property
    def alternatives(self) -> list[Outcome]:
        found = [
            outcome
            for one in self.pools
            for outcome in (*one.neighbours(), one.best, one.if_licensed, *one.alone)
            if outcome and outcome.holdings
        ]
        distinct = {frozenset(outcome.holdings): outcome for outcome in found}
        distinct.pop(frozenset(self.outcome.holdings), None)
        return sorted(distinct.values(), key=lambda outcome: -outcome.per_month)

    @cached_property
    def status_quo(self) -> StatusQuo:
        return status_quo(self.situation)

    @cached_property
    def moves(self) -> list[Move]:
        return [] if self.situation.is_from_file else list(moves(self.situation))

    @cached_property
    def track_record(self) -> Replayed | None:
        months = self.situation.terms.review_months
        each = [replay_advice(one.pool, one.allowed, months) for one in self.taken]
        if not (found := [record for record in each if record]):
            return None
        keys = ("advice", "thirty_day_rule", "hindsight")
        sums: dict[str, Any] = {key: sum(asdict(one)[key] for one in found) for key in keys}
        return Replayed(found[0].first_review, found[0].reviews, **sums)

    @property
    def has_hours(self) -> bool:
        return all(one.pool.futures.has_hours for one in self.taken)

    def offer_of(self, held: Holding) -> Offer:
        return next(o for o in self.situation.terms.offers if o.name == held.contract.name)

    def choices_of(self, held: Holding) -> Choices:
        return next(one for one in self.pools if self.offer_of(held) in one.pool.offers)

    def is_licensed(self, outcome: Outcome) -> bool:
        buys = any(held.contract.is_purchase for held in outcome.holdings)
        return self.situation.licence.is_licensed or not buys
