"""What the purchase trigger permits. A plan is arithmetic; only the trigger opens a purchase."""

from dataclasses import dataclass

from ledger_pipeline.core.duck import Connection, fetch_dicts

_NO_PURCHASE = "the ledger licenses no purchase"
_UNFIRED = {
    "no-trigger": "No purchase trigger is committed",
    "undecided": "The purchase trigger is undecided, because a month is incomplete",
}


@dataclass(frozen=True)
class Licence:
    verdict: str | None
    is_licensed: bool
    message: str


NO_LEDGER = Licence(
    None, False, "No ledger was read, so no trigger has fired: this licenses no purchase."
)


def read_licence(db: Connection) -> Licence:
    rows = fetch_dicts(db, "select verdict, is_backdated, is_answered from trigger_status")
    status = rows[0] if rows else {}
    verdict = status.get("verdict") or "no-trigger"
    if status.get("is_answered"):
        reason = "A decision has already answered the purchase trigger's last firing"
    elif verdict != "fired":
        reason = _UNFIRED.get(verdict, "The purchase trigger has not fired")
    elif status["is_backdated"]:
        reason = "The purchase trigger has fired, but it was backdated"
    else:
        opens = "That opens a sizing pass (`compute-ledger size`), never an order."
        return Licence(verdict, True, f"The purchase trigger has fired. {opens}")
    return Licence(verdict, False, f"{reason}, so {_NO_PURCHASE}.")
