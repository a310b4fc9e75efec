"""Writing the reports into `reports/`."""

from datetime import date
from pathlib import Path

from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.core.months import Window
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.reports import kept, page, portable, workbook
from ledger_pipeline.reports.contents import Report, read_report
from ledger_pipeline.warehouse.queries import open_warehouse

FILE_NAMES = {"md": "LEDGER.md", "html": "ledger.html", "xlsx": "ledger.xlsx"}
_RENDERERS = {"md": portable.render, "xlsx": workbook.render}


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
        rendered = {FILE_NAMES[n]: _RENDERERS[n](report) for n in formats if n in _RENDERERS}
        if "html" in formats:
            rendered |= _pages(ledger, report, is_today=as_of is None)
        folder = folder or ledger.reports_folder
        for name, content in rendered.items():
            write_atomically(folder / name, content)
    return [folder / FILE_NAMES[name] for name in dict.fromkeys(formats)]


def _pages(ledger: Ledger, report: Report, is_today: bool) -> dict[str, bytes]:
    """The page, and those of its decisions. They and the advice speak of today alone."""
    has_decisions = is_today and report.rows("select 1 from decisions limit 1")
    drawn = kept.decision_pages(ledger, report) if has_decisions else {}
    advice = [] if report.scope or report.settings["is_api_only"] else kept.advice(ledger, report)
    linked = {page.decision_file(k): v["html"].encode() for k, v in drawn.items() if "html" in v}
    return linked | {FILE_NAMES["html"]: page.render(report, advice, drawn)}
