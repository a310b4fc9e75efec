"""Recording the trigger and serving commitments in the journal."""

from dataclasses import asdict, dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from ledger_pipeline.core import clock
from ledger_pipeline.core.errors import LedgerError, UsageError
from ledger_pipeline.journal.evidence import freeze
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.records import Serving, Trigger

THRESHOLDS = ("rented_spend", "device_hours", "rented_hours", "queued_hours")


@dataclass(frozen=True)
class Rule:
    months: int
    rented_spend: Decimal | None = None
    device_hours: Decimal | None = None
    rented_hours: Decimal | None = None
    queued_hours: Decimal | None = None
    clock: str | None = None
    before_credits: bool = False

    def __post_init__(self) -> None:
        given = {name: value for name in THRESHOLDS if (value := getattr(self, name)) is not None}
        if not given:
            flags = ", ".join(_flag(name) for name in THRESHOLDS)
            raise UsageError(f"a trigger needs at least one monthly threshold: {flags}")
        for name, value in given.items():
            if value <= 0:
                raise UsageError(f"{_flag(name)} must be above 0, or every month would meet it")
        if not 1 <= self.months <= 120:
            raise UsageError("--months must be between 1 and 120")

    def as_row(self) -> dict[str, Any]:
        """Under the column names of `trigger_history`."""
        thresholds = {f"{name}_threshold": getattr(self, name) for name in THRESHOLDS}
        return thresholds | {
            "months_needed": self.months,
            "clock": self.clock,
            "is_before_credits": self.before_credits,
        }


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def commit_trigger(
    ledger: Ledger, rule: Rule, committed_on: date | None, reason: str | None
) -> Trigger:
    _require_devices(ledger)
    today = clock.today()
    if committed_on and committed_on > today:
        raise UsageError(f"--committed-on {committed_on} is in the future")
    with ledger.writing() as journal:
        if previous := journal.last(Trigger):
            if not reason:
                raise LedgerError(
                    f"a trigger has stood since {previous.committed_on}. Changing it restarts "
                    "the count and takes a reason: add --reason"
                )
            if committed_on not in (None, today):
                raise LedgerError(
                    "only a ledger's first trigger may declare an earlier date. Leave out "
                    "--committed-on"
                )
        record = Trigger(committed_on=committed_on or today, reason=reason, **asdict(rule))
        journal.append([record], reason)
    return record


def record_serving(ledger: Ledger, hours_per_month: Decimal, evidence: Path) -> Serving:
    """Record the always-on commitment now in force; it takes the place of any earlier one."""
    _require_devices(ledger)
    if hours_per_month < 0:
        raise UsageError("--hours-per-month cannot be negative; 0 ends a commitment")
    if not evidence.is_file() or not evidence.stat().st_size:
        cause = "there is no such file, or it is empty. A serving commitment needs its evidence"
        raise LedgerError(cause, file=evidence)
    with ledger.writing() as journal:
        frozen = freeze(ledger, evidence.read_bytes())
        record = Serving(hours_per_month=hours_per_month, file=evidence.name, evidence=[frozen])
        journal.append([record])
    return record


def _require_devices(ledger: Ledger) -> None:
    if ledger.settings.api_only:
        raise LedgerError("this ledger is API-only, so no purchase decision is in scope")
