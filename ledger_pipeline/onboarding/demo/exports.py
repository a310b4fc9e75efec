"""The synthetic lab's files, as its providers and its cluster would have written them by a moment."""

import csv
import gzip
import io
import json
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from ledger_pipeline.core.disk import write_atomically
from ledger_pipeline.onboarding.demo import lab
from ledger_pipeline.onboarding.demo.lab import HOUR, Calendar, Job

MACHINE_PRICE, OVERCHARGED_PRICE = 22, 24
SAMPLE_EVERY = timedelta(minutes=15)
_CUR_COLUMNS = (
    "bill_billing_period_start_date,bill_invoice_id,line_item_usage_account_id,"
    "line_item_line_item_type,line_item_usage_start_date,line_item_usage_end_date,"
    "line_item_product_code,line_item_usage_type,line_item_operation,line_item_usage_amount,"
    "pricing_unit,line_item_currency_code,line_item_unblended_cost,resource_tags"
)
_SACCT_COLUMNS = "Cluster|JobID|Account|Partition|State|Submit|Eligible|Start|End|ElapsedRaw|NodeList|AllocTRES|ReqTRES"


def write_exports(folder: Path, calendar: Calendar, now: datetime) -> None:
    jobs = lab.cluster_jobs(calendar)
    files = {"rentals.csv": _rentals(calendar)}
    for number in range(lab.FIRST_COLLECTED, lab.MONTHS):
        if calendar.moment(number) >= now:
            break
        month = calendar.month(number)
        files[f"bills/cur-{month}.csv.gz"] = _bill(calendar, number, now)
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


def _rentals(calendar: Calendar) -> str:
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
        ],
    )


def _bill(calendar: Calendar, number: int, now: datetime) -> str:
    """CUR 2.0, hourly. One month comes back later at a price put right."""
    start, end = calendar.moment(number), calendar.moment(number + 1)
    invoice = f"SYNTHETIC-{number}" if now >= end + timedelta(days=3) else ""
    is_restated = number == lab.RESTATED and now >= calendar.moment(lab.SAGGING)

    def line(
        at: datetime,
        kind: str,
        product: str,
        usage: str,
        amount: float,
        cost: float,
        team: str = "",
    ) -> list[object]:
        times = [f"{moment:%Y-%m-%dT%H:%M:%SZ}" for moment in (start, at, at + HOUR)]
        unit, tags = (
            "Hrs" if product == "AmazonEC2" else "GB-Mo",
            {"user_team": team} if team else {},
        )
        return [
            times[0],
            invoice,
            "000000000000",
            kind,
            *times[1:],
            product,
            usage,
            "RunInstances",
            amount,
            unit,
            "USD",
            cost,
            json.dumps(tags),
        ]

    price = MACHINE_PRICE if is_restated or number != lab.RESTATED else OVERCHARGED_PRICE
    machine = "USW2-BoxUsage:p4d.24xlarge"
    lines = [
        line(hour, "Usage", "AmazonEC2", machine, count, count * price, project)
        for hour, project, count in lab.rented_machines(calendar, number)
        if count and hour + HOUR <= now
    ]
    storage = [hour for hour in calendar.hours(number) if hour.hour in (0, 23) and hour < now]
    lines += [
        line(hour, "Usage", "AmazonS3", "USW2-TimedStorage-ByteHrs", 80, 1.84) for hour in storage
    ]
    if number == lab.IDLE + 1:
        lines.append(line(start + 48 * HOUR, "Credit", "AmazonEC2", machine, 0, -2000, "speech"))
    return _csv(_CUR_COLUMNS, lines)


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
