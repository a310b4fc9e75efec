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


def timed(
    command: Sequence[object], repeats: int = 1, before: Callable[[], object] = lambda: None
) -> Timing:
    """The median run by wall-clock time, with its peak resident memory."""
    timings = []
    for _ in range(repeats):
        before()
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            began = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            seconds, process.returncode = (
                time.perf_counter() - began,
                os.waitstatus_to_exitcode(status),
            )
            output.seek(0), errors.seek(0)
            if status:
                raise RuntimeError(f"{command[0]} failed: {errors.read()[-1500:]}")
            cpu = usage.ru_utime + usage.ru_stime
            timings.append(Timing(seconds, usage.ru_maxrss / 1024, output.read(), cpu))
    return sorted(timings, key=lambda timing: timing.seconds)[repeats // 2]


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

    def first_run(self, repeats: int) -> Timing:
        return timed(self.command("run"), repeats, self.reset)

    def require_hours(self, bare: Timing) -> None:
        """A quick run is worth nothing unless it agrees with the bare query."""
        found = timed(
            self.command("query", "select sum(device_hours) as h from ledger_rows", "--json")
        )
        hours = json.loads(found.output)[0]["h"]
        if not math.isclose(hours, float(bare.output), rel_tol=1e-9):
            raise RuntimeError(f"the ledger has {hours} hours, and the bare query {bare.output}")

    def record_bytes(self) -> int:
        return sum(
            p.stat().st_size
            for name in ("journal", "evidence")
            for p in (self.folder / name).iterdir()
        )
