"""What every format of the report starts from: its scope, its months and the verdict."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from ledger_pipeline.core.duck import Connection, fetch_dicts, literal
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import Window
from ledger_pipeline.render import display
from ledger_pipeline.trigger.verdict import Verdict, read_verdict

Row = dict[str, Any]

NO_HOURS = "N/A — API-only, no device-hours to ledger"
NO_DECISION = "N/A — no purchase decision in scope"
SYNTHETIC = "Synthetic data: these figures are made up."


@dataclass(frozen=True)
class Report:
    db: Connection
    """The warehouse, with views of the window: `shown_rows`, which are `ledger_rows` with their
    `month`, and `shown_lines`, which are `ledger_lines`."""
    settings: Row
    head: Row
    window: Window
    months: list[Row]
    """The rows of `monthly_rollup` in the window, each with the `clocks` that it sums."""
    verdict: Verdict
    scope: list[str]
    """Sentences for whatever makes this less than the whole ledger as it is today."""

    @property
    def currency(self) -> str:
        return str(self.settings["currency"])

    @property
    def span(self) -> str:
        ends = dict.fromkeys(month["month"] for month in self.months[:1] + self.months[-1:])
        return " to ".join(ends) or "no months yet"

    @property
    def clock_note(self) -> str:
        clocks = {clock for month in self.months for clock in month["clocks"]}
        if clocks == {"device-busy"}:
            return "Hours are device-busy: the time that devices were working."
        busy_only = ", or device-busy (working) where only that is known" * (len(clocks) > 1)
        return f"Hours are wall-clock (held){busy_only}."

    def within(self, month: str) -> str:
        """An SQL condition: the month that this expression gives is in the window."""
        return _within(self.window, month)

    def rows(self, sql: str) -> list[Row]:
        return fetch_dicts(self.db, sql)

    @cached_property
    def forecast(self) -> list[Row]:
        """The rows of `demand_forecast`; none for a report that stops short of the present."""
        ahead = self.rows("from demand_forecast order by month")
        is_present = ahead and self.months and self.months[-1]["month"] >= ahead[0]["month"]
        return ahead if is_present else []

    @cached_property
    def peaks(self) -> list[str]:
        """The highest settled month so far, by spend and by hours."""
        status = self.verdict.status
        if status["peak_spend_month"] is None:
            return ["No settled month has a row yet, so there is no peak."]
        query = """select month, if(is_assumed, 'about ', 'at least ') from monthly_rollup
            where state = 'incomplete'"""
        doubts = dict(self.db.execute(query).fetchall())
        figures = [
            ("rented spend", display.money(status["peak_spend"], self.currency), "spend"),
            ("device-hours", display.hours(status["peak_hours"]), "hours"),
        ]
        return [
            f"Peak {name}: {doubts.get(month, '')}{figure} in {month}."
            for name, figure, key in figures
            if (month := status[f"peak_{key}_month"])
        ]


def read_report(db: Connection, months: Window | None, as_of: date | int | None) -> Report:
    [settings], [head] = (fetch_dicts(db, f"from {t}") for t in ("ledger_settings", "journal_head"))
    whole = Window(settings["start_month"], head["through_month"])
    window = whole & (months or whole)
    db.execute(f"""
        create temp view shown_rows as
        select *, strftime(usage_date, '%Y-%m') as month from ledger_rows
        where usage_date >= '{window.start_day}' and usage_date < '{window.end_day}';
        create temp view shown_lines as from ledger_lines where {_within(window, "month")}
    """)
    shown = fetch_dicts(
        db,
        f"""
        select monthly_rollup.*, coalesce(clocks, []) as clocks
        from monthly_rollup left join monthly_clocks using (month)
        where {_within(window, "month")} order by month
        """,
    )
    if months and not shown:
        last = whole.last or f"{head['as_of']:%Y-%m}"
        raise LedgerError(f"--months names none of the rollup's months, {whole.first} to {last}")
    scope = _scope(head, months, as_of)
    return Report(db, settings, head, window, shown, read_verdict(db), scope)


def _within(window: Window, month: str) -> str:
    return f"({month} between {literal(window.first)} and {literal(window.last or '9999-12')})"


def _scope(head: Row, months: Window | None, as_of: date | int | None) -> list[str]:
    scope = []
    if as_of is not None:
        point = f"at the end of {as_of}" if isinstance(as_of, date) else f"after commit {as_of}"
        scope.append(f"This is the ledger as it stood {point}; later corrections are not in it.")
    if through := head["through_month"]:
        scope.append(f"The rollup ends at {through} (--through) until the next run.")
    if months:
        span = " to ".join(dict.fromkeys([months.first, months.last or "now"]))
        scope.append(f"Only {span} is shown. The verdict and the peaks rest on the whole ledger.")
    return scope
