"""Settings of the source that reads Google Cloud's billing export."""

import re
from typing import ClassVar

from pydantic import ByteSize, Field, model_validator

from ledger_pipeline.settings.bills import Bill

_TABLE = re.compile(r"`?((?:[a-z0-9.-]+:)?[\w-]+)[.:](\w+)\.([\w-]+)`?", re.ASCII)
_QUERY_KEYS = ("query_project", "location", "max_bytes_billed")


def table_parts(table: str) -> tuple[str, str, str]:
    """Project, dataset and table. The name goes into SQL, so nothing else may be in it."""
    if not (match := _TABLE.fullmatch(table)):
        raise ValueError(
            "`table` must name one table as PROJECT.DATASET.TABLE. A wildcard is not allowed: "
            "the standard and the detailed export hold the same money"
        )
    return match[1], match[2], match[3]


class GcpBilling(Bill):
    access_keys: ClassVar[frozenset[str]] = Bill.access_keys | {"table", *_QUERY_KEYS}

    table: str | None = None
    """The export in BigQuery, as PROJECT.DATASET.TABLE. Give this or `path`."""
    query_project: str | None = None
    """The project that runs and pays for the queries. Default: the table's."""
    location: str | None = None
    """Where the queries run, such as EU. Default: where the table is."""
    max_bytes_billed: ByteSize = Field(default=ByteSize(100 << 30), gt=0)
    """The most that one query may scan, such as 500GiB. Default: 100GiB."""

    @model_validator(mode="after")
    def _check_origin(self) -> "GcpBilling":
        if bool(self.table) == bool(self.path):
            raise ValueError("gcp-billing needs either `table` (BigQuery) or `path` (extracts)")
        if self.table and "${" not in self.table:
            table_parts(self.table)
        if self.path and (unused := [key for key in _QUERY_KEYS if key in self._given()]):
            raise ValueError(f"`{unused[0]}` goes with `table`, not with `path`")
        return self

    def _given(self) -> set[str]:
        return set(self.model_dump(exclude_defaults=True))
