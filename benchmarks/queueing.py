"""The queue's replay alone, where starting the command would hide how it grows."""

import random
import time
from statistics import median

from ledger_pipeline.planning.queue.replay import replay

_GAP = 300


def replay_seconds(jobs: int, share: float, repeats: int) -> float:
    """CPU time on a size that is this share of the mean load. Hardly two limits are alike."""
    pick = random.Random(0)
    arrivals = sorted(pick.randrange(jobs * _GAP) for _ in range(jobs))
    runs = [pick.randrange(60, 72_000) for _ in arrivals]
    limits = [run + pick.randrange(36_000) for run in runs]
    needs = [pick.choice([1, 1, 1, 2, 2, 3, 4, 8, 8, 16, 64]) for _ in arrivals]
    load = sum(run * need for run, need in zip(runs, needs, strict=True)) / (jobs * _GAP)
    times = []
    for _ in range(repeats):
        began = time.process_time()
        replay(arrivals, runs, limits, needs, round(load * share))
        times.append(time.process_time() - began)
    return median(times)
