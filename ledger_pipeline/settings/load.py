"""Reading `ledger.yaml` or a file of terms, and naming every fault with its line."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from ledger_pipeline.core.errors import LedgerError
from ledger_pipeline.files.text import Warn, decode
from ledger_pipeline.settings.checks import Problems, cross_checks
from ledger_pipeline.settings.model import Settings
from ledger_pipeline.settings.terms import Terms, term_faults
from ledger_pipeline.settings.yamltext import (
    ParsedYaml,
    faults_in,
    parse_yaml,
    refusal,
    spell_place,
)

Loaded = TypeVar("Loaded", bound=Terms)


def load_settings(path: Path, warn: Warn | None = None) -> Settings:
    document = _read(
        path, "at least `fleet: NAME` and `start: YYYY-MM`, each on its own line", warn
    )
    _lower_kinds(document.data.get("sources"))
    return _validated(document, Settings, cross_checks, term_faults)


def load_terms(
    path: Path | None, settings: Settings | None = None, warn: Warn | None = None
) -> Terms:
    """The terms in force: a ledger's, if there is one, overlaid by those of `--terms FILE`."""
    own = settings or Terms()
    if path is None:
        return own.overlaid(Terms())
    if not path.is_file():
        raise LedgerError("there is no such file", file=str(path))
    document = _read(path, f"one of the keys {', '.join(Terms.model_fields)}", warn)
    return own.overlaid(_validated(document, Terms, term_faults))


def _read(path: Path, needs: str, warn: Warn | None = None) -> ParsedYaml:
    # Text copied from a web page is indented with no-break spaces, which YAML takes for letters.
    text = decode(path.read_bytes(), path.name, warn=warn).replace("\xa0", " ")
    document = parse_yaml(text, path.name)
    if not isinstance(document.data, dict):
        raise LedgerError(f"it needs {needs}", file=path.name, line=1)
    if document.split_numbers:
        raise refusal(path.name, document.split_numbers)
    return document


def _validated(
    document: ParsedYaml, model: type[Loaded], *checks: Callable[[Loaded], Problems]
) -> Loaded:
    try:
        loaded = model.model_validate(document.data)
    except ValidationError as error:
        raise refusal(document.name, faults_in(error, model, document)) from None
    faults = [
        (document.line_of(place), f"`{spell_place(place)}`: {cause}")
        for check in checks
        for place, cause in check(loaded)
    ]
    if faults:
        raise refusal(document.name, sorted(faults))
    return loaded


def _lower_kinds(sources: object) -> None:
    """A source's kind picks its model, so no validator of that model could do this."""
    for source in sources.values() if isinstance(sources, dict) else ():
        if isinstance(source, dict) and isinstance(source.get("kind"), str):
            source["kind"] = source["kind"].strip().lower()
