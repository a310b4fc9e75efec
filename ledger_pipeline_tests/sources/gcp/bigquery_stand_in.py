"""Enough of BigQuery's REST interface to serve the real client over loopback.

Queries are parsed as BigQuery SQL by sqlglot and executed on DuckDB. That shows that the SQL
computes the right sums, not that BigQuery itself accepts it.
"""

import json
import re
from datetime import datetime
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import pyarrow as pa
import sqlglot
from sqlglot import exp

from ledger_pipeline.core import duck
from ledger_pipeline_tests.sources.gcp.exports import arrow

TABLE = "acme.billing.gcp_billing_export_v1_0123"
PAGE_ROWS = 5
_TYPES = {
    pa.types.is_string: "STRING",
    pa.types.is_boolean: "BOOLEAN",
    pa.types.is_floating: "FLOAT",
    pa.types.is_integer: "INTEGER",
    pa.types.is_decimal: "INTEGER",
    pa.types.is_timestamp: "TIMESTAMP",
    pa.types.is_date: "DATE",
}


class Refusal(Exception):
    def __init__(self, status, reason, message):
        self.status, self.detail = status, {"reason": reason, "message": message}


class StandIn:
    def __init__(self):
        self.lines = []
        self.is_partitioned = True
        self.estimate = self.billed = 10 << 20
        self.refusals = {}
        """By step (`table`, `query`, `job`, `page`), what to answer instead, once each."""
        self.queries, self.pages, self.jobs = [], 0, {}

    def answer(self, path, options, body):
        name = path.rpartition("/")[2]
        if "/tables/" in path:
            return self._table(name)
        if body:
            return self._start(body)
        return self._page(name, options) if "/queries/" in path else self.jobs[name][0]

    def _refuse(self, step):
        if self.refusals.get(step):
            raise self.refusals[step].pop(0)

    def _table(self, name):
        self._refuse("table")
        project, dataset, table = TABLE.split(".")
        if name != table:
            raise Refusal(404, "notFound", f"Not found: Table {project}:{dataset}.{name}")
        return {
            "tableReference": {"projectId": project, "datasetId": dataset, "tableId": table},
            "location": "EU",
            "schema": _schema(arrow(self.lines).schema),
        } | ({"timePartitioning": {"type": "DAY"}} if self.is_partitioned else {})

    def _start(self, job):
        self._refuse("query")
        self.queries.append(job)
        request, status, result = job["configuration"]["query"], {"state": "DONE"}, None
        try:
            if not job["configuration"].get("dryRun"):
                self._refuse("job")
                if self.billed > int(request["maximumBytesBilled"]):
                    raise Refusal(400, "bytesBilledLimitExceeded", "Query exceeded limit")
                result = self._execute(request)
        except Refusal as refusal:
            status |= {"errorResult": refusal.detail, "errors": [refusal.detail]}
        scanned = {"query": {"totalBytesProcessed": str(self.estimate)}}
        reply = job | {"status": status, "statistics": scanned}
        self.jobs[job["jobReference"]["jobId"]] = reply, result
        return reply

    def _execute(self, request):
        tree = sqlglot.parse_one(request["query"], read="bigquery")
        for table in list(tree.find_all(exp.Table)):
            if exp.table_name(table).replace('"', "") == TABLE:
                table.replace(exp.to_table("export").as_(table.alias))
        parameters = {}
        for item in request["queryParameters"]:
            value, is_time = (
                item["parameterValue"]["value"],
                "TIME" in item["parameterType"]["type"],
            )
            parameters[item["name"]] = datetime.fromisoformat(value) if is_time else value
        partition = ", date_trunc('day', usage_start_time) as _PARTITIONTIME" * self.is_partitioned
        with duck.connect() as db:
            db.register("lines", arrow(self.lines))
            db.execute(f"create table export as select * {partition} from lines")
            return db.execute(tree.sql("duckdb"), parameters).to_arrow_table()

    def _page(self, name, options):
        job, result = self.jobs[name]
        start = int(options.get("pageToken", ["0"])[0])
        end = start + min(PAGE_ROWS, int(options.get("maxResults", [PAGE_ROWS])[0]))
        if start:
            self._refuse("page")
            self.pages += 1
        rows = result.slice(start, end - start).to_pylist()
        return (
            {
                "jobReference": job["jobReference"],
                "jobComplete": True,
                "schema": _schema(result.schema),
                "totalRows": str(result.num_rows),
            }
            | (
                {"rows": [{"f": [{"v": _cell(value)} for value in row.values()]} for row in rows]}
                if rows
                else {}
            )
            | ({"pageToken": str(end)} if rows and end < result.num_rows else {})
        )

    def summing_queries(self):
        """The requests that really summed lines."""
        real = [job["configuration"] for job in self.queries]
        real = [one["query"] for one in real if not one.get("dryRun")]
        return [one for one in real if re.search(r"\bcredits\b", one["query"])]

    def handler(self):
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "0")
                try:
                    status, reply = 200, stand_in.answer(url.path, parse_qs(url.query), body)
                except Refusal as refusal:
                    error = {"message": refusal.detail["message"], "errors": [refusal.detail]}
                    status, reply = refusal.status, {"error": error}
                content = json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_GET

            def log_message(self, *arguments):
                pass

        return Handler


def _schema(fields):
    return {"fields": [_field(field.name, field.type) for field in fields]}


def _field(name, kind):
    if pa.types.is_list(kind):
        return _field(name, kind.value_type) | {"mode": "REPEATED"}
    if pa.types.is_struct(kind):
        return {"name": name, "type": "RECORD", **_schema(kind)}
    return {"name": name, "type": next(text for is_a, text in _TYPES.items() if is_a(kind))}


def _cell(value):
    if isinstance(value, datetime):
        return str(round(value.timestamp() * 1_000_000))
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)
