"""The wait that a `queueing` option predicts. It is kept in the demand trace, and frozen with it."""

from dataclasses import asdict, dataclass
from decimal import Decimal

from pydantic import TypeAdapter

from ledger_pipeline.core import clock
from ledger_pipeline.core.duck import Connection, fetch_value
from ledger_pipeline.core.jsontext import to_json
from ledger_pipeline.core.months import Window, days_in
from ledger_pipeline.decisions.options import Option
from ledger_pipeline.decisions.record import Figures
from ledger_pipeline.decisions.traces import Trace
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.planning.demand import MATERIAL_SHARE
from ledger_pipeline.planning.queue.answer import study_of
from ledger_pipeline.planning.queue.cluster import NothingToReplay, choose_cluster, schedulers
from ledger_pipeline.planning.queue.study import Study
from ledger_pipeline.planning.queue.wording import MORE_IS_SUBMITTED, doubts, name_of
from ledger_pipeline.planning.signed import holdings_of, signed_for
from ledger_pipeline.planning.standing import read_standing
from ledger_pipeline.render import display
from ledger_pipeline.render.display import duration
from ledger_pipeline.settings.terms import ZERO

_RENTED_ELSEWHERE = """
select coalesce(sum(device_hours), 0) from ledger_rows
where ownership = 'rented' and not list_contains(?::varchar[], source)
    and list_contains(?::varchar[], strftime(usage_date, '%Y-%m'))
"""


@dataclass(frozen=True)
class Prediction:
    """The waits are scaled to those observed, and None where the message says why."""

    message: str
    devices: Decimal | None = None
    mean_wait_seconds: Decimal | None = None
    p95_wait_seconds: Decimal | None = None


def predicted_waits(trace: Trace) -> dict[str, Prediction]:
    """By the option's name."""
    return TypeAdapter(dict[str, Prediction]).validate_python(trace.data.get("waits", {}))


def with_waits(trace: Trace, db: Connection, ledger: Ledger, figures: Figures) -> Trace:
    options = [option for option in figures.available if option.kind == "queueing"]
    if not (options and schedulers(ledger.settings)):
        return trace
    waits = {option.name: asdict(_predict(db, ledger, figures, option)) for option in options}
    return Trace(to_json(trace.data | {"waits": waits}).encode())


def _predict(db: Connection, ledger: Ledger, figures: Figures, option: Option) -> Prediction:
    cited, settings = figures.evidence.get("demand"), ledger.settings
    window: Window | None = cited.window if cited else None
    model = option.model or (cited.model if cited else None)
    try:
        study = study_of(ledger, choose_cluster(db, settings, None, model, window, clock.today()))
    except NothingToReplay as error:
        return Prediction(f"The wait under {option.name} is not predicted. `queue` says: {error}.")
    devices, limit = _size(db, ledger, study, figures.holding(option).devices)
    if not devices:
        return Prediction(f"{option.name} commits to no devices, so no wait is predicted.")
    if too_large := study.at(devices).jobs_too_large:
        return Prediction(
            f"Under {option.name}, {display.counted(too_large, 'job')} would never start, being "
            f"too large for {display.devices(devices)}.",
            devices,
        )
    mean, p95 = study.scaled_mean(devices), study.scaled_p95(devices)
    told = (
        f"Under {option.name}, the predicted wait on {display.devices(devices)} is {duration(mean)} on "
        f"average, and {duration(p95)} at p95, for the jobs of {name_of(study.cluster)} in "
        f"{display.span(study.cluster.months)} as they came, whatever the demand case."
    )
    more = [MORE_IS_SUBMITTED] * (devices > study.size_then)
    message = " ".join([told, *limit, *doubts(study), *more])
    return Prediction(message, devices, *(display.rounded(one or 0, 0) for one in (mean, p95)))


def _size(
    db: Connection, ledger: Ledger, study: Study, committed: Decimal
) -> tuple[Decimal, list[str]]:
    """The devices that the scheduler's jobs would have. Committed ones serve rented work first."""
    cluster, settings = study.cluster, ledger.settings
    source = settings.sources[cluster.source]
    own = [cluster.source, source.billed_by or cluster.source]
    elsewhere = fetch_value(db, _RENTED_ELSEWHERE, [own, cluster.months])
    if source.effective_ownership == "rented":
        standing = read_standing(db, ledger, cluster.day)
        signed = signed_for(cluster.model, standing.commitments, standing.models, {})
        held = [one.devices for one in holdings_of(signed) if one.holds_on(cluster.day)]
        shared = "Rented work outside its log is taken to leave those devices to it."
        return sum(held, committed), [shared] * bool(elsewhere)
    hours = days_in(cluster.months) * 24
    if elsewhere <= MATERIAL_SHARE * committed * hours:
        return study.size_today + committed, []
    unknown = "The rented work has no job log, so its own wait for committed devices is unknown."
    return study.size_today, [unknown] * (committed > ZERO)
