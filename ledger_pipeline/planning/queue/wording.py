"""The answer of `queue` in sentences, which `advise` and a decision use too."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from ledger_pipeline.planning.demand import name_months
from ledger_pipeline.planning.paid import RECENT_MONTHS
from ledger_pipeline.planning.queue.answer import QueueAnswer
from ledger_pipeline.planning.queue.cluster import Cluster
from ledger_pipeline.planning.queue.study import Study
from ledger_pipeline.render import display
from ledger_pipeline.render.display import duration
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL

MORE_IS_SUBMITTED = "People submit more to an emptier cluster, which no replay shows."
_MOMENT = 60
"""The seconds that a scheduler may take to start any job."""
_FAR_OFF = 4
_BUSIER = 1.5
_LEFT_OUT = {
    "never_started": "that had not started",
    "without_a_model": "that name no model",
    "unmeasured": "whose devices or end the log does not give",
}


def name_of(cluster: Cluster) -> str:
    return cluster.source + f" ({cluster.model})" * (cluster.model != UNKNOWN_MODEL)


def doubts(study: Study) -> Iterator[str]:
    """What could make the replay's waits wrong."""
    cluster, size = study.cluster, display.devices(study.size_then)
    if cluster.months_left_out:
        yield f"Months left out: {name_months(cluster.months_left_out)}."
    for reason, which in _LEFT_OUT.items():
        if count := study.workload.left_out.get(reason):
            yield f"Jobs {which} are left out: {count:,}."
    if not cluster.size_in(cluster.months[-1]):
        yield (
            f"`nodes` gives no size for {name_of(cluster)}, so it is taken to be the most that "
            f"was held at once, {size}."
        )
    elif cluster.months_at_last_size != cluster.months:
        yield (
            f"The cluster has had {size} only since {cluster.months_at_last_size[0]}. The observed "
            "waits mix its sizes, so the scaling goes by those since then."
        )
    elif study.peak > study.size_then:
        yield f"Jobs held {display.devices(study.peak)} at once, but `nodes` lists {size}."
    shorter, longer = sorted([study.p95_scale.observed, study.p95_scale.replayed])
    if longer > _FAR_OFF * max(shorter, _MOMENT):
        yield (
            "The replay is far from the observed waits, so the cluster's size explains little of "
            "them. Look at quotas, priorities, downtime and `nodes` before spending on this."
        )
    recent = cluster.months[-RECENT_MONTHS:]
    lately = study.observed_in(recent).p95_wait_seconds or 0
    if lately > _BUSIER * max(study.observed.p95_wait_seconds or 0, _MOMENT):
        yield (
            f"The p95 wait has lately been longer, at {duration(lately)}. To size for that load, give "
            f"`--months {display.span(recent)}`."
        )


@dataclass(frozen=True)
class QueueWording:
    answer: QueueAnswer
    currency: str | None

    def money(self, amount: Decimal | None) -> str:
        return display.UNKNOWN if amount is None else display.whole_money(amount, self.currency)

    def verdict(self) -> Iterator[str]:
        answer, study = self.answer, self.answer.study
        today, best = study.size_today, answer.smallest
        yield (
            f"On {name_of(study.cluster)} in {display.span(study.cluster.months)}, 95% of jobs "
            f"started within {duration(study.observed.p95_wait_seconds)}."
        )
        if answer.objective is None:
            other = answer.next_size
            if other != study.size_then and not study.at(other).jobs_too_large:
                then = duration(study.scaled_p95(other))
                yield f"On {display.devices(other)} that would have been {then}{self._for(other)}."
            return
        objective = f"a p95 wait of {duration(answer.objective)}"
        if best is None:
            yield f"No size gives {objective}: jobs waited longer than that with devices free."
        elif best <= today:
            yield (
                f"Today's size, {display.devices(today)}, is enough for {objective}; the smallest "
                f"that would do is {display.figure(best)}."
            )
        else:
            more = display.figure(best - today)
            yield f"It takes {display.devices(best)}, {more} more, to reach {objective}{self._for(best)}."
            if (rent := answer.sizes[today].overflow_cost) is not None:
                yield f"Renting for the overflow instead would cost {self.money(rent)} a month."

    def _for(self, devices: Decimal) -> str:
        if not (addition := self.answer.sizes[devices].addition):
            return ""
        return (
            f", for {self.money(addition.cost_per_month)} a month with the offer {addition.offer}"
        )

    @property
    def calibration(self) -> str:
        study = self.answer.study

        def told(name: str, observed: float, replayed: float, ratio: float | None) -> str:
            effect = (
                f"a ratio of {display.figure(ratio)}"
                if ratio
                else "no ratio: the difference is added"
            )
            return f"a {name} wait of {duration(replayed)} where {duration(observed)} was observed ({effect})"

        mean, p95 = (
            told(name, scale.observed, scale.replayed, scale.ratio)
            for name, scale in (("mean", study.mean_scale), ("p95", study.p95_scale))
        )
        return (
            f"On {display.devices(study.size_then)} the replay gives {mean}, and {p95}. The scaled "
            "waits apply these to every size, for the priorities, quotas, downtime and fragmented "
            "nodes that the replay lacks."
        )

    @property
    def costs(self) -> str:
        answer, rate = self.answer, self.answer.prices.on_demand_rate
        told = "Devices beyond today's are costed by the cheapest offer, in its whole lots. "
        told *= bool(answer.prices.contracts)
        if rate:
            when = "finds no devices free"
            when = f"has waited {duration(answer.objective)}" if answer.objective else when
            told += (
                f"The overflow is each job that {when}, on devices rented at "
                f"{display.Money(self.currency).rate(rate)} a device-hour as if any could move. "
                "The waits are without that renting."
            )
        return told.strip()

    def notes(self) -> Iterator[str]:
        answer = self.answer
        yield from doubts(answer.study)
        if answer.objective is not None and not answer.known_node_size:
            yield "Nothing shows the size of a node, so sizes step by 1. Give `--node-size`."
        yield from answer.prices.notes
        if any(size.addition and size.addition.is_purchase for size in answer.sizes.values()):
            yield "Only a fired purchase trigger licenses a purchase; see `status`."
        yield MORE_IS_SUBMITTED
