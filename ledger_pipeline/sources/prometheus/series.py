"""Prometheus series as the DuckDB tables `series` and `samples`.

Samples are fetched raw, with range selectors. A stepped query would repeat a series' last value
for five minutes after it ended, and so invent busy time at every change of workload.
"""

import json
from collections.abc import Callable, Container
from typing import Any

import duckdb

from ledger_pipeline.core.duck import fetch_value, file_literal
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.settings.telemetry import split_selector
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.prometheus.client import (
    LARGEST_REPLY_BYTES,
    Prometheus,
    TooMuch,
    as_time,
)
from ledger_pipeline.sources.samples import MINUTE

_REPLY_COLUMNS = """{
    status: 'varchar', error: 'varchar', warnings: 'varchar[]', isPartial: 'boolean',
    data: 'struct(result struct(metric json, "values" varchar[][], "value" varchar[])[])'
}"""
# Of names that differ only in their letter case, the first with a value is found.
_WITH_LOWER_CASE_NAMES = """'{' || coalesce(array_to_string([
    to_json(lower(label.key)) || ':' || to_json(label.value)
    for label in map_entries(item.metric::map(varchar, varchar)) if label.value <> ''
], ','), '') || '}'"""


class Series:
    """Loads queries' results under a `role`, by which a reader's SQL tells them apart.

    Every range runs from just after `start` up to and including `end`.
    """

    def __init__(self, collection: Collection[Any], server: Prometheus) -> None:
        self.collection, self.server, self.db = collection, server, collection.db
        self._longest_range: int | None = None
        self.clear()

    def clear(self) -> None:
        self.is_partial = False
        self.db.execute("""
            create or replace table series (
                series_id bigint, role varchar, labels json, usual_gap bigint
            );
            create or replace table samples (series_id bigint, moment bigint, reading double)
        """)

    def selector(self, metric: str, *tests: str, without: Container[str] = ()) -> str:
        """The metric with the user's label tests, less those on labels that it does not have."""
        own = split_selector(self.collection.source.selector or "")
        every = [*tests, *(test for label, test in own if label not in without)]
        return f"{metric}{{{','.join(every)}}}" if every else metric

    def load_raw(self, role: str, selector: str, start: int, end: int) -> None:
        self._load_instant(role, lambda span: f"{selector}[{span}]", start, end)

    def load_highest(self, role: str, selector: str, start: int, end: int) -> None:
        """Each series' highest value, which is all that labels and constants need."""
        self._load_instant(role, lambda span: f"max_over_time({selector}[{span}])", start, end)

    def load_steps(self, role: str, query: str, start: int, end: int, step: int) -> None:
        def ask(first: int, last: int) -> tuple[str, dict[str, str]]:
            times = {"start": as_time(first + step), "end": as_time(last), "step": as_time(step)}
            return "query_range", {"query": query} | times

        self._load(role, ask, start, end, step)

    def usual_gap(self) -> int | None:
        """The scrape interval, to the second, if any series has two samples."""
        return fetch_value(
            self.db,
            "select greatest(round(median(usual_gap), -3), 1000)::bigint from series "
            "having count(usual_gap) > 0",
        )

    def sample_count(self) -> int:
        return int(fetch_value(self.db, "select count(*) from samples"))

    def _load_instant(self, role: str, query: Callable[[str], str], start: int, end: int) -> None:
        def ask(first: int, last: int) -> tuple[str, dict[str, str]]:
            return "query", {"query": query(f"{(last - first) // 1000}s"), "time": as_time(last)}

        self._load(role, ask, start, end, MINUTE)

    def _load(
        self,
        role: str,
        ask: Callable[[int, int], tuple[str, dict[str, str]]],
        start: int,
        end: int,
        unit: int,
    ) -> None:
        """Ask for the range in as many parts as the server's limits call for."""
        while start < end:
            length = min(end - start, max((self._longest_range or end) // unit, 1) * unit)
            try:
                file = self.server.fetch(*ask(start, start + length))
            except TooMuch as refusal:
                if length <= unit:
                    raise LedgerError(
                        f"{refusal}, even for {length // 1000} s of samples. Narrow `selector`, "
                        "or raise the server's limits"
                    ) from None
                self._longest_range = max(length // 2, unit)
                continue
            self._parse(file_literal(file))
            self._keep(role, start, start + length)
            start += length

    def _parse(self, file: str) -> None:
        try:
            self.db.execute(f"""
                create or replace table reply as
                select * from read_json(
                    {file}, format = 'unstructured', records = true, columns = {_REPLY_COLUMNS},
                    maximum_object_size = {LARGEST_REPLY_BYTES}
                )
            """)
            found = self.db.execute(
                "select status, error, warnings, isPartial, data.result is not null from reply"
            ).fetchall()
        except (duckdb.InvalidInputException, duckdb.ConversionException, UnicodeError):
            found = []
        if len(found) != 1:
            raise _foreign_reply()
        status, error, warnings, is_partial, has_result = found[0]
        if error:
            raise LedgerError(f"Prometheus answered with an error: {self.server.quoted(error)}")
        if status != "success" or not has_result:
            raise _foreign_reply()
        for warning in warnings or (["partial response"] if is_partial else []):
            self.is_partial = True
            self.collection.warn(f"Prometheus warned: {self.server.quoted(warning)}")

    def _keep(self, role: str, start: int, end: int) -> None:
        # Prometheus 2 includes a range's left end and 3 does not, so the filter settles it.
        try:
            self.db.execute(f"""
                create or replace table listed as
                select
                    (select count(*) from series) + row_number() over () as series_id,
                    {_WITH_LOWER_CASE_NAMES} as labels,
                    list_transform(
                        coalesce(item.values, [item.value]),
                        lambda pair: {{
                            moment: (pair[1]::double * 1000)::bigint, reading: pair[2]::double
                        }}
                    ) as points
                from (select unnest(data.result) as item from reply);

                insert into series
                select series_id, '{role}', labels, list_aggregate(
                    list_transform(
                        range(1, least(len(points), 20)),
                        lambda i: points[i + 1].moment - points[i].moment
                    ),
                    'quantile_disc', 0.5
                )
                from listed;

                insert into samples
                select * from (select series_id, unnest(points, recursive := true) from listed)
                where moment > {start} and moment <= {end}
            """)
        except (duckdb.ConversionException, duckdb.OutOfRangeException):
            raise _foreign_reply() from None


def label_sql(*names: str) -> str:
    """The first of these labels that a series has, in any letter case. An empty one is none."""
    paths = (json.dumps(name.lower()).replace("'", "''") for name in names)
    return "coalesce(" + ", ".join(f"labels ->> '$.{path}'" for path in paths) + ")"


def _foreign_reply() -> LedgerError:
    return LedgerError(
        "the reply is not a Prometheus query result. Set `url` to the server's address, without "
        "/api/v1, and check that no sign-in page stands before it"
    )


def own_label_sql(label: str) -> str:
    """Unless labels are honoured, the plain one describes the exporter's own pod."""
    return label_sql(f"exported_{label}", label)
