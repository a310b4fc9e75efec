"""When two spellings mean one device model."""

import re

UNKNOWN_MODEL = "unknown"


def model_key(model: str) -> str:
    """Logs and inventories differ in case and spacing: `a100` is `A100`."""
    return "".join(model.split()).casefold()


def is_same_model(one: str | None, other: str | None) -> bool:
    """People write `A100` for a bill's `A100 40GB`. None could be any."""
    words = [set(re.findall(r"[a-z0-9]+", (name or "").lower())) for name in (one, other)]
    memory = [{word for word in own if word.endswith("gb")} for own in words]
    chips = {word for word in words[0] & words[1] if re.search(r"[a-z]\d", word)}
    is_one_chip = bool(chips) and (memory[0] == memory[1] or not all(memory))
    return is_one_chip or words[0] <= words[1] or words[1] <= words[0]
