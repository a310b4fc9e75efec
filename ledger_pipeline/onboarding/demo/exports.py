"""The synthetic lab's files, as its providers and its cluster would have written them by a moment."""

import csv
import gzip
import io
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.onboarding.demo import lab
from ledger_pipeline.onboarding.demo.bill import CUR_COLUMNS, bill_lines
from ledger_pipeline.onboarding.demo.lab import Calendar, Job

SAMPLE_EVERY = timedelta(minutes=15)
_SACCT_COLUMNS = "Cluster|JobID|Account|Partition|State|Submit|Eligible|Start|End|ElapsedRaw|NodeList|AllocTRES|ReqTRES"


def write_exports(folder: Path, calendar: Calendar, now: datetime) -> None:
    jobs = lab.cluster_jobs(calendar)
    files = {"rentals.csv": _rentals(calendar, now)}
    for number in range(lab.FIRST_COLLECTED, lab.MONTHS):
        if calendar.moment(number) >= now:
            break
        month = calendar.month(number)
        files[f"bills/cur-{month}.csv.gz"] = _csv(CUR_COLUMNS, bill_lines(calendar, number, now))
        files[f"logs/sacct-{month}.txt"] = _sacct(calendar, number, jobs, now)
        if number >= lab.FIRST_WATCHED:
            files[f"telemetry/gpus-{month}.csv.gz"] = _samples(calendar, number, jobs, now)
    for name, text in files.items():
        content = gzip.compress(text.encode(), mtime=0) if name.endswith(".gz") else text.encode()
        if not (folder / name).exists() or (folder / name).read_bytes() != content:
            write_atomically(folder / name, content)


def _csv(heading: str, rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return f"{heading}\n{text.getvalue()}"


def _rentals(calendar: Calendar, now: datetime) -> str:
    """The months before any export was switched on. Nobody logged one of them."""
    rows = [
        (0, 6, "speech", "training", "310 (wall-clock)", "$852.50"),
        (0, 21, "speech", "eval", "42 (wall-clock)", "$115.50"),
        (lab.UNLOGGED + 1, 9, "vision", "training", "505 (wall-clock)", "$1,388.75"),
    ]
    return _csv(
        "Date,Milestone / project,Node,Purpose,Device-hours,Spend,Notes",
        [
            (
                calendar.moment(number, day).date(),
                project,
                "rented, multi-GPU node",
                *rest,
                "synthetic",
            )
            for number, day, project, *rest in rows
            if calendar.moment(number, day) < now
        ],
    )


def _sacct(calendar: Calendar, number: int, jobs: list[Job], now: datetime) -> str:
    start, end = calendar.moment(number), min(calendar.moment(number + 1), now)
    lines = [_SACCT_COLUMNS]
    for job in (job for job in jobs if job.submitted < end and job.end >= start):
        has_started, has_ended = job.start <= now, job.end <= now
        ended = "FAILED" if job.has_failed else "COMPLETED"
        tres = "cpu=8,node=1" + f",gres/gpu={job.gpus}" * bool(job.gpus)
        times = [
            int(t.timestamp()) if t <= now else "Unknown"
            for t in (job.submitted, job.submitted, job.start, job.end)
        ]
        fields = [
            "synthetic",
            job.number,
            job.project,
            job.partition,
            ended if has_ended else "RUNNING" if has_started else "PENDING",
            *times,
            max(0, int((min(job.end, now) - job.start).total_seconds())),
            "gpu01" if has_started else "None assigned",
            tres if has_started else "",
            tres,
        ]
        lines.append("|".join(map(str, fields)))
    return "\n".join([*lines, ""])


def _samples(calendar: Calendar, number: int, jobs: list[Job], now: datetime) -> str:
    lines = ["timestamp, index, name, utilization.gpu [%]"]
    for moment, running in _running(calendar, number, jobs, now):
        busy = [job.busy_percent for job in running for _ in range(job.gpus)] + [0] * lab.OWNED_GPUS
        stamp = f"{moment:%Y/%m/%d %H:%M:%S}.000"
        lines += [
            f"{stamp}, {gpu}, NVIDIA A100-SXM4-40GB, {busy[gpu]} %" for gpu in range(lab.OWNED_GPUS)
        ]
    return "\n".join([*lines, ""])


def _running(
    calendar: Calendar, number: int, jobs: list[Job], now: datetime
) -> Iterator[tuple[datetime, list[Job]]]:
    moment, end = calendar.moment(number), min(calendar.moment(number + 1), now)
    nearby = [job for job in jobs if job.start < end and job.end > moment]
    while moment < end:
        yield moment, [job for job in nearby if job.start <= moment < job.end]
        moment += SAMPLE_EVERY
