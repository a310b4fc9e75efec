"""When a bill that has come again may not replace the one that was posted."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from ledger_pipeline.core.disk import digest_of
from ledger_pipeline.core.duck import fetch_dicts, fetch_value
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import first_day
from ledger_pipeline.journal.fact_files import read_sql
from ledger_pipeline.journal.facts import stored_files
from ledger_pipeline.settings.bills import Bill
from ledger_pipeline.sources.bills.cache import Scanned
from ledger_pipeline.sources.bills.delivered import LINE_FACTS
from ledger_pipeline.sources.bills.lines import LINES, TOTALS
from ledger_pipeline.sources.collection import Collection


@dataclass(frozen=True)
class Stored:
    """What the journal holds of a billing period, or of one increment to it."""

    period: str
    parts: list[str]
    lines: int
    last_day: date
    exports: set[str]
    places: set[str]
    ends_cleanly: bool


def stored_of(collection: Collection[Bill], period: str, batch: str) -> Stored:
    rows = fetch_dicts(
        collection.db,
        "select * from stored_totals where period = ? and split_part(part, '/', 3) = ?",
        [period, batch],
    )
    own = [row for row in rows if row["usage_month"] == period] or rows
    return Stored(
        period,
        parts=[row["part"] for row in rows],
        lines=max((row["delivered_lines"] for row in own), default=0),
        last_day=max((row["last_usage_date"] for row in own), default=date.min),
        exports={export for row in own for export in json.loads(row["exports"])},
        places={place for row in own for place in json.loads(row["places"])},
        ends_cleanly=any(row["ends_cleanly"] for row in own),
    )


def exports_of(files: list[Scanned]) -> set[str]:
    return {file.part.manifest.export for file in files if file.part.manifest}


def places_of(files: list[Scanned]) -> set[str]:
    return {digest_of(file.name) for file in files}


def may_replace(collection: Collection[Bill], files: list[Scanned], stored: Stored) -> bool:
    """Judges the table `delivered`. False if part of it has vanished; an error if it is held."""
    if not stored.parts or (collection.is_restating and stored.period in collection.window):
        return True
    restate = (
        f"`compute-ledger restate {stored.period} --source {collection.name} --reason R --force`"
    )
    has_manifests = all(file.part.manifest for file in files)
    if has_manifests and exports_of(files) < stored.exports:
        gone = ", ".join(sorted(stored.exports - exports_of(files)))
        collection.warn(
            f"the {stored.period} delivery of {gone} is gone, so that period stands as it was "
            f"posted. Put it back, or accept the loss with {restate}"
        )
        return False
    doubt = (_manifest_doubt if has_manifests else _loose_doubt)(collection, files, stored)
    if doubt := doubt or _earlier_doubt(collection, files, stored):
        raise LedgerError(
            f"the bill for {stored.period} came back {doubt}, so it is held and what was posted "
            f"stands. If some of it is missing, fetch it again. If it is right, use {restate}",
            file=files[0].name,
        )
    return True


def _earlier_doubt(
    collection: Collection[Bill], files: list[Scanned], stored: Stored
) -> str | None:
    """An invoice is never taken back, and files that were once replaced do not come again."""
    db, parts = collection.db, {"parts": stored.parts}
    was_invoiced, is_same = db.execute(
        """select bool_or(is_invoiced), (sum(billed_total), sum(effective_total)) = (
            select (sum(billed_cost), sum(effective_cost)) from delivered
            where list_contains($parts, part)
        ) from stored_totals where list_contains($parts, part)""",
        parts,
    ).fetchall()[0]
    if is_same:
        return None
    if was_invoiced and not fetch_value(db, "select bool_or(is_invoiced) from delivered"):
        return "as an earlier delivery, from before its invoice"
    if not (
        history := stored_files(collection.ledger, collection.journal, TOTALS, collection.name)
    ):
        return None
    deliveries = "select files from ({}) where list_contains($parts, part)"
    replaced = db.execute(
        f"{deliveries.format(read_sql(TOTALS, list(dict.fromkeys(history))))} "
        f"except {deliveries.format('from stored_totals')}",
        parts,
    ).fetchall()
    is_replaced = (json.dumps(sorted(file.sha256 for file in files)),) in replaced
    return "as an earlier delivery, which a later one had replaced" if is_replaced else None


def _fewer(collection: Collection[Bill], stored: Stored) -> str | None:
    lines = fetch_value(collection.db, "select sum(lines) from delivered")
    return f"with fewer lines ({lines:,}, not {stored.lines:,})" if lines < stored.lines else None


def _manifest_doubt(
    collection: Collection[Bill], files: list[Scanned], stored: Stored
) -> str | None:
    fewer = _fewer(collection, stored)
    if fewer and stored.exports - exports_of(files):
        return f"from another export, {fewer}"
    days: dict[str, list[date]] = defaultdict(list)
    for file in files:
        if (manifest := file.part.manifest) and manifest.days:
            days[manifest.export] += manifest.days
    starts_late = any(min(own) > first_day(stored.period) for own in days.values())
    ends_early = any(max(own) < stored.last_day for own in days.values())
    if (starts_late and any(_lost_days(collection, stored))) or (ends_early and fewer):
        return "from a run that covers fewer days"
    return None


def _loose_doubt(collection: Collection[Bill], files: list[Scanned], stored: Stored) -> str | None:
    if fewer := _fewer(collection, stored):
        return f"{fewer} and no manifest to show that it is whole"
    if stored.places - places_of(files):
        # A new download under a new name repeats the old one's days. Another week's does not.
        lost = _lost_days(collection, stored)
        if any(lost) and (all(lost) or len(stored.places) > 1):
            return "without one of its files, whose usage no other file has"
    is_open = stored.ends_cleanly and not all(file.ends_cleanly for file in files)
    if is_open and _is_changed_in_place(collection, stored):
        return "changed and with no end to its last line, as if it were cut there"
    return None


def _lost_days(collection: Collection[Bill], stored: Stored) -> list[bool]:
    """For each account and day that had accelerator lines, whether it now has none."""
    days = "select distinct account, usage_start_at::date as day, true as is_there"
    found = collection.db.execute(
        f"""
        select new.is_there is null
        from ({days} from {collection.stored(LINES)} where list_contains($parts, part)) as old
        left join ({days} from ({LINE_FACTS})) as new
            on old.account is not distinct from new.account and old.day = new.day
        """,
        {"parts": stored.parts},
    )
    return [is_lost for (is_lost,) in found.fetchall()]


def _is_changed_in_place(collection: Collection[Bill], stored: Stored) -> bool:
    return fetch_value(
        collection.db,
        f"""
        select (select sum(lines) from delivered) = $lines and exists (
            select {LINES.names()} from {collection.stored(LINES)} where list_contains($parts, part)
            except select {LINES.names()} from ({LINE_FACTS})
        )
        """,
        {"parts": stored.parts, "lines": stored.lines},
    )
