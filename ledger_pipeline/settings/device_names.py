"""When two spellings mean one device model, and what one model is worth in another."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal

UNKNOWN_MODEL = "unknown"

_MEMORY = re.compile(r"(\d+)[\s_-]*g(?:i?b)?(?![a-z0-9.])")
_TRAITS = (r"\d+gb", r"sxm|pcie|nvl")
"""Two names that both give one of these must agree in it."""
_CHIP = re.compile(r"(?!hbm|gddr|gen)[a-z]+\d\w*|\d{4}")
_SLICE = re.compile(r"(?<![a-z])mig(?![a-z])|\dg\.\d+gb")


def model_key(model: str) -> str:
    """Logs and inventories differ in case and spacing: `a100` is `A100`."""
    return "".join(model.split()).casefold()


def _words(model: str) -> set[str]:
    text = _MEMORY.sub(r" \1gb ", model.casefold())
    return set(re.findall(r"[^\W_]+", re.sub(r"sxm\d?", " sxm ", text)))


def is_same_model(one: str | None, other: str | None) -> bool:
    """People write `A100` for a bill's `A100 40GB`. None could be any."""
    if not (one and other) or model_key(one) == model_key(other):
        return True
    if bool(_SLICE.search(one.casefold())) != bool(_SLICE.search(other.casefold())):
        return False
    mine, theirs = _words(one), _words(other)
    for trait in _TRAITS:
        given = [{word for word in own if re.fullmatch(trait, word)} for own in (mine, theirs)]
        if all(given) and given[0] != given[1]:
            return False
    return mine <= theirs or theirs <= mine or any(map(_CHIP.fullmatch, mine & theirs))


def meant_by(name: str, models: Iterable[str]) -> list[str]:
    """Those that someone's spelling can mean: itself, or failing that all that are like it."""
    alike = [model for model in models if is_same_model(model, name)]
    exact = [m for m in alike if model_key(m) == model_key(name) or _words(m) == _words(name)]
    return exact or alike


def ratio_of(model: str, ratios: Mapping[str, Decimal]) -> Decimal | None:
    """None if it has none, or could have several."""
    found = {ratios[name] for name in meant_by(model, ratios)}
    return found.pop() if len(found) == 1 else None


def worth_in(model: str, other: str, ratios: Mapping[str, Decimal]) -> Decimal | None:
    """How many of the other's work one device does. Across models only ratios can say."""
    mine, theirs = ratio_of(model, ratios), ratio_of(other, ratios)
    if mine is not None and theirs:
        return mine / theirs
    is_same = UNKNOWN_MODEL not in (model, other) and is_same_model(model, other)
    return Decimal(1) if is_same else None
