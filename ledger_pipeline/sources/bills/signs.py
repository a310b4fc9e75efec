"""What makes a line look like an accelerator's, whoever bills it.

This only narrows the search, erring wide. The models give every line that is kept its class.
"""

# Whole words only: opaque identifiers hold "gpu" by chance. The macro `names_a_device` has the same.
DEVICE_WORDS = (
    r"v?gpus?|tpus?|tpu-?v?\d\w*|nvidia|tesla|rtx|radeon|instinct|gaudi\d?|trainium\d?"
    r"|inferentia\d?|g?[abh][1-9]00|gh200|mi[1-9]\d\d[ax]|[vp]100|k80|l40s?"
)


def device_words(*more: str) -> str:
    """An RE2 pattern."""
    return rf"(?i:(^|[^a-z0-9])({'|'.join((DEVICE_WORDS, *more))})($|[^a-z0-9]))"


def device_words_under(key: str) -> str:
    """The same, within one key's value in JSON."""
    return rf'"{key}"\s*:\s*("[^"]*)?{device_words()}'


def matches(pattern: str, *texts: str) -> str:
    """SQL that is true if any of the texts has the pattern."""
    return "(" + " or ".join(f"regexp_matches({text}, '{pattern}')" for text in texts) + ")"


def money_alone(date: str, spend: str) -> str:
    """What to say of a download that has no quantities."""
    return (
        f"To count its money alone, as charges with 0 hours, use `kind: sheet` with `map: {{date: "
        f"{date}, spend: {spend}}}` and `defaults: {{device_hours: 0, clock: wall-clock}}`"
    )
