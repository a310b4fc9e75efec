"""Printing where the ledger stands, for `status`, `run` and `demo`."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

from ledger_pipeline.cli.common import print_table
from ledger_pipeline.render import display

if TYPE_CHECKING:
    from ledger_pipeline.reports.overview import Overview

RECENT_MONTHS = 6
_HEADINGS = ("Month", "State", "Owned h", "Rented h", "Rented spend", "Queued h", "Count")
_MOST_ALERTS = 5


def print_overview(overview: "Overview", month_count: int | None = RECENT_MONTHS) -> None:
    settings = overview.settings
    print(settings["fleet"] + " (synthetic data)" * settings["is_synthetic"], end="\n\n")
    if not settings["is_api_only"]:
        _print_months(overview.months[-month_count:] if month_count else overview.months, settings)
    if through := overview.head["through_month"]:
        print(f"The rollup ends at {through} (--through) until the next run.\n")
    print(*overview.verdict.lines(), sep="\n")
    if overview.reviews:
        print("\nReviews due:")
        for review in overview.reviews:
            print(f"  {review.summary} (owner: {review.owner})")
    if alerts := overview.open_alerts:
        print(
            f"\n{display.counted(len(alerts), 'alert')} not acknowledged (`alerts list`, `alerts ack`):"
        )
        pressing = sorted(alerts, key=lambda alert: alert["kind"] != "month-incomplete")
        for alert in pressing[-_MOST_ALERTS:]:
            print(f"  {alert['alert_key']}  {alert['subject']}")
    print(f"\nJournal head: {overview.head['checkpoint']}")


def _print_months(months: list[dict[str, Any]], settings: dict[str, Any]) -> None:
    has_queue = any(month["queued_hours"] is not None for month in months)
    shown = [heading for heading in _HEADINGS if has_queue or heading != "Queued h"]
    rows = [
        dict(zip(_HEADINGS, _cells(month, settings["currency"]), strict=True)) for month in months
    ]
    print_table(shown, [[row[heading] for heading in shown] for row in rows], right=_HEADINGS[2:])
    print()
    if notes := notes_by_span(months):
        print(*notes, sep="\n", end="\n\n")


def _cells(month: dict[str, Any], currency: str) -> list[str]:
    return [
        month["month"],
        month["state"],
        *display.month_figures(month, currency),
        display.hours(month["queued_hours"]),
        str(month["running_count"]),
    ]


def notes_by_span(months: list[dict[str, Any]]) -> list[str]:
    """A line per note, with neighbouring months that share one taken together."""
    lines = []
    for notes, alike in groupby(months, key=lambda month: month["notes"]):
        first, *rest = [month["month"] for month in alike]
        if notes:
            lines.append(f"{first}{'..' + rest[-1] if rest else ''}: {notes}")
    return lines
