"""Writing the reports into `reports/`."""

from datetime import date
from pathlib import Path

from ledger_pipeline.ledger import Ledger
from ledger_pipeline.months import Window

FILE_NAMES = {"md": "LEDGER.md", "html": "ledger.html", "xlsx": "ledger.xlsx"}


def write_reports(
    ledger: Ledger,
    formats: tuple[str, ...] = tuple(FILE_NAMES),
    months: Window | None = None,
    as_of: date | int | None = None,
) -> list[Path]:
    return []
