"""What looks like a slip in a row that was just logged. The row is kept: only its author knows."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from ledger_pipeline.journal.records import Entry
from ledger_pipeline.settings.model import Settings

_HOURS_IN_A_DAY = 24
_ONE_DEVICE = re.compile(r"(?i)\b(single|one|1)[ -]?(x ?)?(GPU|TPU|device)\b|^workstation GPU$")


def content_of(entry: Entry) -> Entry:
    """Equal for two entries that say the same."""
    return replace(entry, id="", first_recorded_on=None)


def doubts(settings: Settings, entry: Entry, others: list[Entry]) -> Iterator[str]:
    """`others` are the logged entries that stand."""
    mend = f"compute-ledger correct {entry.id}"
    hours = Decimal(entry.wall_hours or entry.busy_hours or 0)
    if (devices := _devices(settings, entry)) and hours > devices * _HOURS_IN_A_DAY:
        yield (
            f"{hours:,f} hours cannot fit in one day on {entry.ownership} {entry.node_class}, which "
            f"has room for {devices * _HOURS_IN_A_DAY:,f}. Unless the row sums several days or "
            f"nodes, `{mend} --hours H --reason typo`"
        )
    if twin := next((other for other in others if content_of(other) == content_of(entry)), None):
        yield (
            f"it is an exact duplicate of {twin.id}, and both count. If it is the same run, "
            f"`{mend} --void --reason duplicate`"
        )
    for label in ("project", "purpose"):
        own, known = getattr(entry, label), [getattr(other, label) for other in others]
        alike = [name for name in known if _plain(name) == _plain(own)]
        if alike and own not in alike:
            yield (
                f"the {label} {own!r} is counted apart from {alike[0]!r}. If they are one, "
                f"`{mend} --{label} {shlex.quote(alike[0])} --reason spelling`"
            )


def _plain(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.casefold())


def _devices(settings: Settings, entry: Entry) -> Decimal | None:
    """How many devices the node has, where the inventory or the name of its class says."""
    counts = [
        node.devices
        for node in settings.nodes
        if entry.ownership == "owned" and _plain(node.class_) == _plain(entry.node_class)
    ]
    if counts and all(counts):
        return sum(filter(None, counts), Decimal(0))
    return Decimal(1) if _ONE_DEVICE.search(entry.node_class) else None
