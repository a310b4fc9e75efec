"""Synthetic deliveries, as keys and contents, in the layouts of AWS and Azure."""

import gzip
import json

from ledger_pipeline.core.months import add_months

_CUR_HEADER = (
    "bill/BillingPeriodStartDate,lineItem/UsageAccountId,lineItem/LineItemType,"
    "lineItem/UsageStartDate,lineItem/UsageEndDate,lineItem/ProductCode,lineItem/UsageType,"
    "lineItem/Operation,lineItem/UsageAmount,lineItem/CurrencyCode,lineItem/UnblendedCost,"
    "pricing/unit\n"
)
_AZURE_HEADER = (
    "SubscriptionId,BillingPeriodStartDate,Date,MeterCategory,MeterName,UnitOfMeasure,Quantity,"
    "CostInBillingCurrency,BillingCurrencyCode,ChargeType,ResourceId\n"
)


def cur_folder(month):
    return f"cur/lab/{month.replace('-', '')}01-{add_months(month, 1).replace('-', '')}01"


def cur(month, assembly, costs):
    """A legacy report in which each part has one hour of an 8-GPU machine at its cost."""
    folder, parts = cur_folder(month), {}
    for number, cost in enumerate(costs, 1):
        times = f"{month}-{number:02}T00:00:00Z,{month}-{number:02}T01:00:00Z"
        line = (
            f"{month}-01T00:00:00Z,111122223333,Usage,{times},AmazonEC2,BoxUsage:p5.48xlarge,"
            f"RunInstances,1,USD,{cost},Hrs\n"
        )
        content = gzip.compress((_CUR_HEADER + line).encode(), mtime=0)
        parts[f"{folder}/{assembly}/lab-{number}.csv.gz"] = content
    manifest = json.dumps({"assemblyId": assembly, "reportKeys": list(parts)})
    return parts | {
        f"{place}/lab-Manifest.json": manifest for place in (f"{folder}/{assembly}", folder)
    }


def azure_run(run, last_day, costs):
    """March so far, in which each part has ten hours of a one-GPU machine at its cost."""
    folder = f"costs/daily/20260301-20260331/{run}"
    parts = {
        f"{folder}/part_{day}_0001.csv": _AZURE_HEADER
        + f"sub-1,03/01/2026,03/{day:02}/2026,Virtual Machines,NC24ads A100 v4,1 Hour,10,{cost},"
        "USD,Usage,/subscriptions/sub-1/vm-1\n"
        for day, cost in enumerate(costs, 1)
    }
    manifest = {
        "blobs": [{"blobName": name} for name in parts],
        "dataRowCount": len(parts),
        "exportConfig": {"type": "AmortizedCost", "resourceId": "/subscriptions/sub-1"},
        "runInfo": {
            "runId": run,
            "submittedTime": f"2026-03-{last_day}T23:00:00Z",
            "startDate": "2026-03-01T00:00:00",
            "endDate": f"2026-03-{last_day}T00:00:00",
        },
    }
    return parts | {f"{folder}/manifest.json": json.dumps(manifest)}
