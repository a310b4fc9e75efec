"""Synthetic bills, written from the providers' documentation. None is a real export."""

import csv
import gzip
import io
import json
import re
import zipfile
from datetime import datetime, timedelta

import pyarrow
import pyarrow.parquet

ACCOUNT = "012345678901"
SUBSCRIPTION = "11111111-2222-3333-4444-555555555555"


def _span(start, hours):
    first = datetime.fromisoformat(start)
    return [f"{at:%Y-%m-%dT%H:%M:%SZ}" for at in (first, first + timedelta(hours=hours))]


def cur(usage_type, amount, cost, start="2026-03-02", *, hours=24, kind="Usage", **more):
    """A legacy CUR line. In `more`, `__` stands for the slash in a heading."""
    began, ended = _span(start, hours)
    line = {
        "bill/InvoiceId": "9001",
        "bill/BillingPeriodStartDate": f"{start[:7]}-01T00:00:00Z",
        "lineItem/UsageAccountId": ACCOUNT,
        "lineItem/LineItemType": kind,
        "lineItem/UsageStartDate": began,
        "lineItem/UsageEndDate": ended,
        "lineItem/ProductCode": "AmazonSageMaker" if "ml." in usage_type else "AmazonEC2",
        "lineItem/UsageType": usage_type,
        "lineItem/UsageAmount": amount,
        "lineItem/CurrencyCode": "USD",
        "lineItem/UnblendedCost": cost,
        "pricing/unit": "Hrs",
    }
    return line | {name.replace("__", "/"): value for name, value in more.items()}


def focus(provider, description, quantity, cost, start="2026-03-02", *, hours=24, **more):
    began, ended = _span(start, hours)
    return {
        "BillingPeriodStart": f"{start[:7]}-01T00:00:00Z",
        "ChargePeriodStart": began,
        "ChargePeriodEnd": ended,
        "ChargeCategory": "Usage",
        "ChargeDescription": description,
        "ProviderName": provider,
        "SubAccountId": ACCOUNT,
        "ConsumedQuantity": quantity,
        "ConsumedUnit": "Hours",
        "BilledCost": cost,
        "EffectiveCost": cost,
        "BillingCurrency": "USD",
    } | more


def azure(size, quantity, cost, day="2026-03-02", **more):
    """A line of an Enterprise Agreement export, for a size such as `NC24ads_A100_v4`."""
    at = datetime.fromisoformat(day)
    return {
        "BillingPeriodStartDate": f"{at:%m}/01/{at:%Y}",
        "SubscriptionId": SUBSCRIPTION,
        "Date": f"{at:%m/%d/%Y}",
        "MeterCategory": "Virtual Machines",
        "MeterName": size.replace("_", " "),
        "Quantity": quantity,
        "UnitOfMeasure": "1 Hour",
        "CostInBillingCurrency": cost,
        "BillingCurrencyCode": "USD",
        "ChargeType": "Usage",
        "AdditionalInfo": json.dumps({"ServiceType": f"Standard_{size}"}),
    } | more


def snake_case(lines):
    """Legacy lines under the headings of Parquet and CUR 2.0."""

    def renamed(heading):
        return re.sub(r"[\W_]+", "_", re.sub("([A-Z])", r"_\1", heading).lower())

    return [{renamed(name): value for name, value in line.items()} for line in lines]


def _headings(lines):
    return list(dict.fromkeys(name for line in lines for name in line))


def as_csv(lines, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, _headings(lines), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    for line in lines:
        writer.writerow(
            {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in line.items()}
        )
    return text.getvalue().encode()


def as_gzip(lines):
    return gzip.compress(as_csv(lines), mtime=0)


def as_zip(lines):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("report-1.csv"), as_csv(lines))
    return content.getvalue()


def as_parquet(lines):
    """With doubles, timestamps and maps, as AWS writes it."""
    columns = {name: _typed([line.get(name) for line in lines]) for name in _headings(lines)}
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), content)
    return content.getvalue()


def _typed(values):
    example = next((value for value in values if value is not None), "")
    if isinstance(example, dict):
        return pyarrow.array(values, pyarrow.map_(pyarrow.string(), pyarrow.string()))
    if isinstance(example, int | float):
        return pyarrow.array(values, pyarrow.float64())
    if isinstance(example, str) and re.fullmatch(r"\d{4}-.*Z", example):
        return pyarrow.array([datetime.fromisoformat(value[:-1]) for value in values])
    return pyarrow.array(values)


def _date_range(month):
    first = datetime.fromisoformat(f"{month}-01")
    return first, (first + timedelta(days=31)).replace(day=1)


def legacy_delivery(month, version, *parts, name="lab"):
    """The objects of one delivery by key, with a list of lines for each part."""
    first, after = _date_range(month)
    folder = f"cur/{name}/{first:%Y%m%d}-{after:%Y%m%d}"
    data = {f"{folder}/{version}/{name}-{n}.csv.gz": as_gzip(p) for n, p in enumerate(parts, 1)}
    manifest = {
        "assemblyId": version,
        "account": ACCOUNT,
        "billingPeriod": {"start": f"{first:%Y%m%d}T000000.000Z"},
        "reportKeys": list(data),
    }
    places = (f"{folder}/{version}", folder)
    return data | {f"{at}/{name}-Manifest.json": json.dumps(manifest).encode() for at in places}


def export_delivery(month, version, *parts, write=as_parquet, suffix="snappy.parquet"):
    """As `legacy_delivery`, in the layout of AWS Data Exports."""
    period = f"BILLING_PERIOD={month}"
    data = {
        f"cur/lab/data/{period}/{version}/lab-{n:05}.{suffix}": write(part)
        for n, part in enumerate(parts, 1)
    }
    manifest = {"executionId": version, "dataFiles": [f"s3://bills/{key}" for key in data]}
    places = (f"cur/lab/metadata/{period}/{version}", f"cur/lab/metadata/{period}")
    return data | {f"{at}/lab-Manifest.json": json.dumps(manifest).encode() for at in places}


def azure_run(run, *parts, days=("2026-03-01", "2026-03-31"), submitted="2026-04-01", **about):
    """As `legacy_delivery`. `about` may give `export`, `dataset`, `scope` and `manifest`."""
    export = about.get("export", "daily")
    folder = f"costs/{export}/{days[0].replace('-', '')}-{days[1].replace('-', '')}/{run}"
    data = {f"{folder}/part_0_{n:04}.csv": as_csv(part) for n, part in enumerate(parts, 1)}
    scope = f"/subscriptions/{about.get('scope', SUBSCRIPTION)}"
    manifest = {
        "dataRowCount": sum(map(len, parts)),
        "exportConfig": {
            "resourceId": f"{scope}/providers/Microsoft.CostManagement/exports/{export}",
            "type": about.get("dataset", "AmortizedCost"),
        },
        "runInfo": {
            "runId": run,
            "submittedTime": f"{submitted}T03:00:00.000Z",
            "startDate": f"{days[0]}T00:00:00",
            "endDate": f"{days[1]}T00:00:00",
        },
        "blobs": [{"blobName": key} for key in data],
    }
    return data | {
        f"{folder}/{about.get('manifest', 'manifest.json')}": json.dumps(manifest).encode()
    }
