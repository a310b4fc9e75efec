"""A bill's facts: its accelerator lines in the provider's own words, and its totals."""

from ledger_pipeline.journal.fact_tables import FactTable

AMOUNT = "DECIMAL(38, 12)"
# Far above any real amount, it keeps every sum within that type.
LARGEST_AMOUNT = 10**15
# In the sums of a table's engine: how many lines a row stands for, and a file that has one of them.
SUMMED_LINES, SUMMED_FILE = "$lines", "$path"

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
# How the lines of one fact were bought, which stays out of its key. All are the provider's text.
TERMS = ("model", "commitment", "starts", "ends")
_PRICING = dict.fromkeys(TERMS, "VARCHAR") | dict.fromkeys(
    ("quantity", "cost", "list_cost"), AMOUNT
)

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
        # Null where the file says nothing of terms or list prices.
        "pricing": f"STRUCT({', '.join(map(' '.join, _PRICING.items()))})[]",
    },
    key=tuple(_KEY),
    billed_in="period",
)

# What a whole bill adds up to: the facts behind coverage and reconciliation, for every biller.
TOTALS = FactTable(
    name="bill_totals",
    columns={
        "period": "VARCHAR",
        # The reader's name for the facts that it replaces together.
        "part": "VARCHAR",
        "billing_month": "VARCHAR",
        "usage_month": "VARCHAR",
        "currency": "VARCHAR",
        # Every line, of whatever kind.
        "lines": "BIGINT",
        "billed_total": AMOUNT,
        "effective_total": AMOUNT,
        # The lines that the reader did not keep as facts of their own.
        "other_lines": "BIGINT",
        "other_billed": AMOUNT,
        "other_effective": AMOUNT,
        # The last day of `usage_month` that the lines show to have been metered.
        "last_usage_date": "DATE",
        "is_invoiced": "BOOLEAN",
        # The rest may be null. `delivered_lines` counts the whole billing period as delivered,
        # of which a run that is limited to some months may collect only a part.
        "delivered_lines": "BIGINT",
        # Sorted JSON arrays: the exports whose manifests named the files, the files' SHA-256,
        # and digests of their names.
        "exports": "VARCHAR",
        "files": "VARCHAR",
        "places": "VARCHAR",
        # Whether every file's last line had its line end.
        "ends_cleanly": "BOOLEAN",
        # For a download whose range a person chose: the days on which its usage starts.
        "usage_dates": "DATE[]",
    },
    key=("period", "part", "billing_month", "usage_month", "currency"),
)

BILL_TABLES = (LINES, TOTALS)
