"""The verdict in words, as the command line, the alerts and the reports all give it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.render import display
from ledger_pipeline.trigger.licence import Licence, read_licence
from ledger_pipeline.trigger.uncounted import why_uncounted

Row = Mapping[str, Any]

PERMITS = {
    "fired": "This opens a benchmark-first sizing pass (`compute-ledger size`), never an order.",
    "not-fired": "Carry on as is: the ledger licenses no purchase discussion.",
    "undecided": "Complete or attest the months in question; until then the ledger licenses no "
    "purchase discussion. Attesting cannot supply a clock or a queue that a source lacks.",
    "no-trigger": "Commit one before demand makes the case: `compute-ledger trigger commit "
    "--months K --rented-spend X`.",
}


@dataclass(frozen=True)
class Verdict:
    status: Row
    """The row of `trigger_status`."""
    triggers: list[Row]
    """Every trigger committed, oldest first: the rows of `trigger_history`."""
    rule: str | None
    """The trigger that gave this verdict."""
    sentence: str
    permits: str
    caveats: list[str]
    uncounted: list[str] = field(default_factory=list)
    """Why recent months that reach a threshold are not in the count."""

    @property
    def verdict(self) -> str:
        return str(self.status["verdict"])

    def lines(self) -> list[str]:
        rule = [f"Rule: {self.rule}."] if self.rule else []
        return [self.sentence, *rule, *self.uncounted, *self.caveats, self.permits]


def describe_rule(trigger: Row, currency: str) -> str:
    """A row of `trigger_history`, such as `rented spend ≥ $300 for 3 months in a row`."""
    parts = []
    if (spend := trigger["rented_spend_threshold"]) is not None:
        credits = " before credits" if trigger["is_before_credits"] else ""
        parts.append(f"rented spend{credits} ≥ {display.money(spend, currency)}")
    on_clock = f" ({trigger['clock']})" if trigger["clock"] else ""
    for name, label in [
        ("device_hours", f"device-hours{on_clock}"),
        ("rented_hours", f"rented hours{on_clock}"),
        ("queued_hours", "queued device-hours"),
    ]:
        if (hours := trigger[f"{name}_threshold"]) is not None:
            parts.append(f"{label} ≥ {hours.normalize():,f}")
    months = trigger["months_needed"]
    span = "in one month" if months == 1 else f"a month, for {months} months in a row"
    return f"{' or '.join(parts)} {span}"


def describe_history(triggers: list[Row], currency: str) -> list[str]:
    """A line for each trigger, oldest first."""
    return [
        f"{trigger['committed_on']}: {describe_rule(trigger, currency)}; judges from {trigger['first_month']}"
        + (f"; backdated, recorded on {trigger['recorded_at'].date()}" * trigger["is_backdated"])
        + (f"; reason: {trigger['reason']}" if trigger["reason"] else "")
        for trigger in triggers
    ]


def read_verdict(db: Connection) -> Verdict:
    [status] = fetch_dicts(db, "from trigger_status")
    [settings] = fetch_dicts(db, "from ledger_settings")
    triggers: list[Row] = list(fetch_dicts(db, "from trigger_history"))
    judge = next((t for t in triggers if t["trigger_seq"] == status["trigger_seq"]), None)
    if settings["is_api_only"]:
        return Verdict(
            status,
            triggers,
            None,
            "This ledger is API-only.",
            "No purchase decision is in scope.",
            [],
        )
    if judge is None:
        sentence = "Verdict: no-trigger. No purchase trigger has been committed."
        return Verdict(status, triggers, None, sentence, PERMITS["no-trigger"], [])
    return Verdict(
        status,
        triggers,
        f"{describe_rule(judge, settings['currency'])}, committed on {judge['committed_on']}",
        _sentence(status, judge),
        _permits(read_licence(db)),
        _caveats(db, status, judge, triggers[-1], settings["currency"]),
        why_uncounted(db),
    )


def _permits(licence: Licence) -> str:
    status = licence.status
    if status["is_answered"]:
        return f"{status['answered_by']} has answered this firing, and the count starts again."
    if status["verdict"] == "fired" and not licence.is_licensed:
        reasons = "; ".join(unmet.condition for unmet in licence.unmet)
        return f"A firing opens a sizing pass, never an order, but no purchase can rest on this one: {reasons}."
    return PERMITS[status["verdict"]]


def _sentence(status: Row, trigger: Row) -> str:
    count, needed, month = status["running_count"], trigger["months_needed"], status["month"]
    if status["is_fired_by_serving"]:
        hours = display.hours(status["serving_hours"])
        why = f"A serving commitment of {hours} hours a month reaches the device-hours threshold"
    elif month is None or month < trigger["first_month"]:
        why = f"The trigger first judges {trigger['first_month']}, which has not settled yet"
    elif status["verdict"] == "fired":
        why = (
            f"Demand met the trigger for {display.counted(count, 'month')} in a row through {month}"
        )
    elif status["verdict"] == "undecided":
        why = f"Through {month}, the trigger would have fired if months that are not fully known qualified"
    else:
        why = (
            f"Through {month}, the running count is {count} of the {needed} that the trigger needs"
        )
    return f"Verdict: {status['verdict']}{' (backdated)' * status['is_backdated']}. {why}."


def _caveats(db: Connection, status: Row, judge: Row, latest: Row, currency: str) -> list[str]:
    caveats = []
    if status["is_backdated"]:
        recorded = judge["recorded_at"].date()
        caveats.append(f"The trigger is backdated: it was recorded only on {recorded}.")
    if latest is not judge:
        rule = describe_rule(latest, currency)
        caveats.append(f"From {latest['first_month']} the count restarts under a new rule: {rule}.")
    if share := status["reconstructed_share"]:
        caveats.append(
            f"{max(share, 0.01):.0%} of the rows behind this verdict are reconstructed: first "
            "recorded more than 45 days after their date."
        )
    by_credits = db.execute(
        "select month from trigger_evaluations where is_below_by_credits order by month"
    ).fetchall()
    if by_credits:
        months = ", ".join(month for (month,) in by_credits)
        caveats.append(
            f"Only promotional credits keep {months} below the spend threshold; credits run out."
        )
    return caveats
