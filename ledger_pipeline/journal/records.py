"""What a commit can hold: one type for each kind of line. docs/journal.md says what each means.

A field that defaults to None is left out of the line while it is None. A field that is added later
needs such a default, so that earlier commits still read.
"""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from decimal import Decimal
from typing import Any, ClassVar, dataclass_transform

_TYPES: dict[str, type["Record"]] = {}
_STAMPS = ("seq", "recorded_at")


def _parser_of(annotation: Any) -> Callable[[str], Any] | None:
    if annotation in (Decimal, Decimal | None):
        return Decimal
    if annotation is dt.datetime:
        return dt.datetime.fromisoformat
    return dt.date.fromisoformat if annotation is dt.date else None


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class _Typed:
    type: ClassVar[str]
    layout: ClassVar[list[tuple[str, str, bool, Callable[[str], Any] | None]]]
    """Each field's name, its key, whether it may be left out, and how its text is read."""

    def __init_subclass__(cls, named: str | None = None) -> None:
        record: Any = dataclass(frozen=True, kw_only=True)(cls)
        if named:
            cls.type, _TYPES[named] = named, record
            cls.layout = [
                (f.name, f.name.removesuffix("_"), f.default is None, _parser_of(f.type))
                for f in fields(record)
                if f.name not in _STAMPS
            ]


class Record(_Typed):
    seq: int = field(default=0, compare=False)
    """The commit that holds it, once it has been read from one."""
    recorded_at: dt.datetime = field(default=dt.datetime.min, compare=False)

    def as_json(self) -> dict[str, Any]:
        """Its fields, under the keys that its line has."""
        return {
            key: value
            for name, key, is_optional, _ in self.layout
            if (value := getattr(self, name)) is not None or not is_optional
        }


def parse_record(line: dict[str, Any], seq: int, recorded_at: dt.datetime) -> Record:
    """Raises KeyError or TypeError for a line that this version has no type for."""
    values = dict(line)
    record = _TYPES[values.pop("type")]
    for name, key, _, parse in record.layout:
        if key in values:
            value = values.pop(key)
            values[name] = value if parse is None or value is None else parse(value)
    return record(seq=seq, recorded_at=recorded_at, **values)


class OfSource(Record):
    """Read under its source's present name."""

    source: str


class Row(Record):
    """Nearly all of a journal. Rows come last in a file, so that Python can stop at the first and
    leave them to DuckDB."""

    id: str = ""
    """Given when it is appended."""


class Entry(Row, named="entry"):
    """Dates and amounts stay as text, which is exact, and quick enough for a year's rows."""

    source: str
    usage_date: str
    project: str
    ownership: str
    node_class: str
    device_model: str | None = None
    purpose: str
    wall_hours: str | None = None
    busy_hours: str | None = None
    idle_hours: str | None = None
    spend: str
    credits: str
    notes: str | None = None
    first_recorded_on: str | None = None


class Reversal(Row, named="reversal"):
    reverses: str
    reason: str


class SettingsChange(Record, named="settings"):
    settings: dict[str, Any]
    """As `Settings.figure_settings` gives them."""


class Facts(OfSource, named="facts"):
    table: str
    rows: int
    months: list[str | None]
    """The first and the last that they touch."""
    origins: list[dict[str, str]] | None = None
    """The files or queries that they were read from. Measures are worked out, and have none."""
    evidence: list[str]


class Coverage(OfSource, named="coverage"):
    month: str
    is_covered: bool
    queued_hours: Decimal | None
    missing: str | None
    notes: str | None
    portable_notes: str | None = None
    """The notes without a bill's own names, where they have any."""
    is_assumed: bool | None = None
    """True where the source's figures may be too high, so that the trigger leaves them out."""


class SourceState(OfSource, named="source"):
    basis: str | None
    failure: str | None
    held: list[str]
    reading: str | None = None


class Rename(Record, named="rename"):
    from_: str
    to: str


class Joined(Record, named="joined"):
    """Marks a commit that stands for one of another clone's."""

    commit: str
    """That commit, as a checkpoint."""
    file: str
    """Its file, as evidence."""
    written_at: dt.datetime
    """The records that follow are read as recorded then."""
    names: dict[str, str]
    """Its number, ids and keys, where they are different here."""
    is_last: bool
    """It ended its side, whose facts are merged here."""
    evidence: list[str]


class Attestation(OfSource, named="attestation"):
    month: str
    reason: str
    invoice_total: Decimal | None = None
    """With it, the month is whole only while its bill comes to this."""


class Trigger(Record, named="trigger"):
    committed_on: dt.date
    reason: str | None
    months: int
    rented_spend: Decimal | None
    device_hours: Decimal | None
    rented_hours: Decimal | None
    queued_hours: Decimal | None
    clock: str | None
    before_credits: bool


class Serving(Record, named="serving"):
    hours_per_month: Decimal
    file: str
    evidence: list[str]


class SizingPass(Record, named="sizing"):
    evidence: list[str]
    file: str
    target: dict[str, Any]
    chosen: str | None
    devices: Decimal | None


class OfDecision(Record):
    decision_id: str


class DecisionPage(OfDecision):
    """It froze a version of the decision's page."""

    page: str
    evidence: list[str]


class Accepted(DecisionPage, named="decision"):
    file: str
    record: dict[str, Any]
    rationale: str
    override_reason: str | None
    overridden: list[str]
    sizing_seq: int | None
    watched: list[str] | None = None
    """The projects and purposes that it is narrowed to. None for the whole ledger."""
    calculation: str
    traces: dict[str, str]
    files: dict[str, str]


class Reviewed(DecisionPage, named="review"):
    firings: list[dict[str, Any]]
    record: dict[str, Any] | None = None
    review_page: str
    traces: dict[str, str]
    outcome: str
    reason: str | None
    file: str


class Supersession(DecisionPage, named="supersession"):
    superseded_by: str


class Signature(OfDecision, named="signature"):
    role: str
    name: str
    page: str
    evidence: list[str]


class Answer(OfDecision, named="answer"):
    month: str


class Observation(Record, named="observation"):
    metric: str
    date: dt.date
    value: Decimal


class Event(Record, named="event"):
    name: str
    date: dt.date


class OfOutbox(Record):
    """These serve to notice change, and never feed the rollup."""


class MonthVerdict(OfOutbox, named="verdict"):
    month: str
    verdict: str


class Raised(OfOutbox, named="alert"):
    key: str
    kind: str
    topic: str
    subject: str
    body: str
    owner: str | None
    targets: list[str]


class OfAlerts(OfOutbox):
    keys: list[str]


class Delivery(OfAlerts, named="delivery"):
    target: str


class Acknowledgement(OfAlerts, named="acknowledgement"):
    pass


class Recovery(OfAlerts, named="recovery"):
    pass
