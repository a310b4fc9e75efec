"""Talking to BigQuery: bounded in time and in bytes billed, with failures that name their cause."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import requests
from google.api_core import exceptions as api
from google.auth import exceptions as auth
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

from ledger_pipeline.core.errors import LedgerError, SourceMissing
from ledger_pipeline.settings.gcp import GcpBilling, table_parts
from ledger_pipeline.sources.gcp.query import Export

REQUEST_SECONDS = 60
RETRY_SECONDS = 45
QUERY_SECONDS = 1800
PAGE_ROWS = 20_000

_REQUIRED = (
    "usage_start_time", "export_time", "sku.description", "cost", "currency", "usage.amount",
    "usage.unit", "credits.amount", "credits.type",
)  # fmt: skip


class BigQuery:
    def __init__(self, source: GcpBilling) -> None:
        self.source = source
        try:
            project, dataset, table = table_parts(source.table or "")
        except ValueError as error:
            raise LedgerError(str(error), file="ledger.yaml") from None
        self.name = f"{project}.{dataset}.{table}"
        self.reference = bigquery.DatasetReference(project, dataset).table(table)
        self.location = source.location
        # The library's own limits are ten minutes of retries and no timeout at all.
        retry = bigquery.DEFAULT_RETRY.with_timeout(RETRY_SECONDS)
        self.limits: dict[str, Any] = {"retry": retry, "timeout": REQUEST_SECONDS}
        endpoint = source.endpoint or os.environ.get("BIGQUERY_EMULATOR_HOST")
        # A token is never sent in the clear, and an emulator needs none.
        is_plain = bool(endpoint and endpoint.startswith("http://"))
        with self._explained():
            self.client = bigquery.Client(
                project=source.query_project or project,
                credentials=AnonymousCredentials() if is_plain else None,
                client_options={"api_endpoint": endpoint.rstrip("/")} if endpoint else None,
            )

    def describe(self) -> Export:
        with self._explained():
            table = self.client.get_table(self.reference, **self.limits)
        self.location = self.location or table.location
        fields = frozenset(_paths(table.schema))
        if missing := [name for name in _REQUIRED if name not in fields]:
            raise LedgerError(
                f"this is not a usage cost export: it has no {', '.join(missing)}. Name the table "
                "gcp_billing_export_v1_… or gcp_billing_export_resource_v1_…",
                file=self.name,
            )
        partitioning = table.time_partitioning
        return Export(self.name, fields, partitioning is not None and partitioning.field is None)

    def estimate(self, sql: str, parameters: dict[str, Any]) -> int:
        """The bytes that a query would scan, by a dry run, which is free. Refuses above the cap."""
        with self._explained():
            scanned = int(self._start(sql, parameters, dry_run=True).total_bytes_processed or 0)
        if scanned > self.source.max_bytes_billed:
            raise self._over_cap(f"would scan {size_text(scanned)}, which is")
        return scanned

    def run(self, sql: str, parameters: dict[str, Any]) -> Iterator[Any]:
        """The result as Arrow batches, one per page."""
        self.estimate(sql, parameters)
        with self._explained():
            job = self._start(sql, parameters, dry_run=False)
            rows = job.result(
                page_size=PAGE_ROWS, job_retry=None, **(self.limits | {"timeout": QUERY_SECONDS})
            )
            yield from rows.to_arrow_iterable()

    def _start(self, sql: str, parameters: dict[str, Any], *, dry_run: bool) -> Any:
        config = bigquery.QueryJobConfig(
            dry_run=dry_run,
            maximum_bytes_billed=int(self.source.max_bytes_billed),
            job_timeout_ms=QUERY_SECONDS * 1000,
            labels={"application": "compute-ledger"},
            query_parameters=[
                bigquery.ScalarQueryParameter(
                    name, "TIMESTAMP" if isinstance(value, datetime) else "STRING", value
                )
                for name, value in parameters.items()
                if re.search(rf"@{name}\b", sql)
            ],
        )
        return self.client.query(sql, config, location=self.location, job_retry=None, **self.limits)

    def _over_cap(self, finding: str) -> LedgerError:
        return LedgerError(
            f"the query {finding} above `max_bytes_billed` "
            f"({size_text(self.source.max_bytes_billed)}), so it was not run. Raise that setting",
            file=self.name,
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except api.GoogleAPICallError as error:
            raise self._refusal(error) from None
        except (api.RetryError, requests.RequestException, auth.TransportError) as error:
            if isinstance(cause := getattr(error, "cause", None), api.GoogleAPICallError):
                raise self._refusal(cause) from None
            raise LedgerError(
                "BigQuery did not answer. Check the network and `endpoint`", file=self.name
            ) from None
        except TimeoutError:
            raise LedgerError(
                f"the query did not finish in {QUERY_SECONDS // 60} minutes. Collect fewer months "
                "at a time with --months",
                file=self.name,
            ) from None
        except auth.GoogleAuthError as error:
            is_absent = isinstance(error, auth.DefaultCredentialsError)
            raise LedgerError(
                f"Google credentials {'were not found' if is_absent else 'were refused'}. Run "
                "`gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS "
                "to a valid key file",
                file=self.name,
            ) from None

    def _refusal(self, error: api.GoogleAPICallError) -> LedgerError:
        detail = next((item for item in error.errors if isinstance(item, dict)), {})
        reason = detail.get("reason")
        said = " ".join(str(detail.get("message") or f"HTTP {error.code}").split())[:300]
        if reason == "bytesBilledLimitExceeded":
            return self._over_cap("would bill")
        if error.code == 404:
            return SourceMissing(
                f"BigQuery finds no such table ({said}). Check `table`, `location` and `endpoint`",
                file=self.name,
            )
        if reason in ("quotaExceeded", "rateLimitExceeded"):
            cause = f"a BigQuery quota is used up ({said}). Run again later, or raise the quota"
        elif reason == "accessDenied" and "jobs.create" in said:
            cause = (
                "access was denied. Grant bigquery.jobs.create (BigQuery Job User) in the project "
                f"{self.client.project}, or name another with `query_project`"
            )
        elif reason == "accessDenied":
            cause = f"access was denied ({said}). Grant BigQuery Data Viewer on the dataset"
        elif error.code == 401:
            cause = "Google credentials were refused. Run `gcloud auth application-default login`"
        else:
            cause = f"BigQuery refused ({said}). Mend that, or run again later"
        return LedgerError(cause, file=self.name)


def size_text(size: int) -> str:
    from rich.filesize import decimal

    return decimal(size) if size < 1 << 30 else f"{size / (1 << 30):,.1f} GiB"


def _paths(schema: Iterable[Any], prefix: str = "") -> Iterator[str]:
    for field in schema:
        yield f"{prefix}{field.name.lower()}"
        yield from _paths(field.fields, f"{prefix}{field.name.lower()}.")
