"""Which lines of a Google Cloud bill are worth keeping.

This only narrows the search, erring wide. What a kept line means is in `dbt/macros/gcp_skus.sql`.
"""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ledger_pipeline.sources.bills.signs import device_words

if TYPE_CHECKING:
    from ledger_pipeline.sources.collection import Collection

_OWN_WORDS = "tpu[0-9a-z]*|accelerators?|v[0-9][ep]|[ag][2-9][a-z]*|dws|autopilot [a-z][0-9]+"
# A service that is named for a device may have SKUs that are not.
SERVICE_PATTERN = device_words()

# The types of accelerator machine, in a label's value or in a list of labels as text.
MACHINE_PATTERN = r"(^|[\x22\x27])([ag][2-9]x?|ct[0-9][a-z]*|tpu[0-9a-z]*)-[a-z]"

# The SKUs of N1 machines, local disks and Cloud Run say nothing of a GPU. Such a line is kept
# when the detailed export shows one on the same machine or service in the same hour.
PLAIN_HOST_PATTERN = (
    r"\b(n1|custom)\b.*\b(cores?|cpu|ram)\b|ssd backed local storage"
    r"|^(services|instances|jobs|worker pools?) (cpu|memory)\b|^(cpu|memory) allocation time"
)
ATTACHED_PATTERN = r"\bgpu (attached to|running in|for gce usage)\b|\bgpu\b.*zonal redundancy"


def candidate_pattern(declared: Iterable[str] = ()) -> str:
    """An RE2 pattern, which both BigQuery and DuckDB read, for a SKU description in lower case.

    `declared` are the instance types under `accelerators`.
    """
    names = [".*".join(map(_escaped, name.lower().split("*"))) for name in declared]
    return "|".join([device_words(_OWN_WORDS), *names])


def candidates_for(collection: "Collection[Any]") -> str:
    return candidate_pattern(item.instance_type for item in collection.ledger.settings.accelerators)


def _escaped(text: str) -> str:
    return re.sub(r"([\\.+?^$|()\[\]{}])", r"\\\1", text)
