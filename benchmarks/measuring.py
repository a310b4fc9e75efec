"""Timing whole processes, and ledgers to run them on."""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: str
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} of CPU), {self.megabytes:,.0f} MB"


Work = Callable[[], Timing]


def timed(command: Sequence[object]) -> Timing:
    """One run, with its peak resident memory."""
    # A child starts with this process's peak as its own, so that is reset to the present size.
    Path("/proc/self/clear_refs").write_text("5")
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        output.seek(0), errors.seek(0)
        if status:
            raise RuntimeError(f"{command[0]} failed: {errors.read()[-1500:]}")
        cpu = usage.ru_utime + usage.ru_stime
        return Timing(seconds, usage.ru_maxrss / 1024, output.read(), cpu)


def process(command: Sequence[object]) -> Work:
    return lambda: timed(command)


def share(work: Timing, baseline: Timing) -> float:
    return work.seconds / baseline.seconds


def compare(
    title: str,
    works: dict[str, Work],
    rounds: int,
    ratio: Callable[..., float] = share,
    *,
    most: float = 0,
    least: float = 0,
) -> list[Timing]:
    """Do the works in turn, since a shared machine's speed drifts, and report the round whose
    ratio is the median. Gives that round's timings."""
    done = [[work() for work in works.values()] for _ in range(rounds)]
    done.sort(key=lambda timings: ratio(*timings))
    timings = done[rounds // 2]
    measured = "; ".join(f"{name} {timing}" for name, timing in zip(works, timings, strict=True))
    if rounds > 1:
        measured += f"; rounds from {ratio(*done[0]):.2f} to {ratio(*done[-1]):.2f}"
    report(title, measured, ratio(*timings), most=most, least=least)
    return timings


def report(work: str, measured: object, ratio: float, *, most: float = 0, least: float = 0) -> None:
    is_met = ratio <= most if most else ratio >= least
    target = f"at most {most}" if most else f"at least {least}"
    print(
        f"{work}: {measured}; ratio {ratio:.2f}, {target}: {'met' if is_met else 'MISSED'}",
        flush=True,
    )


class Bench:
    """A ledger with one source, which reads the folder `data`."""

    def __init__(self, folder: Path, start: str, source: str) -> None:
        self.folder, self.data = folder, folder / "data"
        self.data.mkdir(parents=True, exist_ok=True)
        settings = (
            f"fleet: synthetic\nstart: {start}\nsources:\n  usage: {{path: data, {source}}}\n"
        )
        (folder / "ledger.yaml").write_text(settings)

    def command(self, *words: str) -> list[object]:
        return [sys.executable, "-m", "ledger_pipeline", "-C", self.folder, *words]

    def reset(self) -> None:
        for name in ("journal", "evidence", "reports", ".cache"):
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def time(self, *words: str) -> Timing:
        return timed(self.command(*words))

    def first_run(self) -> Timing:
        self.reset()
        return self.time("run")

    def require_hours(self, bare: Timing) -> None:
        """A quick run is worth nothing unless it agrees with the bare query."""
        found = self.time("query", "select sum(device_hours) as h from ledger_rows", "--json")
        hours = json.loads(found.output)[0]["h"]
        if not math.isclose(hours, float(bare.output), rel_tol=1e-9):
            raise RuntimeError(f"the ledger has {hours} hours, and the bare query {bare.output}")

    def record_bytes(self) -> int:
        return sum(
            p.stat().st_size
            for name in ("journal", "evidence")
            for p in (self.folder / name).iterdir()
        )
