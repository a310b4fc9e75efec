"""What happens in the synthetic lab. Months are counted from 0, and the last is the present one."""

import heapq
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from ledger_pipeline.core.months import add_months, first_day

MONTHS = 18
UNLOGGED, FIRST_COLLECTED, IDLE, FRANTIC, RESTATED = 1, 3, 4, 6, 7
RESERVED, SAGGING, REVIEWED, SUSTAINED, FIRST_WATCHED = 9, 10, 12, 13, 15

RESERVED_MONTHS = 4

OWNED_GPUS = 8
PROJECTS = ("speech", "vision", "translation")
HOUR = timedelta(hours=1)
_SETTLED_DAY = 7
_RECORD_EVERY = timedelta(days=45)
"""The longest wait that leaves no row reconstructed. Each recording costs some seconds."""


@dataclass(frozen=True)
class Calendar:
    present_month: str

    def month(self, number: int) -> str:
        return add_months(self.present_month, number + 1 - MONTHS)

    def moment(self, number: int, day: int = 1, hour: int = 0) -> datetime:
        return datetime.combine(first_day(self.month(number)).replace(day=day), time(hour), UTC)

    def hours(self, number: int) -> Iterator[datetime]:
        start = self.moment(number)
        return (start + n * HOUR for n in range((self.moment(number + 1) - start) // HOUR))

    @property
    def reservation(self) -> tuple[datetime, datetime]:
        """When the reserved machine's term starts and ends."""
        return self.settled(RESERVED), self.settled(RESERVED + RESERVED_MONTHS)

    def settled(self, number: int) -> datetime:
        """Early in that month, when the one before has closed."""
        return self.moment(number, _SETTLED_DAY)

    def recordings(self, until: datetime) -> Iterator[datetime]:
        """When the lab records its exports: by habit, before each decision, and after the idle
        month, whose rows are dated its first day and exist only once it is over."""
        last = self.moment(0)
        for due in (*map(self.settled, (IDLE + 1, RESERVED, REVIEWED)), until):
            while (last := min(last + _RECORD_EVERY, due)) < due:
                yield last
            if due < until:
                yield due


@dataclass(frozen=True)
class Job:
    number: int
    project: str
    partition: str
    gpus: int
    submitted: datetime
    start: datetime
    end: datetime
    has_failed: bool
    busy_percent: int


def _is_working_hours(hour: datetime) -> bool:
    return hour.weekday() < 5 and 8 <= hour.hour < 20


def cluster_jobs(calendar: Calendar) -> list[Job]:
    """First come, first served on the owned GPUs. In the idle month only CPU jobs run."""
    chance = random.Random(1)
    free_at = [calendar.moment(0)] * OWNED_GPUS
    jobs: list[Job] = []
    for number in range(FIRST_COLLECTED, MONTHS):
        pressure = 0.62 if number >= SUSTAINED else 0.4 if number == FRANTIC else 0.3
        for hour in calendar.hours(number):
            if chance.random() > pressure * (1.5 if _is_working_hours(hour) else 0.45):
                continue
            is_quiet = number == IDLE or (number == IDLE - 1 and hour.day > 25)
            gpus = 0 if is_quiet else chance.choice([1, 1, 2, 2, 4])
            submitted = hour + timedelta(seconds=chance.randrange(3600))
            start = max([submitted, *(heapq.heappop(free_at) for _ in range(gpus))])
            end = start + timedelta(seconds=chance.randrange(600, 10 * 3600))
            for _ in range(gpus):
                heapq.heappush(free_at, end)
            partition = chance.choice(["train", "train", "eval"]) if gpus else "cpu"
            busy = chance.randrange(70, 96) if partition == "train" else chance.randrange(15, 50)
            project, has_failed = chance.choice(PROJECTS), chance.random() < 0.06
            jobs.append(
                Job(
                    1000 + len(jobs),
                    project,
                    partition,
                    gpus,
                    submitted,
                    start,
                    end,
                    has_failed,
                    busy,
                )
            )
    return jobs


def rented_machines(calendar: Calendar, number: int) -> Iterator[tuple[datetime, str, int]]:
    """For each hour of a month: the project, and how many eight-GPU machines it rented."""
    chance = random.Random(number)
    for hour in calendar.hours(number):
        is_working = _is_working_hours(hour)
        if number >= SUSTAINED:
            yield hour, "speech", 1
            count = (1 if chance.random() < 0.85 else 0) + (is_working and chance.random() < 0.5)
            yield hour, "vision", count
        elif number == FRANTIC and 9 <= hour.day < 16:
            yield hour, "translation", chance.choice([5, 6, 6, 7])
        elif number >= SAGGING:
            yield hour, "speech", int(is_working and chance.random() < 0.25)
        elif number > IDLE:
            yield hour, "speech", int(chance.random() < (0.95 if is_working else 0.7))
