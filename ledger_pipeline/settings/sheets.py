"""Settings of the source that reads typed rows and vendors' usage downloads."""

from difflib import get_close_matches
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, model_validator

from ledger_pipeline.files.text import folded
from ledger_pipeline.settings.base import Source, Texts

# Each field of a row, with its other names: as a key of `map` and `defaults`, and as a heading.
FIELDS = {
    "id": ("Id",),
    "date": ("Date", "Usage date", "Day"),
    "start": ("Start", "Start time", "Started at"),
    "end": ("End", "End time", "Ended at"),
    "project": ("Milestone / project", "Project", "Milestone", "Project / milestone"),
    "node": ("Node", "Node class"),
    "ownership": ("Ownership",),
    "model": ("Device model", "GPU model", "Model"),
    "purpose": ("Purpose",),
    "device_hours": ("Device-hours", "GPU-hours"),
    "hours": ("Hours", "Duration"),
    "minutes": ("Minutes",),
    "seconds": ("Seconds",),
    "milliseconds": ("Milliseconds",),
    "days": ("Days",),
    "devices": ("Devices", "GPUs", "GPU count", "Device count", "Num GPUs"),
    "clock": ("Clock",),
    "spend": ("Spend", "Cost"),
    "credits": ("Credits",),
    "currency": ("Currency",),
    "notes": ("Notes", "Note"),
}
DURATIONS = ("device_hours", "hours", "minutes", "seconds", "milliseconds", "days")

_FIELD_NAMED = {folded(name): key for key, names in FIELDS.items() for name in names}


def _by_field(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    fields = {}
    for name, value in given.items():
        if (key := _FIELD_NAMED.get(folded(str(name)))) is None:
            raise ValueError(_unknown_field(str(name)))
        if key in fields:
            raise ValueError(f"the field {key} is given twice")
        fields[key] = value
    return fields


def _unknown_field(name: str) -> str:
    if near := get_close_matches(name.lower(), FIELDS, 1, 0.75):
        return f"{name!r} is not a field of a row; did you mean {near[0]}?"
    return f"{name!r} is not a field of a row; the keys here are {', '.join(FIELDS)}"


ByField = Annotated[dict[str, str], BeforeValidator(_by_field)]


class Sheet(Source):
    family = "typed"
    ledger_keys: ClassVar[tuple[str, ...]] = ("currency", "rates", "rules")

    map: ByField = Field(default_factory=dict)
    """For a vendor's download: the heading that holds each field, as in `spend: Amount`."""
    defaults: ByField = Field(default_factory=dict)
    """The value of each field that the file lacks or leaves blank, as in `clock: wall-clock`."""
    only: dict[str, Texts] | None = None
    """The accelerator lines of a download, as in `Product: "GPU*"`. The rest is other spend."""
    sporadic: bool = False
    """True for a vendor that is seldom used, so that a month without a download is not missed."""

    @model_validator(mode="after")
    def _check_fields(self) -> "Sheet":
        given = self.map | self.defaults
        if not self.path:
            raise ValueError("a sheet needs a `path`")
        if blank := [key for key, heading in self.map.items() if not heading]:
            raise ValueError(f"`map` gives no heading for {blank[0]}")
        if len(durations := [key for key in DURATIONS if key in given]) > 1:
            raise ValueError(f"give the time used once, not as {' and '.join(durations)}")
        if {"device_hours", "devices"} <= set(given):
            raise ValueError(
                "device_hours already count every device. Leave out devices, or map the column as "
                "hours to have it multiplied"
            )
        if "end" in given and not {"start", "date"} & set(given):
            raise ValueError("`map` has an end but no start")
        if (self.only or self.sporadic) and not self.map:
            raise ValueError("`only` and `sporadic` are for a vendor's download; give it a `map`")
        if blank := [heading for heading, patterns in (self.only or {}).items() if not patterns]:
            raise ValueError(f"`only` gives no pattern for {blank[0]}")
        if "id" in self.defaults:
            raise ValueError("a default id would make all rows one rental; give it in `map`")
        return self

    def figure_settings(self) -> dict[str, Any]:
        figures = super().figure_settings()
        return {key: value for key, value in figures.items() if self.map or key != "sporadic"}

    @property
    def stated_ownership(self) -> str | None:
        """For rows that do not say. Usage that has a price is rented."""
        return self.ownership or ("rented" if self.rate or "spend" in self.map else None)

    @property
    def effective_ownership(self) -> str:
        return self.stated_ownership or super().effective_ownership
