"""Settings of the sources that read samples."""

import re
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ledger_pipeline.settings.base import GpusPerUnit, Positive, Source, lowered

_MATCHER = re.compile(
    r"""\s*([A-Za-z_]\w*)\s*(=~|!~|!=|=)\s*("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')\s*(?:,|$)""",
    re.ASCII,
)


def split_selector(selector: str) -> list[tuple[str, str]]:
    """Each label that a PromQL selector tests, with the test as PromQL."""
    rest, found = selector.strip().removeprefix("{").removesuffix("}").strip(), []
    while rest:
        if not (match := _MATCHER.match(rest)):
            raise ValueError(f'{selector!r} is not a list of label tests such as cluster="lab"')
        found.append((match[1], "".join(match.groups())))
        rest = rest[match.end() :]
    return found


def _selector(text: str) -> str:
    return ",".join(test for _, test in split_selector(text))


def _metric(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_:][A-Za-z0-9_:]*", name):
        raise ValueError(f"{name!r} is not a metric's name; label tests belong in `selector`")
    return name


Metric = Annotated[str, AfterValidator(_metric)]


class Telemetry(Source):
    family = "telemetry"

    gaps: Annotated[Literal["unknown", "powered-off"], BeforeValidator(lowered)] | None = None
    """What a time without samples means. Default: `unknown`, which leaves its month incomplete."""
    max_gap_seconds: int | None = Field(default=None, ge=1, le=86_400)
    """The longest that a reading holds. Default: 300, or 2.5 sampling intervals if that is more."""

    def _refuse(self, *keys: str) -> None:
        for key in keys:
            if getattr(self, key):
                raise ValueError(f"`{key}` does not apply to a source of kind {self.kind}")


class PrometheusSource(Telemetry):
    access_keys = Source.access_keys | {
        "url",
        "token",
        "username",
        "password",
        "headers",
        "timeout_seconds",
    }

    url: str
    """The address of Prometheus, or of a store with its query API, without `/api/v1`."""
    token: str | None = Field(default=None, repr=False)
    """A bearer token, as `${NAME}`."""
    username: str | None = None
    """The user, for basic authentication."""
    password: str | None = Field(default=None, repr=False)
    """The password for basic authentication, as `${NAME}`."""
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    """Further request headers, such as `X-Scope-OrgID`."""
    timeout_seconds: float = Field(default=150, gt=0, le=3600)
    """How long one request may take."""
    selector: Annotated[str, AfterValidator(_selector)] | None = None
    """Label tests that pick this fleet's series, such as `cluster="lab"`."""

    @model_validator(mode="after")
    def _check_access(self) -> "PrometheusSource":
        self._refuse("path", "columns", "endpoint")
        if not re.match(r"(?i)https?://[^/]|\$\{", self.url):
            raise ValueError("`url` must begin with http:// or https://")
        if self.token and (self.username or self.password):
            raise ValueError("give either `token` or `username` and `password`, not both")
        if bool(self.username) != bool(self.password):
            raise ValueError("basic authentication needs both `username` and `password`")
        return self

    @property
    def is_local(self) -> bool:
        return False

    def series(self) -> tuple[object, ...]:
        """Equal for two sources that read the same series. Credentials may pick a tenant."""
        tests = {test.replace("'", '"') for _, test in split_selector(self.selector or "")}
        headers = {name.lower(): value for name, value in self.headers.items()}
        address = self.url.lower().rstrip("/").removesuffix("/api/v1")
        return self.kind, address, tests, headers, self.username, self.token


class Dcgm(PrometheusSource):
    metric: Metric = "DCGM_FI_DEV_GPU_UTIL"
    """The utilisation of a whole GPU."""
    scale: Positive = Decimal(100)
    """What `metric` reads on a fully busy GPU."""
    engine_metric: Metric = "DCGM_FI_PROF_GR_ENGINE_ACTIVE"
    """The utilisation of a MIG instance, and of a GPU that lacks `metric`."""
    engine_scale: Positive = Decimal(1)
    """What `engine_metric` reads when fully busy."""

    def series(self) -> tuple[object, ...]:
        return *super().series(), self.metric


GPU_RESOURCES = "nvidia_com_(gpu|gpu_shared|mig_.+)|amd_com_gpu"


class Kubernetes(PrometheusSource):
    resources: str = Field(default=GPU_RESOURCES, min_length=1)
    """A regular expression for the resources that are GPUs, as kube-state-metrics spells them."""
    shares_per_gpu: Positive | None = None
    """How many time-sliced shares make one GPU, on nodes whose labels do not say."""
    gpus_per_unit: GpusPerUnit | None = None
    """For any other resource, how many GPUs one unit is; 0 if it is no accelerator."""

    @model_validator(mode="after")
    def _check_role(self) -> "Kubernetes":
        self._refuse("observes")
        return self

    def series(self) -> tuple[object, ...]:
        return *super().series(), self.resources


class NvidiaSmi(Telemetry):
    host: str | None = None
    """The machine that wrote the logs, as the inventory names it."""
    date_order: Annotated[Literal["dmy", "mdy"], BeforeValidator(lowered)] | None = None
    """Settles dates such as 03/04/2026, in a log that a spreadsheet has rewritten."""

    @model_validator(mode="after")
    def _check_path(self) -> "NvidiaSmi":
        if not self.path:
            raise ValueError("needs `path`: the log files")
        return self
