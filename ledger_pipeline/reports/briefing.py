"""What a reader must know before the charts: what is due, failing, unknown, ending and to come."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby

from ledger_pipeline.core.months import Window
from ledger_pipeline.forecast.pace import read_pace
from ledger_pipeline.render import display
from ledger_pipeline.reports.contents import Report, Row

STAYS_NEWS = timedelta(days=31)
_MOST_ITEMS = 4


@dataclass(frozen=True)
class Brief:
    name: str
    items: list[str]
    section: str
    """Where the page says more."""
    is_pressing: bool = False


def read_briefs(report: Report, decisions: list[Row], advice: list[str]) -> list[Brief]:
    faults = report.rows("from alerts where kind = 'run-failed' order by raised_at, alert_key")
    failing = [_failure(alert) for alert in faults if not alert["resolved_at"]]
    due, ending = list(_due(report, decisions)), _commitments(report)
    briefs = [
        Brief("Failing", failing, "record", is_pressing=True),
        Brief("Due", due or ["No review is due."], "decisions", is_pressing=bool(due)),
    ]
    if not report.settings["is_api_only"]:
        briefs += [
            Brief("Advice", advice, ""),
            Brief("Commitments", ending, ""),
            Brief("Forecast", list(_forecast(report)), "forecast"),
            Brief("Unknown", list(_unknown(report)) or ["Every month is closed."], "months"),
        ]
    briefs.append(Brief("Recovered", _recoveries(report, faults), ""))
    return [brief for brief in briefs if brief.items]


def _few(items: list[str], noun: str) -> list[str]:
    rest = len(items) - _MOST_ITEMS
    return items[:_MOST_ITEMS] + [f"And {display.counted(rest, noun)}."] * (rest > 0)


def _failure(alert: Row) -> str:
    cause = alert["body"].partition("\n")[0]
    return f"{alert['subject']}, since {alert['raised_at'].date()}: {cause}"


def _recoveries(report: Report, faults: list[Row]) -> list[str]:
    """A source's latest spell alone, so that one that fails again is not said to have recovered."""
    latest = {alert["alert_key"].partition("#")[0]: alert for alert in faults}
    return [
        f"{alert['subject'].replace(' is held', ' was held')} on {alert['raised_at'].date()}, and "
        f"recovered on {alert['resolved_at'].date()}."
        for alert in latest.values()
        if alert["resolved_at"] and report.head["as_of"] - alert["resolved_at"].date() <= STAYS_NEWS
    ]


def _due(report: Report, decisions: list[Row]) -> Iterator[str]:
    for decision in decisions:
        name = decision["decision_id"] + f" ({decision['title']})" * bool(decision["title"])
        fired = [
            f"{one['in_words']} (fired {one['fired_since']}; owner {one['owner']})"
            for one in decision["triggers"]
            if one["is_due"]
        ]
        if fired:
            yield f"A review of {name}: {'; '.join(fired)}."
    status = report.verdict.status
    if status["verdict"] == "fired" and not status["is_answered"]:
        yield "A decision on the fired purchase trigger, even one to keep renting."
    overruns = report.rows(f"""from alerts where kind = 'over-budget' and not is_acknowledged
        and raised_at >= '{report.head["as_of"] - STAYS_NEWS}' order by alert_key desc""")
    yield from _few([f"{alert['subject']}." for alert in overruns], "other budget alert")


def _commitments(report: Report) -> list[str]:
    """Soonest end first."""
    today, lines = report.head["as_of"], []
    for one in report.rows(
        f"from commitments where coalesce(ends_on >= '{today}', true) order by ends_on, name"
    ):
        count = display.figure(one["devices"]) if one["devices"] else "some"
        noun = "device" if one["devices"] == 1 else "devices"
        held = f"{one['name']}, for {count} {one['device_model'] or noun},"
        if end := one["ends_on"]:
            left = display.counted((end - today).days, "day")
            lines.append(f"{held} ends on {end}, in {left}.")
        else:
            lines.append(f"{held} has no known end.")
    return _few(lines, "later commitment")


def _forecast(report: Report) -> Iterator[str]:
    if not (ahead := report.forecast):
        return

    def money(amount: display.Number) -> str:
        return display.whole_money(amount, report.currency)

    month, hours = ahead[1], sum(row["device_hours"] for row in ahead)
    year = f"{display.figure(hours, 0)} device-hours"
    coming = f"{display.figure(month['device_hours'], 0)} device-hours"
    if any(row["spend_high"] for row in ahead):
        year += f" and {money(sum(row['spend'] for row in ahead))} of rent"
        coming += (
            f" and {money(month['spend'])} of rent (likely from {money(month['spend_low'])} to "
            f"{money(month['spend_high'])})"
        )
    yield f"{month['month']}: {coming}."
    yield f"{ahead[0]['month']} to {ahead[-1]['month']}: {year}."
    window = Window(ahead[0]["month"], ahead[-1]["month"])
    span = f"between '{window.start_day}' and '{window.last_day}'"
    if report.rows(f"""select starts_on, ends_on from commitments where starts_on {span} or ends_on {span}
        union all select starts_on, ends_on from commitment_claims
        where kind = 'purchase' and starts_on {span}"""):
        yield (
            "That rent is at recent prices, though something signed begins or ends by then: "
            "`compute-ledger forecast` gives it as signed."
        )
    if pace := read_pace(report.db):
        yield pace.sentence


def _unknown(report: Report) -> Iterator[str]:
    gaps = []
    for (state, notes), run in groupby(report.months, lambda m: (m["state"], m["notes"])):
        span = display.span([month["month"] for month in run])
        if state == "incomplete":
            gaps.append(f"{span}, incomplete: {notes}.")
        elif state == "open":
            yield f"{span}: still open, and counted so far."
    yield from _few(gaps[::-1], "earlier gap")
    partial = report.rows(f"""select distinct month from chargeback
        where state = 'closed' and total is null and {report.within("month")} order by 1""")
    if months := [row["month"] for row in partial]:
        yield (
            f"{display.counted(len(months), 'closed month')}, the latest {months[-1]}: what owned "
            "devices cost, or who used them, is not all known."
        )
