"""Settings of the sources that read job logs."""

from typing import Literal

from ledger_pipeline.settings.base import Source


class Slurm(Source):
    family = "scheduler"

    kind: Literal["slurm"]


class Pbs(Source):
    family = "scheduler"

    kind: Literal["pbs"]
