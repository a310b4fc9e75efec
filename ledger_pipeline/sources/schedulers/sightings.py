"""What an export shows about months, whether or not its jobs used GPUs."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from ledger_pipeline.core.duck import Connection, fetch_dicts
from ledger_pipeline.core.months import Window, add_months, first_day, month_of
from ledger_pipeline.sources.collection import Collection
from ledger_pipeline.sources.schedulers.tables import SIGHTINGS

# No zone is further than this from UTC.
ZONE_MARGIN = timedelta(hours=14)
# With this many jobs, an export that has none of a month's own did not ask for that month.
_MANY_JOBS = 50


def month_start(month: str) -> datetime:
    return datetime.combine(first_day(month), datetime.min.time())


def month_end(month: str) -> datetime:
    return month_start(add_months(month, 1))


def months_between(first_at: datetime, last_at: datetime) -> list[str]:
    return Window(month_of(first_at), month_of(last_at)).months()


@dataclass(frozen=True)
class Stretch:
    first_at: datetime
    last_at: datetime
    is_local: bool = False

    def months(self) -> list[str]:
        return months_between(self.first_at, self.last_at)

    def own_months(self) -> list[str]:
        """Its months, less one that it may enter only because it was cut in another zone."""
        if self.is_local or len(self.months()) == 1:
            return self.months()
        return [
            month
            for month in self.months()
            if self.first_at < month_end(month) - ZONE_MARGIN
            and self.last_at >= month_start(month) + ZONE_MARGIN
        ]


@dataclass(frozen=True)
class Survey:
    """A summary of the table `records`, which holds at least one row."""

    groups: list[dict[str, Any]]

    @classmethod
    def take(cls, db: Connection) -> "Survey | None":
        groups = fetch_dicts(
            db,
            """
            with timed as (
                select *, coalesce(start_at, submit_at, eligible_at, end_at) as first_at,
                    start_at + to_seconds(coalesce(elapsed_seconds, 0)
                        + coalesce(suspended_seconds, 0)) as run_until
                from records where is_valid
            ), bounded as (
                -- A record left open long past its limit is no sign of a job in later months.
                select *, greatest(first_at, case when start_at is not null then coalesce(
                    end_at, least(run_until, start_at + to_seconds(limit_seconds))) end) as last_at
                from timed where first_at is not null
            )
            select is_local, start_at is not null as has_started, count(*) as jobs,
                min(first_at) as first_at, max(last_at) as last_at,
                max(coalesce(submit_at, first_at)) as last_submit_at,
                min(end_at) as first_end_at,
                max(coalesce(end_at, run_until, first_at)) as latest_at,
                bool_or(coalesce(submit_at, eligible_at) is not null) as has_queue
            from bounded
            group by is_local, has_started, date_trunc('month', first_at),
                date_trunc('month', last_at)
            """,
        )
        return cls(groups) if groups else None

    @property
    def job_count(self) -> int:
        return sum(group["jobs"] for group in self.groups)

    @property
    def is_local(self) -> bool:
        return any(group["is_local"] for group in self.groups)

    @property
    def whole(self) -> Stretch:
        """From the first job to the last moment shown."""
        first_at = min(group["first_at"] for group in self.groups)
        last_at = max(max(group["latest_at"], group["last_at"]) for group in self.groups)
        return Stretch(first_at, last_at, self.is_local)

    def job_months(self) -> list[str]:
        """The months that it has jobs in, less those that a large export only spills into."""
        stretch = self.whole if self.job_count < _MANY_JOBS else self.asked_for
        return stretch.own_months() or stretch.months()

    @property
    def first_end_at(self) -> datetime | None:
        return min(filter(None, (group["first_end_at"] for group in self.groups)), default=None)

    @property
    def last_submit_at(self) -> datetime:
        return max(group["last_submit_at"] for group in self.groups)

    @property
    def asked_for(self) -> Stretch:
        """What `sacct` was surely asked for: it prints no job that ended before its window or
        was submitted after it."""
        last_at = self.last_submit_at
        return Stretch(min(self.first_end_at or last_at, last_at), last_at, self.is_local)


def offer_sightings(
    collection: Collection[Any],
    survey: Survey,
    exported: list[str],
    *,
    has_gpus: bool,
    has_requests: bool = True,
) -> None:
    """`exported` names the months that the export was made for."""
    whole = survey.whole
    rows = [sighting(month, "exported") for month in exported if month in collection.window]
    rows.append(sighting(month_of(whole.last_at), "latest", whole.last_at, whole))
    if has_gpus:
        rows.append(sighting(month_of(whole.last_at), "gpus"))
    for group in survey.groups:
        ran = Stretch(group["first_at"], group["last_at"], group["is_local"])
        signs = ["job", *["queue"] * group["has_queue"]]
        signs += ["unsized"] * (group["has_queue"] and not (group["has_started"] or has_requests))
        rows += [
            sighting(month, sign, ran.first_at, ran)
            for month in months_between(ran.first_at - ZONE_MARGIN, ran.last_at + ZONE_MARGIN)
            for sign in signs
            if month in collection.window
            and (sign != "job" or month in exported or survey.job_count < _MANY_JOBS)
        ]
    collection.add_rows(SIGHTINGS, rows)


def sighting(
    month: str, sign: str, first_at: datetime | None = None, until: Stretch | None = None
) -> dict[str, Any]:
    return {
        "period": month,
        "sign": sign,
        "is_local": bool(until and until.is_local),
        "first_at": first_at and first_at.isoformat(),
        "last_at": until and until.last_at.isoformat(),
    }
