"""A whole run, as the command line asks for it."""

import uuid
from dataclasses import dataclass, field

from ledger_pipeline.ledger import Ledger
from ledger_pipeline.months import Window
from ledger_pipeline.posting import collecting, modelling
from ledger_pipeline.posting.post import Posted, post
from ledger_pipeline.warehouse import dbt, publishing
from ledger_pipeline.workspace import run_folder


@dataclass(frozen=True)
class Request:
    months: Window | None = None
    sources: tuple[str, ...] = ()
    through: str | None = None
    repost_reason: str | None = None


def run_steps(ledger: Ledger, request: Request) -> Posted:
    folder = run_folder(ledger, uuid.uuid4().hex)
    for name in request.sources or ledger.settings.sources:
        collecting.collect(ledger, name, request.months)
    dbt.require_sound(modelling.model(ledger, folder))
    posted = post(ledger, folder, request.repost_reason)
    publishing.set_rollup_end(ledger, request.through)
    dbt.require_sound(publishing.rebuild(ledger))
    return posted


materialize = run_steps
