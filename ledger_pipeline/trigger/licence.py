"""May we buy? A plan is arithmetic; only the purchase trigger opens a purchase."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.core.months import add_months, month_of

_STATUS = """
select trigger_status.*, committed_on, through_month, as_of, settle_days
from trigger_status left join trigger_history using (trigger_seq)
cross join journal_head cross join ledger_settings
"""


@dataclass(frozen=True)
class Unmet:
    """A condition of a purchase. An override journals its wording."""

    condition: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.condition}. {self.remedy}"


@dataclass(frozen=True)
class Licence:
    status: Mapping[str, Any]
    """The row of `trigger_status`, and `committed_on`. It is empty without a ledger."""
    unmet: list[Unmet]
    message: str

    @property
    def is_licensed(self) -> bool:
        return not self.unmet

    @property
    def awaits_answer(self) -> bool:
        """Even a firing that licenses nothing can be answered, if it is today's."""
        is_fired = self.status.get("verdict") == "fired"
        return is_fired and not (self.status["is_answered"] or self.is_stale)

    @property
    def is_stale(self) -> bool:
        return bool(self.status) and _is_stale(self.status)

    def as_json(self) -> dict[str, Any]:
        verdict = self.status.get("verdict")
        return {"verdict": verdict, "is_licensed": self.is_licensed, "message": self.message}


NO_LEDGER = Licence(
    {},
    [Unmet("no ledger was read", "Name one with -C DIR")],
    "No ledger was read, so no trigger has fired: this licenses no purchase.",
)


def read_licence(db: Connection) -> Licence:
    [status] = fetch_dicts(db, _STATUS)
    if not (obstacles := list(_obstacles(status))):
        opens = "That opens a sizing pass (`compute-ledger size`), never an order."
        return Licence(status, [], f"The purchase trigger has fired. {opens}")
    reason = obstacles[-1][0]
    unmet = [condition for _, condition in obstacles]
    return Licence(status, unmet, f"{reason}, so the ledger licenses no purchase.")


def _obstacles(status: Mapping[str, Any]) -> Iterator[tuple[str, Unmet]]:
    """Each as the start of a sentence, and as a condition. The weightiest comes last."""
    verdict = status["verdict"]
    if status["is_backdated"]:
        remedy = "Only a rule set beforehand licenses a purchase: commit it anew, with --reason"
        unmet = Unmet("the purchase trigger was backdated", remedy)
        yield "The purchase trigger has fired, but it was backdated", unmet
    if status["is_answered"]:
        condition = f"the purchase trigger's firing was already answered by {status['answered_by']}"
        unmet = Unmet(condition, "That restarted the count")
        yield "A decision has already answered the purchase trigger's last firing", unmet
    elif verdict == "no-trigger":
        condition = "the purchase trigger has not fired, because none is committed"
        unmet = Unmet(condition, "Commit one with `trigger commit --months K --rented-spend X`")
        yield "No purchase trigger is committed", unmet
    elif verdict != "fired":
        unmet = Unmet(
            f"the purchase trigger has not fired (the verdict is {verdict})", "See `status`"
        )
        undecided = "is undecided, because a month is incomplete"
        yield (
            f"The purchase trigger {undecided if verdict == 'undecided' else 'has not fired'}",
            unmet,
        )
    if _is_stale(status):
        ends = f"rollup ends at {status['through_month']}"
        unmet = Unmet(f"the {ends}, so the verdict is not today's", "Run again without --through")
        yield f"The {ends} (--through) and cannot give today's verdict", unmet


def _is_stale(status: Mapping[str, Any]) -> bool:
    """Whether `--through` hides a settled month from a verdict that rests on months."""
    if status["verdict"] == "no-trigger" or status["is_fired_by_serving"]:
        return False
    settling = month_of(status["as_of"] - timedelta(status["settle_days"]))
    return bool((status["through_month"] or settling) < add_months(settling, -1))
