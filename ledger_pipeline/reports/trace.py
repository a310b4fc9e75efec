"""All that stands behind one month, one entry or a change between months, as plain data."""

from datetime import date

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import month_of
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Attestation
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.reports import provenance
from ledger_pipeline.reports.change import read_change
from ledger_pipeline.reports.provenance import Row
from ledger_pipeline.warehouse.queries import open_warehouse

_IN_MONTH = "strftime(usage_date, '%Y-%m') = $1"
_SOURCES = """
    select
        source, coalesce(kind, 'log') as kind,
        if(is_collected, is_covered, null) as is_covered, notes, queued_hours,
        coalesce(row_count, 0) as entries, owned_hours, rented_hours, spend, credits
    from (from source_coverage where month = $1)
    full join (from source_totals where month = $1 and row_count > 0) using (source)
    order by source
"""
_CORRECTIONS = """
    select * exclude (month) from ledger_corrections where month = $1 order by seq, source
"""


def explain_month(ledger: Ledger, month: str, as_of: date | int | None = None) -> Row:
    with open_warehouse(ledger, as_of) as db:
        journal, about = _context(ledger, db)

        def rows(sql: str) -> list[Row]:
            return fetch_dicts(db, sql, [month])

        rollup = rows("from monthly_rollup where month = $1") or _refuse_month(db, month)
        entries = rows(f"""from ledger_entries semi join ledger_rows using (entry_id)
            where {_IN_MONTH} order by usage_date, ledger_entries.rowid""")
        postings = rows(f"select distinct source, seq from ledger_entries where {_IN_MONTH}")
        found = {
            "month": month,
            "rollup": rollup[0],
            "sources": rows(_SOURCES),
            "bills": rows("from bill_reconciliation where billing_month = $1"),
            "classes": rows("select * exclude (month) from bill_classes where month = $1"),
            "evaluation": next(iter(rows("from trigger_evaluations where month = $1")), None),
            "counts": rows("""select * exclude (month, answers_before) from trigger_counts
                where month = $1 order by is_backtest, measure"""),
            "corrections": rows(_CORRECTIONS),
        }
    lines = provenance.sheet_lines(ledger, journal, entries)
    facts = provenance.facts_behind(journal, month, {(p["source"], p["seq"]) for p in postings})
    return {
        **found,
        "entries": [entry | {"lines": lines.get(entry["entry_id"], [])} for entry in entries],
        "attestations": _attestations(journal, month),
        **provenance.describe_facts(facts),
        **about,
    }


def explain_entry(ledger: Ledger, entry_id: str, as_of: date | int | None = None) -> Row:
    with open_warehouse(ledger, as_of) as db:
        journal, about = _context(ledger, db)
        found = fetch_dicts(db, "from ledger_entries where entry_id = ?", [entry_id])
        if not found:
            raise LedgerError(f"there is no entry {entry_id}; `explain MONTH` lists a month's")
        entry, history = found[0], _history(db, found[0])
    month, source = month_of(entry["usage_date"]), entry["source"]
    then = journal.as_of(entry["seq"])
    then.pending_renames = journal.source_names()
    sources = provenance.journalled_sources(journal)
    bearing = [source, *(name for name in sources if sources[name].get("observes") == source)]
    facts = provenance.facts_behind(then, month, {(source, entry["seq"])})
    lines = {} if entry["reverses"] else provenance.sheet_lines(ledger, then, [entry])
    return {
        "entry": entry | {"lines": lines.get(entry_id, [])},
        "is_standing": not entry["reverses"] and all(e["reverses"] != entry_id for e in history),
        "commit": ledger.name_of(then.commits[-1].path),
        "history": history,
        "attestations": [a for a in _attestations(then, month) if a["source"] == source],
        **provenance.describe_facts([record for record in facts if record.source in bearing]),
        **about,
    }


def explain_change(
    ledger: Ledger, month: str, against: str, as_of: date | int | None = None
) -> Row:
    with open_warehouse(ledger, as_of) as db:
        now, then = (
            (fetch_dicts(db, "from monthly_rollup where month = ?", [m]) or _refuse_month(db, m))[0]
            for m in (month, against)
        )
        return read_change(db, now, then) | _context(ledger, db)[1]


def _context(ledger: Ledger, db: Connection) -> tuple[Journal, Row]:
    """The journal as far as this warehouse reflects it, and what any answer ends with."""
    [about] = fetch_dicts(
        db,
        """select seq, currency, is_synthetic, through_month as through, checkpoint as head
        from journal_head, ledger_settings""",
    )
    return ledger.journal().as_of(about.pop("seq")), about


def _refuse_month(db: Connection, month: str) -> list[Row]:
    [(first, last, through)] = db.execute("""
        select start_month, (select max(month) from monthly_rollup), through_month
        from ledger_settings, journal_head
    """).fetchall()
    end = f"{last or first}{' (--through) until the next run' * bool(through)}"
    raise LedgerError(f"{month} is outside the rollup, which runs from {first} to {end}")


def _attestations(journal: Journal, month: str) -> list[Row]:
    return [
        {key: getattr(record, key) for key in ("source", "reason", "seq", "recorded_at")}
        for record in journal.records(Attestation)
        if record.month == month
    ]


def _history(db: Connection, entry: Row) -> list[Row]:
    """The entry with its earlier and later versions and the reversals between them, in order."""
    related = fetch_dicts(
        db,
        """from ledger_entries where source = $1 and (usage_date = $2 or source = 'log')
        order by rowid""",
        [entry["source"], entry["usage_date"]],
    )
    commits: dict[int, list[Row]] = {}
    for row in related:
        commits.setdefault(row["seq"], []).append(row)
    links = [(row["entry_id"], row["reverses"]) for row in related if row["reverses"]]
    links += [pair for rows in commits.values() for pair in _replacements(rows)]
    linked, size = {entry["entry_id"]}, 0
    while len(linked) > size:
        size = len(linked)
        linked.update(end for link in links if not linked.isdisjoint(link) for end in link)
    return [row for row in related if row["entry_id"] in linked]


def _replacements(commit: list[Row]) -> list[tuple[str, str]]:
    """The journal does not say which entry took a reversed one's place. It is the only one posted
    beside the only reversal, or else one with the same labels."""
    reversals = [row for row in commit if row["reverses"]]
    posted = [row for row in commit if not row["reverses"]]
    return [
        (old["entry_id"], new["entry_id"])
        for old in reversals
        for new in posted
        if len(commit) == 2 or all(old[key] == new[key] for key in provenance.LABELS)
    ]
