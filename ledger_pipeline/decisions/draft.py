"""Starting a decision page."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ledger_pipeline.core import clock
from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import Window
from ledger_pipeline.decisions.capacity import AT_ONCE, OWNED
from ledger_pipeline.decisions.derived import lead_time_of
from ledger_pipeline.decisions.gate import Gate
from ledger_pipeline.decisions.layout import Raw, front_matter
from ledger_pipeline.decisions.log import Decision, named, read_decisions
from ledger_pipeline.decisions.measuring import (
    Data,
    Given,
    Measured,
    at_todays_level,
    measure,
    with_forecast,
)
from ledger_pipeline.decisions.metrics import MONTHLY
from ledger_pipeline.decisions.pages import Page, page_files, parse_page, read_pages
from ledger_pipeline.decisions.prefill import SLOW_QUEUE, by_name, prefill
from ledger_pipeline.decisions.record import Record
from ledger_pipeline.decisions.workloads import ALL, covers_all
from ledger_pipeline.files.text import tidy
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.render.document import Document, Lines, Listing
from ledger_pipeline.render.markdown import escape
from ledger_pipeline.warehouse.queries import open_warehouse

_FILE_OR_REASON = "{file: PATH} or {unavailable: REASON}"
_HINTS = {
    "owner": "who answers for this decision",
    "workload": "who vouches for the workload",
    "budget": "someone else, for the budget or the service",
    "scope": "naming projects or purposes in place of `all` narrows the demand to them",
    "simultaneous_accelerators": "the most in use at once",
    "capacity": "its hours, size and tier follow from the chosen option",
    "region": "unless a purchase is chosen",
    "chosen": "an option's name; `decision compare` costs them",
    "confidence": "low, medium or high",
    "limitations": "what the evidence cannot show",
    "demand": "{from: MONTH, to: MONTH}, " + _FILE_OR_REASON,
    "operations": "{from: MONTH, to: MONTH}, " + _FILE_OR_REASON,
    "benchmark": _FILE_OR_REASON,
    "commercial": _FILE_OR_REASON,
    "demand_cases": "GPU-hours a month: the lowest, mean and highest measured. Add your forecast",
    "options": "rates are per GPU-hour. To rule one out, give it `unavailable: REASON`",
    "committed_hours": "a month",
    "committed_rate": "per committed hour, used or not",
    "quote": "{id: Q-1, date: YYYY-MM-DD, valid_until: YYYY-MM-DD, approver: NAME}",
    "price": "of the whole purchase",
    "lead_weeks": "from the order until the devices work",
    "power_kw": "of the whole purchase, working",
    "electricity_price": "per kWh",
    "reduction": "the share of hours saved, such as 0.10",
    "review_triggers": "suggestions; the demand bounds follow from the near months' cases",
}
_FORECAST_HINT = "forecasts, in GPU-hours a month; each holds until the next. Add what you know"
_BODY = "<!-- Say in a few sentences why the chosen option wins, and what was given up. -->"


@dataclass(frozen=True)
class Draft:
    id: str
    page: Page
    measured: Measured

    def document(self) -> Document:
        seen = self.measured.window
        basis = (
            f"measured on {seen.first}..{seen.last}" if seen else "with no closed month to measure"
        )
        steps = [
            f"compute-ledger decision {step} {self.id}" for step in ("compare", "check", "accept")
        ]
        wrote = Lines([f"Wrote {self.page.name}, {basis}."])
        return Document([wrote, Listing("Fill in the blanks, then:", steps)])


def new_draft(
    ledger: Ledger,
    title: str | None = None,
    *,
    owner: str | None = None,
    kinds: Sequence[str] = (),
    window: Window | None = None,
    supersedes: Record | str | None = None,
    given: Given | None = None,
) -> Draft:
    """`supersedes` is an accepted record's id, or that record with today's inputs in it. The
    demand cases are those `given`, else those measured in a `window`, else the forecast's."""
    given = given or Given()
    with ledger.lock():
        journal = ledger.journal()
        decisions = read_decisions(journal)
        old = _standing(decisions, supersedes) if isinstance(supersedes, str) else supersedes
        if old and old.evidence["demand"].alone:
            given = replace(given, model=old.evidence["demand"].model)
        given = replace(given, workloads=decisions[old.id].watched if old else ())
        with open_warehouse(ledger) as db:
            measured = measure(db, ledger, window, given)
            gate = Gate.read(db, journal, ledger.settings)
            if not (given.cases or window or given.workloads):
                given = with_forecast(db, ledger.settings, given)
            if given.cases and not window:
                recent = at_todays_level(measured, given.most_months)
                if recent != measured.window:
                    measured = measure(db, ledger, recent, given)
        if window and not measured.window:
            raise LedgerError(f"the ledger has no closed month in {window.first}..{window.last}")
        decision_id = _next_id(ledger, decisions)
        title = tidy(title or "") or (f"Revisit {old.id}" if old else "Capacity decision")
        owner = tidy(owner or "") or (old.owner if old else None)
        usual = ["reservation", *["dedicated"] * gate.licence.awaits_answer]
        usual += ["move"] * measured.can_move
        kinds = list(dict.fromkeys(kinds)) or ([] if given.options else usual)
        data = {"id": decision_id, "title": title, "status": "proposed", "date": clock.today()}
        # Without a name, an anchor lets it be typed once for every assumption and trigger.
        data |= ({"supersedes": old.id} if old else {}) | {"owner": owner or Raw("&owner")}
        data |= prefill(
            measured, ledger.settings, owner or Raw("*owner"), kinds, gate.sizing, given
        )
        hints = _HINTS | ({"demand_cases": _FORECAST_HINT} if given.cases else {})
        hints |= {} if owner else {"owner": "type a name after &owner; it is used below"}
        header = front_matter(_carried_over(data, old, given, measured) if old else data, hints)
        text = f"{header}\n\n# {escape(title)}\n\n{given.rationale or _BODY}\n"
        path = ledger.decisions_folder / f"{decision_id}-{_slug(title)}.md"
        write_atomically(path, text.encode())
    return Draft(decision_id, parse_page(text, ledger.name_of(path)), measured)


def _standing(decisions: dict[str, Decision], wanted: str) -> Record:
    if (decision := named(decisions, wanted)) is None:
        raise LedgerError(f"{wanted} was never accepted, so there is nothing to supersede")
    if decision.superseded_by:
        raise LedgerError(f"{decision.id} is already superseded, by {decision.superseded_by}")
    return decision.in_force


def _carried_over(fresh: Data, old: Record, given: Given, measured: Measured) -> Data:
    """What people wrote stays; what the ledger measures is measured again. The choice and the
    confidence in it are left blank, to be made anew."""
    written = old.as_data()
    kept = ("reviewers", "limitations", "metrics")
    data = fresh | {key: written[key] for key in kept if key in written}
    data["options"] = [
        {key: value for key, value in option.items() if key not in ("from", "to")}
        for option in written["options"]
    ]
    for option in data["options"]:
        if option.get("lead_time") == lead_time_of(option.get("lead_weeks")):
            del option["lead_time"]
    # Names that narrowed nothing must not start to, under demand cases for the whole ledger.
    is_plain = given.workloads or covers_all(old.scope.workloads)
    data["scope"]["workloads"] = old.scope.workloads + [ALL] * (not is_plain)
    unmeasured = [AT_ONCE] * (measured.demand.peak is None)
    data["capacity"] = {
        key: written["capacity"][key]
        for key in ("node_shape", "hardware_family", "provider", "region", *unmeasured)
        if written["capacity"][key] != OWNED.get(key)
    }
    watched = [t for t in written["review_triggers"] if t.get("metric") not in MONTHLY]
    if given.target_p95_hours is not None:
        watched = [t for t in watched if t["name"] != SLOW_QUEUE]
    data["review_triggers"] = by_name(fresh["review_triggers"], watched)
    constraints = [
        _renewed(item) for item in written["assumptions"] if item["kind"] == "constraint"
    ]
    data["assumptions"] = by_name(fresh["assumptions"], constraints)
    return data


def _renewed(assumption: Data) -> Data:
    """An expiry that has passed is left blank, for its owner to confirm the constraint again."""
    ends = assumption["value"]
    has_expired = assumption.get("expires", "9999") <= clock.today().isoformat()
    value = {"value": ends if ends[1:] else ends[0]}
    return assumption | value | ({"expires": None} if has_expired else {})


def _next_id(ledger: Ledger, decisions: dict[str, Decision]) -> str:
    ids = [str(page.data.get("id")) for page in read_pages(ledger)[0]]
    names = [*decisions, *ids, *(path.name for path in page_files(ledger))]
    taken = [int(m[1]) for name in names if (m := re.match(r"CDR-(\d{1,9})", name, re.IGNORECASE))]
    return f"CDR-{max(taken, default=0) + 1:04}"


def _slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:60].rstrip("-") or "decision"
