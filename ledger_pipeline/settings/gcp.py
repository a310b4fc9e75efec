"""Settings of the source that reads Google Cloud's billing export."""

from typing import Literal

from ledger_pipeline.settings.bills import Bill


class GcpBilling(Bill):
    kind: Literal["gcp-billing"]
    table: str | None = None
