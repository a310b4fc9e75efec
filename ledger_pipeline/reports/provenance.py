"""The evidence behind a month or an entry, and the files that it was read from."""

from datetime import timedelta
from typing import Any

from ledger_pipeline.core.duck import connect, fetch_dicts
from ledger_pipeline.journal.facts import stored_facts_sql
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Facts, SettingsChange
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.sources.registry import reader_for

Row = dict[str, Any]

LABELS = ("project", "ownership", "node_class", "device_model", "purpose")


def facts_behind(journal: Journal, month: str, postings: set[tuple[str, int]]) -> list[Facts]:
    """The collected facts that touch this month, or that arrived with these entries, which are
    given by source and commit: a later bill can correct an earlier month."""
    return [
        record
        for record in journal.records(Facts)
        # Demand and operations are kept like facts, but are worked out rather than read.
        if record.origins is not None
        and (_touches(record, month) or (record.source, record.seq) in postings)
    ]


def _touches(record: Facts, month: str) -> bool:
    first, last = record.months
    return bool((first or month) <= month <= (last or month))


def describe_facts(facts: list[Facts]) -> Row:
    """The evidence files, and each version of a source file with the commit that first read it."""
    files: dict[tuple[str, str, str | None], Row] = {}
    evidence = []
    for record in facts:
        stamp = {"source": record.source, "seq": record.seq, "recorded_at": record.recorded_at}
        held = {"table": record.table, "rows": record.rows, "months": record.months}
        evidence += [stamp | held | {"file": f"evidence/{name}"} for name in record.evidence]
        for origin in record.origins or ():
            version = (record.source, origin["name"], origin.get("sha256"))
            files.setdefault(version, stamp | {"name": version[1], "sha256": version[2]})
    return {"evidence": evidence, "source_files": list(files.values())}


def journalled_sources(journal: Journal) -> dict[str, Row]:
    """Every source's last settings, under its present name."""
    names = journal.source_names()
    return {
        names.get(name, name): source
        for record in journal.records(SettingsChange)
        for name, source in record.settings["sources"].items()
    }


def sheet_lines(ledger: Ledger, journal: Journal, entries: list[Row]) -> dict[str, list[Row]]:
    """By entry id, the lines of a sheet that gave it, numbered as when they were first read."""
    sources, found = journalled_sources(journal), {}
    for name in {entry["source"] for entry in entries}:
        if sources.get(name, {}).get("kind") != "sheet":
            continue
        own = [entry for entry in entries if entry["source"] == name]
        by_day = _facts_by_day(ledger, journal, name, {entry["usage_date"] for entry in own})
        for entry in own:
            facts = _likeliest(by_day.get(entry["usage_date"], []), entry)
            found[entry["entry_id"]] = [{"file": f["file"], "line": f["line"]} for f in facts]
    return found


def _facts_by_day(
    ledger: Ledger, journal: Journal, source: str, days: set[Any]
) -> dict[Any, list[Row]]:
    [table] = reader_for("sheet").TABLES
    with connect() as db:
        # A local time may fall on the UTC day before or after.
        facts = fetch_dicts(
            db,
            f"""select *, started_at::date - is_local::integer as first_day,
                coalesce(ended_at, started_at)::date + is_local::integer as last_day
            from ({stored_facts_sql(ledger, journal, table, source)})
            where first_day <= ? and last_day >= ? and is_other is not true
            order by file, line""",
            [max(days), min(days)],
        )
    by_day: dict[Any, list[Row]] = {}
    for fact in facts:
        first, last = max(fact["first_day"], min(days)), min(fact["last_day"], max(days))
        for offset in range((last - first).days + 1):
            by_day.setdefault(first + timedelta(days=offset), []).append(fact)
    return by_day


def _likeliest(facts: list[Row], entry: Row) -> list[Row]:
    """Rules may have relabelled a row, and midnight or a rate changed its amounts, so each field
    narrows the candidates only if it leaves some. More than one may remain."""
    for key in (*LABELS, "notes", "wall_hours", "busy_hours", "spend"):
        may_be_filled_in = key in LABELS
        alike = [f for f in facts if f[key] == entry[key] or (may_be_filled_in and f[key] is None)]
        facts = alike or facts
    return facts
