"""Settings of the sources that read samples."""

from typing import Literal

from ledger_pipeline.settings.base import Source


class Dcgm(Source):
    family = "telemetry"

    kind: Literal["dcgm"]


class Kubernetes(Source):
    family = "telemetry"

    kind: Literal["kubernetes"]


class NvidiaSmi(Source):
    family = "telemetry"

    kind: Literal["nvidia-smi"]
