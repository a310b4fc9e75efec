"""Offering a billing period's facts in place of the stored ones, unless that would lose some."""

import json
from dataclasses import dataclass
from datetime import date, timedelta

from ledger_pipeline.disk import digest_of
from ledger_pipeline.duck import fetch_dicts, fetch_value
from ledger_pipeline.errors import LedgerError
from ledger_pipeline.months import add_months, first_day
from ledger_pipeline.settings.bills import Bill
from ledger_pipeline.sources.bills.cache import Scanned
from ledger_pipeline.sources.bills.lines import LABELS, LINES, QUANTITIES
from ledger_pipeline.sources.bills.overlaps import counted_files
from ledger_pipeline.sources.bills.totals import TOTALS
from ledger_pipeline.sources.collection import Collection

# A part is one usage month of one billing period. Net amounts already have discounts taken off,
# so a discount's own line counts only against gross ones.
_DELIVERED = """
    create or replace temp table delivered as
    select
        * replace (
            if(is_discount and coalesce(
                bool_or(has_net) filter (not is_discount) over (partition by labels ->> $meter),
                bool_or(has_net) over ()
            ), 0, effective_cost) as effective_cost
        ),
        strftime(usage_start_at, '%Y-%m') as usage_month,
        concat_ws('/', period, usage_month, nullif(batch, '')) as part
    from scanned
    where period = $period and list_contains($numbers, number)
"""

_NEAR_PARTS = """
    select distinct part
    from delivered
    where (usage_start_at >= $start and usage_start_at < $end)
        or (labels is not null and usage_start_at < $end and usage_end_at > $start)
        or ($has_lumps and labels is not null and usage_start_at < $start)
"""

_LINES = f"""
    select
        period, part, usage_start_at, usage_end_at, provider, line_type, currency,
        {"".join(f"labels ->> {place} as {name}, " for place, name in enumerate(LABELS))}
        {"".join(f"sum({name}) as {name}, " for name in QUANTITIES)}
        sum(billed_cost) as billed_cost,
        sum(effective_cost) as effective_cost,
        max(machine_quantity) as machine_quantity,
        sum(lines) as lines
    from delivered
    where labels is not null and list_contains($parts, part)
    group by all
"""

# A fee or tax for the whole month is written on its first day, and so is a month-long usage line.
# A purchase gets its own invoice early, so it is the usage that must be invoiced.
_TOTALS = """
    select
        period, part, period as billing_month, usage_month, currency,
        sum(lines) as lines,
        sum(billed_cost) as billed_total,
        sum(effective_cost) as effective_total,
        coalesce(sum(lines) filter (labels is null), 0) as other_lines,
        coalesce(sum(billed_cost) filter (labels is null), 0) as other_billed,
        coalesce(sum(effective_cost) filter (labels is null), 0) as other_effective,
        least($last_day, last_day(min(usage_start_at)), coalesce(max(
            if(
                is_usage and usage_end_at - usage_start_at < interval 27 days,
                greatest(usage_start_at, usage_end_at - interval 1 second),
                usage_start_at
            )
        ) filter (is_metered), date_trunc('month', min(usage_start_at)))::date) as last_usage_date,
        (
            select coalesce(bool_and(is_invoiced) filter (is_usage), bool_and(is_invoiced))
            from delivered
        ) as is_invoiced,
        (select sum(lines) from delivered) as delivered_lines,
        $exports as exports,
        $files as files,
        $places as places
    from delivered
    where list_contains($parts, part)
    group by period, part, usage_month, currency
"""


@dataclass(frozen=True)
class Stored:
    """What the journal holds of a billing period, or of one increment to it."""

    parts: list[str]
    lines: int
    last_day: date | None
    exports: set[str]


def offer_period(collection: Collection[Bill], files: list[Scanned], period: str) -> None:
    """Reads the tables `scanned` and `stored_totals`."""
    batches = collection.db.execute(
        "select batch, list(distinct number order by number) from scanned where period = ? "
        "group by batch order by batch",
        [period],
    ).fetchall()
    held = collection.db.execute(
        "select distinct files, split_part(part, '/', 3) from stored_totals where period = ?",
        [period],
    ).fetchall()
    homes = {} if collection.is_restating else dict(held)
    for batch, numbers in batches:
        if batch and homes.setdefault(json.dumps([files[numbers[0]].sha256]), batch) != batch:
            continue  # An increment that is already counted under another name.
        name = f"{period}/{batch}"
        stamp = digest_of([(files[n].name, files[n].sha256, files[n].part.stamp) for n in numbers])
        if collection.memory.is_unchanged(name, stamp):
            continue
        counted = numbers if batch else counted_files(collection, files, period)
        if _offer(collection, {number: files[number] for number in counted}, period, batch):
            collection.memory.remember(name, stamp)


def _offer(
    collection: Collection[Bill], numbered: dict[int, Scanned], period: str, batch: str
) -> bool:
    db, files = collection.db, list(numbered.values())
    meter = LABELS.index("meter")
    db.execute(_DELIVERED, {"period": period, "numbers": list(numbered), "meter": meter})
    stored = _stored(collection, period, batch)
    parts, replaced = _parts(collection, period, stored)
    if not parts and not replaced:
        return True
    exports = {file.part.manifest.export for file in files if file.part.manifest}
    if not (collection.is_restating and period in collection.window):
        if exports and exports < stored.exports:
            collection.warn(
                f"the {period} delivery of {', '.join(sorted(stored.exports - exports))} is gone, "
                "so that period stands as it was posted. Put it back, or accept the loss with "
                + _restate(collection, period)
            )
            return False
        _hold_if_shrunk(collection, files, period, stored, exports)
    collection.add(LINES, _LINES, {"parts": parts})
    about = {
        "last_day": _last_day_of_all(collection, numbered, period),
        "exports": json.dumps(sorted(exports)),
        "files": json.dumps(sorted(file.sha256 for file in files)),
        "places": json.dumps(sorted(digest_of(file.name) for file in files)),
    }
    collection.add(TOTALS, _TOTALS, {"parts": parts, **about})
    for table in (LINES, TOTALS):
        collection.replace(table, sorted({*parts, *replaced}), "part")
    for file in files:
        if (origin := {"name": file.name, "sha256": file.sha256}) not in collection.origins:
            collection.origins.append(origin)
    return True


def _stored(collection: Collection[Bill], period: str, batch: str) -> Stored:
    rows = fetch_dicts(
        collection.db,
        "select * from stored_totals where period = ? and split_part(part, '/', 3) = ?",
        [period, batch],
    )
    own = [row for row in rows if row["usage_month"] == period] or rows
    return Stored(
        parts=[row["part"] for row in rows],
        lines=max((row["delivered_lines"] for row in own), default=0),
        last_day=max((row["last_usage_date"] for row in own), default=None),
        exports={export for row in own for export in json.loads(row["exports"])},
    )


def _parts(
    collection: Collection[Bill], period: str, stored: Stored
) -> tuple[list[str], list[str]]:
    """The parts to offer, and the stored ones that they replace. A period that is wanted is taken
    whole; of any other, only the usage that bears on the months wanted."""
    window = collection.window
    if period in window:
        return fetch_value(collection.db, "select list(distinct part) from delivered"), stored.parts
    has_lumps = any(
        lump.source == collection.name
        and lump.from_ < window.end_day
        and lump.to >= window.start_day
        for lump in collection.ledger.settings.prepaid
    )
    bounds = {"start": window.start_day, "end": window.end_day, "has_lumps": has_lumps}
    parts = [part for (part,) in collection.db.execute(_NEAR_PARTS, bounds).fetchall()]
    return parts, [part for part in stored.parts if part.split("/")[1] in window]


def _hold_if_shrunk(
    collection: Collection[Bill],
    files: list[Scanned],
    period: str,
    stored: Stored,
    exports: set[str],
) -> None:
    lines = fetch_value(collection.db, "select sum(lines) from delivered")
    if lines >= stored.lines:
        return
    manifests = [file.part.manifest for file in files if file.part.manifest]
    ranges = [manifest.days for manifest in manifests if manifest.days]
    if len(manifests) < len(files):
        doubt = "no manifest to show that it is whole"
    elif stored.exports - exports:
        doubt = "comes from another export"
    elif ranges and (
        min(first for first, _ in ranges) > first_day(period)
        or min(last for _, last in ranges) < (stored.last_day or date.min)
    ):
        doubt = "comes from a run that covers fewer days"
    else:
        return
    raise LedgerError(
        f"the bill for {period} came back with fewer lines ({lines:,}, not {stored.lines:,}) and "
        f"{doubt}, so it is held and what was posted stands. If it was cut short, download it "
        f"again. If it is right, accept it with {_restate(collection, period)}",
        file=files[0].name,
    )


def _restate(collection: Collection[Bill], period: str) -> str:
    return f"`compute-ledger restate {period} --source {collection.name} --reason R`"


def _last_day_of_all(
    collection: Collection[Bill], numbered: dict[int, Scanned], period: str
) -> date | None:
    """Where several exports make up a bill, one that has stopped keeps the month uncovered."""
    lasts = "select number, max(usage_start_at)::date from delivered group by number"
    reached: dict[str, date] = {}
    for number, day in collection.db.execute(lasts).fetchall():
        if manifest := numbered[number].part.manifest:
            day = manifest.days[1] if manifest.days else day
            reached[manifest.export] = max(day, reached.get(manifest.export, day))
    month_end = first_day(add_months(period, 1)) - timedelta(days=1)
    return min(reached.values()) if len(reached) > 1 and min(reached.values()) < month_end else None
