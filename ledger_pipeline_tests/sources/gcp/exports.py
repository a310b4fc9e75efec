"""Synthetic Google Cloud billing lines, and the ways in which people extract them."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq

A100 = "Nvidia Tesla A100 GPU running in Americas"
T4 = "Nvidia Tesla T4 GPU running in Americas"
STORAGE = "Standard Storage US Multi-region"
MACHINE = "compute.googleapis.com/machine_spec"
UNUSED = "compute.googleapis.com/is_unused_reservation"


def _texts(*names):
    return pa.struct([(name, pa.string()) for name in names])


_TIME = pa.timestamp("us", "UTC")
_LABELS = pa.list_(_texts("key", "value"))
_USAGE = [("amount", pa.float64()), ("amount_in_pricing_units", pa.float64())]
SCHEMA = pa.schema(
    {
        "billing_account_id": pa.string(),
        "service": _texts("id", "description"),
        "sku": _texts("id", "description"),
        "usage_start_time": _TIME,
        "usage_end_time": _TIME,
        "export_time": _TIME,
        "project": pa.struct([*_texts("id", "name"), ("labels", _LABELS)]),
        "labels": _LABELS,
        "system_labels": _LABELS,
        "location": _texts("region"),
        "cost": pa.float64(),
        "currency": pa.string(),
        "usage": pa.struct([*_USAGE, *_texts("unit", "pricing_unit")]),
        "credits": pa.list_(pa.struct([*_texts("name", "type"), ("amount", pa.float64())])),
        "invoice": _texts("month"),
        "cost_type": pa.string(),
    }
)


def _pairs(mapping):
    return [{"key": key, "value": value} for key, value in (mapping or {}).items()]


def _utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def line(at, sku=A100, hours=1, cost=3, *, exported=None, invoice=None, credits=(), **more):
    """One line of the export. It is exported six hours after `at` unless `exported` says."""
    start = _utc(at)
    return {
        "billing_account_id": "0A0A0A-1B1B1B-2C2C2C",
        "service": {"id": "6F81-5844-456A", "description": "Compute Engine"},
        "sku": {"id": "0000-0000-0000", "description": sku},
        "usage_start_time": start,
        "usage_end_time": start + timedelta(hours=1),
        "export_time": _utc(exported) if exported else start + timedelta(hours=6, milliseconds=250),
        "project": {
            "id": more.pop("project", "vision"),
            "name": "Vision",
            "labels": _pairs(more.pop("project_labels", None)),
        },
        "labels": _pairs(more.pop("labels", None)),
        "system_labels": _pairs(more.pop("system_labels", None)),
        "location": {"region": "us-central1"},
        "cost": cost,
        "currency": "USD",
        "usage": {
            "amount": hours * 3600,
            "unit": "seconds",
            "amount_in_pricing_units": hours,
            "pricing_unit": "hour",
        },
        "credits": [{"name": "Lab's", "amount": amount, "type": kind} for kind, amount in credits],
        "invoice": {"month": invoice or f"{start:%Y%m}"},
        "cost_type": "regular",
    } | more


def daily(month, first, last):
    """A cent of storage on each of these days, as any real account has."""
    return [line(f"{month}-{day:02}T12:00", STORAGE, 0, 0.01) for day in range(first, last + 1)]


def arrow(lines):
    schema = SCHEMA
    if any("resource" in one for one in lines):
        schema = schema.append(pa.field("resource", _texts("name", "global_name")))
    return pa.Table.from_pylist(lines, schema)


def jsonl(lines):
    def spell(time):
        return f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".replace(".000000", "")

    return "".join(json.dumps(one, default=spell) + "\n" for one in lines)


def parquet(lines):
    content = io.BytesIO()
    pq.write_table(arrow(lines), content)
    return content.getvalue()


def flattened(lines, spell_list=repr, joint=".", delimiter=","):
    """As a script writes the client's rows: a column per member, and lists as Python shows them."""
    rows = []
    for one in lines:
        row = {}
        for name, value in one.items():
            members = value.items() if isinstance(value, dict) else [("", value)]
            for member, item in members:
                heading = f"{name}{joint}{member}" if member else name
                row[heading] = spell_list(item) if isinstance(item, list) else item
        rows.append(row)
    text = io.StringIO()
    headings = dict.fromkeys(name for row in rows for name in row)
    writer = csv.DictWriter(text, headings, delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
