"""Merging the facts that two sides collected.

A side's files of facts hold only what changed on that side, so they cannot simply be laid over the
other's. What stands on each is compared with what stood when they parted.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from ledger_pipeline.core.duck import Connection, connect, identifier
from ledger_pipeline.journal.evidence import freeze
from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.journal.facts import best_of_each_key, stored_facts_sql, write_changes
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Facts, Record
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.journal.workspace import scratch_folder
from ledger_pipeline.posting.basis import is_rebased
from ledger_pipeline.posting.state import state_of
from ledger_pipeline.sources.bills.lines import LINES, TOTALS
from ledger_pipeline.sources.registry import fact_tables
from ledger_pipeline.sources.sheet.reader import ROWS

# A bill's delivery and a sheet's month replace their earlier selves, so one side's is taken whole.
_DELIVERY = "period || '/' || split_part(part, '/', 3)"
_WHOLE = {LINES.name: _DELIVERY, TOTALS.name: _DELIVERY, ROWS.name: "period || '/' || file"}
_FULLNESS = "(bool_or(is_invoiced), max(last_usage_date), sum(lines))"


@dataclass
class FactMerge:
    ledger: Ledger
    base: Journal
    ours: Journal
    theirs: Journal

    def records(self, left_out: set[str]) -> list[Record]:
        """What brings our facts up to date with theirs, for all sources but these."""
        news = [r for r in self.theirs.records(Facts) if r.seq > self.base.seq]
        news = [record for record in news if record.table in fact_tables()]
        records: list[Record] = []
        for source in sorted({record.source for record in news} - left_out):
            with scratch_folder(self.ledger) as scratch, connect(spill=scratch / "spill") as db:
                records += self._merge(db, scratch, [r for r in news if r.source == source])
        changed = {record.source for record in records if isinstance(record, Facts)}
        for source in self.ledger.settings.sources:
            records += self._state(source, source in changed)
        return records

    def _merge(self, db: Connection, scratch: Path, news: list[Facts]) -> list[Facts]:
        source, names = news[0].source, {record.table for record in news}
        if names & {LINES.name, TOTALS.name}:
            names |= {LINES.name, TOTALS.name}
        tables = [fact_tables()[name] for name in sorted(names)]
        for table in tables:
            for side in ("base", "ours", "theirs"):
                facts = stored_facts_sql(self.ledger, getattr(self, side), table, source)
                db.execute(f"create table {side}_{table.name} as {facts}")
        if wholes := [table for table in tables if table.name in _WHOLE]:
            is_later = _collected_at(self.theirs, source) > _collected_at(self.ours, source)
            db.execute(f"create table taken as {_taken_sql(wholes, is_later)}")
        origins = {str(origin): origin for record in news for origin in record.origins or []}
        records = []
        for table in tables:
            db.execute(f"create or replace table merged as {_merged_sql(table)}")
            target = scratch / f"{table.name}.parquet"
            if change := write_changes(db, table, f"ours_{table.name}", "merged", "true", target):
                evidence = [freeze(self.ledger, target.read_bytes())]
                cited = {"origins": list(origins.values()), "evidence": evidence}
                records.append(Facts(source=source, table=table.name, **change | cited))
        return records

    def _state(self, source: str, has_new_facts: bool) -> list[Record]:
        """Without a basis or a failure, a source is next modelled and posted whole. A change of
        settings stays held unless one side has posted under it."""
        settings, was = self.ledger.settings, state_of(self.ours, source)
        other = state_of(self.theirs, source)
        is_accepted = other.basis and not (other.held or is_rebased(settings, self.theirs, source))
        is_pending = was.held or is_rebased(settings, self.ours, source)
        if is_accepted if is_pending else has_new_facts:
            return [replace(other if is_pending else was, basis=None, failure=None, held=[])]
        return [replace(was, failure=None)] if has_new_facts and not was.held else []


def _collected_at(journal: Journal, source: str) -> list[datetime]:
    """When it last gave facts; empty if never."""
    return sorted(r.recorded_at for r in journal.records(Facts) if r.source == source)[-1:]


def _taken_sql(tables: list[FactTable], is_later: bool) -> str:
    """The wholes to take from them: those that only they changed, and of those that both did, the
    fuller delivery of a bill, else the one collected later."""
    ours, theirs = (_changed_sql(tables, side) for side in ("ours", "theirs"))
    wins = f"select whole from ({theirs}) where {is_later}"
    if TOTALS in tables:
        fullness = f"select {_DELIVERY} as whole, {_FULLNESS} as fullness from {{}}_{TOTALS.name}"
        wins = f"""
            select whole from ({fullness.format("theirs")} group by all) as theirs
            left join ({fullness.format("ours")} group by all) as ours using (whole)
            where coalesce(theirs.fullness {">=" if is_later else ">"} ours.fullness, true)
        """
    return f"select whole from ({theirs}) where whole not in ({ours}) or whole in ({wins})"


def _changed_sql(tables: list[FactTable], side: str) -> str:
    selects = []
    for table in tables:
        names = ", ".join(identifier(n) for n in table.columns if n not in table.incidental)
        base, own = (f"select {names} from {one}_{table.name}" for one in ("base", side))
        for rows in (f"{base} except {own}", f"{own} except {base}"):
            selects.append(f"select {_WHOLE[table.name]} as whole from ({rows})")
    return " union ".join(selects)


def _merged_sql(table: FactTable) -> str:
    base, ours, theirs = (f"from {side}_{table.name}" for side in ("base", "ours", "theirs"))
    if whole := _WHOLE.get(table.name):
        return (
            f"{ours} where {whole} not in (from taken) "
            f"union all {theirs} where {whole} in (from taken)"
        )
    both = f"(({ours} except ({base} except {theirs})) union ({theirs} except {base}))"
    return best_of_each_key(table, both)
