"""Writing the reports into `reports/`."""

from datetime import date
from pathlib import Path

from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.core.months import Window
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.reports import page, portable, workbook
from ledger_pipeline.reports.contents import read_report
from ledger_pipeline.warehouse.queries import open_warehouse

FILE_NAMES = {"md": "LEDGER.md", "html": "ledger.html", "xlsx": "ledger.xlsx"}
_RENDERERS = {"md": portable.render, "html": page.render, "xlsx": workbook.render}


def write_reports(
    ledger: Ledger,
    formats: tuple[str, ...] = tuple(FILE_NAMES),
    months: Window | None = None,
    as_of: date | int | None = None,
    folder: Path | None = None,
) -> list[Path]:
    """Render these formats from one state of the ledger, and give their paths."""
    # Under a lock, so that a slow writer cannot put an older report over a newer one.
    with ledger.lock("reports"), open_warehouse(ledger, as_of) as db:
        report = read_report(db, months, as_of)
        folder = folder or ledger.reports_folder
        rendered = {folder / FILE_NAMES[name]: _RENDERERS[name](report) for name in formats}
        for path, content in rendered.items():
            write_atomically(path, content)
    return list(rendered)
