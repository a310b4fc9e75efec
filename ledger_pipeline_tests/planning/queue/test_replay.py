import random
import time
from math import inf

import pytest

from ledger_pipeline.planning.queue.replay import NEVER, replay


def trace(seed, count=120, gap=12):
    """Arrivals, runs, limits and needs, with many ties. The pool is meant to have 16."""
    pick, now, jobs = random.Random(seed), 0, []
    gap = pick.choice([gap // 3, gap, gap * 3])
    for _ in range(count):
        now += pick.choice([0, pick.randrange(gap + 1)])
        run = pick.choice([pick.randrange(1, 40), 10, 20])
        limit = pick.choice([run, run + pick.randrange(30), 60])
        jobs.append((now, run, limit, pick.choice([1, 1, 1, 2, 2, 3, 4, 8, 11, 16, 17])))
    return [list(column) for column in zip(*jobs, strict=True)]


def reservation(running, need, size):
    """From pairs of a latest end and a need: the time, and what is then left over."""
    for moment in sorted(end for end, _ in running):
        if (left := size - need - sum(n for end, n in running if end > moment)) >= 0:
            return moment, left
    raise AssertionError("the job never fits")


def second_by_second(arrivals, runs, limits, needs, size, patience=inf):
    """The textbook algorithm, which works everything out anew at every tick."""
    starts, line, running, now = [NEVER] * len(arrivals), [], [], 0
    while line or now <= arrivals[-1]:
        running = [j for j in running if starts[j] + runs[j] > now]
        line += [j for j, at in enumerate(arrivals) if at == now and needs[j] <= size]
        while True:
            first = None
            for job in list(line):
                held = [(starts[j] + limits[j], needs[j]) for j in running]
                fits = needs[job] <= size - sum(need for _, need in held)
                if fits and first is not None:
                    moment, left = reservation(held, needs[first], size)
                    fits = now + limits[job] <= moment or needs[job] <= left
                if fits:
                    starts[job] = now
                    running.append(job)
                    line.remove(job)
                elif first is None:
                    first = job
            if not line or now < arrivals[line[0]] + patience:
                break
            line.pop(0)
        now += 1
    return starts


@pytest.mark.parametrize("patience", [inf, 0, 25])
def test_it_agrees_with_the_textbook_algorithm(patience):
    for seed in range(20):
        jobs = trace(seed, 80)
        assert replay(*jobs, 16, patience) == second_by_second(*jobs, 16, patience), seed


def test_no_size_is_exceeded_and_no_job_starts_before_it_arrives():
    for seed in range(100):
        arrivals, runs, limits, needs = trace(seed)
        runs[seed], size = 0, 1 + seed % 24
        starts = replay(arrivals, runs, limits, needs, size)
        assert [start == NEVER for start in starts] == [need > size for need in needs]
        ran = [j for j, start in enumerate(starts) if start != NEVER]
        assert all(starts[j] >= arrivals[j] for j in ran)
        for now in set(starts):
            assert sum(needs[j] for j in ran if starts[j] <= now < starts[j] + runs[j]) <= size


def test_backfilling_never_delays_the_first_in_line_past_its_reservation():
    passed = 0
    for seed in range(100):
        arrivals, runs, limits, needs = trace(seed)
        starts = replay(arrivals, runs, limits, needs, 17)
        for job in range(1, len(starts)):
            leads_at = max(arrivals[job], *starts[:job])
            if starts[job] > leads_at:
                running = [
                    (start + limits[j], needs[j])
                    for j, start in enumerate(starts)
                    if (start, j) < (leads_at, job) and leads_at < start + runs[j]
                ]
                assert starts[job] <= reservation(running, needs[job], 17)[0], seed
                passed += any(leads_at <= start < starts[job] for start in starts[job:])
    assert passed > 500


def test_a_job_that_is_too_large_blocks_nobody():
    assert replay([0, 1, 2], [9, 9, 9], [9, 9, 9], [2, 5, 2], 4) == [0, NEVER, 2]


def test_a_queue_that_only_grows_is_not_quadratic():
    def seconds(count):
        jobs, began = trace(1, count, gap=3), time.process_time()
        replay(*jobs, 17)
        return time.process_time() - began

    assert seconds(32_000) < 64 * seconds(2_000)
