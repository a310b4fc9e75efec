"""The owned clusters that have lately been full, replayed for `advise`."""

from collections.abc import Iterator

from ledger_pipeline.core.duck import Connection
from ledger_pipeline.core.months import Window
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.demand import NoHourlyDemand, warehouse_demand
from ledger_pipeline.planning.device_models import ModelChoice
from ledger_pipeline.planning.inventory import inventory_for, saturated_months
from ledger_pipeline.planning.queue.answer import Question, QueueAnswer, study_of
from ledger_pipeline.planning.queue.cluster import (
    NothingToReplay,
    clusters_of,
    models_held,
    schedulers,
)
from ledger_pipeline.planning.queue.prices import prices_for
from ledger_pipeline.planning.standing import Standing
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.settings.terms import Terms


def saturated_models(
    db: Connection, settings: Settings, standing: Standing
) -> dict[str, list[str]]:
    """By scheduler, for those that have any."""
    window = Window(standing.months[0], standing.months[-1])
    found = {name: list(_full_models(db, settings, name, window)) for name in schedulers(settings)}
    return {name: models for name, models in found.items() if models}


def saturated_queues(
    db: Connection, ledger: Ledger, terms: Terms, standing: Standing, models: dict[str, list[str]]
) -> tuple[list[QueueAnswer], list[str]]:
    """With a note for each that is full and cannot be replayed."""
    settings, window = ledger.settings, Window(standing.months[0], standing.months[-1])
    question = Question(target_p95_hours=terms.target_p95_hours)
    answers, notes = [], []
    for source, full in models.items():
        try:
            for cluster in clusters_of(db, settings, source, window, standing.day):
                if cluster.model in full:
                    prices = prices_for(cluster.model, terms, standing)
                    answers.append(QueueAnswer(study_of(ledger, cluster), prices, question))
        except NothingToReplay as error:
            notes.append(f"{source} is saturated, and its queue is not counted: {error}.")
    return answers, notes


def _full_models(db: Connection, settings: Settings, source: str, window: Window) -> Iterator[str]:
    """By the rule of `plan`."""
    if settings.sources[source].effective_ownership != "owned":
        return
    for model in models_held(db, source, window.months()):
        choice = ModelChoice(model)
        try:
            demand = warehouse_demand(db, settings, window, choice, source)
        except NoHourlyDemand:
            continue
        nodes = [node for node in settings.nodes if node.source == source]
        if saturated_months(demand, inventory_for(nodes, demand, choice)):
            yield model
