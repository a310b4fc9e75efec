"""The jobs in line, kept so that finding one to backfill does not mean looking at them all."""

from bisect import insort

_EMPTY = 1 << 62
_ANY_LIMIT = _EMPTY - 1


class _Line:
    """Jobs of one size, oldest first, as the leaves of a tree. Node `n` has the shortest limit of
    the nodes `2n` and `2n + 1`."""

    def __init__(self) -> None:
        self.jobs: list[int] = []
        self.width, self.shortest = 1, [_EMPTY] * 2

    def add(self, job: int, limit: int) -> None:
        if len(self.jobs) == self.width:
            self._repack()
        shortest, node = self.shortest, self.width + len(self.jobs)
        self.jobs.append(job)
        while node and limit < shortest[node]:
            shortest[node] = limit
            node >>= 1

    def oldest_within(self, limit: int) -> int:
        """Its place. There must be one."""
        shortest, width, node = self.shortest, self.width, 1
        while node < width:
            node += node
            if shortest[node] > limit:
                node += 1
        return node - width

    def remove(self, place: int) -> None:
        shortest, node, least = self.shortest, self.width + place, _EMPTY
        while node and shortest[node] != least:
            shortest[node] = least
            if (other := shortest[node ^ 1]) < least:
                least = other
            node >>= 1

    def _repack(self) -> None:
        """Close the gaps, and leave room for as many again."""
        leaves = self.shortest[self.width :]
        self.jobs = [job for job, limit in zip(self.jobs, leaves, strict=True) if limit != _EMPTY]
        self.width = 1 << max(2 * len(self.jobs), 8).bit_length()
        level = [limit for limit in leaves if limit != _EMPTY]
        self.shortest = level = level + [_EMPTY] * (self.width - len(level))
        while len(level) > 1:
            level = [a if a < b else b for a, b in zip(level[::2], level[1::2], strict=True)]
            self.shortest = level + self.shortest
        self.shortest.insert(0, _EMPTY)


class Waiting:
    """Jobs are numbered in order of arrival."""

    def __init__(self) -> None:
        self._lines: dict[int, _Line] = {}
        self._needs: list[int] = []
        """Those that some waiting job has, in order."""

    def add(self, job: int, need: int, limit: int) -> None:
        if (line := self._lines.get(need)) is None:
            line = self._lines[need] = _Line()
        if line.shortest[1] == _EMPTY:
            insort(self._needs, need)
        line.add(job, limit)

    def take_oldest(self, need: int) -> None:
        self._take(need, self._lines[need].oldest_within(_ANY_LIMIT))

    def take_fitting(self, free: int, spare: int, seconds: int) -> int | None:
        """The oldest job that fits in `free`, and either fits in `spare` or ends within `seconds`."""
        best = None
        for need in self._needs:
            if need > free:
                break
            line, limit = self._lines[need], _ANY_LIMIT if need <= spare else seconds
            if line.shortest[1] <= limit:
                place = line.oldest_within(limit)
                if best is None or line.jobs[place] < best[0]:
                    best = line.jobs[place], need, place
        if best is None:
            return None
        self._take(best[1], best[2])
        return best[0]

    def _take(self, need: int, place: int) -> None:
        line = self._lines[need]
        line.remove(place)
        if line.shortest[1] == _EMPTY:
            self._needs.remove(need)
