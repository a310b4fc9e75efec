"""Slurm-style host lists, such as `gpu[01-04,07],login1`."""

import re
from itertools import product
from math import prod

MOST_HOSTS = 200_000
_ITEM = re.compile(r"(?:[^,\[\]]|\[[^\[\]]*\])+")


def expand_hosts(hosts: str) -> list[str]:
    """Every name in the list, with its zero padding. Raises ValueError for a malformed one."""
    if _ITEM.sub("", hosts).strip(", "):
        raise ValueError(f"{hosts!r} has an unmatched bracket; write it like gpu[01-04]")
    names: list[str] = []
    for item in _ITEM.findall(hosts):
        parts = re.split(r"\[([^\]]*)\]", item.strip())
        choices = [_numbers(part) if index % 2 else [part] for index, part in enumerate(parts)]
        if len(names) + prod(map(len, choices)) > MOST_HOSTS:
            raise ValueError(f"{hosts!r} names more than {MOST_HOSTS:,} hosts")
        names += ["".join(choice) for choice in product(*choices)]
    return [name for name in dict.fromkeys(names) if name]


def _numbers(ranges: str) -> list[str]:
    numbers: list[str] = []
    for span in ranges.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})(?:-(\d{1,9}))?\s*", span)
        if not match or not 0 <= int(match[2] or match[1]) - int(match[1]) < MOST_HOSTS - len(
            numbers
        ):
            raise ValueError(f"[{ranges}] is not a list of ranges such as [01-04,07]")
        last = int(match[2] or match[1])
        numbers += [f"{n:0{len(match[1])}}" for n in range(int(match[1]), last + 1)]
    return numbers
