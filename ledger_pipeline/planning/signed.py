"""The work that a standing commitment serves, and what an answer says of it."""

from collections.abc import Iterable

from ledger_pipeline.planning.costs import Contract, Holding
from ledger_pipeline.render.display import figure
from ledger_pipeline.settings.terms import ZERO
from ledger_pipeline.warehouse.commitments import Signed

ON_ORDER = "purchase"
"""The `kind` of a purchase that was accepted and is not yet at work."""


def holdings_of(commitments: Iterable[Signed]) -> list[Holding]:
    """One of unknown size serves nothing, and one of unknown price costs the same whatever is
    decided. `doubts_about` names both."""
    return [
        Holding(
            Contract(one.name, one.committed_rate or ZERO, one.usage_rate),
            one.devices,
            one.starts_on,
            one.ends_on,
            is_standing=True,
        )
        for one in commitments
        if one.devices
    ]


def describe(one: Signed) -> str:
    """`8 A100 (spring, until 2027-02-28)`."""
    size = f"{figure(one.devices) if one.devices else 'some'} {one.device_model or 'devices'}"
    return f"{size} ({one.name}{f', until {one.ends_on}' if one.ends_on else ''})"


def doubts_about(one: Signed) -> list[str]:
    if one.kind == ON_ORDER:
        return [
            f"The purchase of {describe(one)} is taken to serve rented work from {one.starts_on}. "
            "Once it is installed, list it under `nodes` with its `since`."
        ]
    lacks = {
        "to": (one.ends_on, "has no known end, so it is taken to stand"),
        "devices": (one.devices, "has no known size, so it serves nothing here"),
        "committed_rate": (one.committed_rate, "has no known price, so its cost is left out"),
    }
    return [
        f"The commitment of {describe(one)} {effect}. Give its `{key}` under `commitments` in "
        "ledger.yaml."
        for key, (value, effect) in lacks.items()
        if value is None
    ]
