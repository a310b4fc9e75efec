"""`ledger.html`: one page for whoever signs, which opens offline and prints."""

import base64
import hashlib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from ledger_pipeline.render import display, html, markdown
from ledger_pipeline.render.display import Number
from ledger_pipeline.reports import breakdowns, contents, monthly
from ledger_pipeline.reports.ahead import forecast_charts
from ledger_pipeline.reports.briefing import read_briefs
from ledger_pipeline.reports.chargeback import read_chargeback
from ledger_pipeline.reports.charts import tick_label
from ledger_pipeline.reports.contents import Report, Row
from ledger_pipeline.reports.decisions import read_decisions
from ledger_pipeline.reports.totals import read_totals
from ledger_pipeline.reports.weekly import RECENT_MONTHS, read_weeks
from ledger_pipeline.trigger.verdict import describe_history

if TYPE_CHECKING:
    from jinja2 import Environment

MOST_PROJECTS = 15
MOST_ALERTS = 5

_TEMPLATES = Path(__file__).with_name("templates")
# The table of months says which are incomplete.
_OPEN_ALERTS = """
    from alerts where not is_acknowledged and resolved_at is null and kind != 'month-incomplete'
    order by raised_at, alert_key
"""


def decision_file(decision_id: str) -> str:
    """Where a decision's page lies, from the report's folder."""
    return f"decisions/{decision_id}.html"


def render(report: Report, advice: list[str], decision_pages: dict[str, Row]) -> bytes:
    decisions = read_decisions(report)
    script = (_TEMPLATES / "search.js").read_text(encoding="utf-8")
    evaluations = report.rows("from trigger_evaluations")
    page = _environment(report.currency).get_template("ledger.html")
    return page.render(
        report=report,
        words=contents,
        totals=[] if report.settings["is_api_only"] else read_totals(report),
        briefs=read_briefs(report, decisions, advice),
        history=describe_history(report.verdict.triggers, report.currency),
        evaluations={evaluation["month"]: evaluation for evaluation in evaluations},
        charts=monthly.threshold_charts(report),
        ahead=forecast_charts(report),
        weeks=read_weeks(report),
        clocks=monthly.held_and_busy(report),
        operations=breakdowns.operations(report),
        projects=breakdowns.totals_by(report, "project", MOST_PROJECTS),
        purposes=breakdowns.totals_by(report, "purpose", MOST_PROJECTS),
        unused=breakdowns.unused_reservations(report),
        chargeback=read_chargeback(report, MOST_PROJECTS),
        decisions=decisions,
        decision_pages=decision_pages,
        coverage=breakdowns.coverage(report),
        bills=breakdowns.reconciliation(report),
        alerts=report.rows(_OPEN_ALERTS),
        recent_months=RECENT_MONTHS,
        most_alerts=MOST_ALERTS,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    ).encode()


def _environment(currency: str) -> "Environment":
    environment = html.environment(_TEMPLATES)
    environment.filters.update(
        hours=display.hours,
        money=lambda value, code=currency: display.money(value, code or currency),
        counted=display.counted,
        whole=lambda value: display.UNKNOWN if value is None else f"{display.rounded(value, 0):,}",
        percent=_percent,
        duration=display.duration,
        tick=tick_label,
        in_month=lambda figure, month: display.in_month(month, figure),
        figures=partial(display.month_figures, currency=currency),
        paragraphs=markdown.paragraphs,
        page_link=lambda decision_id: quote(decision_file(decision_id)),
    )
    return environment


def _percent(share: Number | None, floor: str = "") -> str:
    if share is None:
        return display.UNKNOWN
    if 0 < share < 0.005:
        return "> 0%" if floor else "<1%"
    return floor + display.percent(share)
