"""Figures that are too many, or too fine, to be ledger rows.

They are posted with the rows and kept like facts, so that the rollup stage never has to work
them out again from jobs and bills, and so that they do not shift between runs either.
"""

from ledger_pipeline.journal.fact_tables import FactTable

_AMOUNT = "decimal(38, 9)"

HOURLY_DEMAND = FactTable(
    name="demand",
    columns={
        "period": "varchar",
        "hour_at": "timestamp",
        "ownership": "varchar",
        "device_model": "varchar",
        "mean_devices": "decimal(18, 9)",
        "peak_devices": "decimal(18, 9)",
        "queued_devices": "decimal(18, 9)",
    },
    key=("hour_at", "device_model"),
)
DAILY_OPERATIONS = FactTable(
    name="operations",
    columns={
        "period": "varchar",
        "usage_date": "date",
        "jobs_started": "bigint",
        "jobs_completed": "bigint",
        "jobs_failed": "bigint",
        "queue_delay_p50_seconds": "decimal(18, 3)",
        "queue_delay_p95_seconds": "decimal(18, 3)",
    },
    key=("usage_date",),
)
BILL_RECONCILIATION = FactTable(
    name="reconciliation",
    columns={
        "period": "varchar",
        "currency": "varchar",
        "lines": "bigint",
        "bill_total": _AMOUNT,
        "accelerator_total": _AMOUNT,
        "other_total": _AMOUNT,
        "cost_basis": "varchar",
        "billed_total": _AMOUNT,
        "effective_total": _AMOUNT,
        "accelerator_lines": "bigint",
        "is_whole": "boolean",
    },
    key=("period", "currency"),
)
BILL_PRICING = FactTable(
    name="pricing",
    columns={
        "period": "varchar",
        "device_model": "varchar",
        "bought": "varchar",
        "commitment": "varchar",
        "first_at": "timestamp",
        "last_at": "timestamp",
        "starts_on": "date",
        "ends_on": "date",
        **dict.fromkeys(("used_hours", "held_hours", "cost", "listed_hours", "list_cost"), _AMOUNT),
    },
    key=("period", "device_model", "bought", "commitment"),
)
BILL_CLASSES = FactTable(
    name="classes",
    columns={
        "period": "varchar",
        "line_class": "varchar",
        "currency": "varchar",
        "lines": "bigint",
        "cost": _AMOUNT,
    },
    key=("period", "line_class", "currency"),
)

MEASURES = (HOURLY_DEMAND, DAILY_OPERATIONS, BILL_RECONCILIATION, BILL_PRICING, BILL_CLASSES)
"""Each comes from the dbt model `observed_<name>` and returns as `journal.<name>`."""
