"""Which alerts the ledger's present state calls for.

Everything here looks at state and not at events, so asking twice, or after a crash, gives the
same answer and raises nothing twice.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ledger_pipeline.alerts.expiry import expiring
from ledger_pipeline.alerts.overruns import overruns
from ledger_pipeline.alerts.restatements import restated_months
from ledger_pipeline.alerts.targets import targets_for
from ledger_pipeline.core.duck import Connection, fetch_dicts, fetch_value
from ledger_pipeline.core.months import add_months
from ledger_pipeline.decisions.due import reviews_due, standing_episodes
from ledger_pipeline.journal.ledger import Ledger
from ledger_pipeline.journal.outbox import Alert, read_outbox
from ledger_pipeline.journal.records import Answer, MonthVerdict, Raised, Record, Recovery, Serving
from ledger_pipeline.journal.store import Journal
from ledger_pipeline.posting.state import failing_sources
from ledger_pipeline.render import display
from ledger_pipeline.trigger.licence import read_licence
from ledger_pipeline.trigger.verdict import PERMITS, describe_rule, read_verdict

PIPELINE_TOPIC = "pipeline"
"""The topic of a run that broke as a whole, rather than in one source."""
_MOST_MONTHS_SHOWN = 12


@dataclass(frozen=True)
class Cause:
    kind: str
    topic: str
    subject: str
    body: str
    owner: str | None = None


def records_due(ledger: Ledger, journal: Journal, db: Connection) -> list[Record]:
    """New verdicts, the alerts that come with them, and the ends of episodes."""
    outbox = read_outbox(journal)
    known = {record.month: record.verdict for record in journal.records(MonthVerdict)}
    verdicts, changes = _verdict_changes(db, known, journal.seq)
    ongoing = [*_incomplete_months(db), *_failed_sources(journal)]
    causes = [*_firings(db, outbox, known), *_serving(db, journal), *changes, *_reviews(db)]
    causes += [Cause("commitment-expiring", *told) for told in expiring(db, ledger.settings)]
    causes += [Cause("over-budget", *told) for told in overruns(db, ledger.settings.budgets)]
    causes += [*(Cause(*told) for told in restated_months(journal, db)), *ongoing]
    over = _ended_episodes(db, outbox, ongoing)
    recoveries = [Recovery(keys=over)] if over else []
    return [*verdicts, *recoveries, *alert_records(ledger, outbox, causes)]


def _ended_episodes(db: Connection, outbox: dict[str, Alert], ongoing: list[Cause]) -> list[str]:
    """The keys of the alerts whose cause has gone."""
    topics = {(cause.kind, cause.topic) for cause in ongoing}
    topics |= {("decision-review", episode) for episode in standing_episodes(db)}
    last_month = fetch_value(db, "select max(month) from monthly_rollup") or ""
    through = fetch_value(db, "select through_month from journal_head")
    return [
        alert.key
        for alert in outbox.values()
        if not alert.is_over
        and alert.topic != PIPELINE_TOPIC
        and (alert.kind, alert.topic) not in topics
        # What lies beyond `--through` is out of sight, not mended.
        and (
            alert.kind == "run-failed"
            or (alert.kind == "month-incomplete" and alert.topic <= last_month)
            or (alert.kind == "decision-review" and not through)
        )
    ]


def alert_records(ledger: Ledger, outbox: dict[str, Alert], causes: list[Cause]) -> list[Raised]:
    """An alert for each cause whose present episode has none."""
    records = []
    for cause in causes:
        episodes = [a for a in outbox.values() if (a.kind, a.topic) == (cause.kind, cause.topic)]
        if all(alert.is_over for alert in episodes):
            again = f"#{len(episodes) + 1}" if episodes else ""
            targets = [target.id for target in targets_for(ledger.settings, cause.owner)]
            key = f"{cause.kind}:{cause.topic}{again}"
            records.append(Raised(key=key, **vars(cause), targets=targets))
    return records


def _months_behind(db: Connection, first: str, last: str) -> str:
    currency = fetch_value(db, "select currency from ledger_settings")
    rows = fetch_dicts(
        db, "from monthly_rollup where month between ? and ? order by 1", [first, last]
    )
    return "\n".join(
        f"  {row['month']} ({row['state']}): {display.hours(row['owned_hours'])} owned and "
        f"{display.hours(row['rented_hours'])} rented hours, "
        + (f"{display.hours(row['queued_hours'])} queued, " if row["queued_hours"] else "")
        + f"{display.money(row['rented_spend'], currency)}, count {row['running_count']}"
        for row in rows[-_MOST_MONTHS_SHOWN:]
    )


def _firings(db: Connection, outbox: dict[str, Alert], known: dict[str, str]) -> Iterator[Cause]:
    currency = fetch_value(db, "select currency from ledger_settings")
    told = [alert.topic for alert in outbox.values() if alert.kind == "purchase-trigger"]
    told += [month for month, verdict in known.items() if verdict == "fired"]
    streaks = "from trigger_firings join trigger_history using (trigger_seq) order by fired_since"
    for streak in fetch_dicts(db, streaks):
        since, last = streak["fired_since"], streak["last_month"]
        first = add_months(since, 1 - streak["months_needed"])
        # A restatement can move the month in which a streak first fired. It is the same streak
        # if any of its months was already told as fired.
        if any(since <= month <= last for month in told):
            continue
        backdated = " (backdated)" * streak["is_backdated"]
        share = streak["reconstructed_share"]
        body = [
            f"Rule: {describe_rule(streak, currency)}, committed on {streak['committed_on']}{backdated}.",
            _months_behind(db, first, last),
            *([f"{max(share, 0.01):.0%} of these rows are reconstructed."] if share else []),
            *_what_follows(db),
        ]
        yield Cause(
            "purchase-trigger", since, f"The purchase trigger fired in {since}", "\n".join(body)
        )


def _what_follows(db: Connection) -> list[str]:
    """What a firing permits today, which is nothing if it was backdated or has since lapsed."""
    licence = read_licence(db)
    if licence.is_licensed:
        return [PERMITS["fired"], "Next: compute-ledger size FILE, on benchmark results"]
    return [f"{licence.message} {licence.unmet[-1].remedy}.", "Next: compute-ledger status"]


def _serving(db: Connection, journal: Journal) -> Iterator[Cause]:
    """A commitment that only revises one that had fired, and is unanswered, is the same firing."""
    verdict = read_verdict(db)
    if verdict.status["is_fired_by_serving"]:
        since, threshold = (
            verdict.status["serving_seq"],
            verdict.triggers[-1]["device_hours_threshold"],
        )
        for record in reversed(journal.records(Record)):
            if isinstance(record, Serving | Answer) and record.seq < since:
                if isinstance(record, Answer) or record.hours_per_month < threshold:
                    break
                since = record.seq
        topic = f"serving-{since}-{verdict.status['trigger_seq']}"
        body = [verdict.sentence, f"Rule: {verdict.rule}.", *verdict.caveats, *_what_follows(db)]
        subject = "A serving commitment fired the purchase trigger"
        yield Cause("purchase-trigger", topic, subject, "\n".join(body))


def _verdict_changes(
    db: Connection, known: dict[str, str], seq: int
) -> tuple[list[MonthVerdict], list[Cause]]:
    """Journal each month's verdict, and alert if one that was journalled has changed."""
    current = db.execute(
        "select month, count_verdict from trigger_evaluations where trigger_seq is not null order by 1"
    ).fetchall()
    new = {month: verdict for month, verdict in current if known.get(month) != verdict}
    records = [MonthVerdict(month=m, verdict=verdict) for m, verdict in new.items()]
    if not (changed := [month for month in new if month in known]):
        return records, []
    changes = [f"{month} from {known[month]} to {new[month]}" for month in changed]
    more = f", and {display.counted(len(changed) - 1, 'earlier month')}" * (len(changed) > 1)
    needed = fetch_value(db, "select max(months_needed) from trigger_history")
    body = [
        f"New figures changed the verdict of {'; '.join(changes)}.",
        _months_behind(db, add_months(changed[0], 1 - needed), changed[-1]),
        f"Next: compute-ledger explain {changed[0]}",
    ]
    subject = f"The verdict changed: {changes[-1]}{more}"
    topic = f"{changed[-1]}@{seq}"
    return records, [Cause("verdict-changed", topic, subject, "\n".join(body))]


def _incomplete_months(db: Connection) -> Iterator[Cause]:
    for row in fetch_dicts(db, "from monthly_rollup where state = 'incomplete' order by month"):
        body = f"{row['notes']}\nNext: compute-ledger explain {row['month']}"
        yield Cause("month-incomplete", row["month"], f"{row['month']} is incomplete", body)


def _failed_sources(journal: Journal) -> Iterator[Cause]:
    for source in failing_sources(journal):
        state, step = "failed", "doctor, then compute-ledger run"
        if source.held:
            state, step = "is held", "run --repost --reason REASON"
        body = f"{source.failure}\nNext: compute-ledger {step}"
        yield Cause(
            "run-failed", f"source/{source.source}", f"The source {source.source} {state}", body
        )


def _reviews(db: Connection) -> Iterator[Cause]:
    for review in reviews_due(db):
        body = f"{review.detail}\nNext: compute-ledger decision review {review.decision_id}"
        yield Cause("decision-review", review.episode, review.summary, body, review.owner)
