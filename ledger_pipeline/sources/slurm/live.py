"""Asking a running Slurm for its jobs, month by month."""

from datetime import timedelta

from ledger_pipeline.core import clock
from ledger_pipeline.core.months import this_month
from ledger_pipeline.settings.schedulers import Slurm
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.schedulers.set_aside import SetAside
from ledger_pipeline.sources.schedulers.sightings import (
    ZONE_MARGIN,
    month_end,
    month_start,
    sighting,
)
from ledger_pipeline.sources.schedulers.tables import SIGHTINGS
from ledger_pipeline.sources.slurm.command import Sacct
from ledger_pipeline.sources.slurm.export import read_export

# The controller's records reach the database a little late.
_DELAY = timedelta(hours=1)
_SETTLED = "settled"


def collect_live(collection: Collection[Slurm]) -> None:
    wanted = [month for month in collection.window.months() if month <= this_month()]
    months = [m for m in wanted if _name(m) not in collection.memory.known]
    sacct, set_aside = Sacct(collection), SetAside(collection)
    with collection.progress("asking sacct", len(months)) as advance:
        for month in months:
            _collect_month(sacct, month, set_aside)
            advance()


def _name(month: str) -> str:
    return f"sacct for {month}"


def _collect_month(sacct: Sacct, month: str, set_aside: SetAside) -> None:
    collection, now = sacct.collection, clock.now().replace(tzinfo=None)
    # The margin covers a wrapper through which TZ does not reach sacct.
    reply = sacct.ask(month_start(month) - ZONE_MARGIN, month_end(month) + ZONE_MARGIN)
    file = collection.saved(_name(month), reply)
    reading = read_export(collection, file, set_aside, month)
    collection.cite(_name(month))
    if reading.survey and now >= month_end(month):
        collection.add_rows(SIGHTINGS, [sighting(month, "asked")])
        # Once a runaway is repaired, only the reply for its first month shows it.
        if reading.is_clean and reading.is_settled and now >= month_end(month) + _DELAY:
            collection.memory.remember(_name(month), _SETTLED)
