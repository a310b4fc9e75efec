"""Which of the files under a source's `path` make up the current bill."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ledger_pipeline.core.duck import fetch_value
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import Window, add_months
from ledger_pipeline.sources.bills.layout import Layout
from ledger_pipeline.sources.bills.lines import TOTALS
from ledger_pipeline.sources.bills.manifests import (
    Manifest,
    find_parts,
    is_azure_manifest,
    is_manifest,
    month_in,
    read_manifest,
    split_at_period,
)
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.stores import ObjectReplaced, StoredObject

# What providers and people keep beside a bill.
_NOT_DATA = re.compile(
    r"\.(json|sql|ya?ml|md|pdf|html?|png|crc|md5|sha256|sh|py|log)$|/readme[^/]*$|/_success$"
    r"|/cost_and_usage_data_status/|/execution_status/|aws-programmatic-access-test-object$",
    re.IGNORECASE,
)
# Azure's older exports write the month so far to a new file on each run, with no manifest.
CUMULATIVE = re.compile(r"(.*)_[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.csv(\.gz)?", re.I)


@dataclass(frozen=True)
class Part:
    listed: StoredObject
    manifest: Manifest | None = None

    @property
    def month(self) -> str | None:
        """The billing month of its delivery, for lines that do not say."""
        return self.manifest.month if self.manifest else month_in(self.listed.key)

    @property
    def stamp(self) -> str:
        return self.manifest.listed.stamp if self.manifest else ""


def may_be_data(key: str) -> bool:
    return not _NOT_DATA.search(key)


@contextmanager
def held_back(collection: Collection[Any], period: str | None) -> Iterator[None]:
    """What is wrong with the delivery of a period that is already posted stops only that period."""
    try:
        yield
    except ObjectReplaced:
        raise
    except LedgerError as refusal:
        posted = f"select count(*) from {collection.stored(TOTALS)} where period = ?"
        if not (period and fetch_value(collection.db, posted, [period])):
            raise
        if not collection.is_restating:
            collection.hold(refusal)
        elif period in collection.window:
            raise


def reach_of(collection: Collection[Any]) -> list[Window]:
    """The billing months whose bills can hold usage of the months wanted."""
    window, source = collection.window, collection.source
    has_lumps = any(lump.source == collection.name for lump in collection.ledger.settings.prepaid)
    first = add_months(window.first, -36 if has_lumps else -1)
    reach = [Window(first, window.last and add_months(window.last, 1))]
    # Bills after `until` are never collected in their own right, yet may correct earlier usage.
    return [*reach, Window(source.until)] if source.until else reach


def current_parts(
    layout: Layout, collection: Collection[Any], objects: list[StoredObject]
) -> list[Part]:
    """What the current manifests name, and the files that no manifest governs."""
    reach = reach_of(collection)
    manifests = [one for one in objects if is_manifest(one.key)]
    near = [one for one in objects if _is_within(month_in(one.key), reach)]
    current = _current(layout, collection, [one for one in near if is_manifest(one.key)])
    listings: dict[object, dict[str, StoredObject]] = defaultdict(dict)
    for one in objects:
        listings[one.store][one.key] = one
    parts: list[Part] = []
    for manifest in (manifest for manifest in current if _is_within(manifest.month, reach)):
        with held_back(collection, manifest.month):
            found = find_parts(manifest, listings[manifest.listed.store])
            parts += [Part(listed, manifest) for listed in found]
    named = {part.listed for part in parts}
    months = {manifest.month for manifest in current}
    folders = {manifest.listed.key.rpartition("/")[0] for manifest in current}
    territory = _Territory(manifests)
    for one in near:
        if one in named or is_manifest(one.key) or (len(objects) > 1 and not may_be_data(one.key)):
            continue
        month = month_in(one.key)
        if not territory.holds(one.key) or (CUMULATIVE.fullmatch(one.key) and month not in months):
            parts.append(Part(one))
        elif not month and one.size and one.key.rpartition("/")[0] in folders:
            collection.warn(f"{one.name} is not read, since the manifest beside it omits it")
        elif month and month not in months and month in collection.window:
            collection.warn(f"the files for {month} have no current manifest, so they are not read")
    return parts


def has_other_months(collection: Collection[Any], objects: list[StoredObject]) -> bool:
    """Whether the export may be there for months that this run does not look at."""
    reach = reach_of(collection)
    return any(
        not _is_within(month, reach) if (month := month_in(one.key)) else is_manifest(one.key)
        for one in objects
    )


def _is_within(month: str | None, reach: list[Window]) -> bool:
    return month is None or any(month in window for window in reach)


class _Territory:
    """The folders of exports that write manifests. A file there that the current manifest does
    not name is an old version, or one still arriving."""

    def __init__(self, manifests: list[StoredObject]) -> None:
        self.exports = {_export_folder(one.key) for one in manifests if month_in(one.key)}
        self.folders = tuple(
            {one.key.rpartition("/")[0] + "/" for one in manifests if not month_in(one.key)}
        )

    def holds(self, key: str) -> bool:
        is_exported = month_in(key) is not None and _export_folder(key) in self.exports
        return is_exported or key.startswith(self.folders)


def _export_folder(key: str) -> str:
    """Data Exports has `data` beside `metadata`, and legacy Parquet repeats the report's name."""
    folder = re.sub(r"(^|/)(meta)?data$", "", split_at_period(key)[0])
    return re.sub(r"(^|/)([^/]+)/\2$", r"\1\2", folder)


def _current(
    layout: Layout, collection: Collection[Any], listed: list[StoredObject]
) -> list[Manifest]:
    wanted = [one for one in listed if not _is_version_copy(collection, one)]
    manifests = [read_manifest(one) for one in wanted]
    runs = _newest_runs(layout, collection, [one for one in manifests if one.dataset is not None])
    return _topmost([one for one in manifests if one.dataset is None]) + runs


def _is_version_copy(collection: Collection[Any], listed: StoredObject) -> bool:
    """AWS repeats the manifest in each version's folder. It counts only if `path` points there."""
    if is_azure_manifest(listed.key) or not month_in(listed.key):
        return False
    version = split_at_period(listed.key)[1].rpartition("/")[0]
    return bool(version) and not any(version in path for path in collection.source.path)


def _topmost(manifests: list[Manifest]) -> list[Manifest]:
    """One manifest for each report and month, though legacy Parquet has it in two places."""
    rivals: dict[object, list[Manifest]] = defaultdict(list)
    for manifest in manifests:
        key = manifest.listed.key
        folder = _export_folder(key) if month_in(key) else ""
        rivals[manifest.listed.store, folder, manifest.export, manifest.month].append(manifest)
    chosen = []
    for found in rivals.values():
        depth = min(one.listed.key.count("/") for one in found)
        first, *others = [one for one in found if one.listed.key.count("/") == depth]
        if other := next((one for one in others if one.keys != first.keys), None):
            raise LedgerError(
                f"it and {other.listed.name} are two versions of one bill, and neither is marked "
                "as current. Keep only the newer under `path`",
                file=first.listed.name,
            )
        chosen.append(first)
    return chosen


def _newest_runs(
    layout: Layout, collection: Collection[Any], runs: list[Manifest]
) -> list[Manifest]:
    """For each Azure scope and month: one dataset, since each holds all the usage, and the newest
    of the runs that cover the most days."""
    datasets = layout.datasets_for(collection.source.cost)
    usable = [run for run in runs if run.dataset in datasets]
    if runs and not usable:
        raise LedgerError(
            f"it is the manifest of an Azure {runs[0].dataset} export, which `kind: "
            f"{collection.source.kind}` does not read. Cost details need `kind: azure-cost`, and "
            "FOCUS `kind: focus`",
            file=runs[0].listed.name,
        )
    usable.sort(key=lambda run: (-datasets.index(run.dataset), _length(run), run.submitted))
    chosen: dict[object, list[Manifest]] = defaultdict(list)
    for run in reversed(usable):
        others = chosen[run.export, run.month]
        if all(_is_beside(run, other) for other in others):
            others.append(run)
    return [run for found in chosen.values() for run in found]


def _length(run: Manifest) -> int:
    return (run.days[1] - run.days[0]).days if run.days else -1


def _is_beside(run: Manifest, other: Manifest) -> bool:
    if run.dataset != other.dataset or not run.days or not other.days:
        return False
    return run.days[1] < other.days[0] or other.days[1] < run.days[0]
