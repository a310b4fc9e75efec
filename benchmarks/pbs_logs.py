"""A year of daily PBS files, against the same jobs as one file of sacct text."""

import shutil
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from multiprocessing import get_context
from operator import itemgetter
from pathlib import Path

import duckdb

from benchmarks import peers
from benchmarks.inputs import ZONE, Trace
from benchmarks.measuring import Bench, compare, timed


def write_daily_logs(trace: Trace, folder: Path) -> None:
    """Each job is queued, started and ended, and each entry repeats its requests."""
    with duckdb.connect() as db:
        db.execute("set enable_progress_bar = false")
        days = db.execute(f"""
            with described as (
                select *, printf('gpu%03d', h % 625 + 1) as host,
                    printf('user=user%d group=lab account="project%d" project=_pbs_project_default '
                        || 'jobname=job queue=gpu ctime=%d qtime=%d etime=%d ',
                        h % 997, hash(h) % {trace.projects}, submit, submit, submit) as queued,
                    printf('start=%d exec_host=%s/0*8 exec_vnode=(%s:ncpus=8:ngpus=%d) ',
                        start, host, host, gpus) as placed,
                    printf('Resource_List.mem=64gb Resource_List.ncpus=8 Resource_List.ngpus=%d '
                        || 'Resource_List.nodect=1 Resource_List.select=1:ncpus=8%s '
                        || 'Resource_List.walltime=24:00:00',
                        gpus, if(gpus > 0, printf(':ngpus=%d:gpu_type=%s', gpus, model), '')) as asked,
                    printf(' session=1 end=%d Exit_status=%d resources_used.walltime=%s run_count=1',
                        start + elapsed, (h % 19 = 0)::int,
                        strftime(make_timestamp(elapsed * 1000000::bigint), '%H:%M:%S')) as used
                from ({trace.numbers()})
            ), entries as (
                select i, unnest(['Q', 'S', 'E']) as kind,
                    timezone('{ZONE}', to_timestamp(unnest([submit, start, start + elapsed]))) as logged_at,
                    queued || unnest([asked, placed || asked, placed || asked || used]) as message
                from described
            )
            select strftime(logged_at, '%Y%m%d') as day,
                concat_ws(';', strftime(logged_at, '%m/%d/%Y %H:%M:%S'), kind, (i + 1000) || '.lab', message)
            from entries order by logged_at, i, kind
        """)
        for day, rows in groupby(iter(days.fetchone, None), key=itemgetter(0)):
            (folder / day).write_text("".join(f"{line}\n" for _, line in rows))


def first_runs(folder: Path, jobs: int, repeats: int) -> None:
    """As PBS logs and as sacct text. Both must give the bare query's hours."""
    pbs = Bench(folder / "as-pbs", "2024-12", "kind: pbs")
    slurm = Bench(folder / "as-sacct", "2024-12", f"kind: slurm, timezone: {ZONE}")
    # Sorting takes much memory, and every later run would report this process's peak as its own.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(write_daily_logs, Trace(jobs), pbs.data).result()
    Trace(jobs).write(slurm.data / "sacct.txt")
    works = {"as PBS": pbs.first_run, "as sacct": slurm.first_run}
    compare(f"a year of daily PBS files, {jobs:,} jobs", works, repeats, most=2)
    bare = timed(peers.bare_sacct(slurm.data))
    for bench in (pbs, slurm):
        bench.require_hours(bare)
        shutil.rmtree(bench.folder)
