"""Settings of the source that reads typed rows and vendors' usage downloads."""

from typing import ClassVar, Literal

from ledger_pipeline.settings.base import Source


class Sheet(Source):
    family = "typed"
    ledger_keys: ClassVar[tuple[str, ...]] = ("currency", "rates", "rules")

    kind: Literal["sheet"]
