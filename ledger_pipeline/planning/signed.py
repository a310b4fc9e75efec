"""The work that a standing commitment serves, and what an answer says of it."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal

from ledger_pipeline.planning.costs import Contract, Holding
from ledger_pipeline.planning.replay import ONE
from ledger_pipeline.render.display import figure
from ledger_pipeline.settings.device_names import UNKNOWN_MODEL, meant_by, worth_in
from ledger_pipeline.settings.terms import ZERO
from ledger_pipeline.warehouse.commitments import PURCHASE, Signed

IN_INVENTORY = "in-inventory"
"""The `kind` of purchased devices that `nodes` lists, and that have yet to take their work."""


def models_meant(one: Signed, rented: Iterable[str]) -> list[str]:
    """The rented models that it could be for. It serves one only if that is the only one."""
    named = [model for model in rented if model != UNKNOWN_MODEL]
    if not named:
        return [UNKNOWN_MODEL]
    return meant_by(one.device_model, named) if one.device_model else named


def signed_for(
    model: str, signed: Iterable[Signed], rented: Collection[str], ratios: Mapping[str, Decimal]
) -> list[Signed]:
    """Those that serve a model's work, in its devices. One for a model that is not rented serves
    as its offer would: its own model's work to come, or else through the ratios."""
    found = []
    for one in signed:
        if meant := models_meant(one, rented):
            weight = ONE if meant == [model] else None
        else:
            weight = worth_in(
                one.device_model or UNKNOWN_MODEL, model, {} if is_left_idle(one) else ratios
            )
        found += [in_units(one, weight)] if weight else []
    return found


def is_left_idle(one: Signed) -> bool:
    """Of one that matches no rented model: it is billed already, and nobody chose to move work."""
    return bool(one.last_seen_on and not one.decision_id)


def in_units(one: Signed, weight: Decimal) -> Signed:
    if weight == ONE:
        return one
    return replace(
        one,
        device_model=f"devices' worth of {one.device_model}",
        devices=one.devices and one.devices * weight,
        committed_rate=one.committed_rate and one.committed_rate / weight,
        usage_rate=one.usage_rate / weight,
    )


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


def notes_on(signed: Iterable[Signed], rented: Collection[str]) -> list[str]:
    return [note for one in signed for note in (*doubts_about(one), *misfits(one, rented))]


def misfits(one: Signed, rented: Collection[str]) -> list[str]:
    """Why it is not plainly for one rented model."""
    meant = models_meant(one, rented)
    if not meant:
        effect = "nothing" if is_left_idle(one) else "that work only through `device_ratios`"
        fault = f"matches no model that is rented ({', '.join(rented)}), so it serves {effect}"
    elif len(meant) > 1:
        fault = f"could be for {' or '.join(meant)}, so it is counted for none of them alone"
    elif one.hardware_family and meant != [UNKNOWN_MODEL]:
        fault = (
            f"is taken to be for the only model rented, though its record's `hardware_family` is "
            f"{one.hardware_family}"
        )
    else:
        return []
    return [f"The commitment of {describe(one)} {fault}. {_to_correct(one, '`model`')}"]


def _to_correct(one: Signed, keys: str) -> str:
    return f"To correct that, give {one.name} its {keys} under `commitments` in ledger.yaml."


def doubts_about(one: Signed) -> list[str]:
    return [*_unknowns(one), *_joins(one)]


def _joins(one: Signed) -> Iterator[str]:
    subject = f"The commitment of {describe(one)}"
    if one.taken_for:
        yield (
            f"{subject} looks like {' and '.join(one.taken_for)}, so they are taken to be the same "
            f"and count once. {_to_correct(one, '`source`, `from` or `to`')}"
        )
    if one.kept_from:
        yield (
            f"{subject} looks like {' and '.join(one.kept_from)}, but began at another time, so "
            f"each counts. {_to_correct(one, '`from`')}"
        )


def _unknowns(one: Signed) -> list[str]:
    if one.kind in (PURCHASE, IN_INVENTORY):
        until = "Once it is installed, list it under `nodes` with its `since`."
        if one.kind == IN_INVENTORY:
            until = "It is in the inventory, and closed months do not yet show that work moved."
        return [
            f"The purchase of {describe(one)} is taken to serve rented work from {one.starts_on}. "
            + until
        ]
    no_end = "has no known end"
    if one.was_to_end_on:
        no_end = f"was to end on {one.was_to_end_on} but is still billed on {one.last_seen_on}"
    lacks = {
        "to": (one.ends_on, f"{no_end}, so it is taken to stand"),
        "devices": (one.devices, "has no known size, so it serves nothing here"),
        "committed_rate": (one.committed_rate, "has no known price, so its cost is left out"),
    }
    return [
        f"The commitment of {describe(one)} {effect}. Give its `{key}` under `commitments` in "
        "ledger.yaml."
        for key, (value, effect) in lacks.items()
        if value is None
    ]
