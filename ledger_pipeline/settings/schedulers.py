"""Settings of the sources that read job logs."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ledger_pipeline.settings.base import Amount, GpusPerUnit, Section, Source, Texts, lowered

PerGpu = Annotated[Decimal, Field(ge=1, le=100_000)]


class Scheduler(Source):
    family = "scheduler"

    gpus_per_unit: GpusPerUnit | None = None
    """For a resource of the site's own, how many GPUs one unit is; 0 if it is no accelerator."""

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.observes:
            raise ValueError("`observes` is for telemetry; put it on the source that watches this")
        if self.endpoint or any("://" in path for path in self.path):
            raise ValueError("job logs are read from local files; copy them here and set `path`")
        return self


class Slurm(Scheduler):
    access_keys = Source.access_keys | {"command", "timeout_seconds"}

    command: list[str] | None = Field(default=None, min_length=1)
    """How to run sacct, such as `[sacct]` or `[ssh, login, sacct]`. Its options are added."""
    timeout_seconds: int = Field(default=600, ge=1, le=86_400)
    """How long `command` may take for one month."""
    shards_per_gpu: PerGpu | None = None
    """How many `gres/shard` make one GPU."""
    mps_per_gpu: PerGpu | None = None
    """How many `gres/mps` make one GPU. Default: 100."""
    slices_per_gpu: dict[str, PerGpu] | None = None
    """For a GPU type or a partition, how many of its units make one GPU, such as `{mig: 7}`."""

    @field_validator("command", mode="before")
    @classmethod
    def _check_command(cls, value: Any) -> Any:
        if isinstance(value, str) and len(value.split()) > 1:
            raise ValueError("no shell is used; write it as a list, such as [ssh, login, sacct]")
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_input(self) -> Self:
        if not (self.path or self.command):
            raise ValueError("a slurm source needs `path` or `command`")
        return self

    @property
    def is_local(self) -> bool:
        return super().is_local and not self.command


class Pbs(Scheduler):
    @model_validator(mode="after")
    def _check_input(self) -> Self:
        if not self.path:
            raise ValueError("a pbs source needs `path`, such as server_priv/accounting")
        if self.columns:
            raise ValueError("PBS logs name their own fields; leave out `columns`")
        return self


class JobHeadings(Section):
    """The heading that holds each field of a job. In JSON, `a.b` is the key `b` within `a`."""

    id: Texts = Field(min_length=1)
    """What tells jobs apart: one heading, or several, such as a number and an array index."""
    start: str
    end: str | None = None
    elapsed: str | None = None
    """Seconds from the start."""
    devices: str | None = None
    """GPUs over all of the job's hosts. It may be a fraction."""
    milli: str | None = None
    """Thousandths of each of those GPUs, where they are shared."""
    submit: str | None = None
    eligible: str | None = None
    limit: str | None = None
    """The time limit, in seconds."""
    state: str | None = None
    project: str | None = None
    model: str | None = None
    hosts: str | None = None
    cluster: str | None = None
    partition: str | None = None
    qos: str | None = None
    user: str | None = None
    group: str | None = None
    job_name: str | None = None

    def by_field(self) -> dict[str, list[str]]:
        named = self.model_dump(exclude={"id"})
        return {"id": self.id} | {key: [heading] for key, heading in named.items() if heading}


class JobDefaults(Section):
    devices: Amount | None = None
    model: str | None = None
    project: str | None = None


JobState = Literal["completed", "failed", "cancelled", "requeued", "running", "pending", "held"]


class JobTable(Scheduler):
    map: JobHeadings | None = None
    """The heading that holds each field. `kubectl get pods -A -o json` needs none."""
    defaults: JobDefaults | None = None
    """The value of a field that the file lacks or leaves blank, as in `devices: 0`."""
    states: dict[str, Annotated[JobState, BeforeValidator(lowered)]] | None = None
    """What the scheduler's own words for a state mean, as in `{ZOMBI: failed}`."""
    slices_per_gpu: dict[str, PerGpu] | None = None
    """For a model or a partition, how many of its units make one GPU, such as `{mig: 7}`."""

    @model_validator(mode="after")
    def _check_input(self) -> Self:
        if not self.path:
            raise ValueError("a job-table source needs `path`")
        if not self.map:
            if self.defaults or self.columns:
                raise ValueError("`defaults` and `columns` need a `map`")
        elif not (self.map.end or self.map.elapsed):
            raise ValueError("`map` needs `end`, or `elapsed` in seconds")
        elif not (self.map.devices or (self.defaults and self.defaults.devices)):
            raise ValueError("`map` needs `devices`, the heading of a job's GPU count")
        return self
