"""Where the ledger stands: recent months, the verdict, reviews due and open alerts."""

from dataclasses import dataclass
from typing import Any

from ledger_pipeline.core.duck import fetch_dicts
from ledger_pipeline.decisions.due import ReviewDue, reviews_due
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.trigger.verdict import Verdict, read_verdict
from ledger_pipeline.warehouse.queries import open_warehouse


@dataclass(frozen=True)
class Overview:
    settings: dict[str, Any]
    head: dict[str, Any]
    months: list[dict[str, Any]]
    verdict: Verdict
    reviews: list[ReviewDue]
    open_alerts: list[dict[str, Any]]

    def as_json(self) -> dict[str, Any]:
        return {
            "fleet": self.settings["fleet"],
            "currency": self.settings["currency"],
            "head": self.head["checkpoint"],
            "through": self.head["through_month"],
            "verdict": self.verdict.verdict,
            "running_count": self.verdict.status["running_count"],
            "is_backdated": self.verdict.status["is_backdated"],
            "explanation": self.verdict.lines(),
            "months": self.months,
            "reviews_due": [vars(review) for review in self.reviews],
            "unacknowledged_alerts": self.open_alerts,
        }


def read_overview(ledger: Ledger) -> Overview:
    with open_warehouse(ledger) as db:
        return Overview(
            settings=fetch_dicts(db, "from ledger_settings")[0],
            head=fetch_dicts(db, "from journal_head")[0],
            months=fetch_dicts(db, "from monthly_rollup order by month"),
            verdict=read_verdict(db),
            reviews=reviews_due(db),
            open_alerts=fetch_dicts(
                db, "select * exclude (body) from alerts where not is_acknowledged"
            ),
        )
