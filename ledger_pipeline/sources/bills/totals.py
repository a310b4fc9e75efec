"""What a whole bill adds up to: the facts behind coverage and reconciliation, for every biller."""

from ledger_pipeline.journal.fact_tables import FactTable

AMOUNT = "DECIMAL(38, 12)"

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
    },
    key=("period", "part", "billing_month", "usage_month", "currency"),
)
