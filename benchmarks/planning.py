"""Times `plan` and `advise` on three years of synthetic hourly demand, and `plan` on one month.

python benchmarks/planning.py [--repeats N]

The exit status is 1 if `plan` takes more than twice as long on three years, or `advise` more
than half a small run.
"""

import argparse
import os
import platform
import random
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

SPANS = {"one month": 31 * 24, "three years": (365 * 3 + 1) * 24}
TARGET_RATIO = 2
# Both layers and a proposal, so that every part of a plan is computed.
FLAGS = (
    "--on-demand-rate 3 --committed-rate 1.1 --usage-rate 0.9 --node-size 8 --devices 16 "
    "--price 480000 --life-years 4 --power-kw 14 --electricity-price 0.15 --hosting-per-month 6000"
)
ADVICE_SECONDS = 6
"""Half a small run, as docs/performance.md gives it."""
TERMS = """
offers:
  - {name: as-is, kind: on-demand, on_demand_rate: 3}
  - {name: one-year, kind: reservation, committed_rate: 1.9, term_months: 12, node_size: 8}
  - {name: three-years, kind: reservation, committed_rate: 1.4, term_months: 36, node_size: 8}
  - {name: server, kind: dedicated, devices: 8, price: 240000, life_years: 4, power_kw: 7,
     electricity_price: 0.15, lead_weeks: 10}
"""


def write_demand(path: Path, hours: int) -> None:
    generator = random.Random(0)
    lines = ["time,devices,queued_devices"]
    for count in range(hours):
        hour = datetime(2023, 1, 1) + timedelta(hours=count)
        is_busy = hour.weekday() < 5 and 8 <= hour.hour < 20
        devices = generator.gammavariate(4, 40 if is_busy else 12)
        lines.append(f"{hour},{min(devices, 256):.2f},{max(devices - 256, 0):.2f}")
    path.write_text("\n".join(lines) + "\n")


def seconds_for(demand: Path, line: str = f"plan {FLAGS}") -> float:
    command = [sys.executable, "-m", "ledger_pipeline", *line.split(), "--demand", demand.name]
    # An installed copy has its bytecode. Compiling on each run would pad both times alike.
    environment = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(demand.with_name("bytecode")),
        "COMPUTE_LEDGER_DIR": "",
    }
    start = time.perf_counter()
    subprocess.run(
        command,
        cwd=demand.parent,
        env=environment,
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, f"{hours}.csv") for name, hours in SPANS.items()}
        for name, path in files.items():
            write_demand(path, SPANS[name])
            seconds_for(path)
        rounds = [{name: seconds_for(p) for name, p in files.items()} for _ in range(repeats)]
        Path(folder, "terms.yaml").write_text(TERMS)
        line = "advise --terms terms.yaml"
        advice = median(seconds_for(files["three years"], line) for _ in range(repeats))
    medians = {name: median(times[name] for times in rounds) for name in SPANS}
    ratio = medians["three years"] / medians["one month"]
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name, seconds in medians.items():
        print(f"{name} ({SPANS[name]:,} hours): {seconds:.2f} s, median of {repeats}")
    print(f"ratio: {ratio:.2f} (target: at most {TARGET_RATIO})")
    print(f"advise, four offers: {advice:.2f} s (target: at most {ADVICE_SECONDS})")
    return int(ratio > TARGET_RATIO or advice > ADVICE_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
