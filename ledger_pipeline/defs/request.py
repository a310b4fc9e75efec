"""What a run is asked to do, and what came of it."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from ledger_pipeline.core.months import Window

if TYPE_CHECKING:
    from ledger_pipeline.alerts.delivery import Dispatch
    from ledger_pipeline.posting.post import Posted


@dataclass(frozen=True)
class Request:
    months: Window | None = None
    sources: tuple[str, ...] = ()
    through: str | None = None
    repost_reason: str | None = None


@dataclass
class Outcome:
    entries: int = 0
    reversals: int = 0
    failures: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    head: str = ""
    """The last commit that bore on a figure when this run had posted."""
    alerts: list[str] = field(default_factory=list)
    """The keys of the alerts that this run raised."""
    undelivered: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, posted: "Posted", dispatch: "Dispatch") -> "Outcome":
        return cls(**asdict(posted), alerts=dispatch.raised, undelivered=dispatch.problems)
