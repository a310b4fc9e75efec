"""Measures the product against its targets, and prints a line for each."""

import argparse
import os
import platform
import shlex
import shutil
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from pathlib import Path

import duckdb

from benchmarks import bills, pbs_logs, peers
from benchmarks.inputs import JOB_TABLE, TERMS, ZONE, Trace, repeat_parts, write_cur, write_demand
from benchmarks.measuring import Bench, Timing, Work, compare, process, report, timed
from benchmarks.queueing import replay_seconds

SLURM, CUR = f"kind: slurm, timezone: {ZONE}", "kind: aws-cur"
MOST_MEGABYTES = 2048
# Both layers and a proposal, so that every part of a plan is computed.
PLAN = (
    "plan --on-demand-rate 3 --committed-rate 1.1 --usage-rate 0.9 --node-size 8 --devices 16 "
    "--price 480000 --life-years 4 --power-kw 14 --electricity-price 0.15 --hosting-per-month 6000"
)


class Suite:
    def __init__(self, folder: Path, repeats: int) -> None:
        self.folder, self.repeats = folder, repeats

    @cached_property
    def small_bench(self) -> Bench:
        bench = self._slurm_bench(100)
        bench.first_run()  # Parses the dbt project, once for this installation.
        return bench

    @property
    def small_run(self) -> Work:
        return self.small_bench.first_run

    def _slurm_bench(self, jobs: int) -> Bench:
        bench = Bench(self.folder / f"slurm-{jobs}", "2025-01", SLURM)
        Trace(jobs).write(bench.data / "sacct.txt")
        return bench

    def _cur_bench(self, scale: int) -> Bench:
        bench = Bench(self.folder / f"cur-{scale}", "2025-03", CUR)
        write_cur(bench.data, 2_000_000)
        repeat_parts(bench.data, scale)
        return bench

    def small(self) -> None:
        bench, imports = self.small_bench, process(peers.IMPORTS)
        works = {"run": self.small_run, "imports": imports}
        small, _ = compare("small run", works, self.repeats, most=3)
        row = shlex.split("--project p --node 'owned, GPU' --purpose eval --hours 1 --clock wall")
        for words in (
            ["run"],
            ["status"],
            ["query", "from monthly_rollup"],
            ["--help"],
            ["log", *row],
        ):
            quick = sorted((bench.time(*words) for _ in range(5)), key=lambda one: one.seconds)[2]
            report(f"{words[0]}, with nothing new", quick, quick.seconds / small.seconds, most=0.1)

        def unparsed() -> Timing:
            bench.reset()
            cache = f"XDG_CACHE_HOME={tempfile.mkdtemp(dir=self.folder)}"
            return timed(["env", cache, *bench.command("run")])

        works = {"run": unparsed, "imports": imports}
        compare("an installation's very first run", works, self.repeats, most=5)

    def advice(self) -> None:
        month, years = (write_demand(self.folder / f"{n}.csv", n) for n in (31, 1096))
        (terms := self.folder / "terms.yaml").write_text(TERMS)

        def on(demand: Path, *words: str) -> Work:
            return partial(self.small_bench.time, *words, "--demand", str(demand))

        works = {"three years": on(years, *PLAN.split()), "one month": on(month, *PLAN.split())}
        compare("plan", works, self.repeats, most=2)
        works = {"advise": on(years, "advise", "--terms", str(terms)), "small run": self.small_run}
        compare("advise on three years", works, self.repeats, most=0.5)

    def queue(self) -> None:
        """The command's times include modelling the jobs, which a second call does not repeat."""
        eight = self._queue(100_000)
        works = {"queue": eight, "small run": self.small_run}
        compare("queue, 100,000 jobs at eight sizes", works, self.repeats, most=1)
        works = {"a million jobs": self._queue(1_000_000), "100,000": eight}
        compare("queue, tenfold", works, 1, most=11)
        normal, overloaded = (replay_seconds(100_000, share, self.repeats) for share in (1.1, 0.5))
        measured = f"{overloaded:.2f} s of CPU; a normal size {normal:.2f} s"
        report("the replay alone, overloaded", measured, overloaded / normal, most=5)

    def _queue(self, jobs: int) -> Work:
        bench = Bench(self.folder / f"queue-{jobs}", "2025-01", SLURM)
        trace = Trace(jobs * 5 // 4, has_steps=False, models=("a100",))
        trace.write(bench.data / "sacct.txt")
        bench.first_run()
        shares = (0.9, 1, 1.02, 1.05, 1.1, 1.15, 1.25, 1.5)
        sizes = ",".join(str(round(trace.mean_devices * share)) for share in shares)

        def first_queue() -> Timing:
            (bench.folder / ".cache" / "jobs.json").unlink(missing_ok=True)
            return bench.time("queue", "--devices", sizes)

        return first_queue

    def _in_bare_queries(self, title: str, bench: Bench, bare: list[str], most: float) -> Timing:
        def added(small: Timing, run: Timing, query: Timing) -> float:
            return (run.seconds - small.seconds) / query.seconds

        works = {"small run": self.small_run, "run": bench.first_run, "bare": process(bare)}
        _, run, query = compare(title, works, self.repeats, added, most=most)
        bench.require_hours(query)
        return run

    def slurm(self) -> None:
        bench = self._slurm_bench(1_000_000)
        run = self._in_bare_queries("1 million Slurm jobs", bench, peers.bare_sacct(bench.data), 5)
        Trace(100_000).write_for_slurm2sql(commas := bench.folder / "sacct.csv")
        peer = timed([peers.tool("slurm2sql"), bench.folder / "jobs.db", "--csv-input", commas])
        report("  slurm2sql on a tenth of them", peer, peer.seconds * 10 / run.seconds, least=15)
        shutil.rmtree(bench.folder)

    def table(self) -> None:
        """By CPU time, as a job table and as sacct's output, which also has the jobs' steps."""
        slurm = self._slurm_bench(1_000_000)
        table = Bench(self.folder / "as-table", "2025-01", JOB_TABLE)
        Trace(1_000_000).write_job_table(table.data / "jobs.csv")

        def added(run: Timing, small: Timing, peer: Timing) -> float:
            return (run.cpu_seconds - small.cpu_seconds) / (peer.cpu_seconds - small.cpu_seconds)

        works = {"run": table.first_run, "small run": self.small_run, "as sacct": slurm.first_run}
        compare("a job table of 1 million rows", works, self.repeats, added, most=1)
        table.require_hours(timed(peers.bare_sacct(slurm.data)))
        for bench in (slurm, table):
            shutil.rmtree(bench.folder)

    def pbs(self) -> None:
        for jobs in (100_000, 1_000_000):
            pbs_logs.first_runs(self.folder, jobs, self.repeats)

    def cur(self) -> None:
        bench = self._cur_bench(1)
        self._in_bare_queries("2 million CUR lines", bench, peers.bare_cur(bench.data), 1.5)
        print(f"  pandas, two columns: {timed(peers.pandas_cur(bench.data))}")
        print(f"  focus-converter, as Parquet: {timed(peers.convert_to_focus(bench.data))}")
        shutil.rmtree(bench.folder)

    def tenfold(self) -> None:
        jobs = self._slurm_bench(1_000_000), self._slurm_bench(10_000_000)
        self._tenfold("10 million Slurm jobs", *jobs, peers.bare_sacct)
        lines = self._cur_bench(1), self._cur_bench(10)
        self._tenfold("20 million CUR lines", *lines, peers.bare_cur)

    def _tenfold(
        self, title: str, tenth: Bench, whole: Bench, bare: Callable[[Path], list[str]]
    ) -> None:
        def added(small: Timing, base: Timing, run: Timing) -> float:
            return (run.seconds - small.seconds) / (base.seconds - small.seconds)

        works = {"small run": self.small_run, "a tenth": tenth.first_run, "run": whole.first_run}
        *_, run = compare(title, works, self.repeats, added, most=11)
        report("  its memory", run, run.megabytes / MOST_MEGABYTES, most=1)
        whole.require_hours(timed(bare(whole.data)))
        for bench in (tenth, whole):
            shutil.rmtree(bench.folder)

    def day(self) -> None:
        """3,000 jobs a day keep about 4,700 of 5,000 GPUs held."""
        first = (datetime.now(UTC) - timedelta(days=1097 + self.repeats)).date()
        bench = Bench(self.folder / "day", f"{first:%Y-%m}", SLURM)
        trace = Trace(
            3000 * (1095 + self.repeats), str(first), 1095 + self.repeats, 300, has_steps=False
        )
        days = (first + timedelta(days=1095 + n) for n in range(self.repeats))
        trace.write(bench.data / "history.txt", f"submit_at < '{first + timedelta(days=1095)}'")
        print(f"  the three years' first run: {bench.first_run()}")

        def with_a_new_day() -> Timing:
            day = next(days)
            trace.write(bench.data / f"{day}.txt", f"submit_at::date = '{day}'")
            return bench.time("run")

        works = {"run": with_a_new_day, "small run": self.small_run}
        compare("one new day on three years", works, self.repeats, most=2)
        bench.require_hours(timed(peers.bare_sacct(bench.data)))
        for word in ("run", "status", "report"):
            print(f"  {word} there, with nothing new: {bench.time(word)}")
        shutil.rmtree(bench.folder)

    def bills(self) -> None:
        bills.new_day(self.folder / "bills", self.repeats, self.small_run)

    def growth(self) -> None:
        for jobs_a_day, projects in ((3000, 300), (100, 10), (10, 3)):
            trace = Trace(31 * jobs_a_day, "2025-03-01", 31, projects, has_steps=False)
            daily, once = (self._play_month(trace, days) for days in (range(1, 32), [31]))
            measured = f"{daily:,} bytes against {once:,}"
            report(
                f"a month of daily runs, {jobs_a_day} jobs a day", measured, daily / once, most=3
            )

    def _play_month(self, trace: Trace, days: range | list[int]) -> int:
        """The record's size does not depend on Dagster or dbt, so the tests' shortcuts serve."""
        import pytest

        from ledger_pipeline_tests.conftest import take_shortcuts
        from ledger_pipeline_tests.lab import Lab

        bench = Bench(Path(tempfile.mkdtemp(dir=self.folder)), "2025-03", SLURM)
        with pytest.MonkeyPatch.context() as monkeypatch:
            take_shortcuts(monkeypatch)
            lab = Lab(bench.folder)
            for day in days:
                lab.at(now := f"{datetime(2025, 3, 1, 6) + timedelta(days=day):%Y-%m-%dT%H:%M}")
                trace.write(bench.data / "sacct.txt", f"end_at < '{now}:00'")
                lab.run()
        return bench.record_bytes()


def main() -> None:
    names = ["small", "advice", "queue", "slurm", "table", "pbs", "cur", "tenfold", "day"]
    names += ["bills", "growth"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=names, help=f"any of {', '.join(names)}")
    parser.add_argument("--repeats", type=int, default=3, help="rounds to take the median of")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, DuckDB {duckdb.__version__}"
    )
    with tempfile.TemporaryDirectory() as folder:
        suite = Suite(Path(folder), arguments.repeats)
        for name in arguments.names:
            getattr(suite, name)()


main()
