"""The journal as the tables that dbt reads through `source('journal', ...)`."""

from ledger_pipeline.duck import Connection, file_literal, insert_rows
from ledger_pipeline.evidence.facts import stored_facts_sql
from ledger_pipeline.evidence.measures import MEASURES
from ledger_pipeline.journal.entries import AMOUNTS, ROW_FIELDS
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.ledger import Ledger

_TYPES = dict.fromkeys(AMOUNTS, "decimal(38, 9)") | {
    "usage_date": "date",
    "first_recorded_on": "date",
}
_FIELDS = ("id", "reverses", "reason", *ROW_FIELDS, "first_recorded_on")


def load_entries(db: Connection, journal: Journal) -> None:
    """Create `journal.entries`, with reversals as written: an id, `reverses` and a reason."""
    db.execute("create schema journal")
    db.execute("create table journal.commits (seq integer, recorded_at timestamp, reason varchar)")
    commits = [
        {"seq": c.seq, "recorded_at": c.recorded_at.replace(tzinfo=None), "reason": c.reason}
        for c in journal.commits
    ]
    insert_rows(db, "journal.commits", commits)
    files = [file_literal(commit.path) for commit in journal.commits if commit.has_rows]
    as_text = ", ".join(f"'{name}': 'varchar'" for name in ("type", *_FIELDS))
    lines = (
        f"read_json([{', '.join(files)}], format = 'newline_delimited', columns = {{{as_text}}})"
        if files
        else "(select " + ", ".join(f"null::varchar as {n}" for n in ("type", *_FIELDS)) + ")"
    )
    typed = ", ".join(
        f"{name}::{_TYPES.get(name, 'varchar')} as {name}" for name in _FIELDS if name != "source"
    )
    db.execute(
        f"""
        create table journal.entries as
        select split_part(id[2:], '.', 1)::integer as seq, {typed},
            coalesce(map($old::varchar[], $new::varchar[])[source], source) as source
        from {lines} where type in ('entry', 'reversal')
        """,
        {"old": list(names := journal.source_names()), "new": list(names.values())},
    )


def load_journal_tables(db: Connection, ledger: Ledger, journal: Journal) -> None:
    load_entries(db, journal)
    db.execute("""create table journal.records
        (position integer, seq integer, recorded_at timestamp, type varchar, body json)""")
    records = [
        {
            "position": position,
            "seq": record["seq"],
            "recorded_at": record["recorded_at"].replace(tzinfo=None),
            "type": record["type"],
            "body": record,
        }
        for position, record in enumerate(journal.records(), 1)
        if record["type"] not in ("facts", "settings")
    ]
    insert_rows(db, "journal.records", records)
    sources = sorted({record["source"] for record in journal.records("facts")})
    for table in MEASURES:
        db.execute(f"create table journal.{table.name} (source varchar, {table.definition()})")
        for source in sources:
            facts = stored_facts_sql(ledger, journal, table, source)
            db.execute(f"insert into journal.{table.name} select ?, * from ({facts})", [source])
