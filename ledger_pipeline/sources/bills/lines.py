"""The accelerator lines of a bill, in the provider's own words."""

from ledger_pipeline.journal.fact_tables import FactTable
from ledger_pipeline.sources.bills.totals import AMOUNT, TOTALS

# What a layout says about a line that it keeps. All are text, and any may be null.
LABELS = (
    "account",
    "service",
    "region",
    "meter",
    "description",
    "sku",
    "instance_type",
    "operation",
    "status",
    "unit",
    "pricing_unit",
    "attributes",
)
QUANTITIES = ("quantity", "pricing_quantity", "unused_quantity", "credits")

_KEY = {
    "period": "VARCHAR",
    "part": "VARCHAR",
    "usage_start_at": "TIMESTAMP",
    "usage_end_at": "TIMESTAMP",
    "provider": "VARCHAR",
    "line_type": "VARCHAR",
    "currency": "VARCHAR",
    **dict.fromkeys(LABELS, "VARCHAR"),
}

# Lines that agree in every label are summed, never dropped as repeats.
LINES = FactTable(
    name="bill_lines",
    columns={
        **_KEY,
        **dict.fromkeys((*QUANTITIES, "billed_cost", "effective_cost"), AMOUNT),
        # The largest quantity on any one of the lines that are for a single machine.
        "machine_quantity": AMOUNT,
        "lines": "BIGINT",
    },
    key=tuple(_KEY),
)

BILL_TABLES = (LINES, TOTALS)
