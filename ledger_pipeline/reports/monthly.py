"""The months against the trigger's thresholds, and held against busy time."""

from collections.abc import Callable
from functools import partial

from ledger_pipeline.core.months import first_day
from ledger_pipeline.render import display
from ledger_pipeline.render.display import Number
from ledger_pipeline.reports.charts import Chart, Column, Line
from ledger_pipeline.reports.contents import Report, Row

Spell = Callable[[Number | None], str]

_MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MEASURES = {
    "rented_spend": "spend",
    "device_hours": "device-hours",
    "rented_hours": "rented hours",
    "queued_hours": "queue",
}


def month_name(month: str) -> str:
    return _MONTH_NAMES[first_day(month).month - 1]


def threshold_charts(report: Report) -> list[Chart]:
    limits, money = _Thresholds(report), partial(display.money, currency=report.currency)
    spend = {"rented": "paid", "credits": "covered by promotional credits"}
    hours = {"rented": "rented", "owned": "owned"}
    charts = [
        Chart(f"Rented spend, {report.currency}", spend, []),
        Chart("Device-hours", hours, []),
        Chart("Queued device-hours: demand that had to wait", {"queued": "queued"}, []),
    ]
    for month in report.months:
        paid = {"rented": month["rented_spend"], "credits": month["credits"]}
        used = {"rented": month["rented_hours"], "owned": month["owned_hours"]}
        queued = {} if month["queued_hours"] is None else {"queued": month["queued_hours"]}
        drawn: list[tuple[dict[str, Number], Spell, list[str]]] = [
            (paid, money, ["rented_spend"]),
            (used, display.hours, ["device_hours", "rented_hours"]),
            (queued, display.hours, ["queued_hours"]),
        ]
        for chart, (parts, spell, measures) in zip(charts, drawn, strict=True):
            chart.columns.append(_column(month, parts, chart.series, spell))
            for measure in measures:
                limits.draw(chart.columns[-1], month["month"], measure, spell)
    return [chart for chart in charts if any(c.parts or c.lines for c in chart.columns)]


def _column(month: Row, parts: dict[str, Number], names: dict[str, str], spell: Spell) -> Column:
    state = "idle" if month["is_idle"] else month["state"]
    # A month that is not closed, with nothing to draw, would pass for a month of zero.
    if not parts or not (month["state"] == "closed" or any(parts.values())):
        state, parts = "unknown", {}
    figures = [f"{names[key]} {spell(value)}" for key, value in parts.items() if value]
    said = ", ".join(figures) or spell(0)
    tip = f"{month['month']}, {state}" + (f": {said}" if parts else "")
    return Column(month_name(month["month"]), state, parts, tip, year=month["month"][:4])


class _Thresholds:
    """Each month is drawn against the trigger that judged it, else against the latest one."""

    def __init__(self, report: Report) -> None:
        self.triggers = report.verdict.triggers
        counts = report.rows("""
            from trigger_counts
            qualify is_backtest = min(is_backtest) over (partition by month)
        """)
        self.counts = {(count["month"], count["measure"]): count for count in counts}

    def draw(self, column: Column, month: str, measure: str, spell: Spell) -> None:
        in_force = [trigger for trigger in self.triggers if trigger["first_month"] <= month]
        if not self.triggers:
            return
        trigger = (in_force or self.triggers)[-1]
        if (level := trigger[f"{measure}_threshold"]) is None:
            return
        style = measure.replace("_", "-")
        name = f"{_MEASURES[measure]} threshold {spell(level).removesuffix('.0')}"
        line = (
            Line(level, style, name) if in_force else Line(level, f"{style} backtest", "back-test")
        )
        column.lines.append(line)
        column.tip += f"; {name}" + ("" if in_force else ", as a back-test")
        if not (count := self.counts.get((month, measure))):
            return
        column.is_met |= count["is_met"] and not count["is_backtest"]
        # The columns mix clocks, so a trigger that fixes one may read another figure.
        if trigger["clock"] and measure in ("device_hours", "rented_hours") and count["observed"]:
            read = f"{_MEASURES[measure]} on the trigger's clock, {trigger['clock']}"
            column.lines.append(Line(count["observed"], f"{style} reading", read))
            column.tip += f"; {read}, {spell(count['observed'])}"


def held_and_busy(report: Report) -> Row:
    """Only hours that were measured on both clocks can be compared."""
    clocked = report.rows(f"from monthly_clocks where {report.within('month')}")
    by_month = {row["month"]: row for row in clocked}
    totals = {
        key: sum(row[f"{key}_hours"] or 0 for row in clocked)
        for key in ("held", "busy", "held_only", "busy_only")
    }
    series = {
        "busy": "held and busy",
        "slack": "held, not busy",
        "unmeasured": "held, busy time unknown",
        "busy-only": "busy, held time unknown",
    }
    columns = []
    for month in report.months:
        hours = {key: by_month.get(month["month"], {}).get(f"{key}_hours") or 0 for key in totals}
        slack = max(hours["held"] - hours["busy"], 0)
        amounts = (hours["busy"], slack, hours["held_only"], hours["busy_only"])
        columns.append(
            _column(month, dict(zip(series, amounts, strict=True)), series, display.hours)
        )
    return totals | {"chart": Chart("Device-hours, held and busy", series, columns)}
