"""Synthetic job logs, and the figures that tests read back."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

HEADER = "JobID|Account|State|Submit|Start|End|Elapsed|AllocTRES"


def sacct(*lines, header=HEADER):
    return "\n".join([header, *lines, ""])


def job(job_id, start, hours=1, tres="gres/gpu=1", state="COMPLETED", account="vision"):
    """A line under `HEADER`, for a job that started as soon as it was submitted."""
    begun = datetime.fromisoformat(start)
    end = "Unknown" if state == "RUNNING" else (begun + timedelta(hours=hours)).isoformat()
    elapsed = f"{hours // 24}-{hours % 24:02}:00:00"
    times = f"{begun.isoformat()}|{begun.isoformat()}|{end}|{elapsed}"
    return f"{job_id}|{account}|{state}|{times}|cpu=2,{tres + ',' if tres else ''}node=1"


def epoch(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


def wall(second, zone="UTC", spelling="%Y-%m-%dT%H:%M:%S"):
    return datetime.fromtimestamp(second, ZoneInfo(zone)).strftime(spelling)


def pbs(kind, job_id, at, values="", zone="UTC"):
    return f"{wall(at, zone, '%m/%d/%Y %H:%M:%S')};{kind};{job_id};{values}\n"


@dataclass(frozen=True)
class Run:
    """One job of a trace, in Unix seconds."""

    number: int
    submit: int
    eligible: int
    start: int
    end: int
    gpus: int
    has_failed: bool = False

    @property
    def state(self):
        return "FAILED" if self.has_failed else "COMPLETED"


def as_text(trace, zone=None):
    def line(run):
        times = (run.submit, run.eligible, run.start, run.end)
        spelled = "|".join(wall(time, zone) if zone else str(time) for time in times)
        return f"{run.number}|lab|{run.state}|{spelled}|{run.end - run.start}|gres/gpu={run.gpus}"

    header = "JobID|Account|State|Submit|Eligible|Start|End|ElapsedRaw|AllocTRES"
    return sacct(*map(line, trace), header=header)


def json_job(run, **changes):
    times = {"submission": run.submit, "eligible": run.eligible, "start": run.start, "end": run.end}
    gpus = [{"type": "gres", "name": "gpu", "id": 1001, "count": run.gpus}]
    unset = {"set": False, "infinite": False, "number": 0}
    return {
        "account": "lab",
        "job_id": run.number,
        "array": {"job_id": 0, "task_id": unset, "task": ""},
        "state": {"current": [run.state]},
        "time": times | {"elapsed": run.end - run.start, "suspended": 0, "limit": unset},
        "tres": {"allocated": gpus, "requested": gpus},
    } | changes


def as_json(jobs):
    return json.dumps({"jobs": list(jobs), "meta": {"slurm": {}}, "errors": [], "warnings": []})


def as_pbs(trace, zone="UTC"):
    entries = []
    for run in trace:
        values = (
            f"user=someone account=lab queue=gpu ctime={run.submit} qtime={run.submit} "
            f"etime={run.eligible} Resource_List.ngpus={run.gpus}"
        )
        started = f"{values} start={run.start}"
        ended = f"{started} end={run.end} Exit_status={int(run.has_failed)}"
        for kind, at, text in (
            ("Q", run.submit, values),
            ("S", run.start, started),
            ("E", run.end, ended),
        ):
            entries.append((at, pbs(kind, f"{run.number}.server", at, text, zone)))
    return "".join(line for _, line in sorted(entries))


def cluster(lab, options="", kind="slurm", start="2026-01", more=""):
    lab.at("2026-12-28")
    source = ", ".join(filter(None, [f"kind: {kind}", "path: logs", options]))
    lab.settings(f"fleet: test\nstart: {start}\nsources:\n  cluster: {{{source}}}\n{more}")


def hours(lab, by=None):
    """Device-hours in all, or by an expression over `ledger_rows`."""
    rows = lab.query(
        f"select {by or 0}, round(sum(device_hours), 6)::double from ledger_rows "
        "where purpose != 'NOT-RUN' group by 1"
    )
    return dict(rows) if by else sum(total for _, total in rows)


def rollup(lab, column="state"):
    return dict(lab.query(f"select month, {column} from monthly_rollup"))
