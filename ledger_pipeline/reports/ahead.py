"""The mart `demand_forecast`, drawn after the months that led to it."""

from functools import partial

from ledger_pipeline.forecast import LEVEL
from ledger_pipeline.render import display
from ledger_pipeline.render.display import Number
from ledger_pipeline.reports.charts import Chart, Column, Line
from ledger_pipeline.reports.contents import Report
from ledger_pipeline.reports.monthly import Spell, month_name

_MONTHS_BEFORE = 6
_SERIES = {"rented": "closed months", "expected": "forecast"}


def forecast_charts(report: Report) -> list[Chart]:
    if not (ahead := report.forecast):
        return []
    before = [m for m in report.months if m["month"] < ahead[0]["month"]][-_MONTHS_BEFORE:]

    def chart(title: str, past: list[Number], keys: tuple[str, ...], spell: Spell) -> Chart:
        columns = [
            _column(month["month"], "rented", value if month["state"] == "closed" else None, spell)
            for month, value in zip(before, past, strict=True)
        ]
        for row in ahead:
            base, low, high = (row[key] for key in keys)
            columns.append(column := _column(row["month"], "expected", base, spell))
            column.tip += f", from {spell(low)} to {spell(high)}"
            column.lines += [
                Line(e, "range", f"{display.percent(LEVEL)} range") for e in (low, high)
            ]
        return Chart(title, _SERIES, columns)

    spend = chart(
        f"Rented spend ahead, {report.currency}",
        [month["rented_spend"] for month in before],
        ("spend", "spend_low", "spend_high"),
        partial(display.money, currency=report.currency),
    )
    used = [(month["owned_hours"] or 0) + (month["rented_hours"] or 0) for month in before]
    hours = chart("Device-hours ahead", used, ("device_hours", "low", "high"), display.hours)
    return [spend, hours] if any(row["spend_high"] for row in ahead) else [hours]


def _column(month: str, style: str, value: Number | None, spell: Spell) -> Column:
    state, parts = ("unknown", {}) if value is None else ("closed", {style: value})
    return Column(month_name(month), state, parts, f"{month}: {spell(value)}", year=month[:4])
