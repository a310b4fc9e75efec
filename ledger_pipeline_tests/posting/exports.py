"""One month's synthetic export in each of several kinds, from the same plain list of uses."""

from collections.abc import Callable
from dataclasses import dataclass

from ledger_pipeline_tests import inputs
from ledger_pipeline_tests.sources.gcp import exports as gcp
from ledger_pipeline_tests.sources.schedulers import logs
from ledger_pipeline_tests.sources.telemetry import traces


@dataclass(frozen=True)
class Use:
    """One GPU for some hours from midnight. Its number is also its cost."""

    number: int
    day: str
    hours: int


@dataclass(frozen=True)
class Kind:
    keys: dict
    suffix: str
    spell: Callable[[list[Use]], str]
    restates: bool = False
    """Whether a later file may correct a use."""


def _amounts(uses):
    return [(use.day, use.hours, use.number) for use in uses]


def _sacct(uses):
    return inputs.sacct(*((use.number, use.day, use.hours, 1) for use in uses))


def _pbs(uses):
    starts = {use: logs.epoch(use.day) for use in uses}
    return logs.as_pbs(
        logs.Run(use.number, at, at, at, at + use.hours * 3600, 1) for use, at in starts.items()
    )


def _gcp(uses):
    return gcp.jsonl(gcp.line(use.day, hours=use.hours, cost=use.number) for use in uses)


def _download(uses):
    return "Day,Hours,Amount\n" + "".join("{},{},{}\n".format(*row) for row in _amounts(uses))


def _smi(uses):
    lines = []
    for use in uses:
        lines += traces.log_lines(use.day, use.hours * 60, 100, 60)
        lines += traces.log_lines(f"{use.day}T{use.hours:02}:00", 1, 0, 60)
    return traces.HEADER + "".join(lines)


_MAPPED = {
    "map": {"date": "Day", "hours": "Hours", "spend": "Amount"},
    "defaults": {"node": inputs.RENTED, "clock": "wall-clock", "project": "p"},
}
KINDS = {
    "aws": Kind({"kind": "aws-cur"}, ".csv", lambda uses: inputs.cur(*_amounts(uses)), True),
    "typed": Kind({"kind": "sheet"}, ".csv", lambda uses: inputs.sheet(*_amounts(uses)), True),
    "vendor": Kind({"kind": "sheet"} | _MAPPED, ".csv", _download, True),
    "gcp": Kind({"kind": "gcp-billing"}, ".jsonl", _gcp),
    "slurm": Kind({"kind": "slurm", "timezone": "UTC"}, ".txt", _sacct),
    "pbs": Kind({"kind": "pbs", "timezone": "UTC"}, ".log", _pbs),
    "smi": Kind({"kind": "nvidia-smi", "timezone": "UTC", "gaps": "powered-off"}, ".csv", _smi),
}
