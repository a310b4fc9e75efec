"""The journal as the tables that dbt reads through `source('journal', ...)`."""

from pathlib import Path

from ledger_pipeline.core.duck import Connection, insert_rows
from ledger_pipeline.journal.facts import stored_facts_sql
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.measures import MEASURES
from ledger_pipeline.journal.records import Facts, Record, SettingsChange
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.warehouse.entries import load_entries


def load_journal_tables(db: Connection, ledger: Ledger, journal: Journal, scratch: Path) -> None:
    load_entries(db, ledger, journal, scratch)
    db.execute("""create table journal.records
        (position integer, seq integer, recorded_at timestamp, type varchar, body json)""")
    records = [
        {
            "position": position,
            "seq": record.seq,
            "recorded_at": record.recorded_at.replace(tzinfo=None),
            "type": record.type,
            "body": record.as_json(),
        }
        for position, record in enumerate(journal.records(Record), 1)
        if not isinstance(record, Facts | SettingsChange)
    ]
    insert_rows(db, "journal.records", records)
    sources = sorted({record.source for record in journal.records(Facts)})
    for table in MEASURES:
        db.execute(f"create table journal.{table.name} (source varchar, {table.definition()})")
        for source in sources:
            facts = stored_facts_sql(ledger, journal, table, source)
            db.execute(f"insert into journal.{table.name} select ?, * from ({facts})", [source])
