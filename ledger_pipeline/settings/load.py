"""Reading `ledger.yaml`, and naming every fault in it with its line."""

from pathlib import Path

from pydantic import ValidationError

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.text import decode
from ledger_pipeline.settings.checks import cross_checks
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.settings.yamltext import faults_in, parse_yaml, refusal, spell_place


def load_settings(path: Path) -> Settings:
    # Text copied from a web page is indented with no-break spaces, which YAML takes for letters.
    text = decode(path.read_bytes(), path.name).replace("\xa0", " ")
    document = parse_yaml(text, path.name)
    if not isinstance(document.data, dict):
        cause = "it needs at least `fleet: NAME` and `start: YYYY-MM`, each on its own line"
        raise LedgerError(cause, file=path.name, line=1)
    _lower_kinds(document.data.get("sources"))
    if document.split_numbers:
        raise refusal(path.name, document.split_numbers)
    try:
        settings = Settings.model_validate(document.data)
    except ValidationError as error:
        raise refusal(path.name, faults_in(error, Settings, document)) from None
    faults = [
        (document.line_of(place), f"`{spell_place(place)}`: {cause}")
        for place, cause in cross_checks(settings)
    ]
    if faults:
        raise refusal(path.name, sorted(faults))
    return settings


def _lower_kinds(sources: object) -> None:
    """A source's kind picks its model, so no validator of that model could do this."""
    for source in sources.values() if isinstance(sources, dict) else ():
        if isinstance(source, dict) and isinstance(source.get("kind"), str):
            source["kind"] = source["kind"].strip().lower()
