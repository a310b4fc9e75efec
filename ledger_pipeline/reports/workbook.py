"""`ledger.xlsx`: the report's figures as unrounded numbers, for those who work in spreadsheets."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from ledger_pipeline.core.duck import fetch_value
from ledger_pipeline.render import display
from ledger_pipeline.reports import breakdowns, decisions
from ledger_pipeline.reports.contents import NO_DECISION, NO_HOURS, SYNTHETIC, Report, Row
from ledger_pipeline.trigger.verdict import describe_history

MOST_ROWS = 10_000
"""Beyond this a sheet says so and stays empty, since the sum of a part would pass for the whole."""

_LONGEST_TEXT = 32_000
_MONEY = {"spend", "rented_spend", "credits", "owned_cost", "idle_share", "total", "known_total"}
_WIDE = {"notes": 70, "project": 28, "node": 26, "node_class": 20, "purpose": 22, "title": 40}
_HEADINGS = {
    "day": "Date",
    "usage_date": "Day",
    "device_hours": "Device-hours",
    "wall_hours": "Held (wall-clock)",
    "busy_hours": "Busy (device-busy)",
    "idle_hours": "Reserved, unused",
    "is_reconstructed": "Reconstructed",
    "backtest_count": "Back-test count",
}


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[Row]
    """With the same keys each, which give the headings."""
    remark: str = "Nothing is recorded."
    """What stands in place of the rows when there are none."""


def render(report: Report) -> bytes:
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        # The ledger's day instead of the time, so that the same ledger gives the same bytes.
        book.set_properties({"created": datetime.combine(report.head["as_of"], time())})
        writer = _Writer(book, report.currency)
        writer.add_page("Summary", _summary(report))
        for sheet in _sheets(report):
            if sheet.rows:
                writer.add_table(sheet)
            else:
                writer.add_page(sheet.name, [sheet.remark])
        for worksheet in book.worksheets() if report.settings["is_synthetic"] else []:
            worksheet.set_header(f"&C{SYNTHETIC}")
    return content.getvalue()


def _summary(report: Report) -> list[str]:
    figures = [
        *report.peaks,
        *(
            f"Trigger of {line}."
            for line in describe_history(report.verdict.triggers, report.currency)
        ),
        "",
        f"Days and months are UTC, and money is in {report.currency}. {report.clock_note}",
        "An empty figure is unknown, not zero. An open or incomplete month holds what is known.",
    ]
    return [
        f"Compute ledger: {report.settings['fleet']}",
        *([SYNTHETIC] if report.settings["is_synthetic"] else []),
        f"{report.span}, as of {report.head['as_of']}",
        *report.scope,
        "",
        *report.verdict.lines(),
        *([NO_HOURS, NO_DECISION] if report.settings["is_api_only"] else figures),
        "",
        f"Journal head: {report.head['checkpoint']}",
    ]


def _sheets(report: Report) -> Iterator[Sheet]:
    if not report.settings["is_api_only"]:
        yield Sheet("Monthly rollup", _months(report))
        yield _capped(report, "Ledger", _LEDGER)
        yield _capped(report, "Projects", _PROJECTS)
        yield _capped(report, "Chargeback", f"from chargeback where {report.within('month')}")
        yield _capped(report, "Daily rows", _DAILY_ROWS)
        if operations := breakdowns.operations(report):
            yield Sheet("Operations", operations)
    if accepted := decisions.read_decisions(report):
        yield Sheet(
            "Decisions", [{k: v for k, v in d.items() if k != "triggers"} for d in accepted]
        )
        yield Sheet("Review triggers", [trigger for d in accepted for trigger in d["triggers"]])


_LEDGER = f"""
    select
        day, project, ownership || ', ' || node_class as node, purpose,
        coalesce(wall_hours, busy_hours) as device_hours,
        case when wall_hours is not null then 'wall-clock'
            when busy_hours is not null then 'device-busy' end as clock,
        spend, credits, source, array_to_string(notes, '; ') as notes
    from ({breakdowns.LEDGER_LINES})
"""
_PROJECTS = """
    select
        project,
        sum(if(ownership = 'owned', device_hours, 0)) as owned_hours,
        sum(if(ownership = 'rented', device_hours, 0)) as rented_hours,
        sum(spend) as rented_spend, sum(credits) as credits
    from shown_rows where purpose != 'NOT-RUN' group by all order by project
"""
_DAILY_ROWS = """
    select * exclude (month, device_hours, clock) from shown_rows
    order by usage_date, source, project, entry_id
"""


def _capped(report: Report, name: str, sql: str) -> Sheet:
    count = fetch_value(report.db, f"select count(*) from ({sql})")
    if count <= MOST_ROWS:
        return Sheet(name, report.rows(sql))
    remark = (
        f"Left out: these {count:,} rows are more than the {MOST_ROWS:,} that a sheet holds here. "
        "Ask for fewer months with `compute-ledger report --months A..B`, or export every row "
        'with `compute-ledger query --format csv "from ledger_rows"`.'
    )
    return Sheet(name, [], remark)


def _months(report: Report) -> list[Row]:
    evaluations = {row["month"]: row for row in report.rows("from trigger_evaluations")}
    figures = ("owned_hours", "rented_hours", "rented_spend", "credits", "idle_hours")
    return [
        {
            "month": month["month"],
            "state": month["state"],
            **{name: None if display.is_unknown(month) else month[name] for name in figures},
            "queued_hours": month["queued_hours"],
            "running_count": month["running_count"],
            "verdict": evaluations.get(month["month"], {}).get("verdict"),
            "backtest_count": evaluations.get(month["month"], {}).get("backtest_count"),
            "notes": month["notes"],
        }
        for month in report.months
    ]


class _Writer:
    """Writes each cell by its type, so that no text is ever taken for a formula or a link."""

    def __init__(self, book: Any, currency: str) -> None:
        self.book, self.currency = book, currency
        styles: dict[str, dict[str, Any]] = {
            "title": {"bold": True, "font_size": 14},
            "prose": {"text_wrap": True, "valign": "top"},
            "heading": {"bold": True, "bottom": 1, "text_wrap": True, "bg_color": "#F4F6F8"},
            # The prefix keeps a cell text even after someone edits it.
            "text": {"quote_prefix": True},
            "date": {"num_format": "yyyy-mm-dd", "align": "left"},
            "money": {"num_format": "#,##0.00"},
            "amount": {"num_format": "#,##0.0##"},
            "share": {"num_format": "0%"},
        }
        self.styles = {name: book.add_format(style) for name, style in styles.items()}

    def add_page(self, name: str, lines: list[str]) -> None:
        worksheet = self.book.add_worksheet(name)
        worksheet.set_column(0, 0, 110)
        worksheet.fit_to_pages(1, 0)
        for index, line in enumerate(lines):
            style = "title" if index == 0 and len(lines) > 1 else "prose"
            worksheet.write_string(index, 0, _text(line), self.styles[style])

    def add_table(self, sheet: Sheet) -> None:
        worksheet, keys = self.book.add_worksheet(sheet.name), list(sheet.rows[0])
        for column, key in enumerate(keys):
            heading = _HEADINGS.get(key, key.replace("_", " ").capitalize())
            unit = f" ({self.currency})" if key in _MONEY else ""
            worksheet.write_string(0, column, heading + unit, self.styles["heading"])
            worksheet.set_column(column, column, _WIDE.get(key, 15))
            numbers = "money" if unit else "share" if key.endswith("_share") else "amount"
            for index, row in enumerate(sheet.rows, 1):
                self._write(worksheet, (index, column), row[key], numbers)
        worksheet.freeze_panes(1, 0)
        worksheet.autofilter(0, 0, len(sheet.rows), len(keys) - 1)
        worksheet.set_landscape()
        worksheet.fit_to_pages(1, 0)
        worksheet.repeat_rows(0)

    def _write(self, worksheet: Any, cell: tuple[int, int], value: Any, numbers: str) -> None:
        if isinstance(value, Decimal | float):
            worksheet.write_number(*cell, float(value), self.styles[numbers])
        elif isinstance(value, bool):
            worksheet.write_boolean(*cell, value)
        elif isinstance(value, int):
            worksheet.write_number(*cell, value)
        elif isinstance(value, date):
            worksheet.write_datetime(*cell, value, self.styles["date"])
        elif value:
            worksheet.write_string(*cell, _text(value), self.styles["text"])


def _text(value: object) -> str:
    """XlsxWriter passes text between `<r>` and `</r>` through as XML, unless something follows."""
    text = display.one_line(value)[:_LONGEST_TEXT]
    return f"{text} " if text.endswith("</r>") else text
