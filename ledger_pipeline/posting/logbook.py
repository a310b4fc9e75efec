"""What a person records directly: logged rows and their corrections."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from ledger_pipeline.core import clock
from ledger_pipeline.core.errors import LedgerError, UsageError
from ledger_pipeline.core.months import last_settled_month, month_of
from ledger_pipeline.journal.entries import entry_for, find_row, rows_holding
from ledger_pipeline.journal.ledger import SETTINGS_NAME, Ledger
from ledger_pipeline.journal.records import Entry, Reversal, Row, SettingsChange
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting.row_doubts import content_of, doubts
from ledger_pipeline.posting.state import API_ONLY_REFUSAL
from ledger_pipeline.settings.checks import LOG_SOURCE
from ledger_pipeline.sources.sheet import fields


@dataclass(frozen=True)
class Typed:
    """The fields of `log`, each None where it was not given."""

    usage_date: date | None = None
    project: str | None = None
    node: str | None = None
    purpose: str | None = None
    hours: Decimal | None = None
    clock: str | None = None
    spend: Decimal | None = None
    notes: str | None = None

    def over(self, defaults: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return asdict(Typed()) | defaults | given


def log(ledger: Ledger, typed: Typed) -> Row:
    """Append one row, taking its project, node and clock from the last one if they are left out."""
    with ledger.writing() as journal:
        defaults = {"usage_date": clock.today()} | _last_labels(journal)
        entry = entry_for(_row(ledger, typed.over(defaults)))
        journal.append([*_footing(ledger, journal), entry])
        return _just_appended(journal, 1)[0]


def correct(ledger: Ledger, entry_id: str, reason: str, typed: Typed | None) -> list[Row]:
    """Reverse a logged entry and, unless `typed` is None, post it again with these changes."""
    entry_id = entry_id.strip().upper()
    with ledger.writing() as journal:
        old = _standing_logged_entry(ledger, journal, entry_id)
        rows: list[Row] = [Reversal(reverses=entry_id, reason=reason)]
        if typed:
            new = entry_for(_row(ledger, typed.over(_corrigible(old, typed))))
            if new == content_of(old):
                raise LedgerError(f"{entry_id} already says that, so nothing was changed")
            first_recorded_on = old.first_recorded_on or old.recorded_at.date().isoformat()
            rows.append(replace(new, first_recorded_on=first_recorded_on))
        journal.append([*(_footing(ledger, journal) if typed else []), *rows], reason)
        return _just_appended(journal, len(rows))


def logged_entries(journal: Journal) -> Iterator[Entry]:
    """Newest first."""
    return rows_holding(journal, Entry, f'"source":"{LOG_SOURCE}"')


def standing_logged_entries(journal: Journal) -> list[Entry]:
    """Most reversals are of collected rows, and are not read: that of a logged row shares a commit
    with its replacement, or is alone in one."""
    entries = list(logged_entries(journal))
    seqs = {entry.seq for entry in entries}
    shared = Journal(journal.folder, [commit for commit in journal.commits if commit.seq in seqs])
    reversals = [
        *rows_holding(shared, Reversal, '"type":"reversal"'),
        *rows_holding(journal, Reversal, '.1","reverses":'),
    ]
    gone = {reversal.reverses for reversal in reversals}
    return [entry for entry in entries if entry.id not in gone]


def doubts_about(ledger: Ledger, row: Row) -> list[str]:
    if not isinstance(row, Entry):
        return []
    others = [one for one in standing_logged_entries(ledger.journal()) if one.id != row.id]
    return list(doubts(ledger.settings, row, others))


def moves_by(ledger: Ledger, rows: list[Row]) -> list[str]:
    """Both figures of each closed month that these rows, just appended, have moved."""
    settled = last_settled_month(clock.today(), ledger.settings.settle_days)
    if all(isinstance(row, Entry) and row.usage_date[:7] > settled for row in rows):
        return []
    from ledger_pipeline.posting.closed_months import describe_moves

    return describe_moves(ledger, rows[0].seq - 1)


def _just_appended(journal: Journal, count: int) -> list[Row]:
    return [find_row(journal, f"E{journal.seq}.{position + 1}") for position in range(count)]


def _footing(ledger: Ledger, journal: Journal) -> list[SettingsChange]:
    """The changed settings that a logged row is read under. The others wait for a run, which can
    hold what they would alter."""
    if not (last := journal.last(SettingsChange)):
        return []
    was, now = last.settings, ledger.settings
    if was["currency"] != now.currency and _holds_money(journal):
        raise LedgerError(
            f"the journal's money is in {was['currency']}. Set `currency: {was['currency']}` again",
            file=SETTINGS_NAME,
        )
    start = min(was["start"], now.start)
    settings = was | {"currency": now.currency, "start": start, "api_only": now.api_only}
    return [] if settings == was else [SettingsChange(settings=settings)]


def _holds_money(journal: Journal) -> bool:
    gone = {record.reverses for record in rows_holding(journal, Reversal, '"type":"reversal"')}
    entries = rows_holding(journal, Entry, '"type":"entry"')
    return any(Decimal(record.spend) for record in entries if record.id not in gone)


def _row(ledger: Ledger, values: dict[str, Any]) -> dict[str, Any]:
    settings = ledger.settings
    if settings.api_only:
        raise LedgerError(API_ONLY_REFUSAL)
    is_not_run = fields.parse_purpose(values["purpose"]) == fields.NOT_RUN
    for name in ("node",) if is_not_run else ("project", "node", "purpose", "hours"):
        if values[name] is None or not str(values[name]).strip():
            raise UsageError(f"--{name} is needed for this row")
    row = fields.typed_row(**values)
    if month_of(row["usage_date"]) < settings.start:
        raise LedgerError(f"{row['usage_date']} is before this ledger's start, {settings.start}")
    row["project"] = row["project"] or "unassigned"
    row["idle_hours"] = row["idle_hours"] or Decimal(0)
    return {"source": LOG_SOURCE} | row


def _typed_fields(record: Entry) -> dict[str, Any]:
    """An entry as the flags that would log it."""
    wall, busy = record.wall_hours, record.busy_hours
    has_clock = record.purpose not in (fields.NOT_RUN, fields.IDLE_RESERVATION)
    is_idle = record.purpose == fields.IDLE_RESERVATION
    return {
        "usage_date": date.fromisoformat(record.usage_date),
        "project": record.project,
        "node": f"{record.ownership}, {record.node_class}",
        "purpose": record.purpose,
        "hours": Decimal((record.idle_hours if is_idle else wall or busy) or 0),
        "clock": (fields.WALL_CLOCK if wall else fields.DEVICE_BUSY) if has_clock else None,
        "spend": Decimal(record.spend),
        "notes": record.notes,
    }


def _corrigible(old: Entry, typed: Typed) -> dict[str, Any]:
    """What a correction keeps. Amounts that only followed from a label go when it changes."""
    kept = _typed_fields(old)
    if typed.node and fields.parse_node(typed.node)[0] != old.ownership:
        kept["spend"] = None
    if typed.purpose and fields.NOT_RUN in (old.purpose, fields.parse_purpose(typed.purpose)):
        kept |= {"hours": None, "spend": None}
    return kept


def _last_labels(journal: Journal) -> dict[str, Any]:
    """Those of the last row logged, as since corrected. A NOT-RUN row says nothing of the work in
    hand, and nor does a voided row or the correction of an older one."""
    # A correction's reversal and replacement share a commit, which their ids begin with.
    replacements: dict[str, Entry | None] = {}
    for logged in logged_entries(journal):
        record: Entry | None = logged
        if reversed_by := next(rows_holding(journal, Reversal, f'"reverses":"{logged.id}"'), None):
            record = replacements.get(reversed_by.id.partition(".")[0])
        if logged.first_recorded_on:
            replacements[logged.id.partition(".")[0]] = record
        elif record and record.purpose != fields.NOT_RUN:
            last = _typed_fields(record)
            return {name: last[name] for name in ("project", "node", "clock")}
    return {}


def _standing_logged_entry(ledger: Ledger, journal: Journal, entry_id: str) -> Entry:
    record = find_row(journal, entry_id)
    if not isinstance(record, Entry):
        raise LedgerError(f"{entry_id} is a reversal; to bring its row back, log the row again")
    if later := next(rows_holding(journal, Reversal, f'"reverses":"{entry_id}"'), None):
        raise LedgerError(f"{entry_id} was already reversed by {later.id}: {later.reason}")
    name = journal.source_names().get(record.source) or record.source
    if name == LOG_SOURCE:
        return record
    source = ledger.settings.sources.get(name)
    if source and source.family == "typed":
        raise LedgerError(
            f"{entry_id} comes from the sheet {name} ({', '.join(source.path)}). Edit it there "
            "and `run`; the run reverses this entry and posts the new one"
        )
    raise LedgerError(
        f"{entry_id} was collected from {name}. Fix the export and `run`, or read the month again "
        f"with `restate {record.usage_date[:7]} --source {shlex.quote(name)} --reason REASON`. To change its "
        "labels, edit `rules` in ledger.yaml and `run --repost --reason REASON`"
    )
