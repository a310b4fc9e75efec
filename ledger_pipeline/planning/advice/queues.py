"""What the advice says of a cluster that is full. Waiting has no price, so none of it is a saving."""

from collections.abc import Iterator
from typing import Any

from ledger_pipeline.planning.advice.pools import Situation
from ledger_pipeline.planning.queue.as_json import queue_json
from ledger_pipeline.planning.queue.page import cost_table
from ledger_pipeline.planning.queue.wording import QueueWording, name_of
from ledger_pipeline.render.document import Bullet, Heading, Part


def queue_sentences(situation: Situation, currency: str | None) -> Iterator[str]:
    for answer in situation.queues:
        told = ["An owned cluster is saturated."]
        told += QueueWording(answer, currency).verdict()
        if answer.objective is None:
            told.append("Set `target_p95_hours` to have it sized.")
        named = answer.next_size if answer.objective is None else answer.smallest
        added = answer.sizes[named].addition if named else None
        if added and added.is_purchase and not situation.licence.is_licensed:
            told.append("That purchase is not licensed.")
        yield " ".join([*told, "Waiting has no price, so this is no part of the saving."])


def queue_parts(situation: Situation, currency: str | None) -> Iterator[Part]:
    for answer in situation.queues:
        words = QueueWording(answer, currency)
        yield Heading(f"The queue of {name_of(answer.study.cluster)}, and cost a month")
        yield cost_table(words)
        yield from map(Bullet, words.notes())


def queues_json(situation: Situation, currency: str | None) -> list[dict[str, Any]]:
    return [queue_json(QueueWording(answer, currency)) for answer in situation.queues]
