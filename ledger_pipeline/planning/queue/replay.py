"""First come, first served with EASY backfilling, on one pool of devices.

The first job in line holds a reservation: the time at which it fits, if every running job takes
its whole limit. A later job may pass it by ending before then, or on devices that it will not need.
"""

from bisect import bisect_left, insort
from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import chain
from math import inf

from ledger_pipeline.planning.queue.waiting import Waiting

NEVER = -1


def replay(
    arrivals: Sequence[int],
    runs: Sequence[int],
    limits: Sequence[int],
    needs: Sequence[int],
    size: int,
    patience: float = inf,
) -> list[int]:
    """When each job starts. Jobs are in order of arrival, and no limit is below its run time.

    A job starts NEVER if it needs more than `size`, or leaves after waiting for `patience`.
    """
    starts = [NEVER] * len(arrivals)
    waiting, free = Waiting(), size
    ends: list[tuple[int, int]] = []
    # What the running jobs are sure to give back at each time, and those times in order.
    due: dict[int, int] = {}
    times: list[int] = []
    # The first job in line, its reservation, and what will be left over when it starts.
    first, reserved, spare, leaves = NEVER, 0, 0, inf

    def start(job: int, now: int) -> None:
        nonlocal free, spare
        need, latest = needs[job], now + limits[job]
        starts[job] = now
        free -= need
        heappush(ends, (now + runs[job], job))
        if latest in due:
            due[latest] += need
        else:
            due[latest] = need
            insort(times, latest)
        if latest > reserved:
            spare -= need

    def finish(now: int) -> None:
        nonlocal free, spare
        while ends and ends[0][0] == now:
            job = heappop(ends)[1]
            need, latest = needs[job], starts[job] + limits[job]
            free += need
            if left := due[latest] - need:
                due[latest] = left
            else:
                del due[latest], times[bisect_left(times, latest)]
            if latest > reserved:
                spare += need

    def lead(job: int, now: int, arrived: int) -> None:
        """Start jobs in order from this one, and reserve for the first that does not fit."""
        nonlocal first, reserved, spare, leaves
        for first in range(job, arrived):
            if starts[first] == NEVER and (need := needs[first]) <= size:
                if need > free:
                    spare, leaves = free - need, arrivals[first] + patience
                    for reserved in times:
                        spare += due[reserved]
                        if spare >= 0:
                            return
                waiting.take_oldest(need)
                start(first, now)
        first, leaves = NEVER, inf

    arrived = 0
    for arrival in chain(arrivals, [inf]):
        while ends and (ends[0][0] <= arrival or leaves < arrival):
            now = ends[0][0]
            if leaves < now:
                now = int(leaves)
                waiting.take_oldest(needs[first])
                lead(first + 1, now, arrived)
            else:
                finish(now)
                if first == NEVER:
                    continue
                if needs[first] <= free:
                    lead(first, now, arrived)
                else:
                    # Jobs that ended early may bring the reservation forward.
                    while spare >= (given_back := due.get(reserved, 0)):
                        spare -= given_back
                        reserved = times[bisect_left(times, reserved) - 1]
            while free and first != NEVER:
                if (job := waiting.take_fitting(free, spare, reserved - now)) is None:
                    break
                start(job, now)
        if arrival == inf:
            break
        job, now, need = arrived, arrivals[arrived], needs[arrived]
        arrived += 1
        if need <= free and (first == NEVER or need <= spare or now + limits[job] <= reserved):
            start(job, now)
        elif need <= size:
            waiting.add(job, need, limits[job])
            if first == NEVER:
                lead(job, now, arrived)
    return starts
