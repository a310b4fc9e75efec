"""Logged rows whose project a rule renames. No model sees them, so a repost corrects them."""

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.journal.entries import ROW_FIELDS, entry_for
from ledger_pipeline.journal.records import Reversal, Row
from ledger_pipeline.settings.checks import LOG_SOURCE


def renamed_rows(db: Connection, reason: str) -> list[Row]:
    """A reversal and a replacement for each. Reads the view `standing`."""
    renamed = fetch_dicts(
        db,
        f"""
        select standing.* replace (renames.project as project)
        from standing
        inner join int_project_renames as renames on lower(standing.project) glob renames.pattern
        where standing.source = '{LOG_SOURCE}'
        qualify row_number() over (partition by id order by renames.rule_number) = 1
            and standing.project != renames.project
        order by usage_date, id
        """,
    )
    kept = (*ROW_FIELDS, "first_recorded_on")
    return [
        *(Reversal(reverses=row["id"], reason=reason) for row in renamed),
        *(entry_for({name: row[name] for name in kept}) for row in renamed),
    ]
