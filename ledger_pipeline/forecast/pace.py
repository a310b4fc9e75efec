"""In which month the purchase trigger would fire, if the forecast came true."""

from dataclasses import dataclass

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.core.months import add_months


@dataclass(frozen=True)
class Pace:
    month: str | None
    last_month: str

    @property
    def sentence(self) -> str:
        when = f"fire in {self.month}" if self.month else f"not fire by {self.last_month}"
        return f"At this pace the trigger would {when}. A forecast never counts towards it."


def read_pace(db: Connection) -> Pace | None:
    """None without a trigger or a forecast, under `--through`, and while a firing stands."""
    [status] = fetch_dicts(db, "from trigger_status, journal_head, ledger_settings")
    triggers = fetch_dicts(db, "from trigger_history order by trigger_seq")
    meets = dict(db.execute("select month, meets_trigger from demand_forecast").fetchall())
    stands = status["verdict"] == "fired" and not status["is_answered"]
    if stands or status["through_month"] or status["is_api_only"] or not (triggers and meets):
        return None
    rule = triggers[-1]
    goes_on = status["trigger_seq"] == rule["trigger_seq"] and not status["is_answered"]
    count = status["running_count"] if goes_on else 0
    month = max(add_months(status["month"], 1) if status["month"] else "", rule["first_month"])
    while month <= max(meets):
        # A month that has ended but not settled is taken to be like the present one.
        count = count + 1 if meets[max(month, min(meets))] else 0
        if count >= rule["months_needed"]:
            return Pace(month, max(meets))
        month = add_months(month, 1)
    return Pace(None, max(meets))
