"""YAML that people type, read with line numbers so that a fault can point at its line.

Every scalar stays text until a pydantic model gives it a type. YAML's own guesses would turn
an account `012345` into an octal number, `2.20` into a float and the region `no` into false.
"""

import difflib
import re
import types
import typing
from dataclasses import dataclass, field
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from ledger_pipeline.core.errors import LedgerError, located

Place = tuple[str | int, ...]
Fault = tuple[int, str]
"""A line and a cause."""

MOST_VALUES = 200_000
MOST_DEPTH = 30
_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
_ADDRESS_AS_KEY = (
    "an address stands where a key belongs (it is not shown, since it may hold a secret). Give it "
    "as a quoted value, such as `alerts: {targets: ['URL']}` or `owners: {NAME: ['URL']}`"
)


@dataclass
class ParsedYaml:
    name: str
    first_line: int = 1
    data: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    split_numbers: list[Fault] = field(default_factory=list)
    """Inside braces YAML reads `low: 2,100` as 2, followed by a key without a value."""

    def line_of(self, place: Place) -> int:
        """The line of a value, or of the nearest thing that holds it."""
        while place and place not in self.lines:
            place = place[:-1]
        return self.lines.get(place, self.first_line)


def parse_yaml(text: str, name: str, first_line: int = 1) -> ParsedYaml:
    """A key without a value is left out, as if it were not there."""
    document = ParsedYaml(name, first_line)
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line if mark else 0
        cause = f"{error.problem or error.context}{_syntax_hint(text, line)}"
        if error.context_mark and error.context_mark.line != line:
            cause += (
                f" ({error.context} that starts on line {error.context_mark.line + first_line})"
            )
        raise LedgerError(f"not valid YAML: {cause}", file=name, line=line + first_line) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + first_line
        raise LedgerError("it holds a control character", file=name, line=line) from None
    except RecursionError:
        raise LedgerError(f"it nests deeper than {MOST_DEPTH} levels", file=name) from None
    document.data = _build(document, root, ()) if root else None
    return document


def _syntax_hint(text: str, line: int) -> str:
    content = "".join(text.split("\n")[line : line + 1])
    if "\t" in content:
        return ". Indent with spaces, not tabs"
    if "${" in content or "*" in content or "\\" in content:
        return ". Put single quotes around a value that holds ${NAME}, * or \\"
    return ""


def _build(document: ParsedYaml, node: yaml.Node, place: Place) -> Any:
    line = document.lines.setdefault(place, node.start_mark.line + document.first_line)
    if len(place) > MOST_DEPTH or len(document.lines) > MOST_VALUES:
        cause = f"it nests deeper than {MOST_DEPTH} levels or holds over {MOST_VALUES:,} values"
        raise LedgerError(cause, file=document.name, line=line)
    if isinstance(node, yaml.SequenceNode):
        return [_build(document, item, (*place, index)) for index, item in enumerate(node.value)]
    if isinstance(node, yaml.MappingNode):
        return _build_mapping(document, node, place)
    return None if node.tag == _NULL else node.value


def _build_mapping(document: ParsedYaml, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key, value in node.value:
        line = key.start_mark.line + document.first_line
        if not isinstance(key, yaml.ScalarNode):
            raise LedgerError("a key must be plain text", file=document.name, line=line)
        # Faults quote their keys, and an address may hold a token.
        if "://" in key.value and (place[:1] in ((), ("alerts",), ("sources",))):
            raise LedgerError(_ADDRESS_AS_KEY, file=document.name, line=line)
        if key.value in own:
            cause = f"`{key.value}` is given twice; it is also on line {document.line_of((*place, key.value))}"
            raise LedgerError(cause, file=document.name, line=line)
        if node.flow_style and value.tag == _NULL and re.fullmatch(r"[\d.]+%?", key.value):
            cause = f"a comma splits a number before `{key.value}`; write it like 1234.5"
            document.split_numbers.append((line, cause))
            continue
        document.lines[(*place, key.value)] = line
        built = _build(document, value, (*place, key.value))
        if key.tag == _MERGE and isinstance(built, dict):
            merged |= built
        else:
            own[key.value] = built
    return {key: value for key, value in (merged | own).items() if value is not None}


def faults_in(error: ValidationError, model: type[BaseModel], document: ParsedYaml) -> list[Fault]:
    """A model's complaints in plain words, each on its line."""
    faults = []
    for detail in error.errors():
        place, keys = _follow(model, detail["loc"])
        kind, context = detail["type"], detail.get("ctx", {})
        if kind == "extra_forbidden":
            cause = f"unknown key `{spell_place(place)}`{suggestion(str(place[-1]), keys)}"
        elif kind == "missing":
            cause = f"`{spell_place(place)}` is missing"
        elif kind == "union_tag_not_found":
            cause = f"`{spell_place(place)}` needs a {context['discriminator']}"
        elif kind == "union_tag_invalid":
            known = [tag.strip(" '") for tag in context["expected_tags"].split(",")]
            place = (*place, context["discriminator"].strip("'"))
            cause = (
                f"`{spell_place(place)}` is {context['tag']!r}{suggestion(context['tag'], known)}"
            )
        else:
            cause = f"`{spell_place(place)}`: " * bool(place) + _plain_message(detail)
        faults.append((document.line_of(place), cause))
    return sorted(dict.fromkeys(faults), key=lambda fault: fault[0])


def _plain_message(detail: Any) -> str:
    kind = detail["type"]
    if kind == "value_error":
        return str(detail["ctx"]["error"])
    if kind in ("model_type", "dict_type", "model_attributes_type"):
        return "expected keys and values, such as `key: value`"
    if kind.startswith("date_"):
        return f"{detail['input']!r} is not a date; write it as YYYY-MM-DD"
    if kind.endswith("_parsing") and not kind.startswith("bool"):
        return f"{detail['input']!r} is not a plain number such as 1234.5, or 5 for a count"
    return str(detail["msg"]).replace("Input should be", "it should be", 1)


def suggestion(word: str, known: list[str]) -> str:
    """`. Did you mean ...?`, or the whole list when nothing is near."""
    near = difflib.get_close_matches(word.lower().replace(" ", "_"), known, n=1)
    if near:
        return f". Did you mean `{near[0]}`?"
    return f". Choose from: {', '.join(sorted(known))}" if known else ""


def spell_place(place: Place) -> str:
    return "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in place).lstrip(".")


def _follow(model: type[BaseModel], location: Place) -> tuple[Place, list[str]]:
    """The place in the document that an error's location means, without the tags of unions,
    and the keys of the last model on the way."""
    place: list[str | int] = []
    keys: list[str] = []
    options = [model]
    for part in location:
        if len(options) > 1:
            options = [option for option in options if _has_tag(option, part)]
            continue
        place.append(part)
        current = options[0] if options else None
        if isinstance(current, type) and issubclass(current, BaseModel):
            fields = {info.alias or name: info for name, info in current.model_fields.items()}
            keys = list(fields)
            options = _options(fields[str(part)].annotation) if part in fields else []
        else:
            options = _options(typing.get_args(current)[-1]) if typing.get_args(current) else []
    return tuple(place), keys


def _options(annotation: Any) -> list[Any]:
    origin = typing.get_origin(annotation)
    if origin is typing.Annotated:
        return _options(typing.get_args(annotation)[0])
    if origin in (typing.Union, types.UnionType):
        return [option for member in typing.get_args(annotation) for option in _options(member)]
    return [] if annotation is type(None) else [annotation]


def _has_tag(option: Any, tag: str | int) -> bool:
    fields = getattr(option, "model_fields", {}).values()
    return any(
        typing.get_origin(info.annotation) is typing.Literal
        and typing.get_args(info.annotation) == (tag,)
        for info in fields
    )


def refusal(name: str, faults: list[Fault]) -> LedgerError:
    """One error that lists every fault, a line each."""
    return LedgerError("\n".join(located(cause, name, line) for line, cause in faults))
