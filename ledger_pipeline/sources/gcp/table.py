"""Collecting from the export in BigQuery: only the days whose lines have changed are summed."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from ledger_pipeline.core.errors import LedgerError, SourceMissing
from ledger_pipeline.core.months import month_of
from ledger_pipeline.settings.gcp import GcpBilling
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.gcp import facts, query
from ledger_pipeline.sources.gcp.client import BigQuery, size_text
from ledger_pipeline.sources.gcp.skus import candidates_for

# A line's partition can be a little older than its usage, since days there are not all UTC.
PARTITION_MARGIN = timedelta(days=2)
# How far beyond the ledger's own months the late usage on their invoices is looked for.
INVOICE_MARGIN = timedelta(days=7)


def collect_table(collection: Collection[GcpBilling]) -> None:
    service = BigQuery(collection.source)
    export = service.describe()
    stamps = _day_stamps(collection, service, export)
    changed = [
        day
        for day, stamp in stamps.items()
        if not collection.memory.is_unchanged(f"{export.name} {day}", stamp)
    ]
    if not any(month_of(day) in collection.window for day in stamps):
        collection.warn(_nothing_there(collection, export))
    if not changed:
        return
    _sum_lines(collection, service, export, min(changed), max(changed) + timedelta(days=1))
    collection.cite(f"bigquery:{export.name}")
    for day in changed:
        collection.memory.remember(f"{export.name} {day}", stamps[day])


def probe_table(collection: Collection[GcpBilling]) -> str:
    service = BigQuery(collection.source)
    export = service.describe()
    scanned = service.estimate(*_lines_query(collection, export, *_days_wanted(collection)))
    if not (days := _day_stamps(collection, service, export)):
        raise SourceMissing(_nothing_there(collection, export))
    return (
        f"{export.name} has usage from {min(days)} to {max(days)}; "
        f"reading all of it scans {size_text(scanned)}"
    )


def _nothing_there(collection: Collection[GcpBilling], export: query.Export) -> str:
    first, last = collection.window.first, collection.window.last
    return (
        f"{export.name} has no lines from {first} {f'to {last}' if last else 'on'}, so that usage "
        "is unknown. An export holds nothing from before it was switched on"
    )


def _days_wanted(collection: Collection[GcpBilling]) -> tuple[date, date]:
    """The first day, and the day after the last."""
    window, owed = collection.window, facts.owed_months(collection)
    return (
        window.start_day - INVOICE_MARGIN * (window.first == owed.first),
        window.end_day + INVOICE_MARGIN * (window.last == owed.last),
    )


def _day_stamps(
    collection: Collection[GcpBilling], service: BigQuery, export: query.Export
) -> dict[date, str]:
    times = _times(*_days_wanted(collection))
    with collection.progress("looking for new lines"):
        return {
            row["usage_date"]: f"{row['lines']} {row['exported_at']}"
            for page in service.run(query.days_sql(export), times)
            for row in page.to_pylist()
        }


def _sum_lines(
    collection: Collection[GcpBilling],
    service: BigQuery,
    export: query.Export,
    first: date,
    until: date,
) -> None:
    db, pages = collection.db, 0
    with collection.progress("summing in BigQuery") as advance:
        for page in service.run(*_lines_query(collection, export, first, until)):
            db.register("page", page)
            db.execute(f"""
                {"insert into gcp_sums" if pages else "create table gcp_sums as"}
                select {export.is_detailed} as is_detailed, * replace (
                    usage_start_at::timestamp as usage_start_at,
                    usage_end_at::timestamp as usage_end_at,
                    exported_at::timestamp as exported_at
                )
                from page
            """)
            pages += 1
            advance(page.num_rows)
    if not pages:
        raise LedgerError("its lines vanished while they were read. Run again", file=export.name)
    facts.offer(collection, "gcp_sums")


def _lines_query(
    collection: Collection[GcpBilling], export: query.Export, first: date, until: date
) -> tuple[str, dict[str, Any]]:
    texts = query.text_parameters(collection.attributes, candidates_for(collection))
    return query.lines_sql(export, collection.attributes), texts | _times(first, until)


def _times(first: date, until: date) -> dict[str, Any]:
    days = {"usage_from": first, "usage_until": until, "first_partition": first - PARTITION_MARGIN}
    return {name: datetime.combine(day, time(), UTC) for name, day in days.items()}
