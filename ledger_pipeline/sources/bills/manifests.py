"""The manifests of AWS and Azure, which say what one delivery consists of."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import month_of
from ledger_pipeline.sources.stores import StoredObject, read_object

_PERIOD_FOLDER = re.compile(
    r"(?:^|/)(?:(\d{4})(\d\d)\d\d-\d{8}|billing_period=(\d{4})-(\d\d)|year=(\d{4})/month=(\d\d?))/",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Manifest:
    listed: StoredObject
    export: str
    """Whose bill it is: the same from one delivery to the next."""
    month: str | None
    keys: tuple[str, ...]
    version: str = ""
    # Only Azure says the rest.
    dataset: str | None = None
    days: tuple[date, date] | None = None
    submitted: str = ""
    rows: int | None = None


def is_manifest(key: str) -> bool:
    return bool(re.search(r"(^|[/_-])manifest\.json$", key, re.IGNORECASE))


def is_azure_manifest(key: str) -> bool:
    return key.rpartition("/")[2].lower() in ("manifest.json", "_manifest.json")


def month_in(key: str) -> str | None:
    """The billing month of the provider's folder that holds a file."""
    if not (folders := list(_PERIOD_FOLDER.finditer(key))):
        return None
    year, month = filter(None, folders[-1].groups())
    return f"{year}-{month:0>2}" if 1 <= int(month) <= 12 else None


def split_at_period(key: str) -> tuple[str, str]:
    """The folders above the period's folder, and what is below it."""
    folders = list(_PERIOD_FOLDER.finditer(key))
    return (key[: folders[-1].start()], key[folders[-1].end() :]) if folders else ("", key)


def read_manifest(listed: StoredObject) -> Manifest:
    try:
        content = json.loads(read_object(listed))
        return (_azure if "blobs" in content else _aws)(listed, content)
    except json.JSONDecodeError as error:
        cause, line = f"the manifest is cut short or is not JSON ({error.msg})", error.lineno
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        cause, line = "the manifest does not list its files as AWS's and Azure's do", None
    raise LedgerError(f"{cause}. Fetch it again, or move it away", file=listed.name, line=line)


def _aws(listed: StoredObject, content: dict[str, Any]) -> Manifest:
    keys = _texts(content["dataFiles"] if "dataFiles" in content else content["reportKeys"])
    period = re.match(r"(\d{4})-?(\d\d)", (content.get("billingPeriod") or {}).get("start", ""))
    name = listed.key.rpartition("/")[2][: -len("-Manifest.json")]
    return Manifest(
        listed,
        export="/".join(filter(None, (str(content.get("account") or ""), name))),
        month=month_in(listed.key) or (f"{period[1]}-{period[2]}" if period else None),
        keys=tuple(re.sub(r"^s3://[^/]+/", "", key) for key in keys),
        version=str(content.get("assemblyId") or content.get("executionId") or ""),
    )


def _azure(listed: StoredObject, content: dict[str, Any]) -> Manifest:
    config, run = content.get("exportConfig") or {}, content.get("runInfo") or {}
    days = None
    if run.get("startDate") and run.get("endDate"):
        days = date.fromisoformat(run["startDate"][:10]), date.fromisoformat(run["endDate"][:10])
    rows = content.get("dataRowCount")
    # The export's own name is left out: a one-off export repeats the scheduled one of its scope.
    scope = (
        str(config.get("resourceId", "")).lower().split("/providers/microsoft.costmanagement")[0]
    )
    return Manifest(
        listed,
        export=scope.strip("/") or "azure",
        month=month_of(days[0]) if days else month_in(listed.key),
        keys=_texts([blob["blobName"] for blob in content["blobs"]]),
        version=str(run.get("runId", "")),
        dataset=str(config.get("type", "")).lower(),
        days=days,
        submitted=str(run.get("submittedTime", "")),
        rows=None if rows is None else int(rows),
    )


def _texts(keys: Any) -> tuple[str, ...]:
    if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
        raise TypeError
    return tuple(dict.fromkeys(keys))


def find_parts(manifest: Manifest, listing: dict[str, StoredObject]) -> list[StoredObject]:
    """The files that it names. `listing` holds the keys of the manifest's own store."""
    parts = []
    for key in manifest.keys:
        places = list(_places(manifest, key))
        part = next((listing[place] for place in places if place in listing), None)
        # `path` may name the manifest alone.
        asked = places if manifest.listed.store.local_path(manifest.listed) else places[:1]
        part = part or next(filter(None, map(manifest.listed.store.find, asked)), None)
        if not part:
            raise LedgerError(
                f"it names {key}, which is not there, so the delivery is incomplete. What was "
                "posted stands. Run again when all its files have arrived, or if they were pruned, "
                "remove the rest of that delivery too",
                file=manifest.listed.name,
            )
        parts.append(part)
    return list(dict.fromkeys(parts))


def _places(manifest: Manifest, key: str) -> Iterator[str]:
    """Where a key may be, given that a copy of a bucket can start at any of its folders. The
    folder of the delivery's version is never dropped, or an old version could stand in."""
    if ".." in key.split("/") or "\0" in key or len(key) > 1024:
        return
    key = key.lstrip("/")
    if "://" in manifest.listed.name:
        yield key
    home = manifest.listed.key.split("/")[:-1]
    above, below = split_at_period(key)
    steps = key.split("/")
    is_placed = month_in(key) is not None
    droppable = len(above.split("/")) if is_placed and above else 0 if is_placed else len(steps) - 1
    for depth in range(len(home), max(len(home) - 6, -1), -1):
        for start in range(droppable + 1):
            if is_placed or depth == len(home) or start < len(steps) - 1 or start == 0:
                yield "/".join(home[:depth] + steps[start:])
    yield "/".join([*home, below])
    if manifest.dataset is not None or (home and home[-1] == manifest.version):
        yield "/".join([*home, steps[-1]])
