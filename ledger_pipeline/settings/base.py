"""Value types and the keys that all sources share."""

import codecs
import re
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.core.months import MONTH_PATTERN, Window, month_of
from ledger_pipeline.files.dates import parse_time
from ledger_pipeline.files.saved import Spelling


def _month(value: Any) -> str:
    if isinstance(value, date) and value.day == 1:
        return month_of(value)
    match = re.fullmatch(r"(\d{4})[-/.](\d\d?)(?:-01)?", str(value).strip())
    month = f"{match[1]}-{match[2]:0>2}" if match and isinstance(value, str) else ""
    if not re.fullmatch(MONTH_PATTERN, month):
        raise ValueError(f"{value} is not a month; write it as YYYY-MM, such as 2026-01")
    return month


def _day(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        moment = parse_time(value, hint="write it as YYYY-MM-DD")
    except LedgerError as error:
        raise ValueError(error.cause) from None
    return moment or value


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(
            f"{name!r} is not a time zone; use a name such as America/Chicago or UTC"
        ) from None
    return name


def _encoding(name: str) -> str:
    try:
        bytes(4).decode(name, "replace")
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise ValueError(
            f"{name!r} is not a text encoding; use a name such as utf-8, windows-1252 or shift-jis"
        ) from None


def _currency(value: Any) -> str:
    if not re.fullmatch(r"[A-Za-z]{3}", str(value).strip()):
        raise ValueError(f"{value!r} is not a currency; use its three-letter code, such as USD")
    return str(value).strip().upper()


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _comma_separated(value: Any) -> Any:
    """As people give them to `sacct --format` and `nvidia-smi --query-gpu`."""
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


def lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Month = Annotated[str, BeforeValidator(_month)]
Day = Annotated[date, BeforeValidator(_day)]
Zone = Annotated[str, AfterValidator(_zone)]
Currency = Annotated[str, BeforeValidator(_currency)]
Texts = Annotated[list[str], BeforeValidator(as_list, json_schema_input_type=str | list[str])]
Amount = Annotated[Decimal, Field(ge=0, lt=10**15)]
Positive = Annotated[Decimal, Field(gt=0, lt=10**15)]
GpusPerUnit = dict[str, Annotated[Decimal, Field(ge=0, le=1000)]]
Ownership = Annotated[Literal["owned", "rented"], BeforeValidator(lowered)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


class Source(Section):
    """The keys that sources share."""

    family: ClassVar[Literal["bill", "scheduler", "telemetry", "typed"]]
    access_keys: ClassVar[frozenset[str]] = frozenset({"path", "endpoint", "renamed_from"})
    """Keys that say where the data is or how to reach it. They may hold secrets and bear on no
    figure, so they are never journalled."""
    ledger_keys: ClassVar[tuple[str, ...]] = ("currency", "rules", "nodes")
    """Top-level settings that bear on this source's figures."""

    kind: str
    path: Texts = Field(default_factory=list)
    """A file, folder, glob or bucket URL, or a list of them; relative to the ledger folder."""
    since: Month | None = None
    """The first month that this source owes. Default: the ledger's start."""
    until: Month | None = None
    """The last month that this source owes."""
    timezone: Zone | None = None
    """The zone of times that name none. Default: UTC."""
    columns: Annotated[list[str] | None, BeforeValidator(_comma_separated)] = None
    """Column names, for a file without a header."""
    date_order: Annotated[Literal["dmy", "mdy"], BeforeValidator(lowered)] | None = None
    """Whether 03/04/2026 puts the day or the month first, where the file leaves that open."""
    decimal_mark: Literal[".", ","] | None = None
    """The decimal mark, where the file leaves it open, as with a lone 1,234."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """The files' text encoding, such as `windows-1250`. Default: told from the content."""
    project_from: str | None = None
    """The attribute that names the project, such as `tag:team` or `user`."""
    ownership: Ownership | None = None
    """Default: rented if the source reports money or is `billed_by` one that does; else owned."""
    billed_by: str | None = None
    """The bill that already counts these machines' hours."""
    observes: str | None = None
    """The source whose devices this telemetry watches."""
    rate: Amount | None = None
    """The price of a device-hour, for a rented source that reports no money."""
    renamed_from: str | None = None
    """The name that this source had before."""
    endpoint: str | None = None
    """The address of the storage or query service, if not the provider's usual one."""

    @model_validator(mode="after")
    def _check_months(self) -> "Source":
        if self.since and self.until and self.until < self.since:
            raise ValueError(f"until ({self.until}) is before since ({self.since})")
        return self

    @property
    def effective_ownership(self) -> str:
        return self.ownership or ("rented" if self.family == "bill" or self.billed_by else "owned")

    @property
    def is_local(self) -> bool:
        """Whether local files are all that it reads, so that their stamps show any change."""
        return bool(self.path) and not any("://" in path or "${" in path for path in self.path)

    @property
    def spelling(self) -> Spelling:
        return Spelling(self.columns, self.date_order, self.decimal_mark, self.encoding)

    def window(self, start: str) -> Window:
        return Window(max(start, self.since or start), self.until)

    def figure_settings(self) -> dict[str, Any]:
        return self.model_dump(
            mode="json", by_alias=True, exclude=set(self.access_keys), exclude_none=True
        )
