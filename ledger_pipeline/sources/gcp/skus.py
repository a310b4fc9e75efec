"""Which lines of a Google Cloud bill are worth keeping.

This only narrows the search, erring wide. What a kept line means is in `dbt/macros/gcp_skus.sql`.
"""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ledger_pipeline.sources.collection import Collection

_WORDS = (
    "v?gpus?|nvidia|tesla|tpu[0-9a-z]*|accelerators?|rtx|radeon|instinct|v[0-9][ep]|k80",
    "g?[abhvp][1-9]00|mi[1-9][0-9][0-9][ax]|[ag][2-9][a-z]*|dws|autopilot [a-z][0-9]+",
)

# N1 machines take any of the older GPUs, so their SKUs say nothing of one. Such a line is kept
# when the detailed export shows a GPU on the same machine in the same hour.
PLAIN_HOST_PATTERN = r"\b(n1|custom)\b.*\b(core|ram)\b"
ATTACHED_PATTERN = r"\bgpu (attached to|running in)\b"


def candidate_pattern(declared: Iterable[str] = ()) -> str:
    """An RE2 pattern, which both BigQuery and DuckDB read, for a SKU description in lower case.

    `declared` are the instance types under `accelerators`.
    """
    names = [".*".join(map(_escaped, name.lower().split("*"))) for name in declared]
    return "|".join([rf"\b({'|'.join(_WORDS)})\b", *names])


def candidates_for(collection: "Collection[Any]") -> str:
    return candidate_pattern(item.instance_type for item in collection.ledger.settings.accelerators)


def _escaped(text: str) -> str:
    return re.sub(r"([\\.+?^$|()\[\]{}])", r"\\\1", text)
